skip_if_not_installed("Matrix")

# Mostly zeros, beside a column that is full and far from zero, and an empty one.
simulate_sparse <- function(n, p, family = gaussian(), filled = 0.06, seed = 1) {
  withr::local_seed(seed)
  x <- matrix(rexp(n * p) * (runif(n * p) < filled), n, dimnames = list(NULL, paste0("v", 1:p)))
  eta <- drop(scale(x %*% rnorm(p)))
  x[, 1] <- 1e4 + rnorm(n)
  x[, 2] <- 0
  list(
    dense = x, x = Matrix::Matrix(x, sparse = TRUE), y = draw_response(family, family$linkinv(eta)),
    w = runif(n, 0.5, 2)
  )
}

iterative <- list(factor_limit = 20)

test_that("sparse and dense input give the same fit, tall or wide", {
  penalties <- list(penalty_ridge(factor = c(v1 = 0)), penalty_lasso(), penalty_lasso(0.01))
  for (family in list(gaussian(), binomial(), poisson())) {
    for (shape in list(c(150, 40), c(40, 150))) {
      data <- simulate_sparse(shape[[1]], shape[[2]], family)
      for (penalty in penalties) {
        fits <- lapply(list(data$x, data$dense), fit_penalized, data$y, 5, family,
          penalty = penalty, weights = data$w, offset = data$w / 4
        )
        same <- c("coefficients", "edf", "eta", "criterion")
        expect_equal(fits[[1]][same], fits[[2]][same], tolerance = 1e-6)
      }
      tune <- \(x) fitted(suppressMessages(nic_alpha(x, data$y, family)))
      tuned <- lapply(list(data$x, data$dense), tune)
      expect_equal(tuned[[1]], tuned[[2]], tolerance = 1e-3)
    }
  }
})

test_that("other settings and parts agree too", {
  data <- simulate_sparse(120, 25)
  classes <- cut(data$y, quantile(data$y, 0:3 / 3), include.lowest = TRUE)
  settings <- list(
    list(y = data$y, intercept = FALSE), list(y = data$y, standardize = FALSE),
    list(y = data$y, weights = rep(0:2, 40)), list(y = data$y, family = loss_huber()),
    list(y = data$y, penalty = penalty_ridge(groups = rep(1:2, c(10, 15)))),
    list(y = data$y, cluster = rep(1:30, 4)), list(y = classes, family = "multinomial"),
    list(y = classes, family = "multinomial", penalty = penalty_lasso())
  )
  for (setting in settings) {
    fits <- lapply(list(data$x, data$dense), function(x) {
      do.call(fit_penalized, c(list(x = x, lambda = 4), setting))
    })
    expect_equal(fitted(fits[[1]], loo = TRUE), fitted(fits[[2]], loo = TRUE), tolerance = 1e-6)
  }
  for (fitter in list(plugin_ridge, \(x, y) nic_alpha(x, y, criterion = "reml"))) {
    fits <- suppressMessages(lapply(list(data$x[, -2], data$dense[, -2]), fitter, data$y))
    expect_equal(fits[[1]]$lambda, fits[[2]]$lambda, tolerance = 1e-3)
  }
})

test_that("leave-one-out in the n x n form equals refits", {
  data <- simulate_sparse(30, 90, filled = 0.1)
  refit <- \(rows) fit_penalized(data$x[rows, ], data$y[rows], 2, standardize = FALSE)
  expect_equal(refit(1:30)$loo_eta, refit_eta(data$x, refit), tolerance = 1e-7)
})

