#' The parsnip engine
#'
#' `set_engine("lambdastar")` fits a `linear_reg()`, `logistic_reg()` or
#' `multinom_reg()` by [nic_alpha()]. The strength is chosen as the model is
#' fitted, so there is nothing to `tune()`. The engine is there once both packages
#' are loaded, in either order. parsnip calls this function; you need not.
#'
#' The engine takes case weights, and codes and scales the predictors itself. It
#' predicts `"numeric"`, or `"class"` and `"prob"`; `"raw"`; and, but for
#' `multinom_reg()` and the lasso, `"conf_int"`.
#'
#' @param formula,data,weights,family As for [nic_alpha()].
#' @param penalty Must be left unset.
#' @param mixture The lasso's share of the penalty: unset or 0 for
#'   [penalty_ridge()], and otherwise the `mix` of [penalty_lasso()].
#' @param ... Arguments of `set_engine()`, such as `criterion`, for [nic_alpha()].
#' @return A `"lambdastar"` fit.
#' @examplesIf requireNamespace("parsnip", quietly = TRUE)
#' model <- parsnip::linear_reg() |>
#'   parsnip::set_engine("lambdastar") |>
#'   parsnip::fit(mpg ~ ., data = mtcars)
#' predict(model, mtcars[1:3, ])
#' @export
lambdastar_engine <- function(formula, data, weights = NULL, family = "gaussian",
                              penalty = NULL, mixture = NULL, ...) {
  if (!is.null(penalty)) {
    bad_input("penalty", "is chosen by the \"lambdastar\" engine. Leave it unset.")
  }
  is_share <- function(x) x >= 0 & x <= 1
  mixture <- check_numbers(mixture %||% 0, "mixture", "one number from 0 to 1", is_share, 1)
  # The weights go in as values, since a name would be looked up in the data first.
  eval(bquote(nic_alpha(
    .(formula), data, .(family),
    penalty = .(if (mixture > 0) call("penalty_lasso", mixture)), weights = .(weights), ...
  )))
}

parsnip_models <- list(
  linear_reg = list(mode = "regression", family = "gaussian"),
  logistic_reg = list(mode = "classification", family = "binomial"),
  multinom_reg = list(mode = "classification", family = "multinomial")
)

register_with_parsnip <- function(...) {
  for (model in names(parsnip_models)) {
    if (!"lambdastar" %in% parsnip::get_from_env(model)$engine) {
      register_parsnip_fit(model, parsnip_models[[model]]$mode, parsnip_models[[model]]$family)
      register_parsnip_predictions(model, parsnip_models[[model]]$mode)
    }
  }
}

register_parsnip_fit <- function(model, mode, family) {
  parsnip::set_model_engine(model, mode, "lambdastar")
  parsnip::set_dependency(model, "lambdastar", "lambdastar", mode)
  for (name in c("penalty", "mixture")) {
    parsnip::set_model_arg(model, "lambdastar", name, name, list(pkg = "dials", fun = name), FALSE)
  }
  parsnip::set_fit(model, mode, "lambdastar", list(
    interface = "formula", protect = c("formula", "data", "weights"),
    func = c(pkg = "lambdastar", fun = "lambdastar_engine"), defaults = list(family = family)
  ))
  parsnip::set_encoding(model, mode, "lambdastar", list(
    predictor_indicators = "none", compute_intercept = FALSE, remove_intercept = FALSE,
    allow_sparse_x = FALSE
  ))
}

register_parsnip_predictions <- function(model, mode) {
  register <- function(kind, post, ...) {
    parsnip::set_pred(model, mode, "lambdastar", kind, list(
      pre = NULL, post = post, func = c(fun = "predict"),
      args = list(object = quote(object$fit), newdata = quote(new_data), ...)
    ))
  }
  register("raw", NULL)
  if (mode == "regression") {
    register("numeric", NULL, type = "response")
  } else {
    register("class", parsnip_classes, type = "class")
    register("prob", parsnip_probabilities, type = "response")
  }
  if (model != "multinom_reg") register("conf_int", parsnip_intervals, se.fit = TRUE)
}

# parsnip keeps the levels that no row has, and a fit does not.
parsnip_classes <- function(classes, object) factor(unname(classes), object$lvl)

parsnip_probabilities <- function(seen, object) {
  if (!is.matrix(seen)) seen <- cbind(1 - seen, seen)
  all <- matrix(0 * seen[, 1], nrow(seen), length(object$lvl), dimnames = list(NULL, object$lvl))
  all[, object$fit$problem$loss$classes] <- seen
  as_tidy_table(as.data.frame(all))
}

parsnip_intervals <- function(link, object) {
  asked <- object$spec$method$pred$conf_int$extras
  loss <- upgrade_fit(object$fit)$problem$loss
  reach <- qnorm((1 + asked$level) / 2) * link$se.fit
  ends <- lapply(c(-1, 1), \(side) loss_predict(loss, link$fit + side * reach, "response"))
  lower <- unname(do.call(pmin, ends))
  upper <- unname(do.call(pmax, ends))
  table <- data.frame(.pred_lower = lower, .pred_upper = upper)
  if (object$spec$mode == "classification") {
    names <- outer(names(table), loss$classes, paste, sep = "_")
    table <- setNames(data.frame(1 - upper, 1 - lower, lower, upper), names)
  }
  if (asked$std_error) table$.std_error <- unname(link$se.fit)
  as_tidy_table(table)
}
