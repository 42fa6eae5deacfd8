# The default model: eta = intercept + x beta.

#' @export
part_label.lambdastar_linear <- function(part) "a linear predictor"

#' @export
part_capabilities.lambdastar_linear <- function(part) list(lacks = "tasks")

#' @export
prepare_model.lambdastar_linear <- function(model, problem) {
  coding <- penalty_coding(problem$penalty, problem$blueprint)
  model$coordinates <- new_coordinates(problem, coding)
  model
}

#' @export
predictor_spec.lambdastar_linear <- function(model, problem) {
  if (has_held_block(model$coordinates$recoding)) {
    return(held_spec(model$coordinates, problem$x))
  }
  kind <- if (is_sparse(problem$x)) "sparse" else "linear"
  c(kind = kind, design_spec(model$coordinates, problem$x))
}

#' @export
model_start.lambdastar_linear <- function(model, problem) {
  coordinates <- model$coordinates
  level <- loss_start(problem$loss, problem)
  start <- numeric(coordinate_count(coordinates))
  if (coordinates$intercept) {
    start[[1]] <- level$intercept
  } else if (!level$zero_is_valid && length(start) > 0) {
    start <- constant_combination(model, problem) * level$intercept
  }
  start
}

# With no intercept, the coefficients that come closest to giving eta = 1.
constant_combination <- function(model, problem) {
  check_request(problem, "this link with no intercept", "dense")
  x <- t(to_internal_dual(model$coordinates, t(problem$x)))
  fitted <- lm.fit(x, rep(1, nrow(x)))$coefficients
  unname(replace(fitted, is.na(fitted), 0))
}

#' @export
model_map.lambdastar_linear <- function(model, theta) {
  beta <- to_data_scale(model$coordinates, theta)
  rownames(beta) <- model$coordinates$names
  beta
}

#' @export
model_map_dual.lambdastar_linear <- function(model, values) {
  to_internal_dual(model$coordinates, values)
}

#' @export
model_map_inverse.lambdastar_linear <- function(model) {
  names <- model$coordinates$names
  inverse <- to_internal_scale(model$coordinates, diag(length(names)))
  colnames(inverse) <- names
  inverse
}

# A matrix of coefficients gives a column of eta for each.
linear_eta <- function(coefficients, x, intercept) {
  coefficients <- as.matrix(coefficients)
  if (!intercept) {
    return(as.matrix(long_product(x, coefficients)))
  }
  eta <- as.matrix(long_product(x, coefficients[-1, , drop = FALSE]))
  eta + rep.int(coefficients[1, ], rep.int(nrow(eta), ncol(eta)))
}

#' @export
model_eta.lambdastar_linear <- function(model, fit, rows) {
  c(linear_eta(fit$coefficients, rows$x, model$coordinates$intercept))
}

#' @export
model_gradients.lambdastar_linear <- function(model, fit, rows) {
  check_entries(nrow(rows$x), ncol(rows$x))
  intercept <- if (model$coordinates$intercept) rep(1, nrow(rows$x))
  to_internal_dual(model$coordinates, rbind(intercept, t(as.matrix(rows$x))))
}

# Gives a linear model one more class. Any other model sees to its own outputs.
specialize_linear <- function(model, kind) {
  if (inherits(model, "lambdastar_linear")) {
    class(model) <- union(paste0("lambdastar_", kind), class(model))
  }
  model
}
