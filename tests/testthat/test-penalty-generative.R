hybrid <- function(x, y, lambda, type = "naive_bayes", ...) {
  fit_penalized(x, y, lambda, binomial(), penalty = penalty_generative(type), ...)
}

# The second column is 0/1.
mixed_data <- function(n = 80, p = 4, seed = 1) {
  data <- simulate_glm(n, p, binomial(), seed)
  data$x[, 2] <- data$x[, 2] > median(data$x[, 2])
  data
}

# Counts for (x1, x2) = 00, 10, 01, 11 in class 0, and then in class 1.
table_cells <- list(x = cbind(rep(0:1, 4), rep(0:1, each = 2, 2)), y = rep(0:1, each = 4))
table_counts <- c(6, 1, 1, 2, 1, 3, 2, 4)

table_theory <- function(theory, counts) {
  rows <- rep(1:8, counts)
  theory(
    x = table_cells$x[rows, ], y = table_cells$y[rows], family = binomial(),
    penalty = penalty_generative()
  )
}

test_that("the two-way table has its reference risk", {
  risk <- table_theory(asymptotic_risk, table_counts)
  expect_equal(risk$A, 0.00837972, tolerance = 1e-6)
  expect_equal(risk$N, 0.171765, tolerance = 1e-5)
  expect_equal(table_theory(oracle_lambda, table_counts), 20.49775, tolerance = 1e-6)
})

test_that("the plugin's noise is the oracle's change under tilted counts", {
  rows <- rep(1:8, table_counts)
  logistic <- glm(table_cells$y[rows] ~ table_cells$x[rows, ], binomial)
  scores <- with(table_cells, cbind(1, x) * drop(plogis(cbind(1, x) %*% coef(logistic)) - y))
  shift <- estimator_shift(logistic, -1, penalty = penalty_generative(), n = 1)
  # The change in the oracle for each cell's gaining or losing one row in 2,000.
  influence <- 2000 * numeric_gradient(\(k) table_theory(oracle_lambda, k), 100 * table_counts, 1)
  risk <- table_theory(asymptotic_risk, table_counts)
  noise <- sum(table_counts / 20 * influence * scores %*% shift)
  expect_equal(risk$plugin - risk$oracle, noise, tolerance = 0.02)
})

test_that("Stein's correction allows for the noise that the penalty shares", {
  data <- mixed_data(200)
  design <- cbind(1, data$x)
  risk <- asymptotic_risk(x = data$x, y = data$y, family = binomial(), penalty = penalty_generative)
  pilot <- hybrid(data$x, data$y, 0)
  information <- crossprod(design * sqrt(dlogis(pilot$eta))) / 200
  shift_with <- function(weights) {
    estimator_shift(hybrid(data$x, data$y, 0, weights = weights), -1, n = 1) * mean(weights)
  }
  u <- shift_with(rep(1, 200))
  r1_with <- function(step) {
    weights <- 1 + step * drop(design %*% u) * (plogis(pilot$eta) - data$y)
    eta <- hybrid(data$x, data$y, 0, weights = weights)$eta
    crossprod(design * sqrt(weights * dlogis(eta))) %*% shift_with(weights) / sum(weights)
  }
  correction <- 2 * sum(u * numeric_gradient(r1_with, 0, 1e-3)) / sum(u * information %*% u)
  fit <- plugin_ridge(data$x, data$y, binomial(), penalty = penalty_generative, calibrate = "never")
  expect_equal(fit$lambda, (risk$N + correction) / risk$A, tolerance = 1e-4)
})

test_that("a true joint model has an infinite oracle, and a saturated one no effect", {
  independent <- c(outer(c(3, 1), c(1, 1)), outer(c(1, 2), c(1, 3)))
  risk <- table_theory(asymptotic_risk, independent)
  expect_identical(c(risk$A, risk$lambda), c(0, Inf))
  expect_gt(risk$N, 0)
  data <- mixed_data()
  expect_identical(oracle_lambda(hybrid(data$x[, 2], data$y, 1)), 0)
})

test_that("the theory weighs a true model's outcomes by their probabilities", {
  x <- table_cells$x[1:4, ]
  # The odds are 1, 2, 3 and 6, so these counts are that model exactly.
  counts <- c(42, 28, 21, 12, 42, 56, 63, 72)
  expect_equal(
    unlist(asymptotic_risk(log(1:3), x = x, family = binomial(), penalty = penalty_generative())),
    unlist(table_theory(asymptotic_risk, counts)),
    tolerance = 1e-5
  )
})

