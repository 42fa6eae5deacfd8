# What a model, the predictor of eta, must supply. Its parameters theta are in
# internal coordinates; its coefficients are on the data's scale.

read_model <- function(model) {
  if (is.null(model)) {
    return(new_part("linear", "model"))
  }
  if (!inherits(model, "lambdastar_model")) {
    bad_input("model", "must be NULL, for a linear predictor, or a model_*().")
  }
  model
}

# The loss to use, given the one that `family` asks for.
model_loss <- function(model, loss) UseMethod("model_loss")

#' @export
model_loss.default <- function(model, loss) loss

# The design `x` and its blueprint, and the same for new data.
model_design <- function(model, predictors, contrasts) UseMethod("model_design")

#' @export
model_design.default <- function(model, predictors, contrasts) {
  build_design(predictors, contrasts, hold = is_plain_linear(model))
}

model_newdata <- function(model, blueprint, newdata) UseMethod("model_newdata")

#' @export
model_newdata.default <- function(model, blueprint, newdata) {
  replay_design(blueprint, newdata)
}

default_penalty <- function(model) UseMethod("default_penalty")

#' @export
default_penalty.default <- function(model) penalty_ridge()

# The penalty as it applies to this model's parameters.
model_penalty <- function(model, penalty) UseMethod("model_penalty")

#' @export
model_penalty.default <- function(model, penalty) penalty

# The model with its `coordinates`, found from the problem's rows.
prepare_model <- function(model, problem) UseMethod("prepare_model")

# Whether adding a constant to a column leaves the fit alone.
is_centred <- function(model, problem) UseMethod("is_centred")

#' @export
is_centred.default <- function(model, problem) problem$intercept

# The list that the model's reader in src/r/parts_predictor.c takes.
predictor_spec <- function(model, problem) UseMethod("predictor_spec")

# The rows as the loss is to see them.
rows_to_fit <- function(model, problem) UseMethod("rows_to_fit")

#' @export
rows_to_fit.default <- function(model, problem) problem

# A theta at which the loss is finite.
model_start <- function(model, problem) UseMethod("model_start")

# Widens a value for each coordinate to one for each parameter.
per_parameter <- function(model, values) UseMethod("per_parameter")

#' @export
per_parameter.default <- function(model, values) values

# What coef() returns.
model_coefficients <- function(model, theta) UseMethod("model_coefficients")

#' @export
model_coefficients.default <- function(model, theta) model_map(model, theta)[, 1]

# The linear map from theta to the coefficients, on the columns of a matrix, with
# the rows named; its transpose; and its inverse as a matrix, the columns named.
model_map <- function(model, theta) UseMethod("model_map")

model_map_dual <- function(model, values) UseMethod("model_map_dual")

model_map_inverse <- function(model) UseMethod("model_map_inverse")

# For `rows` with an `x`: eta without the offset, and its gradient in theta, with
# a column for each entry of eta.
model_eta <- function(model, fit, rows) UseMethod("model_eta")

model_gradients <- function(model, fit, rows) UseMethod("model_gradients")

# The problem with no predictors, or NULL if there is no such thing.
model_baseline <- function(model, problem) UseMethod("model_baseline")

#' @export
model_baseline.default <- function(model, problem) {
  problem$x <- matrix(0, row_count(problem), 0)
  problem$blueprint <- list(names = character())
  prepare_problem(problem, penalty_ridge())
}

linear_baseline <- function(problem) {
  problem$model <- read_model(NULL)
  model_baseline(problem$model, problem)
}

# Coefficients, without intercepts, on a scale that makes them comparable.
standardized_paths <- function(model, problem, theta) UseMethod("standardized_paths")

# The coefficients are one block for each class or task, or just the one.
#' @export
standardized_paths.default <- function(model, problem, theta) {
  beta <- model_map(model, theta)
  spread <- c(if (problem$intercept) NA, native_columns(problem$x, problem$weights)$spread)
  spread <- rep_len(spread, nrow(beta))
  (beta * spread)[!is.na(spread), , drop = FALSE]
}
