#' A method for caret
#'
#' `caret::train(method = lambdastar_caret())` fits by [nic_alpha()]. The strength is chosen as
#' the model is fitted, so resampling only assesses it, and
#' `trainControl(method = "none")` skips that.
#'
#' The family is Gaussian, binomial or multinomial, to suit the response. Other arguments of
#' `train()` go to [nic_alpha()], such as `family`, `penalty` and `choice`, and so do its
#' `weights`. The one tuning parameter is the `mix` of [penalty_lasso()]. It is 0, the ridge,
#' unless `tuneGrid` has other values. `varImp()` gives the size of the standardized coefficients.
#'
#' @return A list, for the `method` of [caret::train()].
#' @examplesIf requireNamespace("caret", quietly = TRUE)
#' \donttest{
#' once <- caret::trainControl(method = "none")
#' model <- caret::train(mpg ~ ., mtcars, method = lambdastar_caret(), trControl = once)
#' predict(model, mtcars[1:3, ])
#' }
#' @export
lambdastar_caret <- function() {
  list(
    label = "Penalized regression, tuned by leave-one-out", library = "lambdastar",
    type = c("Regression", "Classification"),
    parameters = data.frame(parameter = "mix", class = "numeric", label = "The lasso's share"),
    grid = function(x, y, len = NULL, search = "grid") data.frame(mix = 0),
    sort = function(x) x[order(-x$mix), , drop = FALSE],
    fit = caret_fit, predict = caret_predict, prob = caret_probabilities,
    levels = function(x) x$obsLevels, varImp = caret_importance
  )
}

# caret passes its arguments by these names.
# nolint start: object_name_linter.
caret_fit <- function(x, y, wts, param, lev, last, classProbs, ..., family = NULL, penalty = NULL) {
  if (param$mix != 0) {
    if (!is.null(penalty)) bad_input("penalty", "cannot go with a `mix` in `tuneGrid`.")
    penalty <- penalty_lasso(param$mix)
  }
  if (is.null(family)) {
    family <- if (!is.factor(y)) "gaussian" else if (nlevels(y) == 2) "binomial" else "multinomial"
  }
  nic_alpha(x, y, family, penalty = penalty, weights = wts, ...)
}

caret_predict <- function(modelFit, newdata, submodels = NULL) {
  type <- if (modelFit$problemType == "Classification") "class" else "response"
  unname(predict(modelFit, newdata, type, unseen = "average"))
}

caret_probabilities <- function(modelFit, newdata, submodels = NULL) {
  seen <- predict(modelFit, newdata, "response", unseen = "average")
  level_probabilities(seen, modelFit, modelFit$obsLevels)
}
# nolint end

# Summed over the classes, if each has its own.
caret_importance <- function(object, ...) {
  fit <- upgrade_fit(object)
  check_request(fit$problem, "varImp()", "linear")
  sizes <- abs(standardized_paths(fit$problem$model, fit$problem, fit$theta))
  names <- fit$problem$blueprint$names
  data.frame(Overall = rowSums(matrix(sizes, length(names))), row.names = make.unique(names))
}