test_that("an infinite strength is the generative fit", {
  data <- mixed_data()
  one <- data$y == 1
  log_density <- function(rows) {
    Reduce(`+`, lapply(1:4, function(j) {
      x <- data$x[, j]
      pooled <- sqrt(mean((x - ave(x, one))^2))
      if (j == 2) dbinom(x, 1, mean(x[rows]), TRUE) else dnorm(x, mean(x[rows]), pooled, TRUE)
    }), log(mean(rows)))
  }
  expect_equal(predict(hybrid(data$x, data$y, Inf)), log_density(one) - log_density(!one))
  skip_if_not_installed("MASS")
  expect_equal(
    unname(fitted(hybrid(data$x, data$y, Inf, "lda"))),
    unname(predict(MASS::lda(data$x, data$y, method = "mle"))$posterior[, 2])
  )
})

test_that("a finite strength minimises the loss plus the joint model's", {
  data <- mixed_data(60, 2)
  x <- data$x
  y <- data$y
  slopes <- function(par) c(diff(par[2:3]) / exp(2 * par[[4]]), diff(par[5:6]))
  joint <- function(par, class) {
    dbinom(class, 1, plogis(par[[1]]), TRUE) + dnorm(x[, 1], par[2 + class], exp(par[[4]]), TRUE) +
      dbinom(x[, 2], 1, plogis(par[5 + class]), TRUE)
  }
  objective <- function(par) {
    -sum(dbinom(y, 1, plogis(joint(par, 1) - joint(par, 0)), TRUE)) - 40 * mean(joint(par, y))
  }
  best <- optim(numeric(6), objective, method = "BFGS", control = list(reltol = 1e-15))$par
  fit <- hybrid(x, y, 40)
  expect_equal(predict(fit), joint(best, 1) - joint(best, 0), tolerance = 1e-4)
  expect_equal(unname(coef(fit)[-1]), slopes(best), tolerance = 1e-4)
})

test_that("left-out predictions match refits at every strength", {
  data <- mixed_data(100)
  for (type in c("naive_bayes", "lda")) {
    for (lambda in c(1, 100, Inf)) {
      fit <- hybrid(data$x, data$y, lambda, type, weights = data$w)
      exact <- refit_eta(data$x, function(rows) {
        hybrid(data$x[rows, ], data$y[rows], lambda, type, weights = data$w[rows])
      })
      expect_lt(sqrt(mean((fit$loo_eta - exact)^2) / mean((fit$eta - exact)^2)), 0.15)
      refit_loss <- sum(data$w * (log1p(exp(exact)) - data$y * exact))
      expect_equal(fit$loo_loss, refit_loss, tolerance = 0.01)
    }
  }
})

test_that("hat values and standard errors are the fit's own sensitivities", {
  data <- mixed_data(40, 3)
  y <- 0.05 + 0.9 * data$y
  for (type in c("naive_bayes", "lda")) {
    fit <- hybrid(data$x, y, 60, type)
    follows <- diag(numeric_gradient(\(y) fitted(hybrid(data$x, y, 60, type)), y, 1e-4))
    expect_equal(unname(hatvalues(fit)), follows, tolerance = 1e-4)
    expect_equal(fit$edf, sum(follows), tolerance = 1e-4)
    for (lambda in c(60, Inf)) {
      moves <- numeric_gradient(
        \(w) coef(hybrid(data$x, y, lambda, type, weights = w)), rep(1, 40), 1e-3
      )
      expect_equal(
        vcov(hybrid(data$x, y, lambda, type)), tcrossprod(moves),
        tolerance = 1e-3, ignore_attr = TRUE
      )
    }
  }
})

test_that("on a large sample the criteria reach the oracle", {
  rows <- rep(1:8, 1000 * table_counts)
  for (criterion in c("loo", "nic")) {
    fit <- nic_alpha(
      table_cells$x[rows, ], table_cells$y[rows], binomial(),
      penalty = penalty_generative(), criterion = criterion, choice = "min"
    )
    expect_equal(fit$lambda, 20.49775, tolerance = 0.03)
  }
})

