#' Confidence intervals for the coefficients
#'
#' A penalized estimate is biased by design, so by default the interval is not centred on it.
#' `"debiased"` first undoes the penalty's shift (Murata's Lemma 2), by Newton's method on the loss
#' alone. For squared loss that gives the least-squares estimate. For classes, counts and Cox's
#' model, maximum likelihood is itself biased away from zero, so the centre is the estimate under
#' Jeffreys's prior. With a canonical link that is Firth's (see [debias()]), and it stays finite
#' under separation. Cox's coefficients are in units of a noise that the fit understates, so `m`
#' of them on `n` rows are also multiplied by `sqrt(1 - m / n)`. A fit at a given `lambda = 0` is
#' its own centre. All this works for the lasso too, and gives an interval to a coefficient that
#' it set to zero.
#'
#' The standard error comes from the scores of the rows, or of the [clusters], and the observed
#' information. So it holds under over-dispersion and unequal variances. Each score is corrected
#' for its leverage, by at least as much as in HC2 and CR2, and by nearly as much as in the
#' jackknife where the leverage is high. Counts and classes never get a smaller error than their
#' family's own.
#'
#' The quantile is Student's, with degrees of freedom for each coefficient: those of Bell and
#' McCaffrey (2002), or in a large problem a lower bound on them. They are few, and the interval
#' wide, where a coefficient rests on a few rows or clusters.
#'
#' Where the data alone cannot determine a coefficient, its interval is `NA`, with a message.
#' That is so with more coefficients than rows, for collinear or constant columns, and for a
#' network's weights. `"bayes"` then gives intervals that lean on the penalty.
#'
#' @param object A `"lambdastar"` fit.
#' @param parm Which coefficients, by name or position. By default all.
#' @param level The coverage of the interval.
#' @param type `"debiased"`; or `"bayes"` or `"sandwich"`, for normal intervals about `coef()`
#'   from [vcov.lambdastar()].
#' @param ... Not used, so that a misspelt argument is an error.
#' @return A matrix of lower and upper limits. [summary.lambdastar()] adds their centres,
#'   standard errors and p-values. `vignette("benchmarks")` measures their coverage.
#' @references Bell, R. M. and McCaffrey, D. F. (2002). Bias reduction in standard errors for
#'   linear regression with multi-stage samples. *Survey Methodology* 28, 169-181.
#' @examples
#' fit <- nic_alpha(mpg ~ wt + hp + qsec, data = mtcars)
#' cbind(coef(fit), confint(fit))
#' confint(fit, "wt", type = "bayes")
#' @export
confint.lambdastar <- function(object, parm, level = 0.95,
                               type = c("debiased", "bayes", "sandwich"), ...) {
  check_no_dots(...)
  fit <- upgrade_fit(object)
  names <- coefficient_names(fit)
  at <- if (missing(parm)) seq_along(names) else coefficient_positions(parm, names)
  level <- check_level(level, "level")
  limits <- interval_limits(coefficient_inference(fit, at, type), level)
  rownames(limits) <- names[at]
  limits
}

interval_types <- c("debiased", "bayes", "sandwich")

check_level <- function(level, argument) {
  check_numbers(level, argument, "one number between 0 and 1", \(x) x > 0 & x < 1, 1)
}

coefficient_positions <- function(parm, names) {
  at <- blaming("parm", if (is.character(parm)) match(parm, names) else seq_along(names)[parm])
  if (anyNA(at)) bad_input("parm", "has ", quoted(parm[is.na(at)]), ", which is no coefficient.")
  at
}

# For each coefficient at these positions, the `centre` of its interval, its standard `error`, and
# the `df` of that.
coefficient_inference <- function(fit, at, type) {
  type <- check_choice(type, interval_types, "type")
  if (type == "debiased") {
    return(within_memory(debiased_inference(fit, at)))
  }
  errors <- coefficient_errors(fit, at, type)
  list(centre = as.vector(fit$coefficients)[at], error = errors, df = rep(Inf, length(at)))
}

interval_limits <- function(inference, level) {
  tails <- c(1 - level, 1 + level) / 2
  margin <- inference$error * qt(tails[[2]], inference$df)
  limits <- cbind(inference$centre - margin, inference$centre + margin)
  colnames(limits) <- paste(signif(100 * tails, 4), "%")
  limits
}

p_values <- function(inference) 2 * pt(-abs(inference$centre / inference$error), inference$df)

no_inference <- function(count) {
  list(centre = rep(NA_real_, count), error = rep(NA_real_, count), df = rep(NA_real_, count))
}

without_intervals <- function(fit, at, cause) {
  inform(
    "No debiased intervals: ", cause, ". ",
    if (lacks_capability(fit$problem$penalty, "smooth")) "With a ridge penalty, ",
    "`type = \"bayes\"` gives intervals that lean on the penalty."
  )
  no_inference(length(at))
}

debiased_inference <- function(fit, at) {
  if (lacks_capability(fit$problem$model, "unpenalized_hessian")) {
    return(without_intervals(fit, at, paste(part_label(fit$problem$model), "needs its penalty")))
  }
  problem <- prepare_problem(fit$problem, penalty_ridge())
  m <- length(model_start(problem$model, problem))
  if (m > length(fit$eta)) {
    return(without_intervals(fit, at, "there are too few rows for so many coefficients"))
  }
  if (lacks_capability(problem$loss, "row_sum")) check_entries(row_count(problem), m)
  plain <- with_plain_coding(fit, problem)
  vectors <- coefficient_vectors(plain, at)
  spec <- problem_spec(problem, start = plain$theta)
  dispersion <- fit_dispersion(fit)
  shifted <- is_tuned(fit) || any(fit$strengths != 0)
  units <- sampling_units(fit$problem, spec)
  found <- native_intervals(spec, vectors, shifted, dispersion %||% 1, units)
  if (is.null(found$theta)) {
    return(without_intervals(fit, at, "the loss alone has no minimum near the fit"))
  }
  inference <- list(
    centre = as.vector(crossprod(vectors, found$theta)),
    error = sqrt(floored_variances(fit, found, dispersion)), df = found$df
  )
  unknown <- is.na(inference$error) | inference$error == 0 | !is_estimable(vectors, found$null)
  if (any(unknown)) note_unknown(fit, at[unknown])
  lapply(inference, replace, unknown, NA_real_)
}

note_unknown <- function(fit, at) {
  inform(
    "No debiased interval for ", quoted(coefficient_names(fit)[at]), ", which the data alone ",
    "cannot determine or give an error. Where a penalty does, `type = \"bayes\"` has one."
  )
}

# The fit as a plain ridge would code it, with no parameters that only a penalty tells apart:
# no indicator for every level or class, and no slopes that tasks share.
with_plain_coding <- function(fit, problem = prepare_problem(fit$problem, penalty_ridge())) {
  check_side(length(fit$coefficients), "Undoing the penalty")
  theta <- model_map_inverse(problem$model) %*% as.vector(fit$coefficients)
  list(problem = problem, theta = as.vector(theta), coefficients = fit$coefficients, strengths = 0)
}

# A group whose counts are all zero, or whose classes agree, has scores that show no noise.
floored_variances <- function(fit, found, dispersion) {
  if (!estimates_dispersion(fit)) {
    model <- (dispersion %||% 1) * found$model
    return(pmax(found$robust, model, na.rm = !is_clustered(fit$problem)))
  }
  is_quasi <- any(fit$problem$loss[["family"]]$family %in% c("quasibinomial", "quasipoisson"))
  pmax(found$robust, is_quasi * min(dispersion, 1) * found$model)
}
