skip_if_not_installed("MASS")

ordered_sample <- function(n, p, cuts = c(-1, 0.5, 1.5), signal = 1.5, seed = 1) {
  withr::local_seed(seed)
  x <- matrix(rnorm(n * p), n, dimnames = list(NULL, paste0("v", seq_len(p))))
  latent <- signal * (x[, 1] - x[, 2]) / sqrt(2) + rlogis(n)
  list(x = x, y = ordered(findInterval(latent, cuts)))
}

# The left-out loss by refitting, with the scaling held as leave-one-out holds it.
refitted_loss <- function(data, lambda, penalty, unit = seq_along(data$y)) {
  sum(vapply(split(seq_along(data$y), unit), function(at) {
    fit <- fit_penalized(data$x[-at, ], data$y[-at], lambda, "ordinal",
      penalty = penalty, standardize = FALSE
    )
    p <- predict(fit, data$x[at, , drop = FALSE], "response")
    -sum(log(p[cbind(seq_along(at), data$y[at])]))
  }, 1))
}

test_that("with no penalty the fit, its covariance and its likelihood are polr()'s", {
  homes <- transform(MASS::housing, shift = seq(0, 1, length.out = 72))
  formula <- Sat ~ Infl + Type + Cont + offset(shift)
  peer <- MASS::polr(formula, homes, Freq, Hess = TRUE, control = list(reltol = 1e-15))
  fit <- fit_penalized(formula, homes, 0, "ordinal", weights = Freq)
  expect_equal(coef(fit), c(peer$zeta, coef(peer)), tolerance = 1e-6)
  names <- names(coef(fit))
  expect_equal(vcov(fit), vcov(peer)[names, names], tolerance = 1e-4)
  expect_equal(fitted(fit), fitted(peer), tolerance = 1e-6)
  expect_equal(predict(fit, homes, "response"), fitted(fit))
  expect_equal(c(logLik(fit), fit$edf), c(logLik(peer), 8))
  expect_equal(suppressMessages(summary(fit))$coefficients[, "Debiased"], coef(fit))
})

test_that("a ridge solves its equations, when wide too, and has the inverse of their slope", {
  for (p in c(3, 60)) {
    data <- ordered_sample(30, p)
    fit <- fit_penalized(data$x, data$y, 2, "ordinal", standardize = FALSE)
    objective <- function(beta) {
      below <- cbind(0, plogis(outer(-drop(data$x %*% beta[-(1:3)]), beta[1:3], `+`)), 1)
      own <- cbind(1:30, as.integer(data$y))
      sum(beta[-(1:3)]^2) - sum(log(below[, -1][own] - below[own]))
    }
    expect_lt(max(abs(row_gradients(objective, coef(fit)))), 1e-5)
    expect_equal(vcov(fit), solve(optimHess(coef(fit), objective)), tolerance = 1e-4)
    grouped <- update(fit, penalty = penalty_ridge(groups = rep_len(1:2, p)))
    kept <- c("coefficients", "loo_loss")
    expect_equal(grouped[kept], fit[kept], tolerance = 1e-6)
    sparse <- update(fit, x = Matrix::Matrix(data$x, sparse = TRUE))
    expect_equal(coef(sparse), coef(fit), tolerance = 1e-6)
  }
})

test_that("the errors of probabilities follow the chain rule", {
  data <- ordered_sample(60, 2)
  fit <- fit_penalized(data$x, data$y, 1, "ordinal")
  chances <- function(beta) diff(c(0, plogis(beta[1:3] - sum(data$x[2, ] * beta[4:5])), 1))
  slopes <- row_gradients(chances, coef(fit))
  errors <- predict(fit, data$x[1:2, ], "response", se.fit = TRUE)$se.fit[2, ]
  expect_equal(errors^2, diag(slopes %*% vcov(fit) %*% t(slopes)), ignore_attr = TRUE)
})

