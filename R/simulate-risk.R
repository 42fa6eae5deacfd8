#' Risk in finite samples, by simulation
#'
#' Draws samples from a known population, runs each estimator on the same samples,
#' and sets the results beside the curve of [asymptotic_risk()].
#'
#' An estimate's risk is its expected loss on a new observation, less that of the
#' best coefficients. For normal means that is half the summed squared error. It is
#' computed exactly for each sample, so the only noise is that of the samples.
#'
#' @section Samples:
#' * For normal means, `x` is `n` identity matrices, one above another, and `y` is
#'   `x %*% object` plus noise. So `crossprod(x, y) / n` is the sample mean. For a
#'   matrix of tasks, `y` has a column for each.
#' * For coefficients with a `family`, `y` is drawn from that family. The rows are
#'   drawn from `x` with replacement, or without `x` are those of normal means.
#' * For a fit, or `x` and `y`, whole rows are drawn with replacement.
#'
#' `x` has no column for the intercept, and two classes come as 0 and 1.
#'
#' @section Estimators:
#' An estimator is a `function(x, y)`. If the population has `weights`, an `offset` or
#' a `task`, it must take those too, by those names. It returns one of:
#'
#' * coefficients on the data's scale, with the intercept first if there is one;
#' * a fit from this package, or any other that has such a [coef()];
#' * a function of `x` that gives the linear predictor, without the offset.
#'
#' A number in place of a function, or several for several strengths, stands for
#' [fit_penalized()] with `penalty` at that strength. The estimator `unpenalized`, at
#' strength 0, is always included.
#'
#' A sample on which this package finds no fit, as when the classes are separated, is
#' left out of that estimator's figures and counted in `failed`.
#'
#' @inheritParams asymptotic_risk
#' @param n The size of a sample.
#' @param estimators A named list of functions and strengths, or a vector of strengths.
#'   The default is 0.5, 1, 1.5 and 2 times [oracle_lambda()].
#' @param nsim The number of samples.
#' @param seed A whole number. With one, the results are the same on every run, and R's
#'   random numbers are left as they were. Without, one is drawn.
#' @param cl A cluster from [parallel::makeCluster()], to share the samples among. The
#'   results do not depend on it. This package is attached on each worker; send any global
#'   variable that an estimator uses with [parallel::clusterExport()].
#' @param penalty The penalty for the estimators that are strengths. The default is the
#'   fit's own, or [penalty_ridge()].
#' @param progress Whether to show a progress bar.
#' @return A data frame with `print()` and `plot()` methods, and a row for each estimator:
#'   \describe{
#'     \item{`lambda`}{A fixed strength. With several strengths, its multiple of the oracle.}
#'     \item{`risk`, `se`}{The mean risk, and its standard error.}
#'     \item{`L`, `L_se`}{\eqn{n^2} times the risk less that of `unpenalized`, taken sample
#'       by sample, and its standard error. Below 0 is a gain.}
#'     \item{`theory`}{The limit of `L` at a fixed strength.}
#'     \item{`failed`}{The number of samples with no fit.}
#'   }
#'   The attribute `risks` has each sample's risks, with a column for each estimator.
#' @seealso `vignette("stein", package = "lambdastar")`
#' @examples
#' # Ten normal means, each seen once
#' stein <- list(james_stein = function(x, y) james_stein(y))
#' simulate_risk(rep(1, 10), n = 1, estimators = stein, nsim = 200, seed = 1)
#'
#' # A regression, with a data set as the population
#' result <- simulate_risk(
#'   lm(Fertility ~ ., swiss),
#'   n = 100, nsim = 100, seed = 1,
#'   estimators = list(weak = 1, strong = 4, tuned = function(x, y) nic_alpha(x, y))
#' )
#' plot(result)
#' @export
simulate_risk <- function(object, n, estimators = NULL, nsim = 1000, seed = NULL, cl = NULL, ...,
                          penalty = NULL, progress = interactive()) {
  if (missing(n)) bad_input("n", "is missing. Give the size of a sample.")
  n <- check_count(n, "n")
  nsim <- check_count(nsim, "nsim", 2)
  check_flag(progress, "progress")
  if (!is.null(seed)) seed <- check_count(seed, "seed", -.Machine$integer.max)
  if (!is.null(cl) && !inherits(cl, "cluster")) {
    bad_input("cl", "must come from parallel::makeCluster().")
  }
  source <- read_source(object, ...)
  if (is_parted(source$problem)) refuse_parted("object")
  population <- source_population(source, penalty)
  world <- new_world(source, population, n)
  curve <- theory_curve(population)
  estimators <- read_estimators(estimators %||% oracle_multiples(curve), world)
  fixed <- vapply(estimators, place_on_curve, c(lambda = 0, theory = 0), curve)
  draws <- run_replicates(nsim, seed, cl, progress, sample_risks, world, estimators)
  new_simulation(collect_risks(draws, names(estimators)), fixed, curve, n)
}

