test_that("a quadratic penalty gives the closed form, on the data's scale", {
  for (p in c(8, 50)) {
    d <- simulate_glm(30, p)
    for (s in list(roughness(p), roughness(p, 1) + diag(p), diag(seq_len(p) - 1))) {
      expected <- penalized_least_squares(d$x, d$y, 3 * s, d$w)
      fit <- \(penalty, lambda) fit_penalized(d$x, d$y, lambda, penalty = penalty, weights = d$w)
      alone <- fit(penalty_quadratic(s), 3)
      expect_identical(hessian_form(alone), "spectral")
      expect_equal(unname(coef(alone)), expected)
      twice <- fit(list(penalty_quadratic(s), penalty_quadratic(s)), 1:2)
      expect_equal(unname(coef(twice)), expected)
      expect_equal(vcov(twice), vcov(alone))
    }
  }
})

test_that("an infinite strength fits within the null space", {
  d <- simulate_glm(80, 8, poisson())
  fit <- fit_penalized(d$x, d$y, Inf, poisson(), penalty = penalty_quadratic(roughness(8)))
  within <- glm(d$y ~ I(d$x %*% cbind(1, 1:8)), poisson())
  expect_equal(unname(fitted(fit)), unname(fitted(within)))
  expect_equal(fit$edf, 3)
})

test_that("a spline basis that sums to one, with a gap in the data, matches mgcv", {
  skip_if_not_installed("mgcv")
  withr::local_seed(1)
  at <- cbind(c(runif(100, 0, 0.25), runif(100, 0.75, 1)), runif(200))
  spline <- function(t, name) {
    basis <- splines::splineDesign(seq(-3, 15) / 12, t)
    structure(basis, dimnames = list(NULL, paste0(name, 1:15)))
  }
  u <- spline(at[, 1], "u")
  v <- spline(at[, 2], "v")
  expect_true(any(colSums(u) == 0))
  y <- rpois(200, exp(1 + sin(5 * at[, 1]) + cos(7 * at[, 2])))
  penalty <- lapply(list(u = u, v = v), \(b) penalty_quadratic(roughness(15, 2, colnames(b))))
  ours <- nic_alpha(cbind(u, v), y, poisson(), criterion = "reml", penalty = penalty)
  s <- list(roughness(15)[-1, -1])
  theirs <- mgcv::gam(
    y ~ u + v, poisson(), list(u = u[, -1], v = v[, -1], y = y),
    paraPen = list(u = s, v = s), method = "REML"
  )
  expect_equal(ours$lambda / theirs$sp, c(u = 1, v = 1), tolerance = 3e-3)
  gap <- list(u = spline(0.5, "u"), v = spline(0.5, "v"))
  expect_equal(
    as.vector(predict(ours, cbind(gap$u, gap$v))),
    as.vector(predict(theirs, lapply(gap, \(b) b[, -1, drop = FALSE]))),
    tolerance = 1e-3
  )
})

test_that("a Cox model, which has no intercept, ignores the sum of a basis too", {
  skip_if_not_installed("survival")
  lung <- survival::lung
  basis <- splines::splineDesign(seq(15, 105, by = 7.5), lung$age)
  y <- survival::Surv(lung$time, lung$status)
  fit <- fit_penalized(basis, y, Inf, "cox", penalty = penalty_quadratic(roughness(9)))
  expect_equal(diff(unname(coef(fit))) / 7.5, rep(coef(survival::coxph(y ~ lung$age))[[1]], 8))
})

test_that("overlapping matrices get mgcv's strengths", {
  skip_if_not_installed("mgcv")
  d <- simulate_glm(200, 12)
  y <- d$y + drop(d$x %*% sin(1:12 / 2))
  s <- list(roughness(12), diag(12))
  ours <- nic_alpha(d$x, y, criterion = "reml", penalty = lapply(s, penalty_quadratic))
  theirs <- mgcv::gam(y ~ x, data = list(x = d$x, y = y), paraPen = list(x = s), method = "REML")
  expect_equal(unname(ours$lambda / theirs$sp), c(1, 1), tolerance = 3e-3)
})

test_that("the theory of a quadratic penalty has its closed form", {
  x <- simulate_glm(50, 5)$x
  beta <- c(1, 0.5, 0.2, 0.4, 0.9)
  s <- roughness(5)
  inverse <- solve(cov.wt(x, method = "ML")$cov)
  expected <- sum(s * inverse) / drop(beta %*% s %*% inverse %*% s %*% beta)
  expect_equal(oracle_lambda(c(2, beta), x = x, penalty = penalty_quadratic(s)), expected)
  expect_equal(oracle_lambda(beta, penalty = penalty_quadratic(s)), 18 / sum((s %*% beta)^2))
})

test_that("a ridge beside a quadratic penalty still ignores the reference level", {
  cars <- transform(mtcars, cyl = factor(cyl))
  penalty <- list(
    penalty_ridge(factor = c(wt = 0, drat = 0)),
    penalty_quadratic(roughness(2, 1, c("wt", "drat")))
  )
  fit <- \(data) fitted(fit_penalized(mpg ~ wt + cyl + drat, data, lambda = 5, penalty = penalty))
  expect_equal(fit(transform(cars, cyl = relevel(cyl, "8"))), fit(cars))
})

test_that("bad matrices are refused", {
  expect_bad_input(penalty_quadratic(matrix(1:4, 2)), "symmetric")
  expect_bad_input(penalty_quadratic(matrix(1, 2, 3)), "square")
  expect_bad_input(penalty_quadratic(matrix(c(1, 2, 2, 1), 2)), "negative eigenvalue")
  expect_bad_input(penalty_quadratic(diag(c(1, NA))), "finite")
  expect_bad_input(penalty_quadratic(matrix(0, 2, 2)), "all zero")
  fit <- \(s) nic_alpha(mpg ~ wt + hp, mtcars, penalty = penalty_quadratic(s))
  expect_bad_input(fit(diag(3)), "3 columns")
  expect_bad_input(fit(roughness(2, 1, c("wt", "power"))), "power")
})
