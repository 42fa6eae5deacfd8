# The average information on log lambda, from the marginal covariance of y.
marginal_information <- function(x, y, lambda, dispersion) {
  x <- scale(x, scale = FALSE)
  prior <- tcrossprod(x) / lambda
  precision <- solve(diag(nrow(x)) + prior)
  working <- prior %*% precision %*% (y - mean(y))
  both <- cbind(working, y - mean(y))
  # With log dispersion as the second parameter, which is profiled out.
  1 / solve(crossprod(both, precision %*% both) / (2 * dispersion))[1, 1]
}

test_that("a chosen strength is weakened by its standard error, tall and wide", {
  for (p in c(8, 50)) {
    withr::local_seed(3)
    x <- matrix(rnorm(30 * p), 30)
    y <- drop(x %*% rnorm(p, sd = 1 / sqrt(p))) + rnorm(30)
    fit <- nic_alpha(x, y, standardize = FALSE)
    hat <- hatvalues(fit)
    dispersion <- max(sigma(fit)^2, sum(residuals(fit)^2 * hat / (1 - hat)) / fit$edf)
    information <- marginal_information(x, y, fit$lambda, dispersion)
    excess <- max(1, fit$lambda * sum(coef(fit)[-1]^2) / (dispersion * (fit$edf - 1)))
    weaker <- fit_penalized(x, y, fit$lambda / (excess + information^-0.5), standardize = FALSE)
    posterior <- dispersion * vcov(weaker) / sigma(weaker)^2 + tcrossprod(coef(weaker) - coef(fit))
    df <- min(df.residual(fit), sum(hat)^2 / sum(hat^2) - 1)
    expect_equal(vcov(fit), posterior * (qt(0.975, df) / qnorm(0.975))^2)
  }
})

test_that("an infinite strength leaves no interval without width", {
  data <- simulate_glm(40, 4)
  penalties <- list(penalty_ridge(), penalty_quadratic(diag(4) + 0.5))
  free <- diag(vcov(lm(data$y ~ data$x)))[-1]
  for (penalty in penalties) {
    share <- diag(vcov(fit_penalized(data$x, data$y, Inf, penalty = penalty)))[-1] / free
    expect_true(all(share > 0.01))
  }
  apart <- fit_penalized(data$x, data$y, c(1, Inf), penalty = penalty_ridge(groups = c(1, 1, 2, 2)))
  expect_true(all(diag(vcov(apart))[-1] / free > 0.01))
})

test_that("with clusters and no penalty the covariance is the jackknife's", {
  chicks <- subset(ChickWeight, Chick %in% 1:7)
  fit <- fit_penalized(weight ~ Time, chicks, 0, cluster = Chick)
  moves <- sapply(1:7, \(k) coef(lm(weight ~ Time, chicks, subset = Chick != k)) - coef(fit))
  expect_equal(vcov(fit), tcrossprod(moves) * (qt(0.975, 6) / qnorm(0.975))^2)
})

test_that("a tuned fit allows for over-dispersed counts", {
  fit <- nic_alpha(breaks ~ wool + tension, warpbreaks, poisson(), cluster = 1:54)
  peer <- glm(breaks ~ wool + tension, quasipoisson, warpbreaks)
  ratio <- predict(fit, se.fit = TRUE)$se.fit / predict(peer, se.fit = TRUE)$se.fit
  expect_true(all(ratio > 0.85 & ratio < 1.2))
})

test_that("what no penalty leaves undetermined is NA, and the rest is as from glm()", {
  seen <- warpbreaks[-(1:9), ]
  cells <- warpbreaks[c(1, 10, 30), ]
  for (family in list(gaussian(), poisson())) {
    fit <- fit_penalized(breaks ~ wool * tension, seen, 0, family)
    peer <- glm(breaks ~ interaction(wool, tension), family, seen, epsilon = 1e-14)
    errors <- predict(fit, cells, se.fit = TRUE)$se.fit
    expect_equal(errors, c("1" = NA, predict(peer, cells[-1, ], se.fit = TRUE)$se.fit))
  }
  twins <- vcov(fit_penalized(mpg ~ wt + hp + I(2 * hp), mtcars, 0))
  expect_equal(twins[1:2, 1:2], vcov(lm(mpg ~ wt + hp, mtcars))[1:2, 1:2])
  expect_true(all(is.na(twins[3:4, ])))

  manual <- fit_penalized(mpg ~ wt + am, mtcars[mtcars$am == 1, ], 0)
  errors <- suppressMessages(predict(manual, mtcars[3:4, ], se.fit = TRUE)$se.fit)
  expect_equal(unname(is.na(errors)), c(FALSE, TRUE))
})

test_that("a Cox model with nothing to estimate has errors of zero, and no interval", {
  x <- matrix(0, 8)
  fit <- fit_penalized(x, cbind(time = 1:8, status = 0:1), 0, "cox")
  expect_equal(unname(predict(fit, x, se.fit = TRUE)$se.fit), numeric(8))
  expect_message(expect_true(all(is.na(confint(fit)))), "cannot determine")
})