# L along one line of strengths: the strength itself, or the multiples of several.
theory_curve <- function(population) {
  theory <- population_theory(population, "risk")
  several <- length(theory$lambda) > 1
  list(
    penalty = population$problem$penalty, spec = theory$spec, oracle = theory$lambda,
    A = theory$A, N = theory$N,
    direction = if (several) theory$lambda else 1
  )
}

oracle_multiples <- function(curve) {
  if (!all(is.finite(curve$oracle)) || all(curve$oracle == 0)) {
    bad_input("estimators", "is needed, since the oracle is ", toString(curve$oracle), ".")
  }
  multiples <- c("0.5 oracle" = 0.5, oracle = 1, "1.5 oracle" = 1.5, "2 oracle" = 2)
  lapply(multiples, \(times) show_strengths(curve$penalty, times * curve$oracle, curve$spec))
}

read_estimators <- function(estimators, world) {
  if (is.function(estimators)) estimators <- list(estimator = estimators)
  if (is.matrix(estimators)) estimators <- list(given = estimators)
  if (is.numeric(estimators)) {
    labels <- names(estimators) %||% paste("lambda =", signif(estimators, 4))
    estimators <- setNames(as.list(estimators), labels)
  }
  labels <- c("", NA, "unpenalized", names(estimators))
  usable <- function(estimator) is.function(estimator) || is.numeric(estimator)
  if (!is.list(estimators) || !all(vapply(estimators, usable, NA))) {
    bad_input("estimators", "must be a list of functions of `x` and `y`, or of strengths.")
  }
  if (length(unique(labels)) != length(estimators) + 3) {
    bad_input("estimators", "must each have a name of their own, other than \"unpenalized\".")
  }
  for (name in names(Filter(is.function, estimators))) {
    taken <- names(formals(args(estimators[[name]])))
    lacking <- if (!"..." %in% taken) setdiff(world$arguments, taken)
    if (length(lacking) > 0) {
      bad_input("estimators", "must take ", quoted(lacking), ", but ", quoted(name), " does not.")
    }
  }
  c(list(unpenalized = 0), estimators)
}

place_on_curve <- function(estimator, curve) {
  if (is.function(estimator)) {
    return(c(NA, NA))
  }
  strengths <- read_strengths(curve$penalty, estimator, curve$spec)
  along <- sum(strengths * curve$direction) / sum(curve$direction^2)
  on_line <- isTRUE(all.equal(strengths, along * curve$direction))
  risk <- if (all(is.finite(strengths))) theory_risk(curve, strengths) else NA
  c(if (on_line) along else NA, risk)
}

# Each estimator's risk on one new sample, or the error that says why it has no fit.
sample_risks <- function(world, estimators) {
  sample <- draw_sample(world)
  problem <- tryCatch(sample_problem(world, sample), lambdastar_error = identity)
  estimate <- function(estimator) {
    if (is.numeric(estimator)) {
      if (inherits(problem, "error")) stop(problem)
      return(apply_rule(given_rule(estimator), problem))
    }
    do.call(estimator, c(list(sample$x, sample$y), sample[world$arguments]))
  }
  # An estimator that draws random numbers does not change what the next one gets.
  state <- random_state()
  lapply(names(estimators), function(name) {
    set_random_state(state)
    blaming(paste0("estimators$", name), tryCatch(
      estimate_risk(world, suppressMessages(estimate(estimators[[name]]), "lambdastar_message")),
      lambdastar_error = identity
    ))
  })
}

collect_risks <- function(draws, names) {
  risks <- vapply(seq_along(names), function(j) {
    results <- lapply(draws, `[[`, j)
    failed <- !vapply(results, is.numeric, NA)
    if (all(failed)) {
      bad_input(
        "estimators", "has ", quoted(names[[j]]), ", which failed on every sample. ",
        conditionMessage(results[[1]])
      )
    }
    unlist(replace(results, failed, NA_real_))
  }, numeric(length(draws)))
  structure(risks, dimnames = list(NULL, names))
}

new_simulation <- function(risks, fixed, curve, n) {
  error_of_mean <- function(values) apply(values, 2, \(v) sd(v, TRUE) / sqrt(sum(!is.na(v))))
  gaps <- as.double(n)^2 * (risks - risks[, 1])
  table <- data.frame(
    estimator = colnames(risks), lambda = fixed["lambda", ],
    risk = colMeans(risks, na.rm = TRUE), se = error_of_mean(risks),
    L = colMeans(gaps, na.rm = TRUE), L_se = error_of_mean(gaps),
    theory = fixed["theory", ], failed = colSums(is.na(risks)), row.names = NULL
  )
  structure(
    table,
    class = c("lambdastar_simulation", class(table)), n = n, risks = risks,
    curve = curve[c("A", "N", "oracle", "direction")]
  )
}
