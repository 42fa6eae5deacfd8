test_that("the printed loss of naive Bayes on few rows is that of real refits", {
  for (shape in list(c(30, 45), c(70, 80))) {
    d <- simulate_glm(shape[[1]], shape[[2]], binomial(), signal = 2)
    refit <- function(rows) {
      fit_penalized(d$x[rows, ], d$y[rows], 200, binomial(), penalty = penalty_generative())
    }
    exact <- half_deviance(binomial(), d$y, refit_eta(d$x, refit))
    fit <- upgrade_fit(refit(seq_along(d$y)))
    expect_lt(fit$loo_loss, 0.95 * exact)
    expect_equal(believable_loss(fit), exact, tolerance = if (shape[[1]] < 40) 1e-6 else 0.04)
  }
})

test_that("the chances of being refitted are in proportion, and sum to the count", {
  expect_equal(inclusion_chances(c(100, 1, 2, 1, 4), 3), c(1, 0.25, 0.5, 0.25, 1))
})

test_that("with a strength for each column, the printed loss is still that on new rows", {
  losses <- vapply(1:25, function(seed) {
    d <- simulate_glm(480, 40, seed = seed, signal = 1.5)
    fit <- nic_alpha(d$x[1:80, ], d$y[1:80], penalty = penalty_ridge(groups = 1:40))
    test <- mean((d$y - suppressMessages(predict(fit, d$x)))[-(1:80)]^2) / 2
    c(fit$loo_loss, believable_loss(upgrade_fit(fit))) / 80 / test
  }, c(0, 0))
  expect_lt(mean(losses[1, ]), 0.9)
  expect_equal(mean(losses[2, ]), 1, tolerance = 0.08)
})

test_that("a small gain that is real is not called level", {
  withr::local_seed(1)
  x <- rnorm(60000)
  rare <- rbinom(60000, 1, plogis(x / 8 - 2.5))
  expect_output(print(nic_alpha(x, rare, binomial())), "0.\\d+% below")
  expect_output(print(nic_alpha(x, rbinom(60000, 1, 0.1), binomial())), "level with")
})
