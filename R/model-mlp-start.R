# Where a network starts: the scale of its output, and its first weights.

# The best constant eta, and the loss's slopes there, a column an output.
level_fit <- function(problem) {
  intercept <- loss_start(problem$loss, problem)$intercept
  n <- row_count(problem)
  eta <- rep(intercept, each = n)
  if (!is.null(problem$offset)) eta <- eta + as.vector(loss_offset(problem$loss, problem$offset))
  l1 <- native_loss(loss_spec(problem$loss, problem), eta, 1L)$l1
  list(intercept = intercept, l1 = matrix(l1, n))
}

# The spread of the response, on the scale of eta. Logs and log odds have no units
# to take out.
eta_scale <- function(problem) {
  loss <- problem$loss
  family <- loss[["family"]] %||% gaussian()
  binary <- !is.null(loss[["family"]]) && is_binary(loss)
  if (binary || family$link == "log" || NCOL(problem$y) > 1) {
    return(1)
  }
  level <- suppressWarnings(family$linkfun(weighted.mean(problem$y, problem$weights)))
  working <- problem$y / family$mu.eta(level) - (problem$offset %||% 0)
  spread <- native_columns(cbind(working), problem$weights)$spread
  if (is_positive(spread)) spread else 1
}

# A fixed scatter over (-1, 1). Each stream is its own stretch of one sequence.
fixed_uniforms <- function(count, stream) 2 * native_uniforms(stream * 2^32, count) - 1

# The output layer starts at zero, so the network starts as the best constant.
#' @export
model_start.lambdastar_mlp <- function(model, problem) {
  level <- level_fit(problem)
  hidden <- model$hidden
  deeper <- lapply(seq_along(hidden)[-1], function(layer) {
    inputs <- hidden[[layer - 1]] + 1
    fixed_uniforms(inputs * hidden[[layer]], layer + 3) * sqrt(3 / inputs)
  })
  first <- rbind(fixed_uniforms(hidden[[1]], 1), first_directions(model, problem, level$l1))
  output <- rbind(level$intercept, matrix(0, hidden[[length(hidden)]], ncol(level$l1)))
  c(model$gain * c(first, unlist(deeper)), output)
}

# Each first unit points along a sum of the rows with scattered signs, which are
# drawn from the rows' own keys. So the start turns with the data: neither the
# order of rows and columns nor the coding of factors can change the fit.
first_directions <- function(model, problem, l1) {
  share <- problem$weights / sum(problem$weights)
  x <- t(to_internal_dual(model$coordinates, rbind(1, t(problem$x))))[, -1, drop = FALSE]
  keys <- row_keys(x, l1 / problem$weights, share)
  rates <- matrix(20 * fixed_uniforms(ncol(keys) * model$hidden[[1]], 2), ncol(keys), byrow = TRUE)
  directions <- crossprod(x, share * sin(keys %*% rates))
  directions / rep(root_mean_squares(x %*% directions, share), each = ncol(x))
}

# By column; 1 for a column that is zero.
root_mean_squares <- function(values, share) {
  size <- sqrt(colSums(share * values^2))
  replace(size, !(size > 0), 1)
}

# Numbers that tell the rows apart, but that no rotation of x or of the residuals
# can change. Data with an exact symmetry, such as XOR, have none, and a symmetric
# start would stay so: there alone a key depends on the order of the columns.
row_keys <- function(x, residuals, share) {
  unit <- function(values) values / root_mean_squares(as.matrix(values), share)
  rounded <- function(keys) length(unique(round(keys %*% sqrt(seq_len(ncol(keys)) + 1), 8)))
  x <- x / sqrt(sum(root_mean_squares(x, share)^2))
  residuals <- residuals / sqrt(sum(root_mean_squares(residuals, share)^2))
  trend <- x %*% crossprod(x, share * residuals)
  keys <- cbind(1, rowSums(x^2), rowSums(residuals^2), ncol(x) * rowSums(trend * residuals))
  apart <- cbind(keys, unit(x %*% fixed_uniforms(ncol(x), 3)))
  if (rounded(keys) < rounded(apart)) apart else keys
}
