#' The parsnip engine
#'
#' `set_engine("lambdastar")` fits a model by [nic_alpha()]. The strength is chosen as the model
#' is fitted, so there is nothing to `tune()`. The engine is there once both packages are
#' loaded, in either order, and needs no extension of parsnip. parsnip calls this function; you
#' need not.
#'
#' The engine takes case weights, and codes and scales the predictors itself. Beside `"raw"`, it
#' predicts these types. A lasso has no `"conf_int"`.
#'
#' | model | types | `family` may also be |
#' |---|---|---|
#' | `linear_reg()` | `"numeric"`, `"conf_int"` | any for a number |
#' | `poisson_reg()` | `"numeric"`, `"conf_int"` | `"negbin"` |
#' | `logistic_reg()` | `"class"`, `"prob"`, `"conf_int"` | `binomial()` with another link |
#' | `multinom_reg()` | `"class"`, `"prob"` | `"ordinal"` |
#' | `proportional_hazards()` | `"survival"`, `"time"`, `"linear_pred"` | |
#'
#' `"time"` is the mean survival time, up to the end of follow-up. As in the rest of tidymodels,
#' `"linear_pred"` rises with survival time unless `increasing = FALSE`.
#'
#' @param formula,data,weights,family As for [nic_alpha()].
#' @param penalty Must be left unset.
#' @param mixture The lasso's share of the penalty: unset or 0 for
#'   [penalty_ridge()], and otherwise the `mix` of [penalty_lasso()].
#' @param factor How much each term or column is penalized, as in [penalty_ridge()]. To leave
#'   a covariate unpenalized, use `set_engine("lambdastar", factor = c(treatment = 0))`.
#' @param ... Arguments of `set_engine()`, such as `criterion`, for [nic_alpha()].
#' @param blend With `set_engine("lambdastar", blend = TRUE)` the fit is by [nic_blend()], which
#'   has no `"conf_int"`.
#' @return A `"lambdastar"` fit.
#' @examplesIf requireNamespace("parsnip", quietly = TRUE)
#' model <- parsnip::linear_reg() |>
#'   parsnip::set_engine("lambdastar") |>
#'   parsnip::fit(mpg ~ ., data = mtcars)
#' predict(model, mtcars[1:3, ])
#' @export
lambdastar_engine <- function(formula, data, weights = NULL, family = "gaussian",
                              penalty = NULL, mixture = NULL, ..., factor = NULL, blend = FALSE) {
  if (!is.null(penalty)) {
    bad_input("penalty", "is chosen by the \"lambdastar\" engine. Leave it unset.")
  }
  if (check_flag(blend, "blend")) {
    if (!is.null(c(mixture, factor))) bad_input("blend", "takes no `mixture` or `factor`.")
    return(eval(bquote(nic_blend(.(formula), data, .(family), weights = .(weights), ...))))
  }
  is_share <- function(x) x >= 0 & x <= 1
  mixture <- check_numbers(mixture %||% 0, "mixture", "one number from 0 to 1", is_share, 1)
  if (mixture > 0 || !is.null(factor)) penalty <- call("penalty_lasso", mixture, factor %||% 1)
  # The weights go in as values, since a name would be looked up in the data first.
  eval(bquote(nic_alpha(
    .(formula), data, .(family),
    penalty = .(penalty), weights = .(weights), ...
  )))
}

parsnip_models <- list(
  linear_reg = list(mode = "regression", family = "gaussian"),
  logistic_reg = list(mode = "classification", family = "binomial"),
  multinom_reg = list(mode = "classification", family = "multinomial"),
  poisson_reg = list(mode = "regression", family = "poisson"),
  proportional_hazards = list(mode = "censored regression", family = "cox")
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
  # A `post` function sees only the result, so what was `asked` goes into that.
  register_asked <- function(kind, post, asked, ...) {
    predicted <- as.call(list(quote(stats::predict), quote(object$fit), quote(new_data), ...))
    parsnip::set_pred(model, mode, "lambdastar", kind, list(
      pre = NULL, post = post, func = c(fun = "list"),
      args = list(predicted = predicted, asked = asked)
    ))
  }
  register("raw", NULL)
  if (mode == "regression") {
    register("numeric", NULL, type = "response")
  } else if (mode == "censored regression") {
    register_asked("linear_pred", parsnip_risk, quote(list(...)))
    times <- quote(eval_time)
    register_asked("survival", parsnip_survival, times, type = "survival", times = times)
    register("time", parsnip_mean_time, type = "survival")
  } else {
    register("class", parsnip_classes, type = "class")
    register("prob", parsnip_probabilities, type = "response")
  }
  if (!model %in% c("multinom_reg", "proportional_hazards")) {
    register("conf_int", parsnip_intervals, se.fit = TRUE)
  }
}

# parsnip keeps the levels that no row has, and a fit does not.
parsnip_classes <- function(classes, object) factor(unname(classes), object$lvl)

parsnip_probabilities <- function(seen, object) {
  as_tidy_table(level_probabilities(seen, object$fit, object$lvl))
}

level_probabilities <- function(seen, fit, levels) {
  if (!is.matrix(seen)) seen <- cbind(1 - seen, seen)
  all <- matrix(0 * seen[, 1], nrow(seen), length(levels), dimnames = list(NULL, levels))
  all[, fit$problem$loss$classes] <- seen
  as.data.frame(all)
}

parsnip_survival <- function(found, object) {
  tables <- lapply(asplit(unname(found$predicted), 1), function(chances) {
    as_tidy_table(list2DF(list(.eval_time = found$asked, .pred_survival = as.vector(chances))))
  })
  as_tidy_table(list2DF(list(.pred = tables)))
}

# The area under each curve, whose steps are at the times of the fitted events.
parsnip_mean_time <- function(chances, object) {
  hazard <- baseline_hazard(upgrade_fit(object$fit))
  times <- sort(unique(hazard$time))
  times[[1]] + as.vector(chances %*% diff(c(times, max(hazard$last, na.rm = TRUE))))
}

parsnip_risk <- function(found, object) {
  found$predicted * if (check_flag(found$asked[["increasing"]] %||% TRUE, "increasing")) -1 else 1
}

parsnip_intervals <- function(link, object) {
  asked <- object$spec$method$pred$conf_int$extras
  loss <- upgrade_fit(object$fit)$problem$loss
  half_width <- qnorm((1 + asked$level) / 2) * link$se.fit
  ends <- lapply(c(-1, 1), \(side) loss_predict(loss, link$fit + side * half_width, "response"))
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
