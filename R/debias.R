#' Remove an estimator's bias
#'
#' Refits a model, with no penalty on the size of its coefficients, so that the
#' \eqn{1 / n} term of their bias vanishes.
#'
#' | `method` | does | needs |
#' |---|---|---|
#' | `"subtract"` | subtracts [estimator_bias()] | an unpenalized fit |
#' | `"penalty"` | adds \eqn{tr(Q^{-1} G) / 2}{tr(Q^-1 G) / 2} to the loss | an unpenalized fit |
#' | `"firth"` | adjusts the score by the model's own bias | a distribution for the response |
#'
#' The penalty is that of Murata's Appendix A, halved: the whole trace would
#' overshoot by as much again. With `"model"` moments, \eqn{Q} and \eqn{G} are
#' expectations under the unpenalized fit.
#'
#' Firth's (1993) estimate stays finite when classes are separated. For a canonical
#' link it is the Jeffreys penalty. For any link it is `type = "AS_mean"` in
#' \pkg{brglm2}, and like that it estimates a dispersion with its own bias reduced.
#' A row far from the rest can give its equations several roots. For a linear predictor
#' and a fixed dispersion, they are searched for the highest Jeffreys-penalized likelihood.
#'
#' @param object A fit from `lm()`, `glm()`, `nls()` or this package. A penalized
#'   fit stands for its data.
#' @param method How to remove the bias: see below.
#' @param moments `"empirical"` or `"model"`, as in [estimator_bias()]. The default
#'   is `"empirical"`, except for `"firth"`, which takes only `"model"`.
#' @return A `"lambdastar"` fit with `lambda` 0. Its standard errors and left-out
#'   values use the curvature of the loss at the new coefficients.
#' @references
#' Firth, D. (1993). Bias reduction of maximum likelihood estimates. *Biometrika*
#' 80, 27-38.
#'
#' Kosmidis, I., Kenne Pagui, E. C. and Sartori, N. (2020). Mean and median bias
#' reduction in generalized linear models. *Statistics and Computing* 30, 43-59.
#'
#' Murata, N. (2001). *Bias of Estimators and Regularization Terms*. Manuscript.
#' @examples
#' manual <- glm(am ~ wt, binomial, mtcars)
#' cbind(
#'   glm = coef(manual),
#'   subtract = coef(debias(manual)),
#'   penalty = coef(debias(manual, "penalty")),
#'   firth = coef(debias(manual, "firth"))
#' )
#'
#' # Petal length separates the setosas, so maximum likelihood has no answer
#' setosa <- nic_alpha(Species == "setosa" ~ Petal.Length, iris, family = binomial())
#' summary(debias(setosa, "firth"))
#' @export
debias <- function(object, method = c("subtract", "penalty", "firth"), moments = NULL) {
  method <- check_choice(method, names(debias_labels), "method")
  usual <- if (method == "firth") "model" else "empirical"
  moments <- check_choice(moments %||% usual, moment_kinds, "moments")
  if (method == "firth" && moments != "model") {
    bad_input("moments", "must be \"model\" for Firth's method. Try method = \"penalty\".")
  }
  if (missing(object)) bad_input("object", "is missing.")
  problem <- unpenalized_problem(object, "object")
  problem$source_call <- problem[["source_call"]] %||% problem[["call"]]
  problem$call <- as.call(c(as.list(match.call()), frame_arguments(problem$source_call)))
  fit_by_rule(list(kind = "debiased", method = method, moments = moments), problem)
}

# Other packages rebuild a fit's rows from these arguments of its `call`, as
# expand.model.frame() does. So a debiased fit has those of its source, and update() drops them.
frame_arguments <- function(call) {
  as.list(call)[names(call) %in% c("data", "subset", "na.action")]
}

borrowed_arguments <- function(fit) {
  if (!is.null(fit$problem[["source_call"]])) names(frame_arguments(fit$call))
}

debias_labels <- c(
  subtract = "subtraction", penalty = "the trace penalty", firth = "Firth's method"
)

# The problem of a fitted model, ours or R's.
unpenalized_problem <- function(object, argument) {
  if (!inherits(object, c("lm", "nls", "lambdastar"))) {
    bad_input(
      argument, "must be a fit from lm(), glm(), nls() or lambdastar, not ", type_of(object), "."
    )
  }
  problem <- as_source(object)$problem
  if (is_parted(problem)) refuse_parted(argument)
  problem$na.action <- problem$na.action %||% object[["na.action"]]
  prepare_problem(problem, penalty_ridge())
}

debiased_fit <- function(rule, problem) {
  check_request(problem, "debias()", "theory")
  theta <- if (rule$method == "firth") firth_theta(problem) else corrected_theta(problem, rule)
  fit <- fit_at(problem, theta)
  fit$chosen_by <- paste0(
    "with the bias removed by ", debias_labels[[rule$method]], " (", rule$moments, " moments)"
  )
  fit
}

corrected_theta <- function(problem, rule) {
  population <- source_population(new_source(problem))
  if (rule$moments == "model") population <- believed_population(population)
  if (rule$method == "subtract") {
    return(population$theta - population_theory(population, "risk")$b / row_count(problem))
  }
  adjusted_theta(problem, population$theta, function(theta, eta) {
    moments_if_any(replace(population, "theta", list(theta)))
  })
}

moments_if_any <- function(population) {
  tryCatch(population_theory(population, "risk"), lambdastar_no_pilot = \(error) NULL)
}

firth_theta <- function(problem) {
  check_request(problem, "Firth's method", "distribution")
  start <- model_start(problem$model, problem)
  m <- length(start)
  fixed <- has_fixed_dispersion(problem$loss)
  # Only where the fit may be infinite is it no place to start, and there the roots are searched.
  search <- fixed && inherits(problem$model, "lambdastar_linear")
  if (!search) {
    start <- tryCatch(
      fit_pilot(problem, problem_spec(problem))$theta,
      lambdastar_no_pilot = \(error) if (fixed) start else stop(error)
    )
  }
  is_glm <- inherits(problem$model, "lambdastar_linear") &&
    inherits(problem$loss, "lambdastar_family")
  adjusted_theta(problem, start, search = search, function(theta, eta) {
    dispersion <- likely_dispersion(problem, eta, m)
    if (is_glm) {
      return(glm_moments(problem, eta, dispersion))
    }
    moments_if_any(model_population(problem, theta, eta, dispersion))
  })
}

# What a GLM's bias takes from each row: see ls_firth_adjustment().
glm_moments <- function(problem, eta, dispersion) {
  family <- problem$loss$family
  log_slope <- function(eta) log(abs(family$mu.eta(eta)))
  list(
    information = problem$weights * family$mu.eta(eta)^2 / family$variance(family$linkinv(eta)),
    skew = dispersion * slopes(log_slope, eta, eta_step(family, eta) / 20)$first
  )
}

adjusted_theta <- function(problem, start, moments, search = FALSE) {
  check_side(length(start), "Removing the bias")
  result <- native_debias(problem_spec(problem, start), moments, search)
  if (result$status == "not_converged") {
    abort(
      "no_fit", "There is no bias-reduced fit: the adjusted score has no root near the ",
      "estimate, as happens when the bias is as large as the standard errors."
    )
  }
  if (result$status != "ok") abort("no_fit", "There is no fit: ", failures[[result$status]])
  result$theta
}
