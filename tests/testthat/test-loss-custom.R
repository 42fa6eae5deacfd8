logistic_parts <- list(
  function(y, eta) log1p(exp(eta)) - y * eta,
  function(y, eta) plogis(eta) - y,
  function(y, eta) dlogis(eta),
  function(y, eta) dlogis(eta) * (1 - 2 * plogis(eta))
)

test_that("a family rewritten as a custom loss gives its strengths and bias", {
  d <- simulate_glm(80, 4, binomial())
  shift <- 0.2 * sin(1:80)
  answers <- function(family) {
    fit <- function(fitter, ...) fitter(d$x, d$y, family, weights = d$w, offset = shift, ...)
    tuned <- fit(nic_alpha)
    list(
      tuned$lambda, fit(nic_alpha, criterion = "nic")$lambda,
      fit(nic_alpha, criterion = "reml")$lambda, fit(plugin_ridge, calibrate = "never")$lambda,
      oracle_lambda(tuned), estimator_bias(tuned), coef(debias(tuned, "penalty")), nic(tuned),
      residuals(tuned), vcov(tuned, "sandwich")
    )
  }
  expected <- answers(binomial())
  for (given in list(1, 1:2, 1:4, c(1, 3))) {
    parts <- setNames(logistic_parts, c("value", "gradient", "hessian", "third"))[given]
    expect_equal(answers(do.call(loss_custom, parts)), expected, tolerance = 1e-4)
  }
})

test_that("differences do not depend on the response's units", {
  d <- simulate_glm(50, 3)
  squared <- loss_custom(function(y, eta) (y - eta)^2 / 2)
  for (y in list(1e-8 * d$y, 1e8 * d$y, 1e4 + d$y, d$y - mean(d$y))) {
    ours <- nic_alpha(d$x, y, squared, choice = "min")
    builtin <- nic_alpha(d$x, y, choice = "min")
    expect_equal(nic_alpha(d$x, y, squared)$lambda, nic_alpha(d$x, y)$lambda, tolerance = 0.02)
    expect_equal(ours$lambda, builtin$lambda, tolerance = 1e-3)
    expect_equal(vcov(ours) / vcov(builtin), matrix(1, 4, 4), tolerance = 1e-3, ignore_attr = TRUE)
  }
})

test_that("a custom loss may have a bounded domain, or a matrix response", {
  d <- simulate_glm(60, 2, Gamma(), level = 3)
  gamma <- loss_custom(function(y, eta) y * eta - log(y * eta) - 1)
  builtin <- nic_alpha(d$x, d$y, Gamma())
  expect_equal(coef(nic_alpha(d$x, d$y, gamma)), coef(builtin), tolerance = 1e-4)
  counts <- loss_custom(function(y, eta) rowSums(y) * log1p(exp(eta)) - y[, 1] * eta)
  formula <- cbind(ncases, ncontrols) ~ as.numeric(agegp)
  expect_equal(
    coef(fit_penalized(formula, esoph, 0, counts)), coef(glm(formula, binomial, esoph))
  )
})

test_that("a faulty loss is a clear error", {
  fit <- function(...) nic_alpha(mpg ~ wt, mtcars, loss_custom(...))
  value <- function(y, eta) (y - eta)^2 / 2
  slope <- function(y, eta) eta - y
  expect_bad_input(fit(\(y, eta) stop("no luck")), "`value`.*no luck")
  expect_bad_input(fit(\(y, eta) NaN * eta), "`value` gives NaN for row 1")
  expect_bad_input(fit(\(y, eta) sum(value(y, eta))), "`value`.*32 rows it gave 1 number")
  expect_bad_input(fit(\(y, eta) "a"), "character")
  expect_bad_input(fit(value, \(y, eta) y - eta), "`gradient` is not the derivative")
  expect_bad_input(fit(value, \(y, eta) NaN * y), "`gradient` gives NaN")
  expect_bad_input(fit(value, slope, \(y, eta) 2 + 0 * y), "`hessian` is not")
  expect_bad_input(fit(value, third = \(y, eta) y), "`third` is not")
  expect_bad_input(loss_custom(1), "`value` must be a function")
  expect_error(estimator_bias(fit(value), moments = "model"), class = "lambdastar_unsupported")
  expect_error(debias(fit(value), "firth"), class = "lambdastar_unsupported")
})

