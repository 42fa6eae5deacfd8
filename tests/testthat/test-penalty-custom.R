test_that("a custom ridge is the built-in one, with or without its derivatives", {
  d <- simulate_glm(80, 4, binomial())
  given <- list(\(b) sum((b - 0.1)^2) / 2, \(b) b - 0.1, \(b) diag(length(b)))
  fit <- function(penalty, ...) {
    nic_alpha(d$x, d$y, binomial(), choice = "min", penalty = penalty, weights = d$w, ...)
  }
  ridge <- fit(penalty_ridge(0.1), standardize = FALSE)
  for (count in 1:3) {
    custom <- fit(do.call(penalty_custom, given[seq_len(count)]))
    expect_equal(custom$lambda, ridge$lambda, tolerance = 5e-3)
    expect_equal(vcov(custom), vcov(ridge), tolerance = 5e-3)
    expect_equal(oracle_lambda(custom), oracle_lambda(ridge), tolerance = 1e-5)
  }
})

test_that("a penalty that is flat at the start is fitted and tuned", {
  d <- simulate_glm(40, 5)
  quartic <- penalty_custom(\(b) sum(b^4), \(b) 4 * b^3)
  fit <- fit_penalized(d$x, d$y, 50, penalty = quartic)
  expect_equal(drop(crossprod(d$x, residuals(fit))), 50 * 4 * coef(fit)[-1]^3, tolerance = 1e-6)
  expect_local_minimum(nic_alpha(d$x, d$y, choice = "min", penalty = quartic))
})

test_that("custom penalties see names, join lists, and serve normal means", {
  close <- penalty_custom(\(b) (b[["wt"]] - b[["drat"]])^2 / 2)
  fit <- function(other) {
    nic_alpha(mpg ~ wt + drat + qsec, mtcars, choice = "min", penalty = list(penalty_ridge, other))
  }
  same <- penalty_quadratic(roughness(2, 1, c("wt", "drat")))
  expect_named(fit(close)$lambda, c("ridge", "custom"))
  expect_equal(coef(fit(close)), coef(fit(same)), tolerance = 2e-3)
  quartic <- penalty_custom(\(b) sum(b^4) / 4)
  expect_equal(oracle_lambda(c(1, 2), penalty = quartic), 3 * 5 / 65, tolerance = 1e-5)
})

test_that("faulty functions give an error that names them", {
  fit <- \(..., criterion = "loo") {
    nic_alpha(mpg ~ wt + hp, mtcars, penalty = penalty_custom(...), criterion = criterion)
  }
  value <- \(b) sum(b^2)
  expect_bad_input(penalty_custom(1), "`value`")
  expect_bad_input(penalty_custom(value, hessian = 2), "`hessian`")
  expect_bad_input(fit(\(b) stop("broken")), "`value`.*broken")
  expect_bad_input(fit(\(b) NaN), "`value`")
  expect_bad_input(fit(\(b) b^2), "`value`.*1 finite number")
  expect_bad_input(fit(\(b) -sum(log(b^2))), "starting")
  expect_bad_input(fit(value, \(b) b), "`gradient`.*not the derivative")
  expect_bad_input(fit(value, \(b) 2 * b, \(b) diag(2)), "`hessian`.*not the derivative")
  expect_error(fit(value, criterion = "reml"), class = "lambdastar_unsupported")
})
