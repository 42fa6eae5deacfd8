test_that("a slim fit of each kind predicts as the whole one, from no row of its data", {
  skip_if_not_installed("Matrix")
  skip_if_not_installed("survival")
  old <- lapply(readRDS(test_path("fixtures", "fits-1.rds")), `[[`, "fit")
  fits <- c(suppressMessages(lapply(stored_fit_calls, eval, environment())), old)
  rows <- mtcars[c(3, 9, 31), ]
  for (at in seq_along(fits)) {
    fit <- fits[[at]]
    kind <- names(fits)[[at]]
    model <- saved(slim(fit))
    for (type in loss_types(upgrade_fit(fit)$problem$loss)) {
      expect_equal(predict(model, rows, type), predict(fit, rows, type), label = kind)
    }
    expect_false(holds_text(model, "Datsun") || holds_text(unclass(model), "lambdastar_"), kind)
    expect_output(print(model), "no rows")
    expect_equal(slim(model), model)
  }
})

test_that("a slim fit's size does not grow with the rows, nor a lasso's with the columns", {
  size <- function(n, p, as_formula, ...) {
    x <- withr::with_seed(1, matrix(rnorm(n * p), n, dimnames = list(NULL, paste0("v", 1:p))))
    d <- data.frame(x, y = 10 * x[, 2] + sin(1:n))
    fit <- if (as_formula) fit_penalized(y ~ ., d, n, ...) else fit_penalized(x, d$y, n, ...)
    length(serialize(slim(fit), NULL))
  }
  for (as_formula in c(FALSE, TRUE)) {
    expect_equal(size(400, 5, as_formula), size(40, 5, as_formula))
    lasso <- \(p) size(60, p, as_formula, penalty = penalty_lasso())
    expect_lt(lasso(1500), lasso(150) + 100)
  }
})

test_that("a slim lasso on a matrix needs only the columns that it kept", {
  x <- as.matrix(mtcars[-1])
  for (named in c(TRUE, FALSE)) {
    if (!named) x <- unname(x)
    fit <- fit_penalized(x, mtcars$mpg, 30, penalty = penalty_lasso())
    kept <- coef(fit)[-1] != 0
    model <- slim(fit)
    expect_true(sum(kept) %in% 2:6)
    expect_identical(coef(model), coef(fit)[c(TRUE, kept)])
    gaps <- x
    gaps[, !kept] <- NA
    expect_equal(predict(model, gaps), predict(fit, x))
    expect_equal(predict(model, x[, kept]), predict(fit, x))
    expect_equal(predict(model, unname(gaps)[2, ]), unname(predict(fit)[2]))
    expect_equal(predict(model, as.data.frame(gaps)), predict(fit), ignore_attr = TRUE)
    expect_bad_input(predict(model, x[, kept][, -1]), "newdata")
  }
  empty <- fit_penalized(x, mtcars$mpg, Inf, penalty = penalty_lasso())
  expect_equal(predict(slim(empty), x), rep(mean(mtcars$mpg), 32))
})

test_that("so does one on a formula, whatever terms it drops", {
  set.seed(1)
  d <- data.frame(matrix(rnorm(60 * 150), 60), f = gl(3, 20), g = gl(4, 1, 60), u = rnorm(60))
  d$m <- matrix(rnorm(180), 60)
  d$y <- 3 * (d$X7 + d$X140 + d$m[, 2] + (d$g == 2) * d$u + (d$g == 4)) + rnorm(60)
  formulas <- c(
    y ~ ., y ~ . + g:u, y ~ f * X1 + g * u + m, y ~ 0 + f + g + X7, y ~ poly(X7, 2) + f + offset(u)
  )
  for (formula in formulas) {
    for (lambda in c(10, 40, 80, Inf)) {
      fit <- fit_penalized(formula, d, lambda, penalty = penalty_lasso())
      model <- saved(slim(fit))
      needs <- needed_columns(model$problem$blueprint)
      expect_equal(predict(model, d[needs]), predict(fit), label = deparse1(formula))
    }
  }
  fit <- fit_penalized(y ~ ., d, 80, penalty = penalty_lasso())
  expect_named(coef(slim(fit)), c("(Intercept)", "X7", "X140", "m2"))
  gaps <- transform(d, X8 = NA, f = "new")
  gaps$m[, 1] <- NA
  expect_equal(predict(slim(fit), gaps), predict(fit))
  expect_bad_input(predict(slim(fit), d["X7"]), "X140")
})

test_that("slim lassos keep classes, strata and survival curves", {
  skip_if_not_installed("survival")
  strata <- survival::strata
  lung <- na.omit(survival::lung)
  formula <- survival::Surv(time, status) ~ age + meal.cal + strata(sex) + ph.ecog + wt.loss
  fit <- fit_penalized(formula, lung, 20, "cox", penalty = penalty_lasso())
  expect_named(coef(slim(fit)), "ph.ecog")
  expect_equal(
    predict(slim(fit), lung[c("sex", "ph.ecog")], "survival", times = c(100, 400)),
    predict(fit, type = "survival", times = c(100, 400))
  )
  fit <- fit_penalized(Species ~ ., iris, 20, "multinomial", penalty = penalty_lasso())
  expect_equal(predict(slim(fit), iris[2:4], "response"), predict(fit, type = "response"))
})

test_that("what needs the rows is refused", {
  model <- slim(nic_alpha(mpg ~ wt, mtcars))
  methods <- list(
    predict, \(fit) predict(fit, mtcars, se.fit = TRUE), summary, plot, vcov, confint, fitted,
    residuals, logLik, nobs, update, model.matrix, cross_validate, debias, nic, oracle_lambda
  )
  for (method in methods) expect_error(method(model), "slim fit", class = "lambdastar_unsupported")
  expect_bad_input(slim(lm(mpg ~ wt, mtcars)), "`fit` must be a fit")
})
