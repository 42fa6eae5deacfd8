test_that("a row is predicted alike by itself, whatever summaries its terms hold", {
  formulas <- c(
    mpg ~ I(wt - mean(wt)), mpg ~ I(scale(wt)^2) + log(hp / max(hp)),
    mpg ~ cut(wt, quantile(wt), include.lowest = TRUE), mpg ~ hp + offset(wt / stats::sd(wt)),
    mpg ~ poly(wt - median(wt), 2), mpg ~ sapply(wt, function(wt) max(wt, 3))
  )
  for (formula in formulas) {
    fit <- fit_penalized(formula, mtcars, 0)
    expect_equal(expect_silent(predict(fit, mtcars[2, ])), fitted(lm(formula, mtcars))[2])
  }
  fit <- nic_alpha(mpg ~ hp, mtcars, offset = wt - mean(wt))
  expect_equal(predict(fit, mtcars[2, ]), predict(fit)[2])
})

test_that("a term that can only be computed from the new rows is named", {
  centre <- function(x) x - mean(x)
  for (formula in c(mpg ~ rank(wt), mpg ~ centre(wt), mpg ~ ave(wt, cyl))) {
    fit <- expect_silent(nic_alpha(formula, mtcars))
    expect_message(predict(fit, mtcars[1:5, ]), "wt.*other rows", class = "lambdastar_message")
  }
  expect_silent(predict(nic_alpha(mpg ~ pmin(wt, 3) + ifelse(am, hp, 0), mtcars), mtcars[1, ]))
})

test_that("new data needs only the variables in the model", {
  named <- cbind(mtcars[c("mpg", "wt", "cyl")], name = rownames(mtcars))
  fit <- nic_alpha(mpg ~ . - name - cyl, named, cluster = cyl)
  expect_equal(predict(fit, named["wt"]), predict(fit))
  expect_named(model.frame(fit), c("mpg", "wt", "(cluster)"))

  skip_if_not_installed("survival")
  lung <- na.omit(survival::lung)
  formula <- survival::Surv(time, status) ~ survival::cluster(inst) + age + survival::strata(sex)
  fit <- nic_alpha(formula, lung, "cox")
  expect_equal(predict(fit, lung["age"]), predict(fit))
  expect_equal(predict(fit, lung[c("age", "sex")], "survival"), predict(fit, type = "survival"))
  expect_bad_input(predict(fit, lung["age"], "survival"), "lacks the column \"sex\"")
})

test_that("an offset in the formula is not added again", {
  fit <- nic_alpha(carb ~ hp + offset(log(wt)), mtcars, poisson())
  expect_bad_input(predict(fit, mtcars, offset = log(mtcars$wt)), "`offset` is in the fit's")
})

test_that("a row far outside the data is named with its column", {
  skip_if_not_installed("Matrix")
  x <- as.matrix(mtcars[c("hp", "wt")])
  far <- rbind(x[1, ], NA, c(110, 2620))
  curve <- model_nonlinear(c(a = 30, b = 0))
  said <- "Row 3 .* 2620 in column \"wt\", which ran from 1.513 to 5.424"
  expect_message(predict(nic_alpha(x, mtcars$mpg), far), said, class = "lambdastar_message")
  expect_message(predict(nic_alpha(mpg ~ hp + wt, mtcars), far), said)
  expect_message(predict(nic_alpha(mpg ~ a + b * wt, mtcars, model = curve), far), said)
  sparse <- nic_alpha(Matrix::Matrix(x, sparse = TRUE), mtcars$mpg)
  expect_message(predict(sparse, Matrix::Matrix(far, sparse = TRUE)), said)
  expect_message(predict(sparse, c(hp = -9999, wt = 3)), "-9999 in column \"hp\"")
})

test_that("new records from the same source are not far", {
  set.seed(1)
  draw <- function(n) {
    cbind(rnorm(n), rlnorm(n), rpois(n, 0.05), rnorm(n) * (runif(n) < 0.02), runif(n), 1)
  }
  for (repeated in 1:10) expect_silent(predict(nic_alpha(draw(100), rnorm(100)), draw(200)))
})

test_that("predicted classes have the response's levels", {
  for (y in list(iris$Species, as.ordered(iris$Species))) {
    for (family in c("binomial", "multinomial")) {
      predicted <- predict(nic_alpha(iris[51:150, 1:4], y[51:150], family), type = "class")
      expect_identical(unname(predicted[0]), y[0])
      expect_gt(mean(predicted == y[51:150]), 0.9)
    }
  }
})
