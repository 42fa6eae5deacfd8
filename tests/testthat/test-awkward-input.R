# Inputs that have broken other packages, put to all three fitters.

fitters <- list(
  nic_alpha = nic_alpha,
  plugin_ridge = function(...) suppressMessages(plugin_ridge(...)),
  fit_penalized = function(...) fit_penalized(..., lambda = 2)
)

for_each_fitter <- function(description, check) {
  for (name in names(fitters)) {
    testthat::test_that(paste0(name, "(): ", description), {
      check(fitters[[name]])
    })
  }
}

expect_same_fit <- function(fit, other, tolerance = 1e-6) {
  testthat::expect_equal(unname(fitted(fit)), unname(fitted(other)), tolerance = tolerance)
}

plain <- simulate_glm(50, 4)
binary <- simulate_glm(80, 4, binomial(), signal = 2)
cars <- transform(mtcars[c("mpg", "wt", "hp", "cyl")], cyl = factor(cyl))

for_each_fitter("one predictor fits, in any form", function(fitter) {
  by_formula <- fitter(mpg ~ wt, cars)
  expect_same_fit(fitter(cars$wt, cars$mpg), by_formula)
  expect_same_fit(fitter(matrix(cars$wt), cars$mpg), by_formula)
  expect_equal(
    predict(fitter(cars$wt, cars$mpg), c(2, 3)),
    unname(predict(by_formula, data.frame(wt = c(2, 3))))
  )
})

for_each_fitter("no predictors give the mean", function(fitter) {
  fit <- fitter(mpg ~ 1, cars)
  expect_equal(coef(fit), coef(lm(mpg ~ 1, cars)))
  expect_equal(confint(fit), confint(lm(mpg ~ 1, cars)))
  expect_equal(unname(predict(fit, cars[1:2, ])), rep(mean(cars$mpg), 2))
  expect_output(print(summary(fit)), "Intercept")
})

for_each_fitter("constant columns get 0, and twins equal shares", function(fitter) {
  fit <- fitter(cbind(plain$x, zero = 0, tenth = 0.1), plain$y)
  expect_identical(coef(fit)[c("zero", "tenth")], c(zero = 0, tenth = 0))
  expect_same_fit(fit, fitter(plain$x, plain$y))
  twins <- coef(fitter(cbind(plain$x, twin = plain$x[, 1]), plain$y))
  expect_equal(twins[["twin"]], twins[["v1"]])
})

for_each_fitter("newdata is matched by name", function(fitter) {
  fit <- fitter(mpg ~ poly(wt, 2) + hp + cyl, cars)
  expect_equal(predict(fit, droplevels(cars[3, ])), fitted(fit)[3])
  expect_equal(predict(fit, cbind(extra = "a", rev(cars))), fitted(fit))
  expect_bad_input(predict(fit, cars[-3]), "hp")
  expect_bad_input(predict(fit, transform(cars, cyl = "5")), "\"5\".*cyl")
  expect_length(predict(fit, cars[0, ]), 0)

  fit <- fitter(plain$x, plain$y)
  expect_equal(predict(fit, plain$x[3, ]), fitted(fit)[3])
  expect_equal(predict(fit, cbind(extra = 1, plain$x[, 4:1])), fitted(fit))
  expect_bad_input(predict(fit, plain$x[, -2]), "v2")
})

for_each_fitter("rare and separated classes give sensible probabilities", function(fitter) {
  x <- binary$x[1:66, ]
  rare <- fitter(x, rep(1:0, c(2, 64)), family = binomial())
  expect_equal(mean(fitted(rare)), 2 / 66)
  y <- x[, 1] > median(x[, 1])
  separated <- fitter(x, y, family = binomial())
  expect_true(all(is.finite(coef(separated))))
  expect_gt(mean((fitted(separated) > 0.5) == y), 0.9)
  expect_gt(deviance(separated), 1)
})

for_each_fitter("a constant response gives itself", function(fitter) {
  expect_no_warning(fit <- fitter(plain$x, rep(0.3, 50)))
  expect_equal(unname(coef(fit)), c(0.3, 0, 0, 0, 0))
  expect_output(print(summary(fit)), "Lambda")
})

test_that("a response unrelated to the predictors gives an infinite lambda, quietly", {
  noise <- 5 + residuals(lm(plain$y ~ plain$x)) + 1e-3 * plain$x[, 1]
  expect_silent(fit <- nic_alpha(plain$x, noise))
  expect_identical(fit$lambda, Inf)
  expect_equal(unname(coef(fit)), c(mean(noise), 0, 0, 0, 0))
  expect_gt(plugin_ridge(plain$x, noise)$lambda, 1e4)
})

test_that("whole weights equal repeated rows", {
  times <- rep_len(0:3, 80)
  rows <- rep(1:80, times)
  for (family in list(gaussian(), binomial(), poisson())) {
    expect_equal(
      coef(fit_penalized(binary$x, binary$y, 3, family, weights = times)),
      coef(fit_penalized(binary$x[rows, ], binary$y[rows], 3, family))
    )
  }
})

for_each_fitter("two classes may be written in any way", function(fitter) {
  y <- binary$y
  fit <- fitter(binary$x, y, family = binomial())
  words <- c("no", "yes")[y + 1]
  for (same in list(y == 1, words, factor(words, c("maybe", "no", "yes")), cbind(y, 1 - y))) {
    expect_same_fit(fitter(binary$x, same, family = "binomial"), fit)
  }
  trials <- esoph$ncases + esoph$ncontrols
  expect_same_fit(
    fitter(cbind(ncases, ncontrols) ~ agegp + alcgp, esoph, family = binomial),
    fitter(ncases / trials ~ agegp + alcgp, esoph, family = binomial, weights = trials)
  )
})

