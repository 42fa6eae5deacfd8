test_that("Gaussian leave-one-out equals n refits, tall, square and wide", {
  for (p in c(5, 24, 25, 80)) {
    data <- simulate_glm(25, p)
    for (lambda in c(0, 1e-7, 0.5, 300, Inf)) {
      fit_rows <- function(rows) {
        fit_penalized(
          data$x[rows, ], data$y[rows], lambda,
          weights = data$w[rows], standardize = FALSE
        )
      }
      exact <- refit_eta(data$x, fit_rows)
      fit <- fit_rows(TRUE)
      expect_equal(fitted(fit, loo = TRUE), exact, tolerance = 1e-8)
      expect_equal(fit$criterion, c(loo = sum(data$w * (data$y - exact)^2) / 2), tolerance = 1e-8)
    }
  }
})

test_that("the trace criteria follow their formulas", {
  for (family in list(gaussian(), binomial())) {
    data <- simulate_glm(80, 4, family)
    x <- cbind(1, data$x)
    for (criterion in c("nic", "murata", "bias")) {
      fit <- nic_alpha(data$x, data$y, family, weights = data$w, criterion = criterion)
      mu <- fitted(fit)
      scores <- data$w * (mu - data$y) * x
      penalty <- (criterion != "bias") * fit$lambda * c(0, weighted_sd(data$x, data$w)^2)
      hessian <- crossprod(x, data$w * family$variance(mu) * x) + diag(penalty)
      trace <- sum(diag(solve(hessian, crossprod(scores))))
      expected <- deviance(fit) / 2 + trace * if (criterion == "nic") 1 else 0.5
      expect_equal(fit$criterion, setNames(expected, criterion), tolerance = 1e-7)
    }
  }
})

test_that("on a large sample each criterion reaches its limit", {
  data <- simulate_glm(20000, 4, binomial(), signal = 2)
  oracle <- function(goal) oracle_lambda(x = data$x, y = data$y, family = binomial(), goal = goal)
  chosen <- function(criterion) {
    nic_alpha(data$x, data$y, binomial(), criterion = criterion, choice = "min")$lambda
  }
  expect_equal(chosen("loo"), oracle("risk"), tolerance = 0.01)
  expect_equal(chosen("nic"), oracle("risk"), tolerance = 0.01)
  expect_equal(chosen("murata"), oracle("risk") / 2, tolerance = 0.01)
  expect_equal(chosen("bias"), oracle("bias"), tolerance = 0.01)
})

test_that("REML picks mgcv's strength, and gives its value", {
  skip_if_not_installed("mgcv")
  for (family in list(gaussian(), binomial(), poisson(), Gamma("log"), quasipoisson())) {
    data <- simulate_glm(150, 8, family, signal = 0.6)
    data$w <- ceiling(2 * data$w)
    fit <- nic_alpha(data$x, data$y, family, weights = data$w, criterion = "reml")
    reference <- mgcv::gam(
      y ~ x, family, data,
      weights = w, method = "REML", paraPen = list(x = list(diag(weighted_sd(data$x, data$w)^2)))
    )
    expect_equal(fit$lambda, unname(reference$sp), tolerance = 2e-3)
    if (family$family %in% c("gaussian", "Gamma")) {
      expect_equal(unname(fit$criterion), as.vector(reference$gcv.ubre), tolerance = 1e-6)
    }
  }
})

# Signal sits in directions of very different sizes, which makes several minima.
layered_data <- function(seed, family) {
  withr::local_seed(seed)
  n <- sample(c(20, 40, 150), 1)
  z <- matrix(rnorm(n * 18), n)
  turn <- qr.Q(qr(matrix(rnorm(18^2), 18)))
  eta <- 0.8 * (z[, 1] + z[, 13])
  list(
    x = z %*% (rep(c(1, 0.03, 1e-3), c(2, 10, 6)) * turn),
    y = draw_response(family, family$linkinv(eta))
  )
}

