entropy_data <- function() {
  data <- simulate_glm(300, 3, binomial(), seed = 2)
  list(x = data$x[1:80, ], y = data$y[1:80], unlabelled = data$x[-(1:80), ])
}

semi_supervised <- function(data, lambda, rows = TRUE) {
  penalty <- penalty_entropy(data$unlabelled)
  fit_penalized(data$x[rows, ], data$y[rows], lambda, binomial(), penalty = penalty)
}

mean_entropy <- function(beta, x, offset = 0) {
  size <- abs(drop(cbind(1, x) %*% beta) + offset)
  mean(log1p(exp(-size)) + size * plogis(-size))
}

log_loss <- function(eta, y) -sum(plogis((2 * y - 1) * eta, log.p = TRUE))

test_that("the fit is the minimum that descent from logistic regression reaches", {
  data <- entropy_data()
  start <- coef(glm(data$y ~ data$x, binomial))
  for (lambda in c(-10, 10, 60)) {
    objective <- function(beta) {
      log_loss(cbind(1, data$x) %*% beta, data$y) + lambda * mean_entropy(beta, data$unlabelled)
    }
    best <- nlminb(start, objective)$par
    expect_equal(unname(coef(semi_supervised(data, lambda))), unname(best), tolerance = 1e-4)
  }
})

test_that("left-out predictions match refits", {
  data <- entropy_data()
  for (lambda in c(1, 30)) {
    fit <- semi_supervised(data, lambda)
    exact <- refit_eta(data$x, \(rows) semi_supervised(data, lambda, rows))
    expect_equal(fit$loo_loss, log_loss(exact, data$y), tolerance = 0.01)
  }
})

test_that("at huge strengths they follow refits that start from the fit's own minimum", {
  data <- entropy_data()
  error <- function(lambda) {
    fit <- semi_supervised(data, lambda)
    exact <- vapply(seq_along(data$y), function(i) {
      objective <- function(beta) {
        log_loss(cbind(1, data$x[-i, ]) %*% beta, data$y[-i]) +
          lambda * mean_entropy(beta, data$unlabelled)
      }
      sum(c(1, data$x[i, ]) * nlminb(coef(fit), objective, scale = 100)$par)
    }, 1)
    abs(fit$loo_loss / log_loss(exact, data$y) - 1)
  }
  expect_lt(error(1e5), 0.01)
  # Here one Newton step falls short of the refits.
  expect_lt(error(1e3), 0.1)
})

test_that("the oracle follows from the entropy's numerical derivatives", {
  data <- entropy_data()
  fit <- semi_supervised(data, 0)
  moments <- asymptotic_moments(fit)
  r1 <- function(beta) numeric_gradient(\(b) mean_entropy(b, data$unlabelled), beta)
  r2 <- numeric_gradient(r1, moments$theta, 1e-4)
  v <- solve(moments$Q, t(solve(moments$Q, moments$G)))
  slope <- r1(moments$theta)
  expect_equal(
    oracle_lambda(fit),
    (sum(r2 * v) + 2 * sum(moments$b * slope)) / sum(slope * solve(moments$Q, slope)),
    tolerance = 1e-4
  )
})

test_that("the tuner is as good as a grid, and its fit is fit_penalized()'s", {
  data <- entropy_data()
  # Rows well away from the boundary are where entropy is convex, and can help.
  eta <- predict(semi_supervised(data, 0), data$unlabelled)
  center <- rep(colMeans(data$x), each = length(eta))
  data$unlabelled <- (center + 6 * (data$unlabelled - center))[abs(eta) > 0.3, ]
  fit <- nic_alpha(data$x, data$y, binomial(), penalty = penalty_entropy(data$unlabelled))
  grid <- vapply(c(0, 2^(-3:7)), \(lambda) semi_supervised(data, lambda)$loo_loss, 1)
  expect_lte(fit$criterion[[1]], min(grid, na.rm = TRUE) + 1e-4)
  expect_equal(coef(fit), coef(semi_supervised(data, fit$lambda)))
})

test_that("unlabelled rows are coded as new data is", {
  data <- entropy_data()
  frame <- function(x) data.frame(a = x[, 1], f = cut(x[, 2], c(-Inf, -1, 1, Inf)), o = x[, 3] / 9)
  labelled <- cbind(frame(data$x), y = data$y)
  extra <- frame(data$unlabelled)
  with_rows <- function(rows) {
    fit_penalized(y ~ a + f + offset(o), labelled, 10, binomial(), penalty = penalty_entropy(rows))
  }
  fit <- with_rows(rbind(extra, NA)[3:1])
  objective <- function(beta) {
    log_loss(model.matrix(fit) %*% beta + labelled$o, data$y) +
      10 * mean_entropy(beta, model.matrix(~ a + f, extra)[, -1], extra$o)
  }
  expect_lt(max(abs(numeric_gradient(objective, coef(fit)))), 1e-5)
  expect_bad_input(with_rows(extra[-1]), "`unlabelled` lacks the column \"a\"")
  expect_bad_input(with_rows(transform(extra, a = Inf)), "`unlabelled` has Inf")
  expect_bad_input(with_rows(transform(extra, a = NA)), "no complete rows")
})

test_that("what entropy cannot do is refused", {
  data <- entropy_data()
  expect_bad_input(semi_supervised(data, Inf), "finite")
  expect_bad_input(penalty_entropy(), "unlabelled")
  expect_error(
    nic_alpha(data$x, data$y, penalty = penalty_entropy(data$unlabelled)),
    class = "lambdastar_unsupported"
  )
  data$y <- data$x[, 1] > median(data$x[, 1])
  expect_error(semi_supervised(data, 1), "separated", class = "lambdastar_no_fit")
  expect_error(
    nic_alpha(data$x, data$y, binomial(), penalty = penalty_entropy(data$unlabelled)),
    class = "lambdastar_no_fit"
  )
})
