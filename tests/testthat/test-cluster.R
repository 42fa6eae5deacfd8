test_that("leaving out Gaussian clusters is exact, whatever their size and order", {
  cluster <- c(rep(1:4, 3), rep(5, 20), 6, rep(c(7, 8, 7), 4))
  for (p in c(1, 6, 60)) {
    data <- simulate_glm(45, p)
    data$x[cluster == 2, ] <- rep(data$x[2, ], each = 3)
    refit <- function(rows, ...) {
      fit_penalized(
        data$x[rows, ], data$y[rows], 3,
        weights = data$w[rows], standardize = FALSE, ...
      )
    }
    fit <- refit(TRUE, cluster = letters[cluster])
    exact <- refit_eta(data$x, refit, cluster)
    expect_equal(fitted(fit, loo = TRUE), exact, tolerance = 1e-9)
    expect_equal(fit$loo_loss, sum(data$w * (data$y - exact)^2) / 2, tolerance = 1e-9)
    expect_equal(hatvalues(fit), hatvalues(refit(TRUE)))
  }
})

test_that("clusters of counts and of classes are close to refits", {
  cluster <- rep(1:20, 6)
  cases <- list(poisson = simulate_glm(120, 8, poisson()), multinomial = simulate_classes(120, 8))
  for (family in names(cases)) {
    data <- cases[[family]]
    refit <- function(rows, ...) {
      fit_penalized(data$x[rows, ], data$y[rows], 20, family, standardize = FALSE, ...)
    }
    fit <- refit(TRUE, cluster = cluster)
    exact <- refit_eta(data$x, refit, cluster)
    exact <- if (is.matrix(exact)) softmax(exact) else exp(exact)
    expect_lt(mean(abs(fitted(fit, loo = TRUE) - exact)), 0.1 * mean(abs(fitted(fit) - exact)))
  }
})

test_that("copies of rows do not fool the criterion once they are clusters", {
  data <- simulate_glm(40, 25, binomial(), signal = 2)
  copies <- rep(1:40, 4)
  for (criterion in c("loo", "nic")) {
    tune <- function(rows, ...) {
      nic_alpha(data$x[rows, 1:9], data$y[rows], binomial(), choice = "min", ...)$lambda
    }
    once <- tune(1:40, criterion = criterion)
    expect_equal(tune(copies, criterion = criterion, cluster = copies), 4 * once, tolerance = 1e-2)
    expect_equal(tune(1:40, criterion = criterion, cluster = 40:1), once, tolerance = 1e-6)
    expect_lt(tune(copies, criterion = criterion, cluster = 1:160), 2 * once)
  }
})

test_that("the sandwich is clustered, and follows subset and missing values", {
  skip_if_not_installed("sandwich")
  chicks <- as.data.frame(ChickWeight)
  chicks$Chick[5] <- NA
  fit <- fit_penalized(weight ~ Time + Diet, chicks, 0, cluster = Chick, subset = Time > 2)
  kept <- droplevels(subset(chicks, Time > 2 & !is.na(Chick)))
  peer <- lm(weight ~ Time + Diet, kept)
  expect_equal(vcov(fit, "sandwich"), sandwich::vcovCL(peer, kept$Chick, "HC0", cadjust = FALSE))
  expect_output(print(update(fit, lambda = 1)), "left-out")
})

test_that("an unpenalized level for each cluster leaves the slopes to be judged", {
  data <- simulate_glm(60, 12)
  frame <- data.frame(data$x, y = data$y, g = factor(rep(1:10, 6)))
  free <- penalty_ridge(factor = c(g = 0))
  fit <- nic_alpha(y ~ ., frame, choice = "min", cluster = g, penalty = free)
  within <- sweep(data$x - apply(data$x, 2, ave, frame$g), 2, weighted_sd(data$x), "/")
  peer <- nic_alpha(
    within, data$y - ave(data$y, frame$g),
    choice = "min", cluster = frame$g, intercept = FALSE, standardize = FALSE
  )
  expect_equal(fit$lambda, peer$lambda, tolerance = 1e-3)
})

test_that("clusters that cannot be used, and rules that would ignore them, are refused", {
  tune <- \(...) nic_alpha(mtcars[2:4], mtcars$mpg, ...)
  expect_bad_input(tune(cluster = rep(1, 32)), "only one value")
  expect_bad_input(tune(cluster = c(NA, 2:32)), "missing in row 1")
  expect_bad_input(tune(cluster = mtcars[1:2]), "must be a vector")
  expect_error(tune(cluster = mtcars$carb, criterion = "reml"), class = "lambdastar_unsupported")
  expect_error(plugin_ridge(mpg ~ wt, mtcars, cluster = carb), class = "lambdastar_unsupported")
})
