logistic_rows <- function(theta, data) {
  eta <- drop(data$x %*% theta)
  log1p(exp(eta)) - data$y * eta
}

logistic_row_gradients <- function(theta, data) (plogis(drop(data$x %*% theta)) - data$y) * data$x

treated <- subset(Puromycin, state == "treated")
saturation <- rate ~ Vm * conc / (K + conc)
guess <- c(Vm = 200, K = 0.1)

test_that("the variance model has the corrected oracle strength", {
  model <- model_custom(function(theta, data) theta + data^2 * exp(-2 * theta) / 2, start = 0)
  z <- exp(0.7) * sqrt(3) * c(-1, 0, 0, 0, 0, 1)
  expect_equal(oracle_lambda(x = z, model = model), -0.81633, tolerance = 1e-5)
  expect_equal(estimator_bias(x = z, model = model, n = 1), c(theta1 = -0.5), tolerance = 1e-6)
})

test_that("a family rewritten as a custom model gives its strengths and bias", {
  d <- simulate_glm(60, 3, binomial())
  x <- cbind(one = 1, d$x)
  answers <- function(...) {
    fit <- function(fitter, extra = list()) {
      do.call(fitter, c(list(x, d$y, weights = d$w, ...), extra))
    }
    tuned <- fit(nic_alpha, list(choice = "min"))
    lapply(list(
      tuned$lambda, tuned$loo_loss, hatvalues(tuned),
      fit(nic_alpha, list(criterion = "bias"))$lambda,
      fit(plugin_ridge, list(calibrate = "never"))$lambda, oracle_lambda(tuned),
      estimator_bias(tuned), coef(debias(tuned, "penalty")),
      nic(tuned), vcov(tuned, "sandwich")
    ), unname)
  }
  ridge <- penalty_ridge(factor = c(0, 1, 1, 1))
  expected <- answers(family = binomial(), intercept = FALSE, standardize = FALSE, penalty = ridge)
  for (gradient in list(NULL, logistic_row_gradients)) {
    model <- model_custom(logistic_rows, gradient, start = numeric(4))
    expect_equal(answers(model = model, penalty = ridge), expected, tolerance = 1e-3)
  }
})

test_that("row derivatives are accurate in any units", {
  for (unit in c(1e-8, 1, 1e8)) {
    x <- unit * c(0.5, 1, 2)
    f <- function(theta) exp(theta[[1]] * x + theta[[2]])
    for (theta in list(c(0, 0), c(0.7 / unit, 1e-15))) {
      slopes <- cbind(x, 1, deparse.level = 0)
      exact <- f(theta) * array(slopes[, c(1, 2, 1, 2)] * slopes[, c(1, 1, 2, 2)], c(3, 2, 2))
      expect_lt(max(abs(row_gradients(f, theta) / (f(theta) * slopes) - 1)), 1e-8)
      expect_lt(max(abs(row_hessians(f, theta) / exact - 1)), 1e-6)
      expect_lt(max(abs(row_hessians(f, theta, \(t) f(t) * slopes) / exact - 1)), 1e-8)
    }
  }
})

test_that("a custom model takes its data in any form", {
  model <- model_custom(\(theta, data) (data$dist - theta * data$speed)^2 / 2, start = c(b = 1))
  expected <- c(b = with(cars, sum(dist * speed) / (sum(speed^2) + 50)))
  fit <- fit_penalized(data = cars, lambda = 50, model = model)
  expect_equal(coef(fit), expected)
  expect_equal(coef(fit_penalized(as.list(cars), lambda = 50, model = model)), expected)
  gappy <- rbind(cars, c(NA, 1), c(5, 500))
  gappy$w <- c(rep(1, 51), 0)
  by_formula <- fit_penalized(dist ~ speed, gappy, 50, weights = w, model = model)
  expect_equal(coef(by_formula), expected)
  expect_equal(predict(by_formula, gappy)[-51], fitted(by_formula))
  expect_equal(sum(fitted(fit)), fit$loss)
  expect_output(print(summary(fit, bias = TRUE)), "custom model")
  expect_error(residuals(fit), class = "lambdastar_unsupported")
})

test_that("a negative strength fits from a start where the Hessian is indefinite", {
  loss <- function(theta, data) log(1 + (data - theta)^2)
  z <- c(4.5, 5, 5.2, 5.6)
  fit <- fit_penalized(z, lambda = -0.1, model = model_custom(loss, start = 2))
  best <- optimize(\(theta) sum(loss(theta, z)) - 0.05 * theta^2, c(4, 6), tol = 1e-9)
  expect_equal(coef(fit)[[1]], best$minimum, tolerance = 1e-6)
  expect_equal(predict(fit, 3)[[1]], loss(best$minimum, 3), tolerance = 1e-6)
})

test_that("a faulty custom model is a clear error", {
  loss <- function(theta, data) (data - theta[[1]])^2 + theta[[2]]^2
  fit <- function(..., family = gaussian()) {
    nic_alpha(cars$dist, family = family, model = model_custom(..., start = c(a = 0, b = 0)))
  }
  expect_bad_input(fit(\(theta, data) stop("no luck")), "`loss`.*no luck")
  expect_bad_input(fit(\(theta, data) log(-data)), "`loss` gives NaN for row 1 at `start`")
  expect_bad_input(fit(\(theta, data) sum(loss(theta, data))), "50 rows it gave 1 number")
  expect_bad_input(fit(\(theta, data) loss(theta, data - mean(data))), "must not interact")
  expect_bad_input(fit(loss, \(theta, data) theta), "`gradient` must give 2 numbers")
  expect_bad_input(fit(loss, \(theta, data) cbind(2 * (theta[[1]] - data), 0)), "loss in \"b\"")
  expect_bad_input(fit(loss, family = binomial()), "own loss")
  expect_bad_input(model_custom(loss), "start")
})

