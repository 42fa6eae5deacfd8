test_that("a useless factor of many levels does not shrink the other terms", {
  withr::local_seed(2)
  d <- data.frame(z = rnorm(600), g = factor(rep_len(1:150, 600)))
  d$y <- d$z + rnorm(600)
  fit <- nic_alpha(y ~ z + g, d)
  expect_named(fit$lambda, c("other", "g"))
  expect_equal(coef(fit)[["z"]], coef(lm(y ~ z, d))[["z"]], tolerance = 0.05)
  expect_lt(coef(update(fit, penalty = penalty_ridge()))[["z"]], 0.85 * coef(fit)[["z"]])
  expect_equal(coef(fit_penalized(y ~ z + g, d, fit$lambda)), coef(fit))
  expect_length(nic_alpha(y ~ g, d)$lambda, 1)
})

test_that("a basis shrinks towards the ridge fit of its straight line", {
  bases <- c(
    "splines::ns(hp, 4)", "splines::bs(hp, df = 6)", "splines::bs(hp, df = 5, intercept = TRUE)",
    "poly(hp, 3)", "poly(hp, 3, raw = TRUE)"
  )
  line <- fit_penalized(mpg ~ hp + wt, mtcars, 5)
  for (basis in bases) {
    formula <- reformulate(c(basis, "wt"), "mpg")
    fit <- fit_penalized(formula, mtcars, c(other = 5, curves = Inf))
    expect_equal(predict(fit, mtcars), predict(line, mtcars), tolerance = 1e-7)
    expect_equal(fitted(fit_penalized(formula, mtcars, 0)), fitted(lm(formula, mtcars)))
  }
})

test_that("a real curve is kept, and a straight truth is left nearly straight", {
  withr::local_seed(1)
  x <- rnorm(200)
  curved <- nic_alpha(x^2 + rnorm(200) ~ splines::ns(x, 5))
  at <- c(-1.5, 0, 1.5)
  expect_equal(unname(predict(curved, data.frame(x = at))), at^2, tolerance = 0.2)
  expect_lt(median(replicate(15, nic_alpha(x + rnorm(200) ~ splines::ns(x, 5))$edf)), 3.5)
})
