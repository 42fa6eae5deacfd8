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
#'   `choice` finds it worse than [nic_alpha()]'s fit by more than 2 in log likelihood.
#'   It then takes that fit, and says so.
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
                         choice = c("stable", "min", "1se"),
                         sigma = NULL, penalty = NULL, weights = NULL,
                         offset = NULL, intercept = TRUE, standardize = TRUE,
                         task = NULL, cluster = NULL, model = NULL,
                         lower = -Inf, upper = Inf,
                         control = list(), formula, data,
                         subset = NULL, na.action = getOption("na.action"),
                         contrasts = NULL) {
  check_no_dots(...)
  rule <- list(
    kind = "plugin", choice = check_choice(choice, choices, "choice"),
    stein = check_flag(stein, "stein"),
    calibrate = check_choice(calibrate, c("auto", "never", "always"), "calibrate"),
    sigma = if (!is.null(sigma)) check_positive(sigma, "sigma")
  )
  fit_by_rule(rule, read_problem(environment(), match.call(), parent.frame()))
}

choose_plugin <- function(rule, problem) {
  plugin <- with_pilot(rule, closed_form(problem$penalty, problem, rule))
  if (!is.numeric(plugin)) {
    if (rule$calibrate == "auto") note_calibration(conditionMessage(plugin))
    return(label_plugin(run_fit(problem, rule, "each"), rule, TRUE, NULL))
  }
  if (rule$calibrate == "always") {
    return(label_plugin(run_fit(problem, rule, "multiple", plugin), rule, TRUE, plugin))
  }
  # The closed form and the calibrated fit are two trials for the rule to choose between.
  fits <- list(run_fit(problem, rule, "none", plugin))
  at <- 1
  if (rule$calibrate == "auto") {
    fits[[2]] <- run_fit(problem, rule, "each")
    at <- choose_between(fits[[1]], fits[[2]])
  }
  if (at == 2) note_calibration(plugin_objection(fits[[1]], fits[[2]]))
  label_plugin(fits[[at]], rule, at == 2, plugin)
}

note_calibration <- function(cause) inform(cause, " The strength was set by leave-one-out instead.")

choose_between <- function(closed, calibrated) {
  trials <- cbind(attr(closed, "record")$trial, attr(calibrated, "record")$trial)
  trials["is_plugin", 1] <- 1
  trials["strength", 1] <- max(closed$strengths)
  native_choose(attr(calibrated, "record")$rule, trials)$at
}

label_plugin <- function(fit, rule, calibrated, plugin) {
  attr(fit, "record") <- NULL
  fit$calibrated <- calibrated
  fit["plugin"] <- list(plugin)
  fit$chosen_by <- if (calibrated) {
    sub("chosen", "the plugin calibrated", fit$chosen_by, fixed = TRUE)
  } else {
    paste0("the closed-form plugin", if (rule$stein) " with Stein's correction")
  }
  fit
}

plugin_objection <- function(closed, calibrated) {
  size <- function(fit) {
    paste(signif(fit$criterion, 4), "with", signif(fit$edf, 3), "degrees of freedom")
  }
  paste0(
    "The closed form is clearly off here: its left-out loss is ", size(closed), ", against ",
    size(calibrated), "."
  )
}

# The value of `code`, or its complaint about the pilot if the rule can go on.
with_pilot <- function(rule, code) {
  if (rule$calibrate == "never") {
    return(code)
  }
  tryCatch(code, lambdastar_no_pilot = identity)
}

# The plugin's strengths, as users see them.
closed_form <- function(penalty, problem, rule) UseMethod("closed_form")

#' @export
closed_form.default <- function(penalty, problem, rule) {
  spec <- problem_spec(problem)
  show_strengths(penalty, pmax(plugin_strengths(problem, spec, rule), 0), spec)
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
