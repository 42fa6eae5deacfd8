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
