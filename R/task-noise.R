# The columns of a matrix response often share their noise, which would pass for
# shared slopes. So their covariance Sigma is learned with the noise whitened. For
# noise of covariance Psi, the strength that minimises the asymptotic risk then
# solves Sigma Lambda + Lambda Sigma = 2 Psi.
learn_shape_despite_noise <- function(problem) {
  noise <- noise_shape(problem)
  root <- shape_matrix(noise, sqrt(noise$values), NULL)
  whitening <- shape_matrix(noise, 1 / sqrt(noise$values), NULL)
  problem$y[] <- (problem$y - (problem[["offset"]] %||% 0)) %*% whitening
  problem$offset <- problem$model$intercepts <- NULL
  whitened <- learn_shape(problem)
  slopes <- covariance_shape(root %*% shape_matrix(whitened, whitened$values, NULL) %*% root)
  variances <- pmax(slopes$values, 1e-10 * max(slopes$values))
  lambda <- 2 * crossprod(root %*% slopes$vectors) / outer(variances, variances, "+")
  shape <- covariance_shape(slopes$vectors %*% tcrossprod(lambda, slopes$vectors))
  unit_shape(new_shape(shape$vectors, 1 / pmax(shape$values, 1e-10 * max(shape$values))))
}

# From least squares if that leaves enough rows, and else from a ridge's left-out
# residuals. The eigenvalues are drawn together as far as chance alone would have
# spread them, so that independent noise stays nearly so.
noise_shape <- function(problem) {
  count <- task_count(problem$model)
  n <- row_count(problem)
  df <- n - coordinate_count(problem$model$coordinates)
  spherical <- separate_shape(count)
  if (df >= n / 4) {
    eta <- fit_shape(problem, spherical, given_rule(0))$eta
  } else {
    eta <- fit_shape(problem, spherical)$loo_eta
    df <- n - 1
  }
  covariance <- crossprod(sqrt(problem$weights) * (problem$y - eta))
  if (!is_positive(sum(diag(covariance)))) {
    return(spherical)
  }
  shape <- unit_shape(covariance_shape(covariance))
  squares <- sum(shape$values^2)
  pull <- min(1, (squares + count^2) / ((df + 1) * max(squares - count, 0)))
  new_shape(shape$vectors, pull + (1 - pull) * shape$values)
}
