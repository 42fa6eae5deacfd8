# Whichever form holds the Hessian, the answer is that of the plain dense matrix.
skip_if_not_installed("Matrix")

form_data <- function(n, p, family, seed = 1) {
  withr::local_seed(seed)
  x <- matrix(rexp(n * p) * (runif(n * p) < 0.15), n, dimnames = list(NULL, paste0("v", 1:p)))
  x[, 1] <- rnorm(n)
  eta <- scale(x %*% matrix(rnorm(4 * p), p))
  y <- switch(family,
    gaussian = eta[, 1] + rnorm(n),
    binomial = rbinom(n, 1, plogis(eta[, 1])),
    multinomial = factor(max.col(eta - log(rexp(4 * n)))),
    cox = cbind(time = ceiling(10 * rexp(n, exp(eta[, 1]))), status = rbinom(n, 1, 0.8))
  )
  list(dense = x, x = Matrix::Matrix(x, sparse = TRUE), y = y, w = runif(n, 0.5, 2))
}

# A fit described by the planner's form, and by the dense one.
both_forms <- function(fit, criterion = "loo") {
  spec <- problem_spec(upgrade_fit(fit)$problem, fit$theta)
  job <- list(lambda = fit$strengths, theta = fit$theta, vectors = diag(length(fit$theta))[, 1:3])
  lapply(c(planned = FALSE, dense = TRUE), function(idle) {
    found <- native_fit(spec, "none", fit$strengths, criterion, idle = idle)
    found$solved <- .Call(C_solve, spec, c(job, idle = idle))
    c(found, value = found$trial[["value"]])
  })
}

expect_dense_answer <- function(fit, form, criterion = "loo") {
  found <- both_forms(fit, criterion)
  testthat::expect_identical(c(found$planned$form, found$dense$form), c(form, "dense"))
  for (field in c("value", "loo_eta", "hat", "trace", "solved")) {
    testthat::expect_equal(found$planned[field], found$dense[field], tolerance = 1e-6)
  }
}

row_forms <- c(gaussian = "wide", binomial = "wide", multinomial = "classes", cox = "reduced")

test_that("the forms by rows are exact, for each storage, unit and set of strengths", {
  penalty <- penalty_ridge(factor = c(v1 = 0, v20 = 3), groups = rep(1:3, 40))
  for (family in names(row_forms)) {
    d <- form_data(36, 120, family)
    for (x in d[c("x", "dense")]) {
      for (lambda in list(c(30, 200, 8), c(Inf, 20, 50), rep(Inf, 3))) {
        fit <- fit_penalized(x, d$y, lambda, family, penalty = penalty, weights = d$w)
        expect_dense_answer(fit, row_forms[[family]])
        expect_dense_answer(fit, row_forms[[family]], "reml")
        expect_dense_answer(update(fit, cluster = rep_len(c(1:9, 2, 2), 36)), row_forms[[family]])
      }
    }
  }
})

test_that("the form for classes serves a tall design too, down to no penalty", {
  d <- form_data(30, 25, "multinomial")
  counts <- withr::with_seed(1, matrix(rpois(120, 5) + 1, 30, dimnames = list(NULL, letters[1:4])))
  for (lambda in c(0, 1e-3, 5)) {
    expect_dense_answer(fit_penalized(d$dense, counts, lambda, "multinomial"), "classes")
  }
})

test_that("sparse and dense input choose alike with clusters", {
  for (family in names(row_forms)) {
    for (p in c(12, 100)) {
      d <- form_data(60, p, family)
      fit <- nic_alpha(d$x, d$y, family, cluster = rep(1:20, 3))
      expect_equal(coef(fit), coef(update(fit, x = d$dense)), tolerance = 1e-3)
    }
  }
})

test_that("nothing is left out of a fit that interpolates", {
  d <- form_data(20, 80, "gaussian")
  fit <- fit_penalized(d$x, d$y, 0, cluster = rep(1:10, 2))
  expect_identical(fit$criterion[[1]], Inf)
})

by_products <- list(factor_limit = 20)

test_that("a few clusters are each left out by conjugate gradients", {
  cluster <- rep_len(1:19, 120)
  for (family in c("gaussian", "binomial", "multinomial")) {
    d <- form_data(120, 80, family)
    d$x[, 1] <- cluster == 3
    penalty <- penalty_ridge(factor = c(v1 = 0), groups = rep(1:2, 40))
    if (family != "gaussian") penalty <- penalty_ridge(groups = rep(1:2, 40))
    fit <- fit_penalized(d$x, d$y, c(20, 90), family,
      penalty = penalty, weights = d$w, cluster = cluster, control = by_products
    )
    found <- both_forms(fit)
    expect_identical(found$planned$form, "iterative")
    expect_equal(coef(fit), coef(update(fit, control = list())), tolerance = 1e-6)
    expect_equal(found$planned$solved, found$dense$solved, tolerance = 0.01)
    others <- rep_len(cluster != 3, length(fit$eta))
    moves <- lapply(found, \(form) (form$loo_eta - form$eta)[others])
    expect_equal(moves$planned, moves$dense, tolerance = 0.01)
    expect_lt(max(abs(found$planned$loo_eta)), 10)
  }
})

test_that("folds and probes come close to the exact criterion, and choose as well", {
  for (family in c("binomial", "multinomial", "cox")) {
    d <- form_data(400, 100, family)
    for (cluster in list(NULL, rep(1:100, 4))) {
      exact <- nic_alpha(d$x, d$y, family, cluster = cluster, choice = "min")
      fit <- fit_penalized(d$x, d$y, exact$lambda, family, cluster = cluster, control = by_products)
      expect_equal(fit$loo_loss - fit$loss, exact$loo_loss - exact$loss, tolerance = 0.15)
      expect_equal(c(fit$edf, fit$trace), c(exact$edf, exact$trace), tolerance = 0.15)
      chosen <- update(exact, control = by_products)$lambda
      regret <- update(fit, lambda = chosen, control = list())$criterion - exact$criterion
      expect_lt(regret, 1)
    }
  }
})

test_that("copies of a row leave in one fold, and a count leaves one observation", {
  d <- form_data(150, 200, "multinomial")
  twice <- rep(1:150, 2)
  copies <- list(d$x[twice, ], d$y[twice])
  counts <- list(d$x[twice %% 9 + 1, 1:20], d$y[twice], weights = rep(3, 300))
  for (rows in list(copies, counts)) {
    optimism <- function(control) {
      settings <- list(lambda = 100, family = "multinomial", control = control)
      fit <- do.call(fit_penalized, c(rows, settings))
      fit$loo_loss - fit$loss
    }
    expect_equal(optimism(by_products), optimism(list()), tolerance = 0.15)
  }
})

test_that("several strengths reach a minimum in each form", {
  penalty <- \(p) penalty_ridge(groups = rep_len(1:3, p))
  for (family in names(row_forms)) {
    for (p in c(15, 90)) {
      d <- form_data(60, p, family)
      fit <- nic_alpha(d$x, d$y, family, penalty = penalty(p), choice = "min")
      expect_local_minimum(fit)
      expect_local_minimum(update(fit, cluster = rep(1:30, 2)))
    }
  }
})
