skip_if_not_installed("MASS")

count_sample <- function(n, p, theta = 2, seed = 1) {
  withr::local_seed(seed)
  x <- matrix(rnorm(n * p), n)
  list(x = x, y = rnbinom(n, theta, mu = exp(1 + 0.6 * x[, 1] - 0.4 * x[, 2])))
}

test_that("with no penalty, theta, the coefficients and the likelihood are glm.nb()'s", {
  pupils <- transform(MASS::quine, w = rep_len(c(1, 2.5), 146), terms = rep_len(1:3, 146))
  formula <- Days ~ Eth + Sex + Age + offset(log(terms))
  peer <- MASS::glm.nb(formula, pupils, w, control = glm.control(1e-13, 100))
  fit <- fit_penalized(formula, pupils, 0, "negbin", weights = w)
  expect_equal(family(fit)$theta, peer$theta, tolerance = 1e-6)
  expect_equal(coef(fit), coef(peer), tolerance = 1e-6)
  expect_equal(c(AIC(fit), deviance(fit)), c(AIC(peer), deviance(peer)), tolerance = 1e-6)
  for (type in c("deviance", "pearson")) {
    expect_equal(residuals(fit, type), residuals(peer, type), tolerance = 1e-5)
  }
})

test_that("the fit is that of its theta, at any strength, and is stored as plain data", {
  fit <- nic_alpha(Days ~ ., MASS::quine, "negbin")
  theta <- family(fit)$theta
  expect_equal(coef(update(fit, family = MASS::negative.binomial(theta))), coef(fit))
  expect_equal(coef(update(fit, family = family(fit))), coef(fit))
  given <- fit_penalized(Days ~ ., MASS::quine, fit$lambda, "negbin")
  expect_equal(coef(given), coef(fit), tolerance = 1e-6)
  expect_identical(fit$problem$loss$family, list(role = "family", kind = "negbin", theta = theta))
  expect_equal(predict(slim(fit), MASS::quine, "response"), fitted(fit))
  expect_output(print(fit), "theta 1.275")
})

test_that("leaving out a row is close to refitting, theta and all", {
  data <- count_sample(60, 5)
  refit <- \(at) fit_penalized(data$x[at, ], data$y[at], 3, "negbin", standardize = FALSE)
  fit <- refit(1:60)
  mu <- vapply(1:60, \(i) predict(refit(-i), data$x[i, ], "response"), 1)
  optimism <- sum(family(fit)$dev.resids(data$y, mu, 1)) / 2 - fit$loss
  expect_equal(fit$loo_loss - fit$loss, optimism, tolerance = 0.08)
})

test_that("counts that are not over-dispersed get the Poisson fit", {
  fit <- nic_alpha(gear ~ wt + hp, mtcars, "negbin")
  expect_identical(family(fit)$theta, Inf)
  expect_equal(coef(fit), coef(update(fit, family = poisson())))
})

test_that("theta is not lost to a fit that could interpolate, or that separates the zeros", {
  data <- count_sample(80, 200)
  for (penalty in list(penalty_ridge(), penalty_lasso())) {
    theta <- family(nic_alpha(data$x, data$y, "negbin", penalty = penalty))$theta
    expect_true(theta > 0.5 && theta < 4)
  }
  group <- gl(4, 20)
  y <- data$y * (group != 1)
  fit <- nic_alpha(y ~ group, family = "negbin")
  expect_true(all(is.finite(coef(fit))) && family(fit)$theta < 4)
})

test_that("responses that are not counts are refused", {
  expect_bad_input(nic_alpha(1:6, -2:3, "negbin"), "not negative")
  expect_bad_input(nic_alpha(1:6, numeric(6), "negbin"), "zero in every row")
  expect_error(oracle_lambda(1.5, family = "negbin"), class = "lambdastar_unsupported")
})
