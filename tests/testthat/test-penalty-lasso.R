lasso <- penalty_lasso()

test_that("orthogonal columns are soft-thresholded", {
  x <- contr.helmert(9)[, 1:4]
  x <- sweep(x, 2, weighted_sd(x), "/")
  y <- drop(5 + x %*% c(3, -2, 0.5, -0.1))
  fit <- fit_penalized(x, y, 9, penalty = lasso, standardize = "sd")
  expect_equal(unname(coef(fit)), c(5, 2, -1, 0, 0), tolerance = 1e-7)
  expect_identical(unname(coef(fit)[4:5]), c(0, 0))
  net <- fit_penalized(x, y, 9, penalty = penalty_lasso(0.25), standardize = "sd")
  ridge <- 1 + 0.75 / weighted_sd(cbind(y))[[1]]
  expect_equal(unname(coef(net)), c(5, c(2.75, -1.75, 0.25, 0) / ridge), tolerance = 1e-7)
})

test_that("a fixed strength gives glmnet's fit", {
  skip_if_not_installed("glmnet")
  for (family in list(gaussian(), binomial(), poisson())) {
    for (shape in list(c(120, 12), c(40, 150))) {
      data <- simulate_glm(shape[[1]], shape[[2]], family)
      offset <- sin(seq_len(shape[[1]])) / 4
      # glmnet rescales a Gaussian response, and the ridge part with it.
      if (family$family == "gaussian") {
        data$y <- offset + data$y / weighted_sd(cbind(data$y), data$w)
      }
      for (mix in c(1, 0.5, 0.02)) {
        fit <- fit_penalized(data$x, data$y, 4, family,
          penalty = penalty_lasso(mix), weights = data$w, offset = offset
        )
        peer <- suppressWarnings(glmnet::glmnet(data$x, data$y, family$family, data$w, offset,
          alpha = mix, lambda = 4 / sum(data$w), thresh = 1e-18, maxit = 1e7
        ))
        expect_equal(unname(coef(fit)), as.vector(coef(peer)), tolerance = 1e-5)
        expect_identical(unname(coef(fit)) == 0, as.vector(coef(peer)) == 0)
      }
    }
  }
})

test_that("random problems meet the optimality conditions", {
  families <- list(gaussian(), binomial(), poisson(), binomial("cauchit"), Gamma("log"))
  for (seed in 1:40) {
    withr::local_seed(seed)
    family <- families[[1 + seed %% 5]]
    data <- simulate_glm(sample(c(25, 60), 1), sample(c(1, 4, 30, 200), 1), family, seed)
    mix <- sample(c(1, 1, 0.7, 0.01), 1)
    settings <- list(data$x, data$y,
      family = family, penalty = penalty_lasso(mix), weights = data$w
    )
    fits <- list(
      do.call(nic_alpha, settings), do.call(fit_penalized, c(settings, lambda = 10^runif(1, -1, 1)))
    )
    for (fit in Filter(\(fit) fit$lambda > 0, fits)) {
      expect_lt(kkt_breach(fit, data$x, glm_l1(fit, data$y, data$w), mix, data$w), 1e-5)
    }
  }
})

test_that("leave-one-out is the refit for squared loss, however the support changes", {
  for (setting in list(c(18, 8, 0.8), c(30, 60, 1), c(25, 24, 1), c(30, 60, 0.3))) {
    data <- simulate_glm(setting[[1]], setting[[2]])
    for (lambda in c(8, 1)) {
      refit <- function(rows) {
        # Each fit scales its ridge part by its own response, which this undoes.
        mix <- setting[[3]]
        ridge <- (1 - mix) * weighted_sd(cbind(data$y[rows]))[[1]]
        fit_penalized(
          data$x[rows, ], data$y[rows], lambda * (mix + ridge),
          penalty = penalty_lasso(mix / (mix + ridge)), standardize = FALSE
        )
      }
      expect_equal(refit(seq_along(data$y))$loo_eta, refit_eta(data$x, refit), tolerance = 1e-5)
    }
  }
})

test_that("among thousands of noise columns, leave-one-out is that of refits and finds no signal", {
  withr::local_seed(3)
  x <- matrix(rnorm(40 * 2000), 40)
  y <- rep(0:1, 20)
  refit <- \(rows) {
    fit_penalized(x[rows, ], y[rows], 4, binomial(), penalty = lasso, standardize = FALSE)
  }
  exact <- half_deviance(binomial(), y, refit_eta(x, refit))
  expect_gt(refit(1:40)$edf, 15)
  expect_equal(refit(1:40)$loo_loss, exact, tolerance = 0.02)
  expect_lt(nic_alpha(x, y, binomial(), penalty = lasso)$edf, 4)
})

