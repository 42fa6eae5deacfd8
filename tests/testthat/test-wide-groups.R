# Groups with more columns than there are rows, under losses and units that have
# no n x n form of their own.

wide_group_settings <- function(n) {
  list(
    classes = list(y = gl(3, 1, n), family = "multinomial"),
    cox = list(y = cbind(time = rexp(n), status = rbinom(n, 1, 0.8)), family = "cox"),
    huber = list(y = rt(n, 3), family = loss_huber()),
    cauchit = list(y = rep_len(0:1, n), family = binomial("cauchit"), weights = runif(n, 0.5, 2)),
    clusters = list(y = rnorm(n), cluster = gl(n / 3, 3))
  )
}

test_that("wide groups agree with one ridge that has their strengths as factors", {
  withr::local_seed(1)
  x <- matrix(rnorm(18 * 70), 18)
  groups <- sample(rep(1:3, c(40, 5, 25)))
  factor <- replace(runif(70, 0.5, 2), c(3, 50), 0)
  target <- rnorm(70, sd = 0.01)
  lambda <- c(30, 4, 90)
  for (setting in wide_group_settings(18)) {
    fit_with <- function(lambda, ...) {
      penalty <- penalty_ridge(..., target = if (is.factor(setting$y)) 0 else target)
      do.call(fit_penalized, c(list(x = x, lambda = lambda, penalty = penalty), setting))
    }
    apart <- fit_with(lambda, groups = groups, factor = factor)
    merged <- fit_with(1, factor = factor * lambda[groups])
    expect_equal(coef(apart), coef(merged), tolerance = 1e-6)
    expect_equal(apart$criterion, merged$criterion, tolerance = 1e-6)
    expect_equal(vcov(apart), vcov(merged), tolerance = 1e-6)
  }
})

test_that("wide groups are tuned without a matrix of their own side", {
  withr::local_seed(2)
  x <- matrix(rnorm(18 * 16000), 18)
  for (setting in wide_group_settings(18)) {
    arguments <- c(list(x = x, penalty = penalty_ridge(groups = rep(1:2, 8000))), setting)
    fit <- do.call(nic_alpha, c(arguments, choice = "min"))
    common <- do.call(nic_alpha, c(list(x = x, choice = "min"), setting))
    expect_lte(fit$criterion, common$criterion * (1 + 1e-5))
  }
})

test_that("ridges that overlap are not rotated apart", {
  withr::local_seed(3)
  x <- matrix(rnorm(9 * 30), 9)
  y <- rnorm(9)
  extra <- rep(0:1, 15)
  both <- list(penalty_ridge(), penalty_ridge(factor = extra))
  apart <- fit_penalized(x, y, c(2, 5), penalty = both, cluster = gl(3, 3))
  merged <- fit_penalized(x, y, 1, penalty = penalty_ridge(factor = 2 + 5 * extra))
  expect_equal(coef(apart), coef(merged))
})
