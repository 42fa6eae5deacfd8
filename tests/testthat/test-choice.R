# A rule as src/r/record.c reads it.
made_up_rule <- function(choice = "stable", n = 30, dispersion = 0, events = Inf, selects = FALSE,
                         network_biases = 0) {
  c(match(choice, choices) - 1, n, dispersion, TRUE, 2 / events, selects, network_biases)
}

# The trials are in falling order of strength, the first at Inf.
choose_from <- function(rule, value, edf, ...) {
  given <- list(value = value, edf = edf, strength = c(Inf, rev(seq_along(value)[-1])), ...)
  trials <- vapply(trial_fields, \(name) rep_len(given[[name]] %||% 0, length(value)) + 0, value)
  native_choose(rule, t(trials))
}

test_that("a dip beside interpolation is the minimum, but not the stable choice", {
  value <- c(20, 16, 15, 19, 40, 0.05)
  edf <- c(1, 3, 6, 15, 26, 29.5)
  choose <- \(choice) choose_from(made_up_rule(choice), value, edf)
  expect_identical(choose("min"), list(at = 6L, reason = "at_minimum"))
  expect_identical(choose("stable"), list(at = 3L, reason = "before_minimum"))
})

test_that("a gain that is large enough is believed however flexible the fit", {
  expect_identical(choose_from(made_up_rule(), c(2000, 900, 0.1), c(1, 10, 27))$at, 3L)
})

test_that("the stable choice tends to the minimum as the sample grows", {
  gain <- c(0, 40, 50, 50.2, 49)
  edf <- c(1, 5, 10, 20, 25)
  at <- \(n) choose_from(made_up_rule(n = n, dispersion = 1), n - gain, edf)$at
  expect_identical(vapply(c(100, 1e4), at, 1L), c(3L, 4L))
})

test_that("pseudo-observations stop separated classes where their cost passes the gain", {
  margin <- seq(0, 12, by = 0.25)
  value <- 30 * log1p(exp(-margin))
  divergence <- 30 * log(cosh(margin / 2))
  rule <- made_up_rule(dispersion = 1, events = 30)
  at <- choose_from(rule, value, 2, divergence = divergence)$at
  # Laplace's rule gives 30 unanimous rows the probability 31 / 32.
  expect_equal(margin[[at]], qlogis(31 / 32), tolerance = 0.05)
})

test_that("with a free dispersion, the loss's units do not matter", {
  withr::local_seed(1)
  for (draw in 1:50) {
    value <- rexp(8)
    edf <- sort(runif(8, 1, 29))
    expected <- which.min(15 * log(value) + edf^2 / (2 * (30 - edf)))
    for (unit in c(1e-12, 1, 1e12)) {
      expect_identical(choose_from(made_up_rule(), unit * value, edf)$at, expected)
    }
  }
})

test_that("ties, rounding and failures go to the stronger fit", {
  for (choice in choices) {
    rule <- made_up_rule(choice)
    expect_identical(choose_from(rule, c(5, 5, 5), c(1, 1, 1))$at, 1L)
    expect_identical(choose_from(rule, 5 - c(0, 1, 2) * 1e-13, 1:3)$at, 1L)
    expect_identical(choose_from(rule, c(9, 5, Inf, NaN), 1:4)$at, 2L)
  }
})

test_that("1se takes the strongest within a standard error of the minimum", {
  value <- c(20, 12.1, 11.9, 10, 11)
  chosen <- choose_from(made_up_rule("1se"), value, 1:5, se = c(9, 9, 9, 2, 9))
  expect_identical(chosen, list(at = 3L, reason = "within_one_se"))
})

test_that("strengths that were moved apart must pay for it", {
  rule <- made_up_rule(n = 1e4, dispersion = 1)
  expect_identical(choose_from(rule, c(30, 20, 18), 2, hyperprior = c(0, 0, 3))$at, 2L)
  expect_identical(choose_from(rule, c(30, 20, 16), 2, hyperprior = c(0, 0, 3))$at, 3L)
})

test_that("the closed form stands unless it is clearly worse", {
  rule <- made_up_rule(n = 1e4, dispersion = 1)
  reason <- \(value) choose_from(rule, c(30, 20, value), 2, is_plugin = c(0, 0, 1))$reason
  expect_identical(vapply(c(19, 21.9, 22.1), reason, ""), reasons[c(4, 4, 1)])
})

test_that("a network's low criterion counts only while its decay bears it out", {
  rule <- made_up_rule("min", n = 1e3, network_biases = 1)
  at <- \(penalty) choose_from(rule, c(50, 30, 20), 10, optimism = 4, penalty = penalty)$at
  expect_identical(c(at(c(0, 9, 9)), at(c(0, 9, 1)), at(c(0, 1, 1))), 3:1)
})

test_that("real fits minimise the stable rule, written out in R", {
  for (family in list(gaussian(), binomial(), poisson())) {
    d <- simulate_glm(40, 12, family, signal = 1.5)
    fit <- nic_alpha(d$x, d$y, family)
    nats <- \(at) stable_nats(fit_penalized(d$x, d$y, exp(at), family), family, d$y)
    best <- optimize(nats, log(fit$lambda) + c(-2, 2))$minimum
    expect_equal(fit$lambda, exp(best), tolerance = 2e-3)
    expect_gt(fit$lambda, update(fit, choice = "min")$lambda)
  }
})

test_that("1se is glmnet's rule, with the standard error of the rows' losses", {
  d <- simulate_glm(80, 20, signal = 2)
  for (penalty in list(penalty_ridge(), penalty_lasso(), penalty_ridge(groups = rep(1:2, 10)))) {
    best <- nic_alpha(d$x, d$y, choice = "min", penalty = penalty)
    fit <- update(best, choice = "1se")
    limit <- best$criterion + sd((d$y - best$loo_eta)^2 / 2) * sqrt(80)
    expect_lte(fit$criterion, limit + 1e-3)
    expect_gt(fit_penalized(d$x, d$y, 1.11 * fit$lambda, penalty = penalty)$criterion, limit)
    expect_match(fit$chosen_by, "one standard error")
  }
  expect_bad_input(nic_alpha(d$x, d$y, criterion = "reml", choice = "1se"), "choice")
})

test_that("no sample of 60 rows and 58 columns does much worse than the intercept", {
  ratios <- vapply(1:40, function(seed) {
    withr::local_seed(1000 + seed)
    x <- matrix(rnorm(460 * 58), 460)
    y <- x[, 1] / 2 + rnorm(460)
    fit <- nic_alpha(x[1:60, ], y[1:60])
    mean((y - predict(fit, x))[-(1:60)]^2) / mean((y[-(1:60)] - mean(y[1:60]))^2)
  }, 1)
  expect_lt(max(ratios), 1.4)
})
