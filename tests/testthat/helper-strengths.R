# Squared differences of this order between p neighbours.
roughness <- function(p, order = 2, names = NULL) {
  structure(crossprod(diff(diag(p), differences = order)), dimnames = list(names, names))
}

# The coefficients of weighted least squares with the penalty beta' S beta / 2.
penalized_least_squares <- function(x, y, s, w = rep(1, nrow(x))) {
  x <- cbind(1, x)
  unname(drop(solve(crossprod(x, w * x) + rbind(0, cbind(0, s)), crossprod(x, w * y))))
}

# The criterion of a fit's own problem at other strengths.
criterion_at <- function(fit, lambda) {
  spec <- problem_spec(upgrade_fit(fit)$problem)
  native_fit(spec, "none", lambda, names(fit$criterion))$trial[["value"]]
}

# No strength can be moved alone, a little or from its end, to do better.
expect_local_minimum <- function(fit, slack = 1e-4) {
  lambda <- fit$strengths
  inside <- range(fit$path$lambda[is_positive(fit$path$lambda)])
  nearby <- unlist(lapply(seq_along(lambda), function(a) {
    own <- lambda[[a]]
    moved <- if (is_positive(own)) own * c(0.9, 1.1) else inside[[1 + (own > 0)]]
    vapply(moved, \(value) criterion_at(fit, replace(lambda, a, value)), 1)
  }))
  testthat::expect_gt(min(nearby), fit$criterion[[1]] - slack)
}

# Three groups of columns, with large, small and almost no effects.
grouped_data <- function(n, p, family, seed = 1) {
  data <- simulate_glm(n, p, family, seed)
  groups <- rep(c("a", "b", "c"), each = p / 3)
  withr::local_seed(seed)
  beta <- rnorm(p, sd = c(a = 1.2, b = 0.5, c = 0.02)[groups]) / sqrt(p)
  data$y <- draw_response(family, family$linkinv(0.3 + drop(scale(data$x) %*% beta)))
  c(data, list(groups = groups, penalty = penalty_ridge(groups = groups)))
}

# The stable rule for a ridge with an intercept, in nats, from the fit's left-out predictions.
stable_nats <- function(fit, family, y) {
  n <- length(y)
  left_out <- half_deviance(family, y, fit$loo_eta)
  unrelated <- half_deviance(family, rep(mean(y), n), fit$loo_eta)
  fit$edf^2 / (2 * (n - fit$edf)) + switch(family$family,
    gaussian = n / 2 * log(left_out),
    binomial = left_out + 2 * unrelated / n,
    poisson = n / 2 * log(left_out) + 2 * unrelated / sum(y)
  )
}
