#' Marginal means and effects
#'
#' The emmeans and marginaleffects packages work on a fit that was made with a
#' formula. Both use [vcov.lambdastar()], so their standard errors are Bayesian and
#' take the strength as given. Read their p-values with care, or not at all: the
#' estimates are shrunk by design.
#'
#' emmeans needs one linear predictor a row, and a smooth penalty. It uses the residual
#' degrees of freedom where the dispersion is estimated, and takes another covariance
#' as `vcov.`.
#'
#' marginaleffects also takes classes, tasks and nonlinear models. For the lasso,
#' which has no standard errors, give it `vcov = FALSE`. Loading lambdastar adds its
#' class to the option `marginaleffects_model_classes`, as that package asks.
#'
#' @examplesIf requireNamespace("emmeans", quietly = TRUE)
#' fit <- nic_alpha(breaks ~ wool * tension, warpbreaks, quasipoisson())
#' emmeans::emmeans(fit, ~ tension | wool, type = "response")
#' @examplesIf getRversion() >= "4.4" && requireNamespace("marginaleffects", quietly = TRUE)
#' fit <- nic_alpha(am ~ wt + hp, mtcars, binomial())
#' marginaleffects::avg_slopes(fit)
#' @name lambdastar-effects
NULL

#' @exportS3Method emmeans::recover_data
recover_data.lambdastar <- function(object, ...) {
  fit <- upgrade_fit(object)
  # emmeans replaces an error's message with a guess, but reports a returned string.
  call <- tryCatch(emmeans_call(fit), lambdastar_error = conditionMessage)
  if (is.character(call)) {
    return(call)
  }
  frame <- fit$problem[["frame"]]
  emmeans::recover_data(
    call, delete.response(terms(fit)), fit$na.action,
    frame = frame, pwts = model.weights(frame), ...
  )
}

# emmeans reads the response's transformation from the call's first argument.
emmeans_call <- function(fit) {
  needs <- c("linear", "one_output", "smooth")
  check_request(fit$problem, "emmeans", needs)
  formula <- formula(fit)
  if (length(formula) == 3 && inherits(fit$problem$loss, "lambdastar_cox")) formula[[2]] <- NULL
  # A fit that was made from another finds its data through that one's call.
  call <- as.list(fit$problem[["source_call"]] %||% fit$call)
  kept <- names(call) %in% c("data", "subset", "weights", "offset")
  as.call(c(call[1], formula = formula, call[kept]))
}

#' @exportS3Method emmeans::emm_basis
emm_basis.lambdastar <- function(object, trms, xlev, grid, ...) {
  fit <- upgrade_fit(object)
  model <- fit$problem$model
  gradients <- model_gradients(model, fit, model_newdata(model, fit$problem$blueprint, grid))
  # By default emmeans would pass its own options on to vcov(), which refuses them.
  covariance <- if ("vcov." %in% ...names()) emmeans::.my.vcov(fit, ...) else vcov(fit)
  list(
    X = crossprod(gradients, model_map_inverse(model)),
    bhat = unname(coef(fit)), V = covariance,
    # emmeans reads this as "every combination is estimable".
    nbasis = matrix(NA),
    dffun = function(k, dfargs) dfargs$df,
    dfargs = list(df = if (is.null(fit_dispersion(fit))) Inf else df.residual(fit)),
    misc = link_labels(fit$problem$loss)
  )
}

link_labels <- function(loss) {
  if (inherits(loss, "lambdastar_cox")) {
    return(list(tran = "log", inv.lbl = "hazard"))
  }
  emmeans::.std.link.labels(loss[["family"]], list())
}

declare_to_marginaleffects <- function() {
  classes <- union(getOption("marginaleffects_model_classes"), "lambdastar")
  options(marginaleffects_model_classes = classes)
}

#' @exportS3Method marginaleffects::get_coef
get_coef.lambdastar <- function(model, ...) {
  setNames(as.vector(coef(model)), coefficient_names(model))
}

# marginaleffects nudges each coefficient in turn, to differentiate the predictions.
#' @exportS3Method marginaleffects::set_coef
set_coef.lambdastar <- function(model, coefs, ...) {
  predictor <- model$problem$model
  # Linear predictors work from the coefficients, and the others may use theta.
  if (lacks_capability(predictor, "linear")) {
    change <- coefs - as.vector(model$coefficients)
    model$theta <- model$theta + as.vector(model_map_inverse(predictor) %*% change)
  }
  model$coefficients[] <- coefs
  model
}

# The default would pass its own arguments on to predict(), which refuses them.
#' @exportS3Method marginaleffects::get_predict
get_predict.lambdastar <- function(model, newdata = NULL, type = "response", ...) {
  predicted <- predict(model, newdata, type %||% "response")
  if (is.factor(predicted)) bad_input("type", "must give numbers, as \"response\" does.")
  rowid <- newdata[["rowid"]] %||% seq_len(NROW(predicted))
  table <- data.frame(rowid = rep(rowid, NCOL(predicted)), estimate = as.vector(predicted))
  if (is.matrix(predicted)) {
    table$group <- factor(colnames(predicted), colnames(predicted))[col(predicted)]
  }
  table
}
