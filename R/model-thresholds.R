# A linear predictor less each of a loss's thresholds. theta is that of the first output, whose
# intercept is minus the first threshold, and then how far each later one is beyond it. The
# coefficients are all the thresholds, and then the slopes.

#' @export
prepare_model.lambdastar_thresholds <- function(model, problem) {
  model <- NextMethod()
  model$thresholds <- threshold_names(problem$loss)
  model
}

later_thresholds <- function(model) length(model[["thresholds"]][-1])

#' @export
predictor_spec.lambdastar_thresholds <- function(model, problem) {
  list(kind = "thresholds", each = NextMethod(), outputs = length(model$thresholds))
}

#' @export
model_start.lambdastar_thresholds <- function(model, problem) {
  level <- loss_start(problem$loss, problem)$intercept
  c(level[[1]], numeric(length(model$coordinates$columns)), level[[1]] - level[-1])
}

# Thresholds are treated as the intercept is.
#' @export
per_parameter.lambdastar_thresholds <- function(model, values) {
  c(values, rep(values[[1]], later_thresholds(model)))
}

#' @export
model_map.lambdastar_thresholds <- function(model, theta) {
  theta <- as.matrix(theta)
  own <- seq_len(coordinate_count(model$coordinates))
  beta <- to_data_scale(model$coordinates, theta[own, , drop = FALSE])
  thresholds <- sweep(rbind(0, theta[-own, , drop = FALSE]), 2, beta[1, ])
  beta <- rbind(thresholds, beta[-1, , drop = FALSE])
  rownames(beta) <- c(model$thresholds, model$coordinates$names[-1])
  beta
}

#' @export
model_map_dual.lambdastar_thresholds <- function(model, values) {
  values <- as.matrix(values)
  at <- seq_along(model$thresholds)
  first <- rbind(-colSums(values[at, , drop = FALSE]), values[-at, , drop = FALSE])
  rbind(to_internal_dual(model$coordinates, first), values[at[-1], , drop = FALSE])
}

#' @export
model_map_inverse.lambdastar_thresholds <- function(model) {
  names <- c(model$thresholds, model$coordinates$names[-1])
  beta <- diag(length(names))
  at <- seq_along(model$thresholds)
  inverse <- rbind(
    to_internal_scale(model$coordinates, rbind(-beta[1, ], beta[-at, , drop = FALSE])),
    sweep(beta[at[-1], , drop = FALSE], 2, beta[1, ])
  )
  colnames(inverse) <- names
  inverse
}

#' @export
model_eta.lambdastar_thresholds <- function(model, fit, rows) {
  at <- seq_along(model$thresholds)
  beta <- unname(fit$coefficients)
  outer(c(linear_eta(beta[-at], rows$x, FALSE)), beta[at], `-`)
}

#' @export
model_gradients.lambdastar_thresholds <- function(model, fit, rows) {
  n <- nrow(rows$x)
  count <- length(model$thresholds)
  check_entries(n, count * length(fit$theta))
  shifts <- -outer(seq_len(count)[-1], rep(seq_len(count), each = n), `==`)
  rbind(NextMethod()[, rep(seq_len(n), count), drop = FALSE], shifts)
}

#' @export
standardized_paths.lambdastar_thresholds <- function(model, problem, theta) {
  slopes <- model_map(model, theta)[-seq_along(model$thresholds), , drop = FALSE]
  slopes * native_columns(problem$x, problem$weights)$spread
}
