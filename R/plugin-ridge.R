#' Fit a model with the plugin strength
#'
#' The algorithm of Liang et al.: fit with no penalty, put that pilot and the
#' sample's moments into the formula for the best strength ([oracle_lambda()]),
#' and refit. A negative strength is cut to 0.
#'
#' The formula is an expansion for large samples. On collinear or nearly
#' separable data it shrinks far too little, and with as many coefficients as
#' rows there is no pilot. That is what `calibrate` is for.
#'
#' @inheritParams nic_alpha
#' @param stein Whether to apply Stein's correction for the noise in the pilot.
#'   For \eqn{d} normal means it turns \eqn{d} into \eqn{d - 2}, which gives the
#'   James-Stein estimator.
#' @param calibrate `"never"` is the paper's algorithm, and an error where no
#'   pilot exists. `"always"` keeps the plugin's shape and sets its strength by
#'   leave-one-out. `"auto"` keeps the closed form unless there is no pilot, or
#'   its leave-one-out loss is more than twice the dispersion above the minimum.
#'   It then calibrates, and says so.
#' @param sigma The standard deviation of the noise at weight 1, or the square
#'   root of the dispersion, where it is known. The model's moments then stand in
#'   for the sample's.
#' @return A `"lambdastar"` fit, as from [nic_alpha()], with `calibrated` (whether
#'   leave-one-out set the strength) and `plugin` (the closed form, or `NULL` if
#'   there is no pilot). Its `criterion` is `"loo"`.
#' @inherit lambdastar-package references
#' @examples
#' plugin_ridge(Fertility ~ ., data = swiss)
#'
#' # Ten collinear columns in 32 rows are too much for the closed form
#' fit <- plugin_ridge(mpg ~ ., data = mtcars)
#' c(closed_form = fit$plugin, calibrated = fit$lambda)
#' @export
plugin_ridge <- function(x, y, family = gaussian(), ..., stein = TRUE,
                         calibrate = c("auto", "never", "always"),
                         sigma = NULL, penalty = NULL, weights = NULL,
                         offset = NULL, intercept = TRUE, standardize = TRUE,
                         task = NULL, cluster = NULL, model = NULL,
                         control = list(), formula, data,
                         subset = NULL, na.action = getOption("na.action"),
                         contrasts = NULL) {
  check_no_dots(...)
  rule <- new_part(
    "plugin", "rule",
    stein = check_flag(stein, "stein"),
    calibrate = check_choice(calibrate, c("auto", "never", "always"), "calibrate"),
    sigma = if (!is.null(sigma)) check_positive(sigma, "sigma")
  )
  fit_by_rule(rule, read_problem(environment(), match.call(), parent.frame()))
}

#' @export
apply_rule.lambdastar_plugin <- function(rule, problem) {
  plugin_fit(problem$penalty, problem, rule)
}

plugin_fit <- function(penalty, problem, rule) UseMethod("plugin_fit")

#' @export
plugin_fit.default <- function(penalty, problem, rule) {
  spec <- problem_spec(problem)
  strengths <- with_pilot(rule, pmax(plugin_strengths(problem, spec, rule), 0))
  found <- is.numeric(strengths)
  shape <- if (found) plugin_shape(strengths) else rep(1, length(spec$penalties))
  settle_plugin(
    rule,
    closed = if (found) run_fit(problem, spec, "nothing", strengths) else strengths,
    calibrated = run_fit(problem, spec, spec$plan$ray, shape),
    plugin = if (found) show_strengths(penalty, strengths, spec)
  )
}

# The value of `code`, or its complaint about the pilot if the rule can go on.
with_pilot <- function(rule, code) {
  if (rule$calibrate == "never") {
    return(code)
  }
  tryCatch(code, lambdastar_no_pilot = identity)
}

plugin_strengths <- function(problem, spec, rule) {
  check_request(problem, "the plugin", "theory")
  pilot <- fit_pilot(problem, spec, interpolating = !is.null(rule$sigma))
  population <- if (is.null(rule$sigma)) {
    sample_population(problem, pilot$theta)
  } else {
    model_population(problem, pilot$theta, pilot$eta, rule$sigma^2)
  }
  population_theory(population, if (rule$stein) "stein" else "risk")$lambda
}

# Only the proportions matter. With none to go by, all strengths are alike.
plugin_shape <- function(strengths) {
  usable <- is_positive(strengths)
  if (any(usable)) strengths / max(strengths[usable]) else rep(1, length(strengths))
}

# Chooses between the two fits, which are computed only if they are needed.
# `closed` is the pilot's error where there is no closed form.
settle_plugin <- function(rule, closed, calibrated, plugin) {
  objection <- if (rule$calibrate == "auto") plugin_objection(rule, closed, calibrated)
  if (!is.null(objection)) {
    inform(objection, " The strength was set by leave-one-out instead.")
  }
  calibrate <- rule$calibrate == "always" || !is.null(objection)
  fit <- if (calibrate) calibrated else closed
  fit$calibrated <- calibrate
  fit["plugin"] <- list(plugin)
  fit$chosen_by <- if (calibrate) {
    paste("the plugin calibrated by", part_label(fit$problem$unit))
  } else {
    paste0("the closed-form plugin", if (rule$stein) " with Stein's correction")
  }
  fit
}

plugin_objection <- function(rule, closed, calibrated) {
  if (inherits(closed, "error")) {
    return(conditionMessage(closed))
  }
  calibrated$rule <- rule
  unit <- fit_dispersion(calibrated) %||% mean(calibrated$problem$weights)
  excess <- closed$criterion - calibrated$criterion
  if (isTRUE(excess > 2 * unit + 1e-12 * calibrated$criterion)) {
    paste0(
      "The closed form is clearly off here: its left-out loss is ",
      format(closed$criterion, digits = 4), ", against ",
      format(calibrated$criterion, digits = 4), " at best."
    )
  }
}
