# A linear predictor with no intercept, for a loss that a constant cannot change.
# Its columns are centred all the same, so eta is 0 at the mean of the fitted rows.

#' @export
prepare_model.lambdastar_centred <- function(model, problem) {
  model <- NextMethod()
  if (length(problem$loss[["strata"]]) > 1) {
    model$coordinates <- within_strata(model$coordinates, problem$x, problem$y[, "stratum"])
  }
  model$means <- native_columns(problem$x, problem$weights)$mean
  model
}

# Drops the columns that vary only between strata, which are as idle as constant ones.
within_strata <- function(coordinates, x, stratum) {
  x <- recode_columns(coordinates$recoding, x)
  sorted <- order(stratum)
  pairs <- which(diff(stratum[sorted]) == 0)
  idle <- coordinates$columns
  # A few pairs of rows clear most columns, and spare a copy of them.
  for (at in list(utils::head(pairs, 20), pairs)[length(pairs) > 0]) {
    gaps <- x[sorted[at], idle, drop = FALSE] - x[sorted[at + 1], idle, drop = FALSE]
    idle <- idle[as.vector(rep(1, length(at)) %*% abs(gaps)) == 0]
  }
  kept <- !coordinates$columns %in% idle
  each <- c("columns", "source", "center", "scale")
  replace(coordinates, each, lapply(coordinates[each], `[`, kept))
}

#' @export
model_eta.lambdastar_centred <- function(model, fit, rows) {
  NextMethod() - sum(model$means * fit$coefficients)
}

#' @export
model_gradients.lambdastar_centred <- function(model, fit, rows) {
  NextMethod() - as.vector(to_internal_dual(model$coordinates, model$means))
}

#' @export
is_centred.lambdastar_centred <- function(model, problem) TRUE
