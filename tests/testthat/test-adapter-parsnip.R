skip_if_not_installed("parsnip")

engine <- function(model, ...) parsnip::set_engine(model, "lambdastar", ...)
cars <- transform(
  mtcars[c("mpg", "wt", "cyl", "am")],
  cyl = factor(cyl), am = factor(am, 0:1, c("auto", "manual"))
)

test_that("linear_reg() is nic_alpha(), by formula and by x and y", {
  own <- nic_alpha(mpg ~ ., cars, criterion = "reml")
  model <- engine(parsnip::linear_reg(), criterion = "reml")
  fits <- list(parsnip::fit(model, mpg ~ ., cars), parsnip::fit_xy(model, cars[-1], cars$mpg))
  for (fit in fits) {
    expect_equal(coef(parsnip::extract_fit_engine(fit)), coef(own))
    expect_equal(predict(fit, cars)$.pred, unname(fitted(own)))
    limits <- predict(fit, cars, type = "conf_int", level = 0.8, std_error = TRUE)
    errors <- predict(own, se.fit = TRUE)$se.fit
    expect_equal(limits$.pred_upper, unname(fitted(own) + qnorm(0.9) * errors))
    expect_equal(limits$.std_error, unname(errors))
  }
})

test_that("logistic_reg() gives classes, probabilities and their intervals", {
  own <- nic_alpha(am ~ ., cars, binomial())
  fit <- parsnip::fit(engine(parsnip::logistic_reg()), am ~ ., cars)
  expect_equal(predict(fit, cars)$.pred_class, unname(predict(own, type = "class")))
  expect_equal(
    unlist(predict(fit, cars[1, ], type = "prob")),
    c(.pred_auto = 1 - fitted(own)[[1]], .pred_manual = fitted(own)[[1]])
  )
  link <- predict(own, se.fit = TRUE)
  lower <- unname(plogis(link$fit - qnorm(0.975) * link$se.fit))
  limits <- predict(fit, cars, type = "conf_int")
  expect_equal(limits$.pred_lower_manual, lower)
  expect_equal(limits$.pred_upper_auto, 1 - lower)
})

test_that("multinom_reg() keeps a level that no row has", {
  flowers <- transform(iris, Species = factor(Species, c("other", levels(Species))))
  own <- nic_alpha(Species ~ ., iris, "multinomial")
  fit <- parsnip::fit(engine(parsnip::multinom_reg()), Species ~ ., flowers)
  probabilities <- predict(fit, flowers, type = "prob")
  expect_named(probabilities, paste0(".pred_", levels(flowers$Species)))
  expect_equal(unname(as.matrix(probabilities)), unname(cbind(0, fitted(own))))
  expect_equal(predict(fit, flowers[150, ])$.pred_class, flowers$Species[150])
})

test_that("mixture is the lasso's share", {
  fit <- parsnip::fit(engine(parsnip::linear_reg(mixture = 0.7)), mpg ~ ., mtcars)
  expect_equal(coef(fit$fit), coef(nic_alpha(mpg ~ ., mtcars, penalty = penalty_lasso(0.7))))
})

test_that("case weights are used, whatever the data's columns are called", {
  data <- cbind(cars, weights = 32:1)
  w <- rep(1:4, 8)
  model <- engine(parsnip::linear_reg())
  fit <- parsnip::fit(model, mpg ~ wt, data, case_weights = parsnip::importance_weights(w))
  expect_equal(coef(fit$fit), coef(nic_alpha(mpg ~ wt, cars, weights = w)))
})

test_that("poisson_reg() leaves a covariate unpenalized, inside a workflow", {
  skip_if_not_installed("workflows")
  for (family in c("poisson", "negbin")) {
    model <- engine(parsnip::poisson_reg(mixture = 1), factor = c(wool = 0), family = !!family)
    fit <- parsnip::fit(workflows::workflow(breaks ~ wool + tension, model), warpbreaks)
    own <- nic_alpha(breaks ~ ., warpbreaks, family, penalty = penalty_lasso(factor = c(wool = 0)))
    expect_equal(predict(fit, warpbreaks)$.pred, unname(fitted(own)))
    # With no penalty on it, a column's score is zero.
    mu <- fitted(own)
    scores <- (warpbreaks$breaks - mu) * mu / family(own)$variance(mu)
    expect_lt(max(abs(rowsum(scores, warpbreaks$wool))), 1e-4)
  }
})

test_that("proportional_hazards() predicts survival, time and risk, inside a workflow", {
  for (package in c("workflows", "survival", "prodlim")) skip_if_not_installed(package)
  patients <- survival::veteran[c("trt", "karno", "celltype")]
  patients$outcome <- with(survival::veteran, survival::Surv(time, status))
  own <- nic_alpha(outcome ~ ., patients, "cox", penalty = penalty_ridge(factor = c(trt = 0)))
  model <- engine(parsnip::proportional_hazards(), factor = c(trt = 0))
  new <- patients[c(1, 60), ]
  fits <- list(
    parsnip::fit(model, outcome ~ ., patients),
    parsnip::fit(workflows::workflow(outcome ~ ., model), patients)
  )
  for (fit in fits) {
    curves <- predict(fit, new, type = "survival", eval_time = c(200, 100 / 3))$.pred
    expect_identical(curves[[2]]$.eval_time, c(200, 100 / 3))
    expected <- predict(own, new, "survival", times = c(200, 100 / 3))
    expect_equal(curves[[2]]$.pred_survival, unname(expected[2, ]))
    means <- summary(survival::survfit(own, new))$table[, "rmean"]
    expect_equal(predict(fit, new, type = "time")$.pred_time, unname(means))
    risk <- unname(predict(own, new))
    expect_equal(predict(fit, new, type = "linear_pred")[[1]], -risk)
    expect_equal(predict(fit, new, type = "linear_pred", increasing = FALSE)[[1]], risk)
  }
})

test_that("a penalty is refused, not ignored", {
  model <- engine(parsnip::linear_reg(penalty = 0.1))
  expect_error(parsnip::fit(model, mpg ~ ., cars), "Leave it unset")
})

test_that("the engine is there whichever package is loaded first", {
  skip_on_cran()
  skip_if_not(file.exists(system.file("Meta", package = "lambdastar")), "not installed")
  withr::local_envvar(R_LIBS = paste(.libPaths(), collapse = .Platform$path.sep), R_TESTS = NA)
  for (order in list(c("parsnip", "lambdastar"), c("lambdastar", "parsnip"))) {
    script <- withr::local_tempfile(lines = c(
      sprintf("invisible(loadNamespace('%s'))", order),
      "cat('lambdastar' %in% parsnip::show_engines('multinom_reg')$engine)"
    ))
    expect_equal(system2(file.path(R.home("bin"), "Rscript"), shQuote(script), TRUE), "TRUE")
  }
})

test_that("the engine fits a blend", {
  skip_if_not_installed("parsnip")
  model <- parsnip::set_engine(parsnip::multinom_reg(), "lambdastar", blend = TRUE)
  rows <- iris[seq(1, 150, 3), ]
  predicted <- predict(parsnip::fit(model, Species ~ ., rows), iris, type = "prob")
  own <- predict(nic_blend(Species ~ ., rows, "multinomial"), iris, "response")
  expect_equal(as.matrix(predicted), own, ignore_attr = TRUE)
})
