theta <- withr::with_seed(1, matrix(rnorm(30), 10) + rnorm(10))
t_sum <- sum(diag(solve(crossprod(theta))))

test_that("the oracle of whitened tasks is d times the inverse of Theta'Theta", {
  expect_equal(unname(oracle_lambda(theta)), 10 * solve(crossprod(theta)))
  expect_equal(oracle_lambda(theta, sigma = 2), 4 * oracle_lambda(theta))
  expect_equal(oracle_lambda(theta, penalty = penalty_ridge()), 30 / sum(theta^2))
  none <- oracle_lambda(theta, penalty = penalty_tasks("none"))
  expect_equal(unname(none), diag(30 / sum(theta^2), 3))
  uniform <- oracle_lambda(theta, penalty = penalty_tasks("uniform"))
  expect_equal(sum(uniform) / 3, 10 / (3 * sum(rowMeans(theta)^2)))
  expect_equal(uniform[1, 1] - uniform[1, 2], 20 / sum((theta - rowMeans(theta))^2))
  shift <- estimator_shift(theta, lambda = some_lambda(3), n = 5)
  expect_equal(unname(shift), -as.vector(theta %*% some_lambda(3)) / 5)
  expect_error(oracle_lambda(theta[, c(1, 1, 2)]), "dependent", class = "lambdastar_no_pilot")
  expect_bad_input(oracle_lambda(theta, x = diag(10)), "stands alone")
})

test_that("the three risks have their closed forms", {
  risk <- asymptotic_risk(theta)
  expected <- -c(10^2, 10 * (10 - 2 * 3 - 2), (10 - 3 - 1)^2) * t_sum / 2
  expect_equal(c(risk$oracle[[1]], risk$plugin[[1]], risk$stein[[1]]), expected, tolerance = 1e-6)
})

test_that("without calibration the plugin is the paper's estimator", {
  x <- sqrt(20) * qr.Q(qr(withr::with_seed(2, matrix(rnorm(200), 20))))
  y <- x %*% theta + withr::with_seed(3, rnorm(60))
  pilot <- crossprod(x, y) / 20
  for (stein in c(TRUE, FALSE)) {
    fit <- plugin_ridge(
      x, y,
      stein = stein, calibrate = "never", sigma = 1, intercept = FALSE, standardize = FALSE
    )
    lambda <- (10 - stein * 4) * solve(crossprod(pilot))
    expect_equal(unname(fit$lambda), lambda)
    expect_equal(unname(coef(fit)), pilot %*% solve(diag(3) + lambda / 20))
  }
  always <- update(fit, calibrate = "always", choice = "min")
  expect_equal(cov2cor(always$lambda), cov2cor(fit$lambda))
  expect_lt(always$criterion, fit$criterion)
})

test_that("for unequal tasks the plugin minimises the risk of each task's own moments", {
  data <- simulate_tasks(c(150, 400), 8, binomial(), seed = 4, apart = 1)
  fit <- with(data, plugin_ridge(
    x, y, binomial(),
    task = task, stein = FALSE, calibrate = "never", standardize = FALSE
  ))
  alone <- lapply(split(seq_along(data$y), data$task), function(at) {
    asymptotic_moments(x = data$x[at, ], y = data$y[at], family = binomial())
  })
  slopes <- rbind(0, sapply(alone, `[[`, "theta")[-1, ])
  risk <- function(entries) {
    lambda <- matrix(entries[c(1, 2, 2, 3)], 2)
    sum(vapply(1:2, function(k) {
      pull <- slopes %*% lambda[, k]
      inverse <- solve(alone[[k]]$Q)
      variance <- sum(diag(inverse %*% alone[[k]]$G %*% inverse)[-1])
      (sum(pull * inverse %*% pull) / 2 - lambda[k, k] * variance - 2 * sum(pull * alone[[k]]$b)) /
        alone[[k]]$n
    }, 0))
  }
  expect_lt(max(abs(numeric_gradient(risk, fit$lambda[-2]))), 1e-7)
  expect_equal(oracle_lambda(fit), fit$lambda)
})

test_that("the paper's estimator says what it lacks", {
  never <- function(data) plugin_ridge(data$x, data$y, task = data$task, calibrate = "never")
  expect_error(never(simulate_tasks(c(30, 5), 6)), "t02", class = "lambdastar_no_pilot")
  expect_error(never(simulate_tasks(rep(20, 3), 4)), "5 features", class = "lambdastar_no_pilot")
})

test_that("simulated risks agree with the theory", {
  plugin <- function(stein) {
    function(x, y) {
      plugin_ridge(
        x, y,
        stein = stein, calibrate = "never", sigma = 1, intercept = FALSE, standardize = FALSE
      )
    }
  }
  # With few samples, only a weak signal leaves the gains clear of the noise.
  small <- theta / 2
  estimators <- list(oracle = oracle_lambda(small), stein = plugin(TRUE))
  found <- simulate_risk(small, 40, estimators, nsim = 150, seed = 1)[-1, ]
  expect_equal(found$theory[[1]], -10^2 * 4 * t_sum / 2)
  expect_true(all(found$L < -3 * found$L_se))
  expect_lt(found$L[[1]], found$L[[2]])
})