test_that("a loss of straight pieces is refused, and one with a narrow curve is not", {
  d <- simulate_glm(60, 3)
  fit <- \(value, y = d$y) fit_penalized(d$x, y, 1, loss_custom(value))
  expect_bad_input(fit(\(y, eta) (y - eta) * (0.9 - (y < eta))), "straight pieces")
  expect_bad_input(fit(\(y, eta) pmax(1 - y * eta, 0), sign(d$y)), "straight pieces")
  rounded <- \(y, eta) sqrt(1e-4 + (y - eta)^2)
  expect_lt(mean(abs(residuals(fit(rounded), "response"))), mean(abs(residuals(lm(d$y ~ d$x)))))
})

test_that("Huber's derivatives match differences", {
  spec <- loss_spec(loss_huber(scale = 1), list(y = c(0, 0, 0, 1), weights = 1:4 + 0))
  eta <- c(-3, -0.5, 2, 1.7)
  at <- native_loss(spec, eta, 2L)
  expect_equal(at$value, 1:4 * c(3.1304875, 0.125, 1.7854875, 0.245))
  expect_equal(at$l1, numeric_gradient(\(e) native_loss(spec, e)$total, eta))
  expect_equal(at$l2, diag(numeric_gradient(\(e) native_loss(spec, e, 1L)$l1, eta)))
})

spoil <- function(d, seed = 1) {
  withr::local_seed(seed)
  bad <- sample(length(d$y), length(d$y) / 10)
  replace(d, "y", list(replace(d$y, bad, d$y[bad] + rnorm(length(bad), 10, 20))))
}

test_that("unpenalized Huber is rlm's fit, however strong the signal", {
  skip_if_not_installed("MASS")
  for (signal in c(1, 1e4)) {
    d <- spoil(simulate_glm(100, 4, signal = signal))
    peer <- MASS::rlm(d$y ~ d$x, acc = 1e-10, maxit = 200)
    fit <- fit_penalized(d$x, d$y, 0, loss_huber())
    expect_equal(family(fit)$scale, peer$s, tolerance = 1e-3)
    expect_lt(max(abs(coef(fit) - coef(peer))), 1e-3)
  }
})

test_that("tuned Huber finds the truth where the noise is tiny beside the signal", {
  for (seed in 1:30) {
    withr::local_seed(seed)
    x <- matrix(rnorm(100 * 5), 100) + rnorm(100)
    truth <- rnorm(5)
    for (noise in c(0, 1e-5, 1e-3)) {
      y <- drop(x %*% truth) + noise * rnorm(100) + 20 * (1:100 <= 5 * seed %% 2)
      fit <- nic_alpha(x, y, loss_huber(), weights = runif(100, 0.2, 2))
      expect_equal(unname(coef(fit))[-1], truth, tolerance = 0.01)
    }
  }
})

test_that("Huber's left-out loss is close to that of refits", {
  d <- spoil(simulate_glm(80, 8))
  fit <- nic_alpha(d$x, d$y, loss_huber(), standardize = FALSE)
  loss <- loss_huber(scale = family(fit)$scale)
  exact <- refit_eta(d$x, function(rows) {
    fit_penalized(d$x[rows, ], d$y[rows], fit$lambda, loss, standardize = FALSE)
  })
  exact_loss <- native_loss(loss_spec(loss, upgrade_fit(fit)$problem), exact)$total
  expect_equal((fit$loo_loss - fit$loss) / (exact_loss - fit$loss), 1, tolerance = 0.1)
})

test_that("with a tenth of gross outliers Huber beats squared loss", {
  for (p in c(5, 40, 150)) {
    d <- simulate_glm(500, p, signal = 2)
    train <- spoil(list(x = d$x[1:100, ], y = d$y[1:100]))
    error <- function(family) {
      mean((predict(nic_alpha(train$x, train$y, family), d$x[-(1:100), ]) - d$y[-(1:100)])^2)
    }
    expect_lt(error(loss_huber()), 0.8 * error(gaussian()))
  }
})