test_that("conjugate gradients give the exact coefficients and close leverages", {
  for (family in list(gaussian(), binomial())) {
    data <- simulate_sparse(700, 300, family, filled = 0.02)
    exact <- fit_penalized(data$x, data$y, 30, family)
    withr::local_seed(1)
    before <- .Random.seed
    fit <- fit_penalized(data$x, data$y, 30, family, control = iterative)
    expect_identical(.Random.seed, before)
    expect_identical(fit$hat, update(fit)$hat)
    expect_equal(coef(fit), coef(exact), tolerance = 1e-7)
    expect_equal(confint(fit, 3:4), confint(exact, 3:4), tolerance = 0.01)
    # Unshrunk estimates from these 64 probes would be off by 25%.
    expect_lt(sd(qlogis(fit$hat) - qlogis(exact$hat)), 0.15)
    expect_equal(fit$criterion, exact$criterion, tolerance = 0.05)
    chosen <- nic_alpha(data$x, data$y, family, control = iterative)$lambda
    expect_lt(
      fit_penalized(data$x, data$y, chosen, family)$criterion,
      1.002 * nic_alpha(data$x, data$y, family)$criterion
    )
  }
})

test_that("a lasso that outgrows the factored form keeps its exact zeros", {
  for (family in list(gaussian(), binomial())) {
    data <- simulate_sparse(1200, 150, family)
    settings <- list(data$x, data$y, 4, family, penalty = penalty_lasso())
    exact <- do.call(fit_penalized, settings)
    fit <- do.call(fit_penalized, c(settings, control = list(iterative)))
    expect_gt(sum(coef(exact) != 0), 50)
    expect_equal(coef(fit), coef(exact), tolerance = 1e-6)
    expect_identical(coef(fit) == 0, coef(exact) == 0)
    expect_equal(fit$criterion, exact$criterion, tolerance = 0.05)
  }
})

test_that("a design far too large to be dense is fitted", {
  withr::local_seed(1)
  x <- Matrix::sparseMatrix(1:50000, sample(50000), x = 1)
  fit <- fit_penalized(x, rep(0:1, 25000), 1, standardize = FALSE)
  expect_equal(predict(fit, x[1:2, ]), c(0.25, 0.75))
  expect_error(vcov(fit), class = "lambdastar_too_large")
  expect_error(predict(fit, x, se.fit = TRUE), class = "lambdastar_too_large")
  expect_error(nic_alpha(x, 1:50000, criterion = "reml"), class = "lambdastar_unsupported")
})

test_that("every sparse class serves as x and as newdata", {
  data <- simulate_sparse(60, 8, filled = 0.2)
  fit <- nic_alpha(data$dense, data$y)
  for (class in c("TsparseMatrix", "RsparseMatrix", "denseMatrix")) {
    x <- methods::as(data$x, class)
    expect_equal(predict(fit, x[, 8:1]), predict(fit, data$dense))
    expect_equal(coef(nic_alpha(x, data$y)), coef(fit), tolerance = 1e-3)
  }
  expect_equal(
    coef(fit_penalized(methods::as(data$x != 0, "nMatrix"), data$y, 1)),
    coef(fit_penalized(data$dense != 0, data$y, 1))
  )
  expect_s3_class(fit_penalized(Matrix::Diagonal(60), data$y, 1), "lambdastar")
})

test_that("methods work on a sparse fit", {
  data <- simulate_sparse(60, 8, filled = 0.2)
  fits <- lapply(list(data$x, data$dense), fit_penalized, data$y, 3)
  methods <- list(
    vcov, \(fit) vcov(fit, "sandwich"), residuals, logLik,
    \(fit) capture.output(suppressMessages(summary(fit))),
    \(fit) predict(fit, data$x[1, , drop = FALSE], se.fit = TRUE),
    \(fit) as.matrix(model.matrix(fit))
  )
  withr::local_pdf(NULL)
  for (method in methods) expect_equal(method(fits[[1]]), method(fits[[2]]), tolerance = 1e-6)
  expect_gt(nrow(plot(fits[[1]])), 50)
})

test_that("bad sparse input is named", {
  data <- simulate_sparse(60, 8, filled = 0.2)
  fit <- nic_alpha(data$x, data$y)
  x <- data$x
  x[5, 3] <- NA
  expect_bad_input(nic_alpha(x, data$y), "NA in column \"v3\", row 5")
  expect_identical(which(is.na(predict(fit, x))), 5L)
  x@i[[1]] <- 1000L
  expect_bad_input(nic_alpha(x, data$y), "`x`")
})