test_that("leave-one-out is close to refits for a logistic loss", {
  data <- simulate_glm(120, 15, binomial(), signal = 2)
  refit <- function(rows) {
    fit_penalized(data$x[rows, ], data$y[rows], 6, binomial(), penalty = lasso, standardize = FALSE)
  }
  fit <- refit(1:120)
  exact <- sum(binomial()$dev.resids(data$y, plogis(refit_eta(data$x, refit)), 1)) / 2
  expect_lt(abs(fit$loo_loss - exact), 0.15 * (exact - fit$loss))
})

test_that("a row that alone holds a coefficient up is still predicted", {
  data <- simulate_glm(60, 3)
  x <- cbind(data$x, rare = c(1, numeric(59)))
  y <- data$y + 12 * x[, "rare"]
  refit <- \(rows) fit_penalized(x[rows, ], y[rows], 0.5, penalty = lasso, standardize = FALSE)
  expect_gt(coef(refit(1:60))[["rare"]], 8)
  expect_lt(abs(refit(1:60)$loo_eta[[1]] - predict(refit(-1), x[1, ])), 0.1)
})

test_that("leave-one-out is close to refits when every column is rare", {
  withr::local_seed(1)
  x <- matrix(rexp(150 * 120) * (runif(150 * 120) < 0.03), 150)
  y <- drop(x %*% rnorm(120)) + rnorm(150)
  refit <- \(rows) fit_penalized(x[rows, ], y[rows], 3, penalty = lasso, standardize = FALSE)
  fit <- refit(1:150)
  exact <- sum((y - refit_eta(x, refit))^2) / 2
  expect_lt(abs(fit$loo_loss - exact), 0.1 * (exact - fit$loss))
})

test_that("strengths of 0 and Inf are answers, and a negative one is refused", {
  formula <- breaks ~ wool * tension
  expect_equal(
    coef(fit_penalized(formula, warpbreaks, 0, penalty = lasso)), coef(lm(formula, warpbreaks))
  )
  held <- fit_penalized(mpg ~ wt + hp, mtcars, Inf, penalty = penalty_lasso(factor = c(wt = 0)))
  expect_equal(coef(held), c(coef(lm(mpg ~ wt, mtcars)), hp = 0))
  wide <- simulate_glm(10, 40)
  expect_equal(unname(fitted(fit_penalized(wide$x, wide$y, 0, penalty = lasso))), wide$y)
  expect_bad_input(fit_penalized(mpg ~ wt, mtcars, -1, penalty = lasso), "lambda")
  expect_bad_input(penalty_lasso(1.5), "mix")
  expect_identical(penalty_lasso(0), penalty_ridge())
})

test_that("factors have no reference level, and their coefficients round-trip", {
  data <- transform(mtcars, cyl = factor(cyl), carb = factor(pmin(carb, 4)), am = factor(am))
  moved <- transform(data, cyl = relevel(cyl, "8"), carb = relevel(carb, "3"))
  for (formula in c(mpg ~ cyl + carb + wt, mpg ~ cyl * wt + carb * am, mpg ~ 0 + cyl + carb)) {
    fit <- fit_penalized(formula, data, 3, penalty = lasso)
    expect_equal(fitted(fit), fitted(fit_penalized(formula, moved, 3, penalty = lasso)))
    expect_equal(predict(fit, data), fitted(fit))
    expect_named(coef(fit), names(coef(lm(formula, data))))
  }
  columns <- cbind(model.matrix(~ 0 + cyl, data), wt = data$wt)
  expect_equal(
    fitted(fit_penalized(mpg ~ cyl + wt, data, 3, penalty = lasso, standardize = FALSE)),
    fitted(fit_penalized(columns, data$mpg, 3, penalty = lasso, standardize = FALSE))
  )
})

test_that("awkward columns and responses get the right fit", {
  data <- simulate_glm(60, 5, signal = 2)
  fit <- nic_alpha(data$x, data$y, penalty = lasso)
  twice <- fit_penalized(cbind(data$x, data$x, 7), data$y, fit$lambda, penalty = lasso)
  expect_equal(unname(coef(twice)[-1]), unname(c(coef(fit)[-1], coef(fit)[-1], 0)) / 2,
    tolerance = 1e-5
  )
  for (unit in c(1e-8, 1e8)) {
    scaled <- nic_alpha(data$x / unit, data$y * unit, penalty = lasso)
    expect_equal(fitted(scaled) / unit, fitted(fit))
  }
  heavy <- nic_alpha(data$x, data$y, weights = rep(9, 60), penalty = lasso)
  expect_equal(fitted(heavy), fitted(fit))
  expect_identical(nic_alpha(data$x, rep(0.1, 60), penalty = lasso)$lambda, Inf)
  expect_equal(coef(nic_alpha(mpg ~ 1, mtcars, penalty = lasso))[[1]], mean(mtcars$mpg))
  split <- data$x[, 1] > median(data$x[, 1])
  expect_true(all(is.finite(coef(nic_alpha(data$x, split, binomial(), penalty = lasso)))))
  expect_error(
    nic_alpha(data$x, split, binomial(), penalty = penalty_lasso(factor = c(v1 = 0))),
    class = "lambdastar_no_fit"
  )
})

