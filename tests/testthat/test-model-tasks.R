test_that("a formula finds the task in its data, and in new data", {
  data <- transform(airquality, Day = NULL, windy = cut(Wind, 3))
  fit <- nic_alpha(Ozone ~ ., data, task = Month, subset = Month > 5, na.action = na.exclude)
  expect_equal(dimnames(coef(fit)), list(names(coef(lm(Ozone ~ . - Month, data))), paste(6:9)))
  kept <- subset(data, Month > 5)
  known <- !is.na(fitted(fit))
  expect_equal(predict(fit, kept)[known], fitted(fit)[known])
  expect_equal(predict(fit, kept[-5], task = as.double(kept$Month)), predict(fit, kept))
  expect_equal(predict(fit, kept[1:2, ], task = c(7, NA))[[2]], NA_real_)
  expect_bad_input(predict(fit, data), "\"5\"")
  expect_bad_input(predict(fit, kept[-5]), "Month")
  expect_bad_input(predict(fit, task = 6), "newdata")
  expect_bad_input(predict(nic_alpha(mpg ~ wt, mtcars), mtcars, task = 1), "task")
  data$windy <- relevel(data$windy, 3)
  expect_equal(fitted(update(fit, data = data)), fitted(fit), tolerance = 1e-6)
})

test_that("standard errors are those of the dense problem", {
  data <- simulate_tasks(c(20, 25, 15), 3)
  fit <- with(data, fit_penalized(x, y, some_lambda(3), task = task))
  dense <- with(data, dense_tasks(x, y, task, some_lambda(3)))
  errors <- predict(fit, data$x, se.fit = TRUE, task = data$task)$se.fit
  expect_equal(errors, sigma(fit) * sqrt(dense$hat))
  moves <- (dense$z * residuals(fit)) %*% dense$inverse
  expect_equal(unname(vcov(fit, "sandwich")), crossprod(moves))
  expect_equal(rownames(confint(fit))[5:6], c("t02:(Intercept)", "t02:v1"))
  expect_bad_input(predict(fit, data$x), "task")
})

test_that("weight zero drops a row, and a task with it", {
  data <- simulate_tasks(c(20, 25, 15), 3)
  kept <- data$task != "t02" & seq_along(data$y) > 3
  fit <- with(data, nic_alpha(x, y, task = task, weights = 1 * kept))
  expect_equal(coef(fit), with(data, coef(nic_alpha(x[kept, ], y[kept], task = task[kept]))))
  expect_equal(is.na(fitted(fit)), data$task == "t02")
})

test_that("clusters are left out whole", {
  data <- simulate_tasks(c(15, 15, 12), 2)
  cluster <- rep_len(1:7, 42)
  refit <- function(at, ...) {
    fit_penalized(
      data$x[at, ], data$y[at], some_lambda(3), ...,
      task = data$task[at], standardize = FALSE
    )
  }
  real <- unsplit(lapply(split(1:42, cluster), function(at) {
    predict(refit(-at), data$x[at, ], task = data$task[at])
  }), cluster)
  expect_equal(fitted(refit(TRUE, cluster = cluster), loo = TRUE), real)
  expect_true(is.finite(nic_alpha(data$x, data$y, task = data$task, cluster = cluster)$criterion))
})

test_that("a matrix response is its columns stacked, and leaves whole rows out", {
  for (data in list(simulate_responses(20, 4), simulate_responses(10, 16))) {
    for (lambda in c(lapply(c(1e-5, 1, 1e9), `*`, some_lambda(3)), list(diag(c(1, Inf, 2))))) {
      refit <- function(at) {
        with(data, fit_penalized(x[at, ], y[at, ], lambda, weights = w[at], standardize = FALSE))
      }
      fit <- refit(TRUE)
      long <- with(data, fit_penalized(
        x[row(y), ], as.vector(y), lambda,
        task = colnames(y)[col(y)], weights = w[row(y)], standardize = FALSE
      ))
      expect_equal(hessian_form(fit), "task_kronecker")
      expect_equal(coef(fit), coef(long), tolerance = 1e-6)
      expect_equal(fit$edf, long$edf)
      expect_equal(unname(fitted(fit, loo = TRUE)), refit_eta(data$x, refit), tolerance = 1e-6)
    }
    expect_equal(vcov(fit), vcov(long))
    expect_equal(logLik(fit), logLik(long), ignore_attr = TRUE)
  }
})

