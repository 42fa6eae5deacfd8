# A world is a population that samples of size `n` can be drawn from, and in which an
# estimate's risk is known. Its `arguments` are what a sample has besides x and y.

new_world <- function(source, population, n) {
  if (is.null(source$variance)) rows_world(source, population, n) else means_world(population, n)
}

# Normal means, with a column of theta for each task.
means_world <- function(population, n) {
  problem <- population$problem
  names <- problem$blueprint$names
  d <- length(names)
  theta <- matrix(population$theta, d, dimnames = list(NULL, problem$model$levels))
  check_entries(as.double(n) * d, max(dim(theta)))
  x <- structure(diag(d), dimnames = list(NULL, names))[rep(seq_len(d), n), , drop = FALSE]
  new_part(
    "means", "world",
    theta = theta, x = x, mean = theta[rep(seq_len(d), n), ], sd = sqrt(population$variance),
    penalty = problem$penalty
  )
}

# Rows, with at least `x` and `y`.
draw_sample <- function(world) UseMethod("draw_sample")

# The sample, prepared for a fit with the world's penalty.
sample_problem <- function(world, sample) UseMethod("sample_problem")

# `estimate` is whatever an estimator may return.
estimate_risk <- function(world, estimate) UseMethod("estimate_risk")

#' @export
draw_sample.lambdastar_means <- function(world) {
  list(x = world$x, y = world$mean + rnorm(length(world$mean), sd = world$sd))
}

#' @export
sample_problem.lambdastar_means <- function(world, sample) {
  problem <- matrix_problem(sample$x, sample$y, gaussian(), intercept = FALSE, standardize = FALSE)
  problem$control$progress <- FALSE
  prepare_problem(problem, world$penalty)
}

#' @export
estimate_risk.lambdastar_means <- function(world, estimate) {
  if (is.function(estimate)) estimate <- estimate(utils::head(world$x, nrow(world$theta)))
  sum((estimated_values(estimate, length(world$theta)) - world$theta)^2) / 2
}

# An aliased coefficient is NA in lm(), and predicts as 0.
estimated_values <- function(estimate, count) {
  if (is.list(estimate)) estimate <- replace(coef(estimate), is.na(coef(estimate)), 0)
  wanted <- paste(counted(count, "number"), "with none missing")
  as.vector(check_numbers(estimate, "its result", wanted, Negate(is.na), count))
}

# Under a true model, y is held as its mean: the loss is linear in y, up to a constant.
rows_world <- function(source, population, n) {
  problem <- prepare_problem(source$problem, population$problem$penalty)
  problem$control$progress <- FALSE
  best <- list(
    problem = problem, theta = population$theta,
    coefficients = source$beta %||% model_coefficients(problem$model, population$theta)
  )
  eta <- row_eta(best, problem)
  # One observation of means with no x is one of each, which the weights stood for.
  each <- row_count(problem) / source$n
  problem$weights <- problem$weights / each
  check_entries(n * each, NCOL(problem$x))
  if (!is.null(source$beta)) {
    problem$y <- loss_predict(problem$loss, eta, "response")
    check_can_draw(problem, source$dispersion)
  }
  given <- row_arguments[lengths(problem[row_arguments]) > 0]
  new_part(
    "resampled", "world",
    problem = problem, n = n, size = source$n, dispersion = source$dispersion,
    coefficients = best$coefficients, entries = length(eta),
    floor = summed_loss(problem$loss, problem, eta),
    arguments = setdiff(given, if (all(problem$weights == 1)) "weights")
  )
}

#' @export
draw_sample.lambdastar_resampled <- function(world) {
  rows <- row_count(world$problem)
  at <- if (world$size < rows) rep(seq_len(rows), world$n) else sample.int(rows, world$n, TRUE)
  sample <- take_rows(world$problem, at)
  if (!is.null(world$dispersion)) {
    native <- sample$loss$native
    scale <- world$dispersion / sample$weights
    sample$y <- response_samplers[[native$variance]](sample$y, scale, native$size)
  }
  sample
}

#' @export
sample_problem.lambdastar_resampled <- function(world, sample) prepare_problem(sample)

#' @export
estimate_risk.lambdastar_resampled <- function(world, estimate) {
  problem <- world$problem
  (summed_loss(problem$loss, problem, estimated_eta(world, estimate)) - world$floor) / world$size
}

estimated_eta <- function(world, estimate) {
  problem <- world$problem
  if (is.function(estimate)) {
    return(estimated_values(estimate(problem$x), world$entries) + (problem$offset %||% 0))
  }
  if (!inherits(estimate, "lambdastar")) {
    values <- estimated_values(estimate, length(world$coefficients))
    estimate <- list(problem = problem, coefficients = replace(world$coefficients, TRUE, values))
    return(row_eta(estimate, problem))
  }
  estimate <- upgrade_fit(estimate)
  if (!identical(estimate$problem$blueprint, problem$blueprint)) {
    problem$x <- model_newdata(estimate$problem$model, estimate$problem$blueprint, problem$x)$x
  }
  row_eta(estimate, problem)
}

# For each variance function, responses with mean mu and `scale` times that variance.
response_samplers <- list(
  "constant" = function(mu, scale, size) rnorm(length(mu), mu, sqrt(scale)),
  "mu(1-mu)" = function(mu, scale, size) {
    trials <- round(1 / scale)
    rbinom(length(mu), trials, mu) / trials
  },
  "mu" = function(mu, scale, size) scale * rpois(length(mu), mu / scale),
  "mu^2" = function(mu, scale, size) rgamma(length(mu), 1 / scale, scale = mu * scale),
  # The transformation of Michael, Schucany and Haas (1976).
  "mu^3" = function(mu, scale, size) {
    half <- mu * scale * rchisq(length(mu), 1) / 2
    ratio <- 1 + half + sqrt(half * (half + 2))
    ifelse(runif(length(mu)) < ratio / (1 + ratio), mu / ratio, mu * ratio)
  },
  "mu+mu^2/theta" = function(mu, scale, size) {
    scale * rnbinom(length(mu), size = size / scale, mu = mu / scale)
  }
)

check_can_draw <- function(problem, dispersion) {
  variance <- problem$loss[["native"]]$variance
  if (is.null(variance)) {
    abort(
      "unsupported", "Cannot draw responses from ", part_label(problem$loss),
      ". Give the population as `x` and `y`."
    )
  }
  trials <- problem$weights / dispersion
  if (variance == "mu(1-mu)" && any(abs(trials - round(trials)) > 1e-8 * trials)) {
    bad_input("weights", "must be whole numbers of trials, to draw from the binomial.")
  }
}