test_that("the tuner finds the global minimum", {
  grid <- 10^seq(6, -8, by = -0.04)
  several <- 0
  for (seed in 1:15) {
    for (family in list(gaussian(), binomial(), poisson())) {
      data <- layered_data(seed, family)
      stable <- nic_alpha(data$x, data$y, family)
      expect_lte(cost_on_grid(stable, stable$lambda), min(cost_on_grid(stable, grid)) * (1 + 1e-6))
      fit <- update(stable, choice = "min")
      values <- criterion_on_grid(fit, grid)
      expect_lte(fit$criterion, min(values) * (1 + 1e-6))
      several <- several + (sum(diff(sign(diff(values))) > 0, na.rm = TRUE) > 1)
    }
  }
  expect_gt(several, 10)
})

test_that("on a large sample a few forecasts find the minimum that a line search does", {
  for (family in list(binomial(), poisson(), binomial("probit"))) {
    data <- simulate_glm(2000, 60, family)
    fit <- nic_alpha(data$x, data$y, family)
    at <- \(log_lambda) cost_on_grid(fit, exp(log_lambda))
    best <- optimize(at, log(fit$lambda) + c(-1, 1))
    expect_lt(at(log(fit$lambda)), best$objective + 0.03)
    expect_lte(sum(is.finite(fit$path$lambda)), 4)
  }
})

test_that("rare, heavy-tailed columns do not mislead the forecasts or the refinement", {
  for (seed in c(1:12, 249, 258, 328)) {
    withr::local_seed(seed)
    present <- rbinom(800 * 25, 1, rep(runif(25, 0.02, 0.3), each = 800))
    x <- matrix(present * rlnorm(800 * 25), 800)
    fit <- nic_alpha(x, rbinom(800, 1, plogis(x %*% rnorm(25, sd = 2))), binomial())
    values <- cost_on_grid(fit, c(10^seq(3, -4, by = -0.25), fit$lambda * c(0.92, 1.08)))
    expect_lte(cost_on_grid(fit, fit$lambda), min(values) + 0.1)
  }
})

test_that("a loss that is not convex gets the full search", {
  data <- simulate_glm(600, 12, binomial(), signal = 3)
  fit <- nic_alpha(data$x, data$y, binomial("cauchit"))
  expect_lte(cost_on_grid(fit, fit$lambda), min(cost_on_grid(fit, 10^seq(3, -3, by = -0.05))))
})

test_that("0 and Inf are answers", {
  data <- simulate_glm(30, 3)
  expect_lt(nic_alpha(data$x, data$x %*% 1:3)$lambda, 1e-10)
  expect_identical(nic_alpha(data$x, residuals(lm(data$y ~ data$x)))$lambda, Inf)
})

test_that("a row that only an unpenalized column fits does not sway the choice", {
  for (family in list(gaussian(), Gamma("log"))) {
    data <- simulate_glm(40, 3, family)
    x <- cbind(data$x, lone = c(1, numeric(39)))
    free <- penalty_ridge(factor = c(lone = 0))
    expect_equal(
      nic_alpha(x, data$y, family, choice = "min", penalty = free, standardize = FALSE)$lambda,
      nic_alpha(data$x[-1, ], data$y[-1], family, choice = "min", standardize = FALSE)$lambda,
      tolerance = 1e-3
    )
  }
})

test_that("a fit is repeatable, and leaves its input and the random numbers alone", {
  data <- simulate_glm(30, 50, binomial())
  copy <- data$x + 0
  withr::local_seed(1)
  before <- .Random.seed
  fit <- nic_alpha(data$x, data$y, binomial())
  expect_identical(.Random.seed, before)
  expect_identical(data$x, copy)
  expect_identical(coef(nic_alpha(data$x, data$y, binomial())), coef(fit))
  expect_identical(fit$alpha, fit$lambda)
  expect_equal(fit$path$criterion[fit$path$lambda == fit$lambda], unname(fit$criterion))
})

test_that("progress is shown on request", {
  shown <- capture.output(
    invisible(nic_alpha(mpg ~ wt, mtcars, control = list(progress = TRUE))),
    type = "message"
  )
  expect_match(shown, "fit 3", all = FALSE)
})

test_that("a group with one class, or only zeros, keeps a sensible probability", {
  x <- rep(0:1, c(60, 12))
  y <- c(rep(0:1, 30), numeric(12))
  for (family in list(binomial(), binomial("probit"), poisson())) {
    rare <- predict(nic_alpha(x, y, family), 1, type = "response")
    expect_gt(rare, 1e-3)
    expect_lt(rare, 1 / 12)
  }
})
