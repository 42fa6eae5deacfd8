scales_of <- function(x, ...) {
  fit_penalized(x, seq_len(nrow(x)), 1, ...)$problem$model$coordinates$scale
}

test_that("a rare indicator is scaled as if it had twenty entries, whichever level is 1", {
  x <- cbind(rare = rep(1:0, c(3, 497)), common = rep(1:0, c(100, 400)), dense = sin(1:500))
  expected <- c(sqrt(20 / 500), 0.4, weighted_sd(x)[[3]])
  expect_equal(scales_of(x), expected)
  expect_equal(scales_of(7 - 3 * x), 3 * expected)
  expect_equal(scales_of(x, standardize = "sd"), unname(weighted_sd(x)))
  expect_equal(scales_of(x[c(1:3, 480:500), 1, drop = FALSE]), 0.5)
  expect_bad_input(scales_of(x, standardize = "mad"), "standardize")
})

test_that("a column of a few tiny entries takes the size of its like", {
  withr::local_seed(1)
  x <- matrix(rexp(400 * 40) * (runif(400 * 40) < 0.02), 400)
  x[, 1] <- c(0.01, numeric(399))
  expect_gt(scales_of(x)[[1]], 0.3 * median(scales_of(x)))
  skip_if_not_installed("Matrix")
  expect_equal(scales_of(Matrix::Matrix(x, sparse = TRUE)), scales_of(x))
})

test_that("columns in different units keep their own sizes", {
  withr::local_seed(1)
  x <- matrix(rexp(400 * 4) * (runif(400 * 4) < 0.02), 400)
  units <- 10^c(-6, 0, 3, 9)
  ratios <- scales_of(x * rep(units, each = 400)) / units / scales_of(x)
  expect_equal(ratios, rep(1, 4), tolerance = 0.5)
})

test_that("word counts are predicted well by every fitter", {
  withr::local_seed(11)
  x <- matrix(rexp(1500 * 200) * (runif(1500 * 200) < rep(1 / (6:205), each = 1500)), 1500)
  y <- 2 * c(scale(x %*% rnorm(200))) + rnorm(1500)
  error <- function(fitter, ...) {
    fit <- suppressMessages(fitter(x[1:200, ], y[1:200], ...))
    mean((y - predict(fit, x))[-(1:200)]^2) / var(y)
  }
  expect_lt(error(nic_alpha), 0.7)
  expect_lt(error(plugin_ridge), 0.7)
  expect_lt(error(nic_alpha, penalty = penalty_lasso()), 0.75)
})