test_that("leaving out a row or a cluster is close to refitting", {
  data <- ordered_sample(60, 8)
  for (penalty in list(penalty_ridge(), penalty_lasso())) {
    for (unit in list(1:60, rep(1:20, each = 3))) {
      fit <- fit_penalized(data$x, data$y, 3, "ordinal",
        penalty = penalty, standardize = FALSE, cluster = unit
      )
      optimism <- refitted_loss(data, 3, penalty, unit) - fit$loss
      expect_equal(fit$loo_loss - fit$loss, optimism, tolerance = 0.08)
    }
  }
})

test_that("two classes are logistic regression", {
  data <- ordered_sample(60, 5, 0)
  fit <- nic_alpha(data$x, data$y, "ordinal")
  peer <- nic_alpha(data$x, data$y, binomial())
  expect_equal(unname(coef(fit)), unname(coef(peer)) * c(-1, rep(1, 5)), tolerance = 1e-5)
})

test_that("the default is safe with lone, separated and wide classes", {
  for (penalty in list(penalty_ridge(), penalty_lasso())) {
    lone <- nic_alpha(carb ~ hp + qsec + wt, mtcars, "ordinal", penalty = penalty)
    expect_lt(lone$loo_loss, update(lone, . ~ 1)$loo_loss)
    separated <- nic_alpha(1:12, gl(3, 4), "ordinal", penalty = penalty)
    expect_lt(max(fitted(separated)), 0.9999)
    expect_equal(unname(predict(separated, type = "class")), gl(3, 4))
    data <- ordered_sample(1030, 200, signal = 0)
    noise <- nic_alpha(data$x[1:30, ], data$y[1:30], "ordinal", penalty = penalty)
    loss <- function(fit) assess(fit, data$x[-(1:30), ], y = data$y[-(1:30)])$metrics[["loss"]]
    expect_lt(loss(noise), 1.1 * loss(fit_penalized(data$x[1:30, ], data$y[1:30], Inf, "ordinal")))
  }
})

test_that("intervals are centred under Jeffreys's prior, with classes of one row too", {
  fit <- nic_alpha(carb ~ scale(hp), mtcars, "ordinal")
  own <- cbind(1:32, as.integer(factor(mtcars$carb)))
  chances <- function(beta) {
    below <- plogis(outer(-beta[[6]] * scale(mtcars$hp)[, 1], beta[1:5], `+`))
    cbind(below, 1) - cbind(0, below)
  }
  objective <- function(beta) {
    slopes <- row_gradients(\(beta) c(chances(beta)), beta) / sqrt(c(chances(beta)))
    sum(log(chances(beta)[own])) + log(det(crossprod(slopes))) / 2
  }
  expect_lt(max(abs(row_gradients(objective, rowMeans(confint(fit))))), 0.01)
})

test_that("a fit can be assessed, plotted and slimmed", {
  data <- ordered_sample(80, 10)
  fit <- nic_alpha(data$x, data$y, "ordinal", penalty = penalty_lasso())
  score <- drop(data$x %*% coef(fit)[-(1:3)])
  higher <- outer(data$y, data$y, `>`)
  found <- assess(fit, data$x, y = data$y)
  expect_equal(found$metrics[["concordance"]], mean(outer(score, score, `>`)[higher]))
  expect_equal(found$metrics[["loss"]], fit$loss)
  expect_gt(cross_validate(fit, rep(1:4, 20))$metrics[["loss"]], fit$loss)
  withr::local_pdf(NULL)
  expect_no_error(plot(fit))
  model <- slim(fit)
  expect_lt(length(coef(model)), 13)
  expect_equal(predict(model, data$x, "response"), predict(fit, data$x, "response"))
})

test_that("numbers keep their order, and text has none", {
  fit <- nic_alpha(mtcars$wt, mtcars$cyl + 2, "ordinal")
  expect_named(coef(fit)[1:2], c("6|8", "8|10"))
  expect_bad_input(nic_alpha(1:6, rep(c("low", "high"), 3), "ordinal"), "no order")
  expect_bad_input(nic_alpha(1:6, rep(1, 6), "ordinal"), "one class")
  expect_error(update(fit, intercept = FALSE), class = "lambdastar_unsupported")
})
