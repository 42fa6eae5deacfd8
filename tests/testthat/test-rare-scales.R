skip_if_not_installed("Matrix")

# Like weighted word counts: a few common columns, and many with an entry or two.
simulate_text <- function(seed, n = 200, p = 250) {
  withr::local_seed(seed)
  count <- 60 * n
  x <- Matrix::sparseMatrix(
    sample.int(10 * n, count, TRUE), sample.int(p, count, TRUE, 1 / (1:p + 5)),
    x = rexp(count), dims = c(10 * n, p)
  )
  y <- 2 * c(scale(as.vector(x %*% rnorm(p)))) + rnorm(10 * n)
  list(x = x[1:n, ], y = y[1:n], new_x = x[-(1:n), ], new_y = y[-(1:n)])
}

test_error <- function(fit, data) mean((data$new_y - predict(fit, data$new_x))^2)

test_that("rare columns with tiny entries do not wreck the default fit", {
  for (penalty in list(penalty_ridge(), penalty_lasso())) {
    errors <- vapply(1:7, function(seed) {
      data <- simulate_text(seed)
      fit <- suppressMessages(nic_alpha(data$x, data$y, penalty = penalty))
      lowest <- fit$path$lambda[[which.min(fit$path$criterion)]]
      fits <- list(
        default = fit, fixed_scales = fit_penalized(data$x, data$y, lowest, penalty = penalty),
        unscaled = nic_alpha(data$x, data$y, penalty = penalty, standardize = FALSE)
      )
      vapply(fits, test_error, 0, data) / var(data$new_y)
    }, numeric(3))
    expect_lt(median(errors["default", ]), 1.05)
    expect_lt(mean(errors["default", ]), 0.6 * mean(errors["fixed_scales", ]))
    # The help's advice.
    expect_lt(max(errors["unscaled", ]), 0.75)
    expect_lt(median(errors["unscaled", ] / errors["default", ]), 0.85)
  }
})

test_that("the loss with rescaling is close to that of refits that standardize afresh", {
  withr::local_seed(1)
  x <- cbind(matrix(rnorm(180), 60), matrix(0, 60, 4))
  x[cbind(1:8, rep(4:7, each = 2))] <- c(1, 0.02, 2, 0.1, -1, 0.05, 3, 0.1)
  y <- x[, 1] + rnorm(60) + c(rep(c(0, 3), 4), numeric(52))
  for (penalty in list(penalty_ridge(), penalty_lasso(), penalty_lasso(0.5))) {
    refit <- \(rows) fit_penalized(x[rows, ], y[rows], 8, penalty = penalty)
    fit <- refit(1:60)
    spec <- problem_spec(upgrade_fit(fit)$problem)
    real <- sum((y - refit_eta(x, refit))^2) / 2
    expect_gt(real, 10 * fit$loo_loss)
    columns <- dominated_columns(upgrade_fit(fit)$problem, spec$predictor)
    expect_equal(rescaled_loss(fit, spec, columns), real, tolerance = 0.15)
  }
})

test_that("a raised strength is announced, and gives an ordinary fit however x is stored", {
  data <- simulate_text(1)
  expect_message(fit <- nic_alpha(data$x, data$y), "standardize", class = "lambdastar_message")
  given <- fit_penalized(data$x, data$y, fit$lambda)
  same <- c("coefficients", "criterion", "loo_eta")
  expect_equal(fit[same], given[same])
  expect_true(fit$lambda %in% fit$path$lambda && !is.unsorted(fit$path$lambda))
  x <- as.matrix(data$x)[200:1, ]
  dense <- suppressMessages(nic_alpha(x, rev(data$y), weights = rep(5, 200)))
  expect_equal(dense$lambda, 5 * fit$lambda, tolerance = 0.01)
  expect_no_message(nic_alpha(data$x != 0, data$y))
})