test_that("a factor is one categorical variable, whatever its reference level", {
  data <- mixed_data(120)
  frame <- data.frame(y = data$y, x = data$x[, 1], f = cut(rank(data$x[, 3]), 3))
  frame$g <- data$x[, 2] > 0
  counts <- prop.table(table(frame$f, frame$y), 2)
  expect_equal(
    unname(coef(hybrid(y ~ x + f, frame, Inf))[3:4]),
    unname(log(counts[-1, 2] / counts[-1, 1]) - log(counts[1, 2] / counts[1, 1]))
  )
  turned <- transform(frame, f = factor(f, rev(levels(f))), g = !g)
  for (formula in c(y ~ x + f, y ~ f * x, y ~ f * g)) {
    expect_equal(fitted(hybrid(formula, frame, 50)), fitted(hybrid(formula, turned, 50)))
  }
})

test_that("weights, scales and spare columns change nothing that they should not", {
  data <- mixed_data()
  counts <- rep(1:2, 40)
  rows <- rep(1:80, counts)
  for (type in c("naive_bayes", "lda")) {
    fit <- hybrid(data$x, data$y, 30, type, weights = counts)
    expect_equal(coef(fit), coef(hybrid(data$x[rows, ], data$y[rows], 30, type)))
    odd <- cbind(sweep(data$x, 2, c(1e8, 1e-8, 1, -1), "*"), 3)
    expect_equal(fitted(hybrid(odd, data$y, 300, type, weights = 10 * counts)), fitted(fit))
  }
  twice <- hybrid(data$x[, c(1, 1:4)], data$y, 30, "lda", weights = counts)
  expect_equal(fitted(twice), fitted(fit))
})

test_that("naive Bayes is finite for wide data, separated classes and empty cells", {
  wide <- mixed_data(30, 50)
  wide$x[, 3] <- wide$y
  fit <- nic_alpha(wide$x, wide$y, binomial(), penalty = penalty_generative())
  expect_true(all(is.finite(c(coef(fit), fit$criterion))))
  prior <- mean(wide$y)
  odds <- c(prior / (sum(1 - wide$y) + 1 - prior), (sum(wide$y) + prior) / (1 - prior))
  expect_equal(coef(hybrid(wide$x, wide$y, Inf))[[4]], diff(log(odds)))
  expect_error(hybrid(wide$x, wide$y, 1, "lda"), "too few rows", class = "lambdastar_no_fit")
})

test_that("what has no joint model is refused", {
  data <- mixed_data()
  refused <- function(...) {
    expect_error(
      nic_alpha(data$x, data$y, ..., penalty = penalty_generative()),
      class = "lambdastar_unsupported"
    )
  }
  refused(gaussian())
  refused(binomial("probit"))
  refused(binomial(), intercept = FALSE)
  refused(binomial(), offset = data$w)
  refused(binomial(), criterion = "reml")
  expect_error(oracle_lambda(1:3, penalty = penalty_generative()), class = "lambdastar_unsupported")
  expect_bad_input(penalty_generative("qda"), "type")
})

test_that("a column that one row has to itself leaves LDA's criterion finite", {
  data <- mixed_data()
  x <- cbind(data$x, seq_along(data$y) == 1)
  fit <- nic_alpha(x, data$y, binomial(), penalty = penalty_generative("lda"))
  expect_true(is.finite(fit$criterion))
})

test_that("an infinite strength converges where the loss is all but zero", {
  skip_if_not_installed("MASS")
  data <- simulate_glm(30, 3, binomial())
  data$x[, 1] <- data$y + 1e-3 * data$x[, 1]
  scaling <- drop(MASS::lda(data$x, data$y, method = "mle")$scaling)
  slopes <- coef(hybrid(data$x, data$y, Inf, "lda"))[-1]
  expect_equal(slopes / slopes[[1]], scaling / scaling[[1]], tolerance = 1e-5)
})

test_that("in a list with a ridge, left-out predictions still match refits", {
  data <- mixed_data(100)
  both <- function(rows) {
    penalty <- list(penalty_ridge(), penalty_generative())
    fit_penalized(data$x[rows, ], data$y[rows], c(5, 200), binomial(), penalty = penalty)
  }
  exact <- refit_eta(data$x, both)
  expect_equal(both(TRUE)$loo_loss, sum(log1p(exp(exact)) - data$y * exact), tolerance = 0.01)
})
