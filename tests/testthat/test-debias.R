# Families with a level that keeps their means in range.
bias_cases <- list(
  list(binomial(), 0.3), list(binomial("probit"), 0.2), list(binomial("cloglog"), -0.3),
  list(binomial("cauchit"), 0.2), list(poisson(), 1), list(poisson("sqrt"), 3),
  list(Gamma("log"), 1), list(Gamma(), 3), list(gaussian("log"), 2),
  list(inverse.gaussian("log"), 1), list(gaussian(), 0)
)

tight <- list(epsilon = 1e-12, maxit = 200)

test_that("model moments and Firth's fit equal brglm2's, for any link", {
  skip_if_not_installed("brglm2")
  for (case in bias_cases) {
    d <- simulate_glm(70, 3, case[[1]], level = case[[2]], signal = 0.5)
    d$w <- ceiling(d$w)
    d$shift <- 0.05 * sin(1:70)
    fit <- function(...) glm(y ~ x, case[[1]], d, weights = w, offset = shift, ...)
    plain <- fit(control = tight)
    peer <- function(type) {
      coef(fit(method = brglm2::brglmFit, start = coef(plain), control = c(tight, type = type)))
    }
    corrected <- peer("correction")
    bias <- estimator_bias(plain, moments = "model")
    expect_equal(bias, coef(plain) - corrected, tolerance = 1e-4)
    expect_equal(coef(debias(plain, moments = "model")), corrected, tolerance = 1e-6)
    expect_equal(coef(debias(plain, "firth")), peer("AS_mean"), tolerance = 1e-6)
  }
})

test_that("Firth's fit adds a half to each cell of a table, even an empty one", {
  table <- data.frame(group = c("a", "b", "c"), yes = c(0, 4, 7), no = c(6, 3, 0))
  fit <- debias(suppressWarnings(glm(cbind(yes, no) ~ group, binomial, table)), "firth")
  expect_equal(unname(predict(fit)), log((table$yes + 0.5) / (table$no + 0.5)), tolerance = 1e-7)
})

test_that("Firth's fit meets its equations when classes are separated", {
  for (seed in 1:20) {
    d <- simulate_glm(10 + 5 * seed, 1 + seed %% 6, binomial(), seed, signal = 200)
    ridge <- fit_penalized(d$x, d$y, 1, binomial())
    mu <- fitted(debias(ridge, "firth"))
    x <- cbind(1, d$x)
    h <- hat(x * sqrt(mu * (1 - mu)), intercept = FALSE)
    expect_lt(max(abs(crossprod(x, d$y - mu + h * (0.5 - mu)))), 1e-5)
  }
  expect_error(debias(ridge), "separated", class = "lambdastar_no_pilot")
})

test_that("the penalty method minimises the loss plus half the trace", {
  d <- simulate_glm(60, 2, poisson(), level = 1)
  x <- cbind(1, d$x)
  objective <- function(beta) {
    mu <- exp(drop(x %*% beta))
    trace <- sum(diag(solve(crossprod(x, d$w * mu * x), crossprod(d$w * (d$y - mu) * x))))
    sum(d$w * (mu - d$y * log(mu))) + trace / 2
  }
  fit <- debias(glm(y ~ x, poisson, d, weights = w), "penalty")
  expect_lt(max(abs(numeric_gradient(objective, coef(fit)))), 1e-5)
})

test_that("with model moments the penalty's expectations are under the first fit", {
  y <- c(0, 2, 1, 5, 3)
  # Q = mu and G = mean(y) + (mu - mean(y))^2.
  objective <- function(eta) {
    sum(exp(eta) - y * eta) + (mean(y) + (exp(eta) - mean(y))^2) / (2 * exp(eta))
  }
  fit <- debias(glm(y ~ 1, poisson), "penalty", "model")
  expect_equal(coef(fit)[[1]], optimize(objective, 0:2, tol = 1e-9)$minimum, tolerance = 1e-6)
})

test_that("for several classes Firth's fit adds a half to each count", {
  counts <- rbind(c(5, 0, 2), c(1, 4, 3))
  ridge <- fit_penalized(0:1, counts, 1, "multinomial")
  expected <- (counts + 0.5) / rowSums(counts + 0.5)
  expect_equal(fitted(debias(ridge, "firth")), expected, tolerance = 1e-6, ignore_attr = TRUE)
})

test_that("an exact fit has no bias", {
  x <- 1:10
  for (method in c("subtract", "penalty", "firth")) {
    expect_equal(coef(debias(lm(x / 3 ~ x), method)), c("(Intercept)" = 0, x = 1 / 3))
  }
})

test_that("on overdispersed counts only empirical moments remove the 1 / n term", {
  # Exact expectations: y is 1 or 9, and a sample is its count of nines.
  n <- 80
  nines <- 6:45
  estimates <- vapply(nines, function(k) {
    fit <- glm(rep(c(9, 1), c(k, n - k)) ~ 1, poisson)
    c(
      coef(fit), coef(debias(fit)), coef(debias(fit, "penalty")),
      coef(debias(fit, moments = "model"))
    )
  }, numeric(4))
  bias <- drop((estimates - log(3.4)) %*% dbinom(nines, n, 0.3))
  population <- rep(c(9, 1), c(3, 7))
  predicted <- estimator_bias(x = matrix(0, 10, 0), y = population, family = poisson(), n = n)
  expect_equal(bias[[1]] / predicted[[1]], 1, tolerance = 0.02)
  expect_lt(max(abs(bias[2:3] / bias[[1]])), 0.03)
  expect_gt(bias[[4]] / bias[[1]], 0.7)
})

