#' Survival times
#'
#' `family = "cox"` fits Cox's proportional hazards model, with Efron's
#' approximation for tied times. At a given `lambda`, a ridge with
#' `standardize = FALSE` gives the fit of [survival::coxph()] with
#' `ridge(theta = lambda, scale = FALSE)`. Repeated rows are ties, so an event of
#' weight 2 does not count quite as two copies of it do. Times that differ only by
#' rounding, under 1.5e-8 of the mean time, are tied too.
#'
#' The response is `Surv(time, status)` or `Surv(start, stop, status)`, or a plain
#' matrix with those columns. Each stratum has its own baseline hazard: put
#' `strata()` in the formula, or with a matrix `x` use [glmnet::stratifySurv()].
#' There is no intercept. Where a subject has several rows, name it in `cluster`,
#' or by `cluster()` in the formula, so that its rows are left out together.
#'
#' @section The criterion:
#' The loss is half the deviance: minus the log partial likelihood, less its value
#' in a saturated model. `"loo"` is a cross-validated partial likelihood: the loss
#' when each row has the linear predictor that a fit without it would give. Each of
#' those fits is approximated by one Newton step. With `cluster`, a matched set leaves whole.
#'
#' `"nic"`, [plugin_ridge()] and the theory functions take score residuals as the
#' rows' gradients. These understate the noise where risk sets are very small.
#'
#' @section What the methods give:
#' | method | result |
#' |---|---|
#' | `predict(type = "link")` | the log hazard ratio against the mean of the fitted rows |
#' | `predict(type = "response")`, `fitted()` | the hazard ratio |
#' | `predict(type = "survival")` | the chance of surviving, a column for each of `times` |
#' | [`survfit()`][lambdastar-survival] | the same curves with intervals |
#' | `residuals(type = "martingale")` | martingale residuals, as does `"response"` |
#' | `residuals(type = "schoenfeld")` | a line for each event, named by its time |
#' | `residuals(type = "scaledsch")` | the same as estimates of the coefficients at that time |
#' | `logLik()` | the log partial likelihood |
#' | `nobs()` | the number of events, which `BIC()` uses |
#' | `vcov(type = "sandwich")` | the robust variance, from score residuals |
#'
#' `times` defaults to the times of the fitted events. A curve is that of a subject
#' whose predictors stay as they are in its row, and is flat after its stratum's
#' last event; a time beyond follow-up gets a message. For a fit to a matrix with
#' strata, give those of the new rows as `strata`.
#'
#' A trend in the scaled Schoenfeld residuals over time shows that hazards are not
#' proportional. [assess()] and [cross_validate()] judge the predictions.
#' @examplesIf requireNamespace("survival", quietly = TRUE)
#' library(survival)
#' fit <- nic_alpha(Surv(time, status) ~ karno + age + trt + strata(celltype), veteran, "cox")
#' fit
#'
#' days <- 0:400
#' curves <- predict(fit, veteran[c(1, 6, 20), ], type = "survival", times = days)
#' matplot(days, t(curves), type = "s", lty = 1, ylab = "chance of surviving")
#' @name family_cox
NULL

# Cox's partial likelihood with Efron's ties, less its value in a saturated model.

#' @export
part_label.lambdastar_cox <- function(part) "Cox's model"

#' @export
named_family.lambdastar_cox <- function(asked) new_part("cox", "loss")

#' @export
part_capabilities.lambdastar_cox <- function(part) {
  list(
    needs = "linear",
    lacks = c("row_sum", "distribution")
  )
}

#' @export
adapt_problem.lambdastar_cox <- function(loss, problem) {
  problem$model <- specialize_linear(problem$model, "centred")
  problem
}

#' @export
loss_spec.lambdastar_cox <- function(loss, rows) {
  c(new_loss_spec("cox", rows), event_stays(rows$y))
}

event_count <- function(rows) sum(rows$y[, "status"] == 1)

#' @export
loss_start.lambdastar_cox <- function(loss, problem) {
  if (event_count(problem) == 0) {
    bad_input(problem$response, "has no events, so there is no hazard to fit.")
  }
  list(intercept = 0, zero_is_valid = TRUE)
}

#' @export
loss_types.lambdastar_cox <- function(loss) c("link", "response", "survival")

#' @export
loss_predict.lambdastar_cox <- function(loss, eta, type) if (type == "link") eta else exp(eta)

#' @export
loss_errors.lambdastar_cox <- function(loss, eta, errors, type) {
  if (type == "link") errors else errors * exp(eta)
}

# The status is read as a Poisson count. Rows of weight zero are in no risk set.
#' @export
loss_residuals.lambdastar_cox <- function(loss, rows, eta, type) {
  if (!is.null(rows[["at"]])) {
    return(rep(NA_real_, length(eta)))
  }
  expected <- native_loss(loss_spec(loss, rows), eta, 2L)$l2 / rows$weights
  counts <- list(y = rows$y[, "status"], weights = rows$weights)
  residuals <- loss_residuals(family_loss(poisson()), counts, log(expected), type)
  replace(residuals, expected == 0, 0)
}

#' @export
loss_likelihood.lambdastar_cox <- function(loss, fit) {
  stays <- event_stays(fit$problem$y)
  time <- stays$leave[stays$failing]
  tied <- tabulate(time)
  weight <- (rowsum(fit$problem$weights[stays$failing], time) / tied)[time]
  list(value = -fit$loss - sum(weight * log(weight * sequence(tied))), extra = 0)
}

#' @export
loss_outcome.lambdastar_cox <- function(loss, response) {
  strata <- length(loss[["strata"]])
  paste0("the hazard of ", response, if (strata > 1) paste(" in", strata, "strata"))
}

# Folds with unlike times have unlike baselines, each wrong for its own rows in the same direction.
#' @export
fold_classes.lambdastar_cox <- function(loss, problem) {
  decile <- ceiling(10 * rank(problem$y[, "stop"]) / row_count(problem))
  10 * problem$y[, "status"] + decile
}
