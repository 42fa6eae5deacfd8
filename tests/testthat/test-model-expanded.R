test_that("an additive fit is the ridge on its documented basis", {
  rows <- curved_rows(60)
  x <- as.matrix(rows[c("a", "b")])
  basis <- function(new) {
    do.call(cbind, lapply(1:2, function(j) {
      level <- approx(quantile(x[, j], 0:16 / 16), 0:16 / 16, new[, j], rule = 2)$y
      cbind(clipped_by_hand(x, new)[, j], sapply(1:4, \(k) sqrt(2) * cos(pi * k * level) / k))
    }))
  }
  new <- 2 * x[1:9, ]
  fit <- fit_penalized(x, rows$y, 3, model = model_additive())
  z <- cbind(1, basis(x))
  beta <- solve(crossprod(z) + diag(c(0, rep(3, 10))), crossprod(z, rows$y))
  expect_equal(unname(coef(fit)), c(beta))
  expect_equal(unname(predict(fit, new)), c(cbind(1, basis(new)) %*% beta))
})

test_that("a kernel fit is kernel ridge regression, and leaves rows out exactly", {
  rows <- curved_rows(40)
  x <- as.matrix(rows[c("a", "b", "c")])
  new <- 1.5 * x[1:5, ]
  clipped <- clipped_by_hand(x, rbind(x, new))
  distance <- as.matrix(dist(clipped))
  r <- distance / sqrt(mean(distance[1:40, 1:40]^2)) / 1.3
  kernel <- (1 + r) * exp(-r)
  by_hand <- function(from, to) {
    system <- rbind(cbind(kernel[from, from] + diag(0.2, length(from)), 1), c(from^0, 0))
    c(cbind(kernel[to, from, drop = FALSE], 1) %*% solve(system, c(rows$y[from], 0)))
  }
  fit <- fit_penalized(x, rows$y, 0.2, model = model_kernel(1.3))
  expect_equal(unname(predict(fit, new)), by_hand(1:40, 41:45), tolerance = 1e-6)
  expect_equal(fit$loo_eta, sapply(1:40, \(i) by_hand((1:40)[-i], i)), tolerance = 1e-6)
})

test_that("both models ignore units, the order of rows and the reference level, and are bounded", {
  rows <- curved_rows(70)
  other <- transform(rows, a = 5 - 1e6 * a, g = relevel(g, "w"))
  for (model in list(model_additive(), model_kernel())) {
    fit <- nic_alpha(curved_formula, rows, model = model)
    again <- fit_penalized(curved_formula, other[70:1, ], fit$lambda, model = model)
    expect_equal(predict(again, other), predict(fit), tolerance = 1e-6)
    far <- suppressMessages(predict(fit, transform(rows[1:3, ], b = c(1e4, 1e300, NA))))
    expect_equal(far[[1]], predict(fit, transform(rows[1, ], b = 12))[[1]], tolerance = 0.1) |>
      suppressMessages()
    expect_lt(abs(far[[2]]), 10)
    expect_true(is.na(far[[3]]))
    expect_error(predict(fit, transform(rows[1, ], b = Inf)), class = "lambdastar_bad_input")
    expect_equal(predict(slim(fit), rows), predict(fit))
    expect_true(all(is.finite(predict(fit, rows[1:2, ], se.fit = TRUE)$se.fit)))
    plugin <- suppressMessages(plugin_ridge(curved_formula, rows, model = model))
    expect_lt(nic(plugin), 0.6 * nic(nic_alpha(curved_formula, rows)))
  }
})

test_that("a factor's contrasts change nothing, in an interaction too", {
  rows <- curved_rows(70)
  fit <- \(data) fit_penalized(y ~ a * g, data, 2, model = model_additive())
  expect_equal(predict(fit(transform(rows, g = ordered(g)))), predict(fit(rows)), tolerance = 1e-6)
})

test_that("a kernel's centres are few among many rows, whatever their order", {
  x <- as.matrix(curved_rows(500)[1:3])
  at <- spaced_rows(x, 50)
  expect_length(unique(at), 50)
  expect_equal(501 - spaced_rows(x[500:1, ], 50), at)
  expect_length(spaced_rows(x[rep(1:7, 9), ], 50), 7)
  expect_equal(vapply(c(10, 2e4, 1e5, 1e7), centre_count, 1), c(1000, 1000, 200, 200))
  # Between centres the features' products are the kernel.
  r <- unname(as.matrix(dist(x[at, ])))
  expect_equal(tcrossprod(native_kernel(x, x[at, ])[at, ]), (1 + r) * exp(-r), tolerance = 1e-6)
})

test_that("terms are those of lm() for a line, and add up for an additive fit", {
  rows <- curved_rows(80)
  own <- predict(fit_penalized(curved_formula, rows, lambda = 0), rows[1:4, ], type = "terms")
  expect_equal(own, predict(lm(curved_formula, rows), rows[1:4, ], type = "terms"))
  penalty <- penalty_ridge(groups = "terms")
  fit <- nic_alpha(y ~ a + b + g, rows, model = model_additive(), penalty = penalty)
  terms <- predict(fit, type = "terms")
  expect_named(fit$lambda, c("a", "b", "g"))
  expect_equal(rowSums(terms) + attr(terms, "constant"), predict(fit))
  expect_gt(cor(terms[, "a"], cos(1.5 * rows$a)), 0.95)
})

test_that("what a basis cannot do is refused", {
  rows <- curved_rows(30)
  refuses <- function(...) {
    expect_error(nic_alpha(curved_formula, rows, ...), class = "lambdastar_unsupported")
  }
  refuses(model = model_additive(), penalty = penalty_lasso())
  refuses(model = model_additive(), penalty = penalty_ridge(target = 1))
  refuses(model = model_kernel(), penalty = penalty_ridge(factor = c(a = 0)))
  expect_error(model_kernel(0), "`length_scale`", class = "lambdastar_bad_input")
  fit <- nic_alpha(curved_formula, rows, model = model_kernel())
  expect_error(predict(fit, type = "terms"), class = "lambdastar_unsupported")
})