test_that("true coefficients give the textbook bias", {
  p <- plogis(1)
  expect_equal(
    estimator_bias(1, family = binomial(), n = 50)[[1]], (2 * p - 1) / (100 * p * (1 - p))
  )
  expect_equal(estimator_bias(c(a = 1, b = 2)), c(a = 0, b = 0))
})

test_that("a debiased fit works like any other", {
  cars <- transform(mtcars, wt = replace(wt, 3, NA), cyl = factor(cyl))
  plain <- glm(carb ~ wt + cyl, poisson, cars, na.action = na.exclude)
  fit <- debias(plain, "firth")
  x <- model.matrix(plain)
  mu <- exp(drop(x %*% coef(fit)))
  expect_equal(fitted(fit)[-3], mu)
  expect_equal(predict(fit, cars, type = "response"), fitted(fit))
  expect_equal(vcov(fit), solve(crossprod(x, mu * x)))
  expect_equal(coef(update(fit, method = "subtract")), coef(plain) - estimator_bias(plain))
  expect_output(print(summary(fit)), "Firth")
})

test_that("summary() splits the bias between the estimator and the penalty", {
  fit <- nic_alpha(am ~ wt + hp, mtcars, binomial())
  plain <- glm(am ~ wt + hp, binomial, mtcars, control = tight)
  table <- coef(summary(fit, bias = TRUE))
  expect_equal(table[, "Estimator bias"], estimator_bias(plain))
  expect_equal(table[, "Penalty bias"], coef(fit) - coef(plain))
  wide <- simulate_glm(10, 20)
  expect_error(summary(nic_alpha(wide$x, wide$y), bias = TRUE), class = "lambdastar_no_pilot")
})

test_that("nic() is the loss plus the trace, for fits to the same rows", {
  line <- lm(mpg ~ wt, mtcars)
  by_hand <- sum(residuals(line)^2 * (0.5 + hatvalues(line)))
  expect_equal(nic(line), by_hand)
  ridge <- nic_alpha(mpg ~ ., mtcars, criterion = "nic")
  expect_equal(
    nic(line, shrunk = ridge),
    data.frame(
      df = c(2, ridge$edf), NIC = c(by_hand, ridge$criterion), row.names = c("line", "shrunk")
    )
  )
  counts <- glm(carb ~ wt + I(2 * wt), poisson, mtcars)
  pearson <- residuals(counts, "pearson")
  expect_equal(
    nic(counts), deviance(counts) / 2 + sum(pearson^2 * hatvalues(counts)),
    tolerance = 1e-5
  )
  expect_bad_input(nic(line, lm(mpg ~ wt, mtcars[-1, ])), "same rows")
  expect_bad_input(nic(line, lm(log(mpg) ~ wt, mtcars)), "another response")
  expect_message(nic(counts, lm(carb ~ wt, mtcars)), "same loss")
  expect_bad_input(nic(line, k = 2), "`k` must be a fit")
})

test_that("bad requests are refused", {
  line <- lm(mpg ~ wt, mtcars)
  expect_bad_input(debias(line, "firth", "empirical"), "moments")
  expect_bad_input(nic(structure(line, class = c("rlm", "lm"))), "rlm")
  expect_bad_input(debias(1:3), "must be a fit")
  expect_bad_input(estimator_bias(line, moments = "true"), "moments")
  expect_bad_input(estimator_bias(line, dispersion = 2), "dispersion")
})

test_that("the bias of nearly collinear columns is that of the same model on plain ones", {
  d <- simulate_glm(300, 3, binomial())
  mix <- rbind(c(1, 1, 0), c(0, 1e-4, 0), c(0, 0, 1))
  bias <- \(x) unname(estimator_bias(fit_penalized(x, d$y, 0, binomial())))[-1]
  expect_equal(drop(mix %*% bias(d$x %*% mix)), bias(d$x), tolerance = 1e-5)
})

test_that("Firth's fit is the highest of several maxima", {
  jeffreys <- function(beta, x, y) {
    eta <- drop(x %*% beta)
    sum(plogis((2 * y - 1) * eta, log.p = TRUE)) +
      determinant(crossprod(x * sqrt(dlogis(eta))))$modulus[[1]] / 2
  }
  # Starts of every size, for each slope.
  highest <- function(x, y) {
    starts <- cbind(0, as.matrix(expand.grid(rep(list(c(0, 0.1, 1)), ncol(x) - 1))))
    max(apply(starts, 1, function(start) {
      control <- list(fnscale = -1, reltol = 1e-12, maxit = 2000)
      optim(start, jeffreys, x = x, y = y, control = control)$value
    }))
  }
  for (seed in 1:12) {
    set.seed(seed)
    x <- matrix(rlnorm(50 * (1 + seed %% 2), sdlog = 2.5), 50)
    y <- rbinom(50, 1, plogis(rowSums(x) / 2 - 1))
    best <- highest(cbind(1, x), y)
    firth <- coef(debias(fit_penalized(x, y, 1, binomial()), "firth"))
    expect_gt(jeffreys(firth, cbind(1, x), y), best - 1e-6)
  }
})