for_each_fitter("column types and names do not matter", function(fitter) {
  clean <- data.frame(
    y = cars$mpg, a = cars$hp, b = mtcars$am, c = round(100 * cars$wt), d = cars$cyl
  )
  odd <- with(clean, data.frame(
    y, as.integer(a), b == 1, as.Date("2020-01-01") + c, factor(d, c(2, 4, 6, 8))
  ))
  names(odd) <- c("miles per gallon", "horse`power", "bo\u00eete", "2nd date", "if")
  fit <- fitter(y ~ ., clean)
  check <- function(data) {
    other <- fitter(`miles per gallon` ~ ., data)
    expect_same_fit(other, fit)
    expect_equal(unname(predict(other, data)), unname(fitted(fit)), tolerance = 1e-6)
    expect_same_fit(fitter(data[, -1], data[, 1]), fit)
  }
  check(odd)
  skip_if_not_installed("tibble")
  check(tibble::as_tibble(odd))
  skip_if_not_installed("data.table")
  check(data.table::as.data.table(odd))
})

for_each_fitter("units of measurement do not matter", function(fitter) {
  fit <- fitter(plain$x, plain$y)
  logistic <- fitter(binary$x, binary$y, family = binomial())
  for (unit in c(1e-8, 1e8)) {
    units <- diag(c(unit, 1, 1 / unit, 1))
    expect_same_fit(fitter(plain$x %*% units, plain$y), fit)
    expect_same_fit(fitter(binary$x %*% units, binary$y, family = binomial()), logistic)
    expect_equal(fitted(fitter(plain$x, plain$y * unit)) / unit, fitted(fit), tolerance = 1e-6)
  }
})

test_that("numbers read as text, and IDs, are pointed out", {
  text <- transform(cars, wt = replace(chartr(".", ",", wt), 3, "n/a"))
  expect_message(nic_alpha(mpg ~ ., text), "\"wt\"", class = "lambdastar_message")
  named <- cbind(cars, id = rownames(cars))
  expect_message(fit_penalized(mpg ~ ., named, 1), "\"id\"", class = "lambdastar_message")
  expect_silent(nic_alpha(mpg ~ . - id, named))
})

for_each_fitter("a factor too large to code is refused at once", function(fitter) {
  large <- data.frame(y = sin(1:60000), shop = gl(20000, 3), id = paste0("p", 1:60000))
  expect_error(fitter(y ~ 0 + shop, large), "\"shop\".*GB", class = "lambdastar_too_large")
  expect_error(fitter(y ~ id, large[1:2500, ]), "\"id\".*an ID", class = "lambdastar_too_large")
})

test_that("with no penalty, the methods agree with glm's", {
  data <- transform(warpbreaks, hours = rep_len(1:4, 54), w = rep_len(c(1, 2, 3), 54))
  data$wool[c(2, 30)] <- NA
  formula <- breaks ~ wool * tension + offset(log(hours))
  tight <- list(epsilon = 1e-14, maxit = 100)
  for (family in list(gaussian(), poisson(), quasipoisson(), Gamma("log"))) {
    ours <- fit_penalized(formula, data, 0, family, weights = w, na.action = na.exclude)
    theirs <- glm(formula, family, data, weights = w, na.action = na.exclude, control = tight)
    pearson <- function(fit) residuals(fit, "pearson")
    new <- function(fit) predict(fit, data[1:5, ], type = "response")
    for (method in list(coef, fitted, residuals, pearson, new, deviance, nobs, df.residual, AIC)) {
      expect_equal(method(ours), method(theirs), tolerance = 1e-6)
    }
    expect_equal(weights(ours), weights(theirs))
    expect_equal(sigma(ours)^2, summary(theirs)$dispersion, tolerance = 1e-6)
    if (family$family == "Gamma") next # glm() uses the expected Hessian
    expect_equal(vcov(ours), vcov(theirs), tolerance = 1e-6)
    expect_equal(confint(ours, type = "bayes"), confint.default(theirs), tolerance = 1e-6)
  }
})

test_that("the model frame and the design agree with lm's", {
  data <- transform(airquality, Month = factor(Month))
  formula <- log(Ozone) ~ Month + poly(Wind, 2)
  ours <- nic_alpha(formula, data, weights = Day, subset = Temp > 60)
  theirs <- lm(formula, data, weights = Day, subset = Temp > 60)
  expect_equal(model.frame(ours), model.frame(theirs), ignore_attr = TRUE)
  expect_equal(na.action(ours), na.action(theirs))
  expect_equal(
    model.matrix(ours, data = data[1:3, ]), model.matrix(theirs)[1:3, ],
    ignore_attr = TRUE
  )
})

test_that("habits from other packages get an error, not another answer", {
  fit <- nic_alpha(mpg ~ wt, cars)
  expect_bad_input(coef(fit, s = 0.1), "fit_penalized")
  expect_bad_input(predict(fit, offset = 1), "newdata")
  expect_bad_input(nic_alpha(mpg ~ wt + (1 | cyl), mtcars), "random effects")
  expect_bad_input(nic_alpha(am ~ wt, binomial, mtcars), "formula, data, family")
  expect_silent(nic_alpha(mpg ~ wt + I(am | vs), mtcars))
})

test_that("sigma() counts effective degrees of freedom, not coefficients", {
  wide <- simulate_glm(20, 30)
  fit <- fit_penalized(wide$x, wide$y, 10)
  expect_equal(sigma(fit)^2, sum(residuals(fit)^2) / (20 - sum(hatvalues(fit))))
})
