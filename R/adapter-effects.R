#' Marginal means and effects
#'
#' The emmeans and marginaleffects packages work on a fit that was made with a
#' formula. Both take the penalized coefficients, with the Bayesian covariance of
#' [vcov.lambdastar()]. Those estimates are shrunk by design, so for a test prefer the
#' p-values of [summary.lambdastar()], or a fit with `lambda = 0`.
#'
#' emmeans needs one linear predictor a row, and a smooth penalty. It takes another
#' covariance as `vcov.`.
#'
#' For intervals that stay within the family's range, as a probability's should, give
#' `type = "invlink(link)"` to `marginaleffects::predictions()`. It makes that the default
#' only for a fixed list of classes, such as `"glm"`.
#'
#' marginaleffects also takes classes, tasks and nonlinear models. For the lasso,
#' which has no `vcov()`, give it `vcov = FALSE`. Loading lambdastar adds its
#' class to the option `marginaleffects_model_classes`, as that package asks.
#'
#' @examplesIf requireNamespace("emmeans", quietly = TRUE)
#' fit <- nic_alpha(breaks ~ wool * tension, warpbreaks, quasipoisson())
#' emmeans::emmeans(fit, ~ tension | wool, type = "response")
#' @examplesIf getRversion() >= "4.4" && requireNamespace("marginaleffects", quietly = TRUE)
#' fit <- nic_alpha(am ~ wt + hp, mtcars, binomial())
#' marginaleffects::avg_slopes(fit)
#' marginaleffects::predictions(fit, mtcars[1:3, ], type = "invlink(link)")
#' @name lambdastar-effects
NULL

#' @exportS3Method emmeans::recover_data
recover_data.lambdastar <- function(object, params = "pi", ...) {
  fit <- upgrade_fit(object)
  # emmeans replaces an error's message with a guess, but reports a returned string.
  call <- tryCatch(emmeans_call(fit), lambdastar_error = conditionMessage)
  if (is.character(call)) {
    return(call)
  }
  frame <- fit$problem[["frame"]]
  terms <- delete.response(terms(fit))
  constants <- Filter(\(name) is_local(name, environment(terms)), all.vars(terms))
  dropped <- if (!holds_variables(fit$problem)) fit$na.action
  # The frame has no incomplete rows, and its weights lack a binomial's trials.
  fit$na.action <- NULL
  emmeans::recover_data(
    call, terms, dropped,
    params = union(params, constants), frame = frame, pwts = unname(weights(fit)), ...
  )
}

# emmeans reads the response's transformation from the call's first argument, and runs the
# rest for the data, which are the fit's own where it holds them.
emmeans_call <- function(fit) {
  problem <- fit$problem
  check_request(problem, "emmeans", c("linear", "one_output", "smooth"))
  formula <- formula(fit)
  if (length(formula) == 3 && inherits(problem$loss, "lambdastar_cox")) formula[[2]] <- NULL
  frame <- problem[["frame"]]
  # A fit that was made from another is described by that one's call.
  call <- as.list(problem[["source_call"]] %||% fit$call)
  if (holds_variables(problem)) {
    call$subset <- NULL
    call$data <- c(as.list(frame), problem[["variables"]])
    call$weights <- model.weights(frame)
  }
  kept <- names(call) %in% c("data", "subset", "weights", "offset")
  as.call(c(call[1], formula = formula, call[kept]))
}

# A fit that was made from another, or in format 1, may not have found them.
holds_variables <- function(problem) {
  frame <- problem[["frame"]]
  needed <- if (!is.null(frame)) frame_columns(delete.response(attr(frame, "terms")))
  !is.null(frame) && all(needed %in% c(names(frame), names(problem[["variables"]])))
}

#' @exportS3Method emmeans::emm_basis
emm_basis.lambdastar <- function(object, trms, xlev, grid, ...) {
  fit <- upgrade_fit(object)
  model <- fit$problem$model
  gradients <- model_gradients(model, fit, model_newdata(model, fit$problem$blueprint, grid))
  # By default emmeans would pass its own options on to vcov(), which refuses them.
  own <- if (!"vcov." %in% ...names()) coefficient_covariance(fit, "bayes")
  # The covariance of any other fit is already widened to Student's.
  has_df <- estimates_dispersion(fit) && (is.null(own) || is_as_stated(fit))
  list(
    X = crossprod(gradients, model_map_inverse(model)),
    bhat = unname(coef(fit)), V = own$covariance %||% emmeans::.my.vcov(fit, ...),
    nbasis = inestimable_basis(model, own$null),
    dffun = function(k, dfargs) dfargs$df,
    dfargs = list(df = if (has_df) df.residual(fit) else Inf),
    misc = link_labels(fit$problem$loss)
  )
}

# emmeans reads an NA as "every combination is estimable".
inestimable_basis <- function(model, null) {
  if (length(null) == 0) matrix(NA) else qr.Q(qr(model_map(model, null)))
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

# marginaleffects asks insight for the data. That of a function's own is not kept by name.
#' @exportS3Method insight::get_data
get_data.lambdastar <- function(x, ...) {
  problem <- upgrade_fit(x, "x")$problem
  frame <- problem[["frame"]]
  data <- all.vars((problem[["source_call"]] %||% x$call)$data)
  home <- environment(attr(frame, "terms"))
  is_in_workspace <- length(data) > 0 && !any(vapply(data, is_local, NA, home))
  if (is.null(frame) || is_in_workspace || !holds_variables(problem)) {
    return(NextMethod())
  }
  frame[names(problem[["variables"]])] <- problem[["variables"]]
  frame[names(frame) %in% c(all.vars(formula(x)), names(problem[["variables"]]))]
}

#' @exportS3Method marginaleffects::get_coef
get_coef.lambdastar <- function(model, ...) {
  setNames(as.vector(coef(model)), coefficient_names(upgrade_fit(model, "model")))
}

# It would read an NA in vcov() as no variance. A generalized inverse is right for whatever
# can be estimated.
#' @exportS3Method marginaleffects::get_vcov
get_vcov.lambdastar <- function(model, vcov = NULL, ...) {
  own <- if (isTRUE(vcov %||% TRUE)) {
    tryCatch(coefficient_covariance(upgrade_fit(model), "bayes"), lambdastar_error = \(e) NULL)
  }
  own$covariance %||% NextMethod()
}

# marginaleffects nudges each coefficient in turn, to differentiate the predictions.
#' @exportS3Method marginaleffects::set_coef
set_coef.lambdastar <- function(model, coefs, ...) {
  predictor <- upgrade_fit(model, "model")$problem$model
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
