skip_if_not_installed("generics")

air <- transform(airquality, Month = factor(Month))

test_that("with no penalty, the tables hold lm's values", {
  ours <- fit_penalized(Ozone ~ Month + Wind, air, 0)
  theirs <- lm(Ozone ~ Month + Wind, air)
  tidied <- generics::tidy(ours, conf.int = TRUE, conf.level = 0.9, type = "bayes")
  expect_named(tidied, c("term", "estimate", "std.error", "conf.low", "conf.high"))
  expect_equal(tidied$term, names(coef(theirs)))
  expect_equal(
    as.matrix(tidied[-1]),
    cbind(coef(summary(theirs))[, 1:2], confint.default(theirs, level = 0.9)),
    ignore_attr = TRUE
  )
  expect_equal(
    unlist(generics::glance(ours)[c("lambda", "edf", "AIC", "BIC", "nobs")]),
    c(lambda = 0, edf = 6, AIC = AIC(theirs), BIC = BIC(theirs), nobs = 116)
  )
  rows <- generics::augment(ours, se_fit = TRUE)
  expect_equal(rows$.rownames, names(fitted(theirs)))
  expect_equal(
    as.matrix(rows[c(".fitted", ".se.fit", ".resid", ".hat")]),
    cbind(fitted(theirs), predict(theirs, se.fit = TRUE)$se.fit, resid(theirs), hatvalues(theirs)),
    ignore_attr = TRUE
  )
})

test_that("exponentiating gives odds ratios", {
  fit <- nic_alpha(am ~ wt, mtcars, binomial())
  tidied <- generics::tidy(fit, conf.int = TRUE, exponentiate = TRUE)
  expect_equal(log(tidied$estimate), unname(coef(fit)))
  expect_equal(log(tidied$conf.low), unname(confint(fit)[, 1]))
})

test_that("augment() takes the data with or without its incomplete rows", {
  for (action in list(na.omit, na.exclude)) {
    fit <- nic_alpha(Ozone ~ Month + Wind, air, na.action = action)
    expect_equal(is.na(generics::augment(fit, air)$.fitted), is.na(air$Ozone))
    expect_equal(nrow(generics::augment(fit)), 116)
    expect_equal(generics::augment(fit, newdata = air)$.fitted, unname(predict(fit, air)))
    expect_bad_input(generics::augment(fit, air[1:5, ]), "`data`")
  }
})

test_that("a fit to a matrix gives proper tibbles", {
  skip_if_not_installed("tibble")
  data <- simulate_glm(30, 2, binomial())
  fit <- nic_alpha(data$x, data$y, binomial())
  rows <- generics::augment(fit, type.predict = "class")
  expect_named(rows, c("v1", "v2", ".fitted", ".resid", ".hat"))
  expect_equal(rows$.fitted, predict(fit, type = "class"))
  for (table in list(rows, generics::tidy(fit), generics::glance(fit))) {
    expect_identical(table, tibble::as_tibble(as.list(table)))
  }
})

test_that("tidy() holds the summary's intervals and tests, for the lasso too", {
  fit <- nic_alpha(Ozone ~ Month + Wind, air, penalty = penalty_lasso())
  tidied <- generics::tidy(fit, conf.int = TRUE)
  columns <- c("estimate", "debiased", "std.error", "df", "conf.low", "conf.high", "p.value")
  expect_equal(as.matrix(tidied[columns]), coef(summary(fit)), ignore_attr = TRUE)
  expect_equal(tidied$debiased, unname(coef(lm(Ozone ~ Month + Wind, air))))
})

test_that("new rows that hold the response get the residuals that fitted rows would", {
  flowers <- transform(iris, wide = factor(Sepal.Width > 3, labels = c("no", "yes")))
  fits <- list(
    nic_alpha(log(Petal.Width) ~ Sepal.Length, flowers, offset = Sepal.Width),
    nic_alpha(wide ~ Sepal.Length + Petal.Width, flowers, binomial()),
    nic_alpha(Species ~ Sepal.Length, flowers, "multinomial"),
    nic_alpha(cbind(Petal.Width, Petal.Length) ~ Sepal.Length, flowers),
    nic_alpha(Petal.Width ~ Sepal.Length, flowers, task = Species)
  )
  residual <- \(table) as.matrix(table[startsWith(names(table), ".resid")])
  for (fit in fits) {
    for (type in c("deviance", "response")) {
      new <- generics::augment(fit, newdata = flowers[c(1, 3), ], type.residuals = type)
      fitted <- generics::augment(fit, type.residuals = type)
      expect_equal(residual(new), residual(fitted[c(1, 3), ]), ignore_attr = "dimnames")
    }
  }
  fit <- nic_alpha(Ozone ~ Wind, air)
  expect_equal(generics::augment(fit, newdata = air)$.resid, air$Ozone - unname(predict(fit, air)))
  expect_named(generics::augment(fit, newdata = air["Wind"]), c("Wind", ".fitted"))
  odd <- transform(flowers[1:2, ], Species = "rose")
  expect_bad_input(generics::augment(fits[[3]], newdata = odd), "rose")
})
