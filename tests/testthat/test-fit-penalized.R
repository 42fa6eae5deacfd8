test_that("coefficients equal MASS::lm.ridge's", {
  skip_if_not_installed("MASS")
  for (lambda in c(0.01, 3, 500)) {
    expect_equal(
      unname(coef(fit_penalized(mpg ~ ., mtcars, lambda, standardize = "sd"))),
      unname(coef(MASS::lm.ridge(mpg ~ ., mtcars, lambda = lambda))),
      tolerance = 1e-10
    )
  }
})

test_that("coefficients equal glmnet's, with weights and an offset, tall and wide", {
  skip_if_not_installed("glmnet")
  for (family in c("gaussian", "binomial", "poisson")) {
    for (p in c(5, 60)) {
      data <- simulate_glm(40, p, get(family)())
      offset <- seq(-0.3, 0.3, length.out = 40)
      fit <- fit_penalized(data$x, data$y, 20, family, weights = data$w, offset = offset)
      y_scale <- if (family == "gaussian") weighted_sd(cbind(data$y - offset), data$w) else 1
      reference <- suppressWarnings(glmnet::glmnet(
        data$x, data$y, family, data$w, offset,
        alpha = 0, lambda = 20 * y_scale / sum(data$w), thresh = 1e-16
      ))
      expect_equal(unname(coef(fit)), as.vector(coef(reference)), tolerance = 1e-6)
    }
  }
})

test_that("target, factor, intercept and standardize follow the normal equations", {
  for (p in c(4, 30)) {
    data <- simulate_glm(20, p)
    factor <- rep_len(c(2, 0.5, 1), p)
    factor[3] <- 0
    target <- seq(-1, 1, length.out = p)
    for (intercept in c(TRUE, FALSE)) {
      for (standardize in c(TRUE, FALSE)) {
        rms <- sqrt(colSums(data$w * data$x^2) / sum(data$w))
        s <- if (!standardize) 1 else if (intercept) weighted_sd(data$x, data$w) else rms
        x <- cbind(if (intercept) 1, data$x)
        penalty <- 3 * c(if (intercept) 0, factor * s^2)
        hessian <- crossprod(x, data$w * x) + diag(penalty)
        pull <- crossprod(x, data$w * data$y) + penalty * c(if (intercept) 0, target)
        fit <- fit_penalized(
          data$x, data$y, 3,
          penalty = penalty_ridge(target, factor), weights = data$w,
          intercept = intercept, standardize = standardize
        )
        expect_equal(unname(coef(fit)), as.vector(solve(hessian, pull)))
        expect_equal(unname(vcov(fit)), unname(solve(hessian)) * sigma(fit)^2)
      }
    }
  }
})

test_that("an infinite strength fits what the penalty leaves free", {
  penalty <- penalty_ridge(target = c(hp = -0.01), factor = c(wt = 0))
  for (family in list(gaussian(), Gamma("log"))) {
    fit <- fit_penalized(mpg ~ wt + hp + qsec, mtcars, Inf, family, penalty = penalty)
    reference <- glm(mpg ~ wt + offset(-0.01 * hp), family, mtcars, epsilon = 1e-14)
    expect_equal(coef(fit), c(coef(reference), hp = -0.01, qsec = 0), tolerance = 1e-7)
    expect_equal(fit$edf, 2)
  }
})

test_that("a negative strength fits only while the Hessian is positive definite", {
  x <- scale(as.matrix(mtcars[c("wt", "qsec")]))
  fit <- fit_penalized(x, mtcars$mpg, -5, standardize = FALSE)
  expect_equal(coef(fit)[-1], solve(crossprod(x) - diag(5, 2), crossprod(x, mtcars$mpg))[, 1])
  expect_error(fit_penalized(x, mtcars$mpg, -30), "positive definite", class = "lambdastar_no_fit")
  expect_error(fit_penalized(x, mtcars$vs, -30, binomial()), class = "lambdastar_no_fit")
  wide <- simulate_glm(10, 30)
  expect_error(fit_penalized(wide$x, wide$y, -0.01), class = "lambdastar_no_fit")
})

test_that("with collinear columns, lambda = 0 is the limit of small strengths", {
  for (family in list(gaussian(), poisson())) {
    data <- simulate_glm(50, 3, family)
    x <- cbind(data$x, copy = data$x[, 1], constant = 7)
    fit <- fit_penalized(x, data$y, 0, family)
    expect_equal(unname(fitted(fit)), unname(fitted(glm(data$y ~ x, family))), tolerance = 1e-7)
    expect_equal(coef(fit)[["v1"]], coef(fit)[["copy"]])
    expect_identical(coef(fit)[["constant"]], 0)
    expect_equal(fit$edf, 4)
  }
})

test_that("an ill-conditioned design keeps its digits", {
  expect_equal(
    coef(fit_penalized(Employed ~ ., longley, 0)), coef(lm(Employed ~ ., longley)),
    tolerance = 1e-9
  )
  x <- outer(seq(0, 1, length.out = 50), 1:9, "^")
  y <- sin(7 * x[, 1])
  # The condition number is near 1e7, so rounding alone gives about 1e-9.
  expect_equal(fitted(fit_penalized(x, y, 0)), unname(fitted(lm(y ~ x))), tolerance = 1e-8)
})

test_that("separated classes have no unpenalized fit", {
  expect_error(fit_penalized(1:20, 1:20 > 10, 0, binomial()), "separated")
  quasi <- data.frame(y = c(0, 0, 0, 1, 0, 1, 1), g = c(1, 1, 1, 0, 0, 0, 0))
  expect_error(fit_penalized(y ~ g, quasi, 0, binomial()), "separated")
})

test_that("weights multiply the loss", {
  for (family in list(gaussian(), binomial())) {
    data <- simulate_glm(40, 3, family)
    counts <- rep_len(c(2, 0, 1, 3), 40)
    repeated <- rep(1:40, counts)
    expect_equal(
      coef(fit_penalized(data$x, data$y, 2, family, weights = counts)),
      coef(fit_penalized(data$x[repeated, ], data$y[repeated], 2, family))
    )
    fit <- nic_alpha(data$x, data$y, family, weights = counts)
    kept <- counts > 0
    dropped <- nic_alpha(data$x[kept, ], data$y[kept], family, weights = counts[kept])
    expect_equal(fit$lambda, dropped$lambda)
    expect_equal(fitted(fit), predict(dropped, data$x, type = "response"))
    scaled <- nic_alpha(data$x, data$y, family, weights = 100 * counts)
    expect_equal(scaled$lambda, 100 * fit$lambda, tolerance = 1e-6)
    expect_equal(coef(scaled), coef(fit), tolerance = 1e-6)
  }
})
