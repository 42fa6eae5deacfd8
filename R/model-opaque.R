# What model_nonlinear() and model_custom() share: eta is an R function of named
# parameters, which are their own coordinates, and `x` holds the user's variables.

new_opaque_model <- function(kind, start, ...) {
  flat <- unlist(start)
  names <- fill_names(names(flat), sprintf("theta%d", seq_along(flat)))
  check_unique(names, "start")
  new_part(
    c(kind, "opaque"), "model",
    start = start, theta = as.vector(check_numbers(flat, "start")),
    coordinates = plain_coordinates(names), ...
  )
}

# theta in the shape of `start`.
as_start <- function(model, theta) {
  start <- model$start
  if (!is.list(start)) {
    start[] <- theta
    return(start)
  }
  used <- 0
  for (at in seq_along(start)) {
    start[[at]][] <- theta[used + seq_along(start[[at]])]
    used <- used + length(start[[at]])
  }
  start
}

# The functions of theta that give each row's eta, as `value`, and if the user
# wrote one its `gradient`.
row_functions <- function(model, x) UseMethod("row_functions")

row_derivatives <- function(f, theta, order) {
  switch(order + 1,
    f$value(theta),
    if (is.null(f$gradient)) row_gradients(f$value, theta) else f$gradient(theta),
    row_hessians(f$value, theta, f$gradient)
  )
}

#' @export
predictor_spec.lambdastar_opaque <- function(model, problem) {
  m <- length(model$theta)
  check_side(m)
  check_entries(row_count(problem), m^2)
  f <- row_functions(model, problem$x)
  list(
    kind = "callback", n = row_count(problem), m = m,
    derivatives = function(theta, order) row_derivatives(f, theta, order)
  )
}

#' @export
model_start.lambdastar_opaque <- function(model, problem) model$theta

#' @export
model_map.lambdastar_opaque <- function(model, theta) {
  matrix(theta, length(model$theta), dimnames = list(model$coordinates$names, NULL))
}

#' @export
model_map_dual.lambdastar_opaque <- function(model, values) values

#' @export
model_map_inverse.lambdastar_opaque <- function(model) {
  t(model_map(model, diag(length(model$theta))))
}

#' @export
model_eta.lambdastar_opaque <- function(model, fit, rows) {
  row_functions(model, rows$x)$value(as.vector(fit$coefficients))
}

#' @export
model_gradients.lambdastar_opaque <- function(model, fit, rows) {
  t(row_derivatives(row_functions(model, rows$x), fit$theta, 1))
}

#' @export
model_baseline.lambdastar_opaque <- function(model, problem) NULL

#' @export
standardized_paths.lambdastar_opaque <- function(model, problem, theta) model_map(model, theta)

#' @export
model_design.lambdastar_opaque <- function(model, predictors, contrasts) {
  if (!is.null(contrasts)) bad_input("contrasts", "has no meaning for ", part_label(model), ".")
  list(x = predictors, blueprint = list(
    names = model$coordinates$names, variables = names(predictors),
    times = time_types(predictors), levels = lapply(Filter(is.factor, predictors), levels),
    widths = vapply(Filter(is.numeric, predictors), NCOL, 1L)
  ))
}

# The fitted variables, from new data. A factor's codes may index a parameter, so
# it gets its fitted levels back.
#' @export
model_newdata.lambdastar_opaque <- function(model, blueprint, newdata) {
  x <- as_variables(newdata, "newdata")
  check_has_columns(names(x), blueprint$variables)
  x <- read_columns(x[blueprint$variables], blueprint[["times"]])
  for (name in names(blueprint$widths)) {
    x[[name]] <- code_number(x[[name]], blueprint$widths[[name]], name, "newdata")
  }
  for (name in names(blueprint$levels)) {
    coding <- list(levels = blueprint$levels[[name]])
    x[[name]] <- code_factor(x[[name]], coding, name, "newdata", TRUE)
  }
  list(x = check_no_infinity(x, "newdata"))
}
