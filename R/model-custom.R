#' A model of your own
#'
#' Any loss that is a sum over rows and is smooth in its parameters, with no need
#' for a response or a predictor. It takes the place of `family`.
#'
#' @section The data:
#' | the fitter is given | your functions get as `data` |
#' |---|---|
#' | `data` alone, or `x` alone | that data frame, list of variables, matrix or vector |
#' | `x` and `y` | a data frame with the members `x` and `y` |
#' | a formula and `data` | the variables that the formula names, after `subset` and `na.action` |
#'
#' They are called with subsets of the rows, single rows included, so a row's loss
#' must not depend on the other rows. The theory functions take the data as `x`, with
#' `model`, or take the fit.
#'
#' @section Fitting:
#' The default penalty pulls every parameter towards zero in its own units. Exempt or
#' rescale some with `factor` in [penalty_ridge()]. Each strength is fitted from `start` and
#' from the fit at a neighbouring strength, and the lower minimum is kept. Return
#' `NaN` or `Inf` where the parameters are out of range.
#'
#' With \eqn{m} parameters, a Hessian takes \eqn{2 m^2} calls of `loss`, or \eqn{4 m}
#' of `gradient`, which is checked against differences once. Leave-one-out calls
#' `loss` once more for each row. Where the loss depends on the parameters through one
#' predictor, [loss_custom()] is much faster.
#'
#' `fitted()` and `predict()` give each row's loss. `criterion = "reml"` takes the loss
#' for a negative log-likelihood. Standard errors do not: they are scaled by the ratio of
#' the squared gradients to the curvature.
#'
#' @param loss A function of `(theta, data)` that gives the loss of each row.
#' @param gradient An optional function of `(theta, data)` that gives a matrix with a
#'   line for each row and a column for each parameter.
#' @param start Starting values. `theta` has their shape and names.
#' @return A model, for the `model` argument of a fitter or a theory function.
#' @examples
#' # Regression in which the spread, too, depends on the predictor
#' spread <- model_custom(
#'   function(theta, data) {
#'     mean <- theta[["a"]] + theta[["b"]] * data$speed
#'     sd <- exp(theta[["c"]] + theta[["d"]] * data$speed)
#'     -dnorm(data$dist, mean, sd, log = TRUE)
#'   },
#'   start = c(a = 0, b = 3, c = 2, d = 0)
#' )
#' slope_only <- penalty_ridge(factor = c(a = 0, b = 0, c = 0, d = 1))
#' summary(nic_alpha(data = cars, model = spread, penalty = slope_only))
#'
#' # The oracle for N(0, exp(2 theta)) at theta = 0.7. Six points have the
#' # normal's first five moments.
#' variance <- model_custom(function(theta, data) theta + data^2 * exp(-2 * theta) / 2, start = 0)
#' oracle_lambda(x = exp(0.7) * sqrt(3) * c(-1, 0, 0, 0, 0, 1), model = variance)
#' @export
model_custom <- function(loss, gradient = NULL, start) {
  if (missing(start)) bad_input("start", "is missing. Give a value for each parameter.")
  new_opaque_model(
    "custom_model", start,
    loss = check_function(if (!missing(loss)) loss, "loss", "theta, data"),
    gradient = check_function(gradient, "gradient", "theta, data", optional = TRUE)
  )
}

#' @export
part_label.lambdastar_custom_model <- function(part) "a custom model"

#' @export
part_capabilities.lambdastar_custom_model <- function(part) {
  list(
    needs = "single_rows",
    lacks = c(
      "linear", "one_output", "design_matrix", "tasks",
      "distribution"
    )
  )
}

#' @export
read_rows.lambdastar_custom_model <- function(model, input) {
  if (!is.null(input$values$offset)) bad_input("offset", "has no meaning for a custom model.")
  rows <- if (is.null(input$formula)) {
    data <- if (is.null(input$y)) input$x %||% input$data else input[c("x", "y")]
    if (!is.null(input$y)) check_rows(input$y, NROW(input$x), "y")
    if (is.atomic(data)) data <- as_bare_column(data)
    new_rows(as_variables(data, if (is.null(input$x)) "data" else "x"), NULL, input$values)
  } else {
    names <- all.vars(input$formula)
    if ("." %in% names) names <- union(setdiff(names, "."), names(input$data))
    if (length(names) == 0) bad_input("formula", "names no variables.")
    variable_rows(NULL, names, input)
  }
  rows$y <- NULL
  replace(rows, c("intercept", "response"), list(FALSE, "each row's loss"))
}

# A bare vector or matrix is held as a data frame with this one column.
bare_column <- "(data)"

as_bare_column <- function(data) setNames(list(data), bare_column)

#' @export
model_newdata.lambdastar_custom_model <- function(model, blueprint, newdata) {
  if (identical(blueprint$variables, bare_column)) newdata <- as_bare_column(newdata)
  model_newdata.lambdastar_opaque(model, blueprint, newdata)
}

#' @export
row_functions.lambdastar_custom_model <- function(model, x) {
  n <- nrow(x)
  m <- length(model$theta)
  data <- if (identical(names(x), bare_column)) x[[1]] else x
  list(
    value = function(theta) per_row(model$loss(as_start(model, theta), data), n, "loss"),
    gradient = if (!is.null(model$gradient)) {
      \(theta) matrix(per_row(model$gradient(as_start(model, theta), data), n, "gradient", m), n)
    }
  )
}

row_alone <- function(model, x, i) row_functions(model, x[i, , drop = FALSE])$value

#' @export
prepare_model.lambdastar_custom_model <- function(model, problem) {
  if (isTRUE(model$checked)) {
    return(model)
  }
  f <- row_functions(model, problem$x)
  check_defined(f$value(model$theta), "loss", "at `start`")
  steps <- vapply(axis_slopes(f$value, model$theta), `[[`, 1, "step")
  theta <- probe_point(f$value, model$theta, 30 * steps)
  values <- f$value(theta)
  ends <- c(1, length(values))
  alone <- vapply(ends, \(i) row_alone(model, problem$x, i)(theta), 1)
  if (!isTRUE(all(abs(alone - values[ends]) <= 1e-8 * max(abs(values))))) {
    bad_input("loss", "gives a row another value when it is alone. Rows must not interact.")
  }
  if (!is.null(f$gradient)) check_row_gradients(f, theta, model$coordinates$names)
  replace(model, "checked", TRUE)
}

check_row_gradients <- function(f, theta, names) {
  given <- check_defined(f$gradient(theta), "gradient", "where the loss is finite")
  of <- paste("the loss in", vapply(names, quoted, ""))
  check_gradients(given, f$value, theta, "gradient", of)
}

#' @export
predictor_spec.lambdastar_custom_model <- function(model, problem) {
  rows <- seq_len(row_count(problem))
  delayedAssign("alone", lapply(rows, \(i) row_alone(model, problem$x, i)))
  c(NextMethod(), list(loss_weights = problem$weights, apart = function(thetas, ...) {
    dim(thetas) <- c(length(model$theta), length(rows))
    vapply(rows, \(i) alone[[i]](thetas[, i]), 1)
  }))
}

#' @export
model_loss.lambdastar_custom_model <- function(model, loss) {
  if (!identical(loss$native$kind, "squared")) {
    bad_input("family", "cannot go with model_custom(), which has its own loss.")
  }
  new_part("identity", "loss")
}
