skip_if_not_installed("MASS")

test_that("every standard family runs in C, with the derivatives of its own deviance", {
  for (case in family_cases()) {
    data <- case_data(case, n = 8)
    loss <- read_loss(case$family)
    spec <- loss_spec(loss, list(y = as.double(data$y), weights = data$w))
    expect_false(spec$kind == "callback")
    eta <- case$level + case$signal * seq(-1, 1, length.out = 8)
    at <- native_loss(spec, eta, 3L)
    slope_of <- function(name) {
      (native_loss(spec, eta + 1e-5, 3L)[[name]] - native_loss(spec, eta - 1e-5, 3L)[[name]]) / 2e-5
    }
    expect_equal(at$total, half_deviance(case$family, data$y, eta, data$w))
    expect_equal(at$l1, slope_of("value"), tolerance = 1e-6)
    expect_equal(at$l2, slope_of("l1"), tolerance = 1e-6)
    expect_equal(at$l3, slope_of("l2"), tolerance = 1e-6)
  }
})

test_that("lambda = 0 is glm() for every family and link", {
  for (case in family_cases()) {
    data <- case_data(case)
    fit <- fit_penalized(data$x, data$y, 0, case$family, weights = data$w)
    reference <- suppressWarnings(glm(
      data$y ~ data$x, case$family,
      weights = data$w, start = c(case$level, 0, 0, 0, 0),
      control = list(epsilon = 1e-14, maxit = 200)
    ))
    expect_equal(unname(coef(fit)), unname(coef(reference)), tolerance = 1e-5)
    expect_equal(deviance(fit), deviance(reference))
  }
})

test_that("one Newton step is close to real refits for every family and link", {
  for (case in family_cases()) {
    data <- case_data(case, n = 100, p = 2)
    x <- scale(data$x)
    fit_rows <- function(rows) {
      fit_penalized(x[rows, ], data$y[rows], 2, case$family, standardize = FALSE)
    }
    fit <- fit_rows(TRUE)
    exact <- half_deviance(case$family, data$y, refit_eta(x, fit_rows))
    # The error is judged against what leaving a row out adds, not the whole loss.
    expect_equal(unname(fit$criterion) - fit$loss, exact - fit$loss, tolerance = 0.07)
  }
})

test_that("a family that C does not know gives the same answers through R", {
  for (case in family_cases()[c("binomial probit", "Gamma log", "poisson sqrt")]) {
    data <- case_data(case)
    disguised <- case$family
    disguised$link <- "mine"
    disguised$variance <- function(mu) case$family$variance(mu) * 2
    disguised$dev.resids <- function(y, mu, wt) case$family$dev.resids(y, mu, wt) / 2
    fit <- nic_alpha(data$x, data$y, disguised, choice = "min")
    reference <- nic_alpha(data$x, data$y, case$family, choice = "min")
    expect_null(upgrade_fit(fit)$problem$loss$native)
    # Only a family that is known to count has pseudo-observations to break its ties.
    expect_equal(2 * fit$lambda, reference$lambda, tolerance = 1e-3)
    expect_equal(coef(fit), coef(reference), tolerance = 1e-5)
    expect_equal(
      2 * oracle_lambda(x = data$x, y = data$y, family = disguised),
      oracle_lambda(reference),
      tolerance = 1e-5
    )
  }
})

test_that("an edited family is not mistaken for the one it is named after", {
  data <- simulate_glm(150, 3, binomial())
  edited <- binomial()
  edited[c("linkfun", "linkinv", "mu.eta")] <- binomial("probit")[c("linkfun", "linkinv", "mu.eta")]
  expect_equal(
    coef(fit_penalized(data$x, data$y, 1, edited)),
    coef(fit_penalized(data$x, data$y, 1, binomial("probit"))),
    tolerance = 1e-6
  )
})

test_that("a family can be an object, a function or a name", {
  data <- simulate_glm(50, 2, poisson())
  expected <- coef(nic_alpha(data$x, data$y, poisson()))
  expect_identical(coef(nic_alpha(data$x, data$y, poisson)), expected)
  expect_identical(coef(nic_alpha(data$x, data$y, "poisson")), expected)
})

test_that("mgcv's extended families are refused", {
  skip_if_not_installed("mgcv")
  for (family in list(mgcv::nb(), mgcv::betar(), mgcv::tw, mgcv::gaulss())) {
    expect_bad_input(nic_alpha(I(breaks / 99) ~ wool, warpbreaks, family), "extended family")
  }
})

test_that("a family's dispersion is taken as known", {
  known <- function(family, dispersion) replace(family, "dispersion", dispersion)
  for (family in list(gaussian(), Gamma(), inverse.gaussian(), poisson())) {
    peer <- glm(carb ~ wt, family, mtcars, weights = gear, epsilon = 1e-12)
    fit <- fit_penalized(carb ~ wt, mtcars, 0, known(family, 0.3), weights = gear)
    expect_equal(vcov(fit), vcov(peer, dispersion = 0.3), tolerance = 1e-5)
    expect_equal(sigma(fit)^2, 0.3)
    # At the dispersion that glm() puts in its likelihood, the two agree.
    count <- if (family$family == "gaussian") 32 else sum(mtcars$gear)
    fit <- update(fit, family = known(family, deviance(peer) / count))
    expect_equal(c(logLik(fit)), if (family$family == "poisson") NA_real_ else c(logLik(peer)))
    expect_equal(attr(logLik(fit), "df"), 2)
  }
  wide <- fit_penalized(mpg ~ wt, mtcars, 0, known(gaussian(), 900))
  expect_equal(summary(wide)$coefficients[, "Std. Error"], sqrt(diag(vcov(wide))))
  free <- fit_penalized(carb ~ wt, mtcars, 0, known(poisson(), NA))
  expect_equal(vcov(free), vcov(glm(carb ~ wt, quasipoisson, mtcars)), tolerance = 1e-4)
  expect_bad_input(nic_alpha(carb ~ wt, mtcars, known(poisson(), -1)), "dispersion")

  x <- scale(mtcars[c("wt", "hp", "qsec")])
  evidence <- function(lambda) {
    variance <- 30 * (diag(32) + tcrossprod(x) / lambda)
    y <- mtcars$mpg - mean(mtcars$mpg)
    determinant(variance)$modulus[[1]] + sum(y * solve(variance, y))
  }
  fit <- nic_alpha(x, mtcars$mpg, known(gaussian(), 30), criterion = "reml", standardize = FALSE)
  expect_equal(fit$lambda, optimize(evidence, c(0.1, 100))$minimum, tolerance = 1e-3)
  expect_equal(
    oracle_lambda(1:4, x = x, family = known(gaussian(), 4)),
    oracle_lambda(1:4, x = x, sigma = 2)
  )
})