test_that("the tuner finds a sparse truth among many columns", {
  data <- simulate_glm(80, 1000, signal = 0)
  y <- data$y + drop(scale(data$x[, 1:3]) %*% c(2, -2, 2))
  fit <- nic_alpha(data$x, y, penalty = lasso)
  expect_true(all(coef(fit)[2:4] != 0))
  expect_lt(sum(coef(fit) != 0), 40)
  expect_lt(max(fit$path$edf), 79)
})

test_that("the theory uses the signs, and refuses zeros", {
  expect_equal(unname(estimator_shift(c(2, -1), 3, penalty = lasso, n = 100)), c(-0.03, 0.03))
  model <- glm(am ~ wt + hp, binomial, mtcars)
  moved <- coef(fit_penalized(am ~ wt + hp, mtcars, 1e-4, binomial(), penalty = lasso))
  expect_equal(estimator_shift(model, 1e-4, penalty = lasso), moved - coef(model), tolerance = 2e-3)
  # For one logit, b = (p - 1/2) / Q, so that lambda* = 2 b Q.
  expect_equal(oracle_lambda(1, family = binomial(), penalty = lasso), 2 * plogis(1) - 1)
  expect_error(oracle_lambda(c(a = 1, b = 0), penalty = lasso), "zero coefficient \"b\"")
  expect_error(estimator_shift(c(0, 0), 1, penalty = lasso), class = "lambdastar_no_pilot")
  expect_error(oracle_lambda(lm(breaks ~ tension, warpbreaks), penalty = lasso), "factor")
})

test_that("methods work, or refuse by a trait", {
  fit <- nic_alpha(Ozone ~ ., airquality, penalty = lasso, na.action = na.exclude)
  expect_output(print(summary(fit)), "keeps [1-5] of 5")
  expect_equal(sum(hatvalues(fit), na.rm = TRUE), sum(coef(fit) != 0))
  withr::local_pdf(NULL)
  expect_gt(nrow(plot(fit)), 50)
  expect_s3_class(suppressMessages(plugin_ridge(mpg ~ ., mtcars, penalty = lasso)), "lambdastar")
  expect_error(vcov(fit), class = "lambdastar_unsupported")
  expect_error(update(fit, criterion = "reml"), class = "lambdastar_unsupported")
  expect_error(update(fit, criterion = "bias"), class = "lambdastar_unsupported")
})

test_that("an elastic net does not depend on the response's units", {
  d <- simulate_glm(50, 30, signal = 2)
  for (family in list(gaussian(), loss_huber())) {
    net <- \(y) coef(nic_alpha(d$x, y, family, penalty = penalty_lasso(0.5)))
    expect_equal(net(1e4 * d$y), 1e4 * net(d$y), tolerance = 1e-5)
  }
})

test_that("a dominant cluster is left out of a lasso as by a refit, and the signal is found", {
  withr::local_seed(4)
  x <- matrix(rnorm(200 * 12), 200)
  y <- rowSums(x[, 1:5]) + rnorm(200)
  cluster <- rep(1:5, c(150, 20, 10, 10, 10))
  refit <- function(rows, ...) {
    fit_penalized(x[rows, ], y[rows], 40, penalty = penalty_lasso(), standardize = FALSE, ...)
  }
  expect_equal(
    unname(fitted(refit(1:200, cluster = cluster), loo = TRUE))[1:150],
    predict(refit(151:200), x[1:150, ]),
    tolerance = 1e-6
  )
  for (family in list(gaussian(), binomial())) {
    response <- if (family$family == "binomial") y > 0 else y
    fit <- nic_alpha(x, response, family, cluster = cluster, penalty = penalty_lasso())
    expect_true(all(coef(fit)[2:6] > 0.3))
  }
})

test_that("Huber's lasso finds a sparse signal in wide data with outliers", {
  for (seed in c(2, 7)) {
    withr::local_seed(seed)
    x <- matrix(rnorm(100 * 300), 100)
    y <- 5 * rowSums(x[, 1:3]) + rnorm(100) + 50 * (1:100 <= 10)
    for (scale in list(NULL, 1)) {
      fit <- nic_alpha(x, y, loss_huber(scale = scale), penalty = penalty_lasso())
      expect_lt(sum((coef(fit)[-1] - rep(c(5, 0), c(3, 297)))^2), 1)
    }
  }
})

test_that("one huge count does not end a Poisson lasso's walk", {
  withr::local_seed(25)
  x <- matrix(rnorm(1100 * 50), 1100)
  y <- rpois(1100, exp(2 + rowSums(x[, 1:5])))
  fit <- nic_alpha(x[1:100, ], y[1:100], poisson(), penalty = penalty_lasso())
  expect_equal(unname(coef(fit))[2:6], rep(1, 5), tolerance = 0.15)
})
