#' Extract the parts of a fit
#'
#' The usual extractors work on a fit from [nic_alpha()], [plugin_ridge()] or
#' [fit_penalized()], as do [update()] and [AIC()].
#'
#' Values for rows line up with the data: rows of weight 0 are kept, and so are
#' rows with missing values under `na.action = na.exclude`.
#'
#' @section The printed loss:
#' `print()` shows the loss summed over left-out rows, beside that of a model with no predictors.
#' With several tuned strengths it adds an allowance for the tuning. For a network and for the
#' generative and entropy penalties, one Newton step is too hopeful, so `print()` really refits up
#' to 40 rows and corrects the sum by them. That can take several times as long as the fit.
#'
#' @param object,model,x,formula A `"lambdastar"` fit.
#' @param lambda A strength in place of the fit's own: see [coef_path()].
#' @param loo Whether to give each row's prediction from the fit without it. These
#'   are slightly optimistic, since the strength was tuned on them, and more so
#'   when there are many strengths.
#' @param type The kind of residual, as for [residuals.glm()] or in [family_cox]; or of weight.
#'   A working weight is the second derivative of the row's weighted loss.
#' @param data New rows to code, in place of the fitted ones.
#' @param formula.,evaluate As for [update()].
#' @param ... For `update()`, the arguments to change. Otherwise not used.
#' @return `coef()` is on the data's own scale, with the names that [lm()] gives.
#'   `fitted()` is on the scale of the response. `hatvalues()` sum to the
#'   effective degrees of freedom, which `logLik()` counts as its `df`.
#'   `deviance()` is twice the summed loss, without the penalty. `sigma()` is the
#'   square root of the dispersion. For a Cox model `nobs()`, and so `BIC()`, counts
#'   the events.
#' @examples
#' fit <- nic_alpha(mpg ~ wt + hp + factor(cyl), data = mtcars)
#' coef(fit)
#' sqrt(mean((mtcars$mpg - fitted(fit, loo = TRUE))^2))
#' update(fit, . ~ . - hp)
#' @name lambdastar-methods
NULL

#' @rdname lambdastar-methods
#' @export
coef.lambdastar <- function(object, ..., lambda = NULL) {
  if (...length() > 0) refuse_glmnet_words(...names())
  at_strength(upgrade_fit(object, slim = TRUE), lambda)$coefficients
}

#' @rdname lambdastar-methods
#' @export
fitted.lambdastar <- function(object, loo = FALSE, ...) {
  check_no_dots(...)
  fit <- upgrade_fit(object)
  eta <- if (check_flag(loo, "loo")) fit$loo_eta else fit$eta
  for_each_row(fit, eta, function(rows, eta) {
    loss_predict(fit$problem$loss, eta, "response")
  })
}

#' @rdname lambdastar-methods
#' @export
residuals.lambdastar <- function(object,
                                 type = c("deviance", "pearson", "working", "response"),
                                 loo = FALSE, ...) {
  check_no_dots(...)
  fit <- upgrade_fit(object)
  usual <- c("deviance", "pearson", "working", "response")
  of_cox <- if ("survival" %in% loss_types(fit$problem$loss)) c("martingale", by_event)
  type <- check_choice(if (identical(type, usual)) "deviance" else type, c(usual, of_cox), "type")
  eta <- if (check_flag(loo, "loo")) fit$loo_eta else fit$eta
  if (type %in% by_event) {
    if (loo) bad_input("loo", "has no meaning for Schoenfeld residuals.")
    return(schoenfeld_residuals(fit, type == "scaledsch"))
  }
  if (type == "martingale") type <- "response"
  for_each_row(fit, eta, function(rows, eta) {
    loss_residuals(fit$problem$loss, rows, eta, type)
  })
}

#' @rdname lambdastar-methods
#' @export
hatvalues.lambdastar <- function(model, ...) {
  fit <- upgrade_fit(model, "model")
  for_each_row(fit, fit$eta, function(rows, eta) {
    if (is.null(rows[["at"]])) fit$hat else numeric(length(rows$at))
  })
}

#' @rdname lambdastar-methods
#' @export
weights.lambdastar <- function(object, type = c("prior", "working"), ...) {
  check_no_dots(...)
  fit <- upgrade_fit(object)
  if (check_choice(type, c("prior", "working"), "type") == "prior") {
    return(for_each_row(fit, fit$eta, function(rows, eta) rows$weights))
  }
  check_request(fit$problem, "working weights", residual_form)
  for_each_row(fit, fit$eta, function(rows, eta) {
    rows$weights * if (is.null(rows[["at"]])) unweighted_loss(fit$problem$loss, rows, eta)$l2 else 0
  })
}

#' @rdname lambdastar-methods
#' @export
logLik.lambdastar <- function(object, ...) {
  fit <- upgrade_fit(object)
  likelihood <- loss_likelihood(fit$problem$loss, fit)
  structure(
    likelihood$value,
    df = fit$edf + likelihood$extra, nobs = nobs(fit), class = "logLik"
  )
}

#' @rdname lambdastar-methods
#' @export
deviance.lambdastar <- function(object, ...) 2 * upgrade_fit(object, parted = TRUE)$loss

#' @rdname lambdastar-methods
#' @export
sigma.lambdastar <- function(object, ...) sqrt(fit_dispersion(upgrade_fit(object)) %||% 1)

#' @rdname lambdastar-methods
#' @export
nobs.lambdastar <- function(object, ...) {
  problem <- upgrade_fit(object, parted = TRUE)$problem
  if (inherits(problem$loss, "lambdastar_cox")) event_count(problem) else row_count(problem)
}

#' @rdname lambdastar-methods
#' @export
df.residual.lambdastar <- function(object, ...) residual_df(upgrade_fit(object))

#' @rdname lambdastar-methods
#' @export
terms.lambdastar <- function(x, ...) {
  whole_terms(
    upgrade_fit(x, "x", parted = TRUE)$problem$blueprint$terms %||%
      bad_input("x", "was fitted to a matrix, so it has no formula.")
  )
}

#' @rdname lambdastar-methods
#' @export
formula.lambdastar <- function(x, ...) {
  upgrade_fit(x, "x", parted = TRUE)$problem[["formula"]] %||% formula(terms(x))
}

#' @rdname lambdastar-methods
#' @export
family.lambdastar <- function(object, ...) {
  loss <- upgrade_fit(object, parted = TRUE)$problem$loss
  loss[["family"]] %||% loss
}

#' @rdname lambdastar-methods
#' @export
model.frame.lambdastar <- function(formula, ...) {
  if ("data" %in% ...names()) {
    return(model.frame(terms(formula), ...))
  }
  whole_frame(
    upgrade_fit(formula, "formula")$problem[["frame"]] %||%
      bad_input("formula", "was fitted without a formula, so it has no model frame.")
  )
}

#' @rdname lambdastar-methods
#' @export
model.matrix.lambdastar <- function(object, data = NULL, ...) {
  problem <- upgrade_fit(object)$problem
  check_request(problem, "model.matrix()", "design_matrix")
  x <- if (is.null(data)) {
    with_weightless(problem$x, problem$weightless$x, problem$weightless$at)
  } else {
    model_newdata(problem$model, problem$blueprint, data)$x
  }
  if (holds_factor(problem$blueprint)) x <- as_dense(x)
  colnames(x) <- problem$blueprint$names
  if (problem$intercept) x <- cbind("(Intercept)" = 1, x)
  if (!is.null(problem$blueprint$assign)) {
    attr(x, "assign") <- c(if (problem$intercept) 0L, whole_assign(problem$blueprint))
  }
  x
}