test_that("Huber's bias allows for its corners", {
  # For exponential noise the location's bias has a closed form in these moments.
  corner <- 0.6
  psi <- function(r) pmax(-corner, pmin(corner, r))
  y <- qexp(ppoints(20000))
  centre <- uniroot(\(t) mean(psi(t - y)), c(0, 2), tol = 1e-10)$root
  inside <- abs(centre - y) < corner
  q <- mean(inside)
  third <- dexp(centre + corner) - dexp(centre - corner)
  b <- (mean(inside * (centre - y)) / q - third * mean(psi(centre - y)^2) / (2 * q^2)) / q
  ours <- estimator_bias(x = matrix(0, 20000, 0), y = y, family = loss_huber(corner, 1), n = 1)
  expect_equal(ours[[1]], b, tolerance = 0.02)
})

test_that("Huber keeps the rules for weights, units and constant responses", {
  d <- spoil(simulate_glm(60, 3))
  w <- ceiling(d$w)
  fit <- function(x, y, ...) fit_penalized(x, y, 2, loss_huber(), ...)
  weighted <- fit(d$x, d$y, weights = w)
  expect_equal(coef(weighted), coef(fit(d$x[rep(1:60, w), ], rep(d$y, w))))
  expect_equal(coef(fit(d$x, 1e8 * d$y, weights = w)), 1e8 * coef(weighted))
  expect_equal(sum(residuals(weighted)^2), deviance(weighted))
  expect_equal(unname(coef(nic_alpha(d$x, rep(3, 60), loss_huber()))), c(3, 0, 0, 0))
  expect_gt(plugin_ridge(d$x, d$y, loss_huber(), calibrate = "never")$lambda, 0)
  expect_error(nic_alpha(d$x, d$y, loss_huber(), criterion = "reml"), "marginal likelihood")
})

test_that("the BFGS Hessian changes no fit at a given strength, and a chosen one little", {
  d <- simulate_glm(300, 6, binomial())
  bfgs <- list(hessian = "bfgs")
  exact <- nic_alpha(d$x, d$y, binomial())
  given <- fit_penalized(d$x, d$y, exact$lambda, binomial(), control = bfgs)
  expect_equal(coef(given), coef(exact), tolerance = 1e-6)
  expect_equal(vcov(given, "sandwich"), vcov(exact, "sandwich"), tolerance = 1e-6)
  expect_false(isTRUE(all.equal(given$edf, exact$edf)))
  chosen <- nic_alpha(d$x, d$y, binomial(), control = bfgs)
  expect_lt(fit_penalized(d$x, d$y, chosen$lambda, binomial())$loo_loss, exact$loo_loss + 0.5)
  wide <- simulate_glm(100, 50, binomial(), signal = 2)
  strength <- function(...) nic_alpha(wide$x, wide$y, binomial(), ...)$lambda
  expect_lt(abs(log(strength(control = bfgs) / strength())), log(3))
  expect_bad_input(nic_alpha(d$x, d$y, control = list(hessian = "guess")), "control\\$hessian")
})

test_that("a fit says so where BFGS was asked for and not used", {
  d <- simulate_glm(60, 3, binomial())
  fit <- function(...) fit_penalized(d$x, d$y, 1, ..., control = list(hessian = "bfgs"))
  expect_silent(fit(binomial()))
  expect_message(fit(), "exact Hessian", class = "lambdastar_message")
  expect_message(fit(binomial(), model = model_mlp(2)), "exact Hessian")
  expect_message(fit(binomial(), penalty = penalty_lasso()), "exact Hessian")
})

test_that("Huber's scale is the spread of its own left-out residuals, and weights count in it", {
  withr::local_seed(1)
  x <- matrix(rnorm(60 * 30), 60)
  y <- rowSums(x[, 1:3]) + rt(60, 3)
  fit <- nic_alpha(x, y, loss_huber())
  expect_equal(family(fit)$scale, mad(y - fitted(fit, loo = TRUE), 0), tolerance = 0.05)
  for (counts in list(rep(1, 60), rpois(60, 2) + 1, rep(1:2, 30))) {
    all <- rep(y, counts)
    expected <- c(median = median(all), spread = mad(all))
    expect_equal(native_median(y, counts / 7), expected, tolerance = 1e-5)
  }
})