test_that("the bias of an nls fit is Box's", {
  treated$w <- w <- rep(1:2, 6)
  fit <- nls(saturation, treated, guess, weights = w, control = list(tol = 1e-8))
  # Box's bias, and the Gauss-Newton step that remains to be taken.
  box <- function(theta, variance) {
    at <- eval(deriv3(saturation[[3]], names(guess)), c(treated, theta))
    slopes <- attr(at, "gradient")
    inverse <- solve(crossprod(slopes, w * slopes))
    traces <- apply(attr(at, "hessian"), 1, \(hessian) sum(inverse * hessian))
    inverse %*% crossprod(slopes, w * cbind(-variance / 2 * traces, treated$rate - at))
  }
  expect_ratio <- function(a, b) expect_equal(a / b, c(Vm = 1, K = 1), tolerance = 1e-5)
  ours <- function(...) estimator_bias(fit, moments = "model", ...)
  expect_ratio(ours(), box(coef(fit), deviance(fit) / 12)[, 1])
  expect_ratio(ours(dispersion = sigma(fit)^2), box(coef(fit), sigma(fit)^2)[, 1])
  firth <- debias(fit, "firth")
  sides <- box(coef(firth), deviance(firth) / 10)
  expect_ratio(sides[, 1], sides[, 2])
})

test_that("a GLM written as a nonlinear formula has its theory and strength", {
  cars <- transform(mtcars, cyl = factor(cyl))
  start <- list(level = c(1, 1, 1), b = 0)
  formula <- carb ~ level[cyl] + b * wt
  ours <- nic_alpha(formula, cars, poisson(), model = model_nonlinear(start))
  linear <- nic_alpha(model.matrix(~ 0 + cyl + wt, cars), cars$carb, poisson(),
    intercept = FALSE, standardize = FALSE
  )
  answers <- function(fit) {
    lapply(list(
      fit$loo_loss, estimator_bias(fit), estimator_bias(fit, moments = "model"),
      coef(debias(fit, "firth")), predict(fit, se.fit = TRUE)$se.fit, logLik(fit)
    ), as.vector)
  }
  expect_equal(answers(ours), answers(linear), tolerance = 1e-5)
  expect_equal(ours$lambda, linear$lambda, tolerance = 1e-3)
  expect_equal(predict(ours, mtcars[5, ]), predict(ours)[5])
  curve <- nls(mpg ~ exp(level[cyl] + b * wt), cars, list(b = 0, level = c(3, 3, 3)))
  same <- glm(mpg ~ 0 + wt + cyl, gaussian("log"), cars)
  expect_equal(unname(estimator_bias(curve)), unname(estimator_bias(same)), tolerance = 1e-5)
  expect_equal(nic(nls(~ mpg - a - b * wt, cars, c(a = 1, b = 1))), nic(lm(mpg ~ wt, cars)))
  expect_equal(nic(curve), nic(same), tolerance = 1e-6)
})

test_that("nonlinear fits reach nls's, and leave rows out nearly as refits do", {
  model <- model_nonlinear(guess)
  fit <- fit_penalized(saturation, treated, 0, model = model)
  expect_equal(coef(fit), coef(nls(saturation, treated, guess)), tolerance = 1e-5)
  run <- DNase[DNase$Run == 1, ]
  growth <- density ~ top / (1 + exp((middle - log(conc)) / width))
  start <- c(top = 3, middle = 0, width = 1)
  tuned <- nic_alpha(growth, run, model = model_nonlinear(start))
  unpenalized <- fit_penalized(growth, run, 0, model = model_nonlinear(start))
  expect_equal(coef(unpenalized), coef(nls(growth, run, start)), tolerance = 1e-5)
  expect_lte(tuned$loo_loss, unpenalized$loo_loss)
  exact <- refit_eta(run, function(rows) {
    fit_penalized(growth, run[rows, ], tuned$lambda, model = model_nonlinear(start))
  })
  expect_equal(tuned$loo_loss / sum((exact - run$density)^2 / 2), 1, tolerance = 0.05)
  expect_equal(formula(tuned), growth)
})

test_that("a faulty nonlinear model is a clear error", {
  fit <- function(formula, start = guess) {
    nic_alpha(formula, treated, model = model_nonlinear(start))
  }
  expect_bad_input(fit(rate ~ Vm * conc), "\"K\"")
  expect_bad_input(fit(rate ~ Vm * dose / (K + conc)), "dose")
  expect_bad_input(fit(rate ~ Vm * log(K - conc)), "NaN for row 5 at `start`")
  expect_bad_input(fit(saturation, c(200, 0.1)), "name each")
  expect_bad_input(nic_alpha(1:5, 1:5, model = model_nonlinear(guess)), "formula")
  expect_bad_input(predict(fit(saturation), data.frame(dose = 1)), "conc")
  expect_bad_input(predict(fit(saturation), data.frame(conc = "1")), "\"conc\".*text")
  expect_error(model.matrix(fit(saturation)), class = "lambdastar_unsupported")
  bounded <- nls(saturation, treated, guess, algorithm = "port", upper = c(205, 1))
  expect_bad_input(nic(bounded), "bound")
})

test_that("the default penalty does not collapse a curve whose parameters are large", {
  census <- data.frame(people = c(uspop), year = seq(1790, 1970, 10))
  curve <- people ~ top / (1 + exp((middle - year) / pace))
  start <- c(top = 300, middle = 1950, pace = 40)
  fit <- nic_alpha(curve, census, model = model_nonlinear(start))
  expect_equal(coef(fit), coef(nls(curve, census, start)), tolerance = 0.01)
})