test_that("with no penalty a matrix response is lm()'s", {
  formula <- cbind(mpg, qsec) ~ wt + factor(cyl) + offset(drat)
  fit <- fit_penalized(formula, mtcars, lambda = 0)
  plain <- lm(cbind(mpg, qsec) - drat ~ wt + factor(cyl), mtcars)
  expect_equal(coef(fit), coef(plain))
  expect_equal(residuals(fit), residuals(plain))
  expect_equal(unname(hatvalues(fit)), 2 * hat(model.matrix(plain)))
  expect_equal(predict(fit, mtcars[1:3, ]), fitted(fit)[1:3, ])
  expect_equal(predict(fit, mtcars[1, ]), fitted(fit)[1, , drop = FALSE])
  expect_equal(predict(fit, mtcars, task = "qsec"), fitted(fit)[, 2])
  expect_equal(dim(predict(fit, mtcars, se.fit = TRUE)$se.fit), c(32, 2))
  expect_bad_input(nic_alpha(formula, mtcars, task = am), "columns are the tasks")
  expect_error(nic_alpha(formula, mtcars, cluster = carb), class = "lambdastar_unsupported")
})

test_that("the fitters and methods work on both layouts", {
  withr::local_pdf(NULL)
  withr::local_seed(1)
  long <- simulate_tasks(c(30, 25, 35), 6, poisson())
  wide <- simulate_responses(30, 6)
  fits <- suppressMessages(list(
    plugin_ridge(long$x, long$y, poisson(), task = long$task),
    nic_alpha(long$x, long$y, poisson(), task = long$task, criterion = "reml"),
    nic_alpha(long$x, long$y, task = long$task, penalty = penalty_ridge()),
    plugin_ridge(wide$x, wide$y, calibrate = "always"),
    plugin_ridge(wide$x, wide$y, penalty = penalty_ridge()),
    nic_alpha(wide$x, wide$y, weights = rep(0:2, 10), penalty = penalty_tasks("uniform"))
  ))
  for (fit in fits) {
    expect_output(print(summary(fit)), "3 linear tasks.*Std. Error")
    expect_equal(dim(coef(fit)), c(7, 3))
    expect_equal(length(residuals(fit, "pearson", loo = TRUE)), length(fitted(fit)))
    expect_equal(length(hatvalues(fit)), NROW(fitted(fit)))
    expect_no_error(plot(fit))
    expect_no_error(plot(fit, "criterion"))
    expect_true(is.finite(AIC(fit)))
    expect_gt(cross_validate(fit, 3)$metrics[["loss"]], fit$loss)
    expect_equal(vcov(unserialize(serialize(fit, NULL)), "sandwich"), vcov(fit, "sandwich"))
  }
  expect_equal(plot(fits[[1]]), cov2cor(fits[[1]]$task_cov))
})

test_that("other penalties and the bias treat each task apart", {
  data <- simulate_responses(40, 5)
  each <- function(find) unname(apply(data$y, 2, find))
  for (penalty in list(penalty_lasso(), penalty_quadratic(crossprod(diff(diag(5)))))) {
    given <- function(y) fit_penalized(data$x, y, 3, penalty = penalty)
    expect_equal(unname(coef(given(data$y))), each(\(y) coef(given(y))), tolerance = 1e-5)
    expect_equal(given(data$y)$loo_loss, sum(each(\(y) given(y)$loo_loss)), tolerance = 5e-3)
  }
  bias <- function(y) estimator_bias(nic_alpha(data$x, y))
  expect_equal(unname(bias(data$y)), as.vector(each(bias)))
})

test_that("the sandwich package gets the scores of the coefficients", {
  skip_if_not_installed("sandwich")
  data <- simulate_tasks(c(20, 25, 15), 3)
  wide <- simulate_responses(20, 3)
  fits <- list(
    fit_penalized(data$x, data$y, some_lambda(3), task = data$task),
    fit_penalized(wide$x, wide$y, some_lambda(3))
  )
  for (fit in fits) expect_equal(sandwich::sandwich(fit), vcov(fit, "sandwich"))
})

test_that("survival times are not taken for two tasks", {
  skip_if_not_installed("survival")
  expect_bad_input(nic_alpha(survival::Surv(mpg, am) ~ wt, mtcars), "cox")
})

test_that("correlated noise is not mistaken for related tasks", {
  withr::local_seed(1)
  errors <- replicate(6, {
    x <- matrix(rnorm(60 * 24), 60)
    theta <- matrix(rnorm(24 * 4), 24) / 7
    y <- x %*% theta + rnorm(60) + rnorm(240, sd = 0.3)
    vapply(c("plugin", "none"), function(share) {
      sum((coef(nic_alpha(x, y, penalty = penalty_tasks(share)))[-1, ] - theta)^2)
    }, 0)
  })
  expect_lt(sum(errors["plugin", ]), 0.9 * sum(errors["none", ]))
})

test_that("degenerate matrix responses have finite fits", {
  data <- simulate_responses(12, 9)
  for (y in list(data$y[, c(1, 1)], cbind(data$y, 3), matrix(2, 12, 2), data$x[, 1:2])) {
    for (columns in list(1:2, 1:9, rep(1:9, 2))) {
      expect_true(all(is.finite(coef(nic_alpha(data$x[, columns], y)))))
    }
  }
})
