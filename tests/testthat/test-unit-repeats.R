titanic <- as.data.frame(Titanic)

test_that("a table with its counts as weights is the table written out", {
  long <- titanic[rep(1:32, titanic$Freq), ]
  for (penalty in list(penalty_ridge(), penalty_lasso(), penalty_generative())) {
    for (criterion in c("loo", "nic")) {
      tune <- function(data, ...) {
        nic_alpha(
          Survived ~ Class + Sex + Age, data, binomial(),
          criterion = criterion, choice = "min", penalty = penalty, ...
        )
      }
      table <- tune(titanic, weights = titanic$Freq)
      expect_equal(table$criterion, tune(long)$criterion, tolerance = 1e-5)
      expect_equal(coef(table), coef(tune(long)), tolerance = 0.02)
    }
  }
  table <- nic_alpha(Class ~ Sex + Age + Survived, titanic, "multinomial", weights = Freq)
  full <- fit_penalized(Class ~ Sex + Age + Survived, long, table$lambda, "multinomial")
  expect_equal(table$loo_loss, full$loo_loss, tolerance = 1e-7)
  expect_output(print(table), "count 2,201 observations")
})

test_that("a table's standard errors are those of its observations", {
  table <- as.data.frame(table(cyl = mtcars$cyl, gear = mtcars$gear))
  table$gear <- as.numeric(as.character(table$gear))
  fit <- fit_penalized(gear ~ cyl, table, 0, weights = Freq)
  expect_equal(vcov(fit), vcov(lm(gear ~ factor(cyl), mtcars)), ignore_attr = TRUE)
})

test_that("weights on means, or on rows that cannot coincide, are not counts", {
  means <- aggregate(mpg ~ cyl + am, mtcars, mean)
  expect_null(row_counts(upgrade_fit(nic_alpha(mpg ~ ., means, weights = 2:7))$problem))
  d <- simulate_glm(50, 6, binomial())
  heavy <- nic_alpha(d$x, d$y, binomial(), weights = rep(5, 50))
  expect_equal(coef(heavy), coef(nic_alpha(d$x, d$y, binomial())), tolerance = 1e-5)
})

test_that("copies of rows give the fit of the rows with those weights", {
  withr::local_seed(1)
  times <- 1 + rpois(40, 1)
  rows <- sample(rep(1:40, times))
  for (family in list(gaussian(), binomial(), poisson())) {
    d <- simulate_glm(40, 30, family, signal = 2)
    for (penalty in list(penalty_ridge(), penalty_lasso(), penalty_ridge(groups = rep(1:2, 15)))) {
      copied <- nic_alpha(d$x[rows, ], d$y[rows], family, penalty = penalty)
      weighted <- nic_alpha(d$x, d$y, family, penalty = penalty, weights = times)
      expect_equal(coef(copied), coef(weighted), tolerance = 2e-3)
      expect_equal(copied$loo_loss, weighted$loo_loss, tolerance = 1e-3)
    }
  }
  expect_output(print(copied), "copies of 40 observations")
  expect_true(all(tapply(cross_validate(copied)$folds, rows, sd) %in% c(0, NA)))
  skip_if_not_installed("Matrix")
  sparse <- update(copied, x = Matrix::Matrix(d$x[rows, ], sparse = TRUE))
  expect_equal(coef(sparse), coef(copied), tolerance = 2e-3)
})

test_that("repeated predictors with other responses are clusters, unless `cluster` says not", {
  d <- simulate_glm(30, 20)
  rows <- rep(1:30, 3)
  y <- d$y[rows] + 0.1 * sin(1:90)
  fit <- nic_alpha(d$x[rows, ], y)
  expect_equal(fit$lambda, update(fit, cluster = rows)$lambda)
  expect_lt(update(fit, cluster = 1:90)$lambda, fit$lambda / 5)
  expect_s3_class(suppressMessages(plugin_ridge(d$x[rows, ], y)), "lambdastar")
})

test_that("classes that agree by chance within a task are not copies", {
  withr::local_seed(1)
  task <- rep(1:40, each = 30)
  x <- cbind(matrix(rnorm(40 * 6), 40)[task, ], rbinom(1200, 1, 0.5))
  fit <- fit_penalized(x, rbinom(1200, 1, 0.4), diag(40), binomial(), task = task)
  expect_identical(unit_kind(upgrade_fit(fit)$problem), "rows")
})

test_that("designed experiments and ordinary data keep their rows", {
  fits <- list(
    nic_alpha(breaks ~ wool * tension, warpbreaks),
    nic_alpha(len ~ poly(dose, 2) * supp, ToothGrowth),
    nic_alpha(weight ~ poly(Time, 3) * Diet, ChickWeight), nic_alpha(Sepal.Length ~ ., iris),
    nic_alpha(dist ~ speed + I(speed^2), cars), nic_alpha(mpg ~ 1, mtcars)
  )
  for (fit in fits) expect_identical(unit_kind(upgrade_fit(fit)$problem), "rows")
})

test_that("a subject's start-stop rows leave together", {
  skip_if_not_installed("survival")
  d <- simulate_glm(60, 25, signal = 1.5)
  whole <- data.frame(time = exp(-d$y), status = 1, id = 1:60)
  cuts <- quantile(whole$time, 1:5 / 6) + 1e-6
  pieces <- survival::survSplit(whole, cut = cuts, end = "time", event = "status")
  fit <- nic_alpha(d$x[pieces$id, ], cbind(pieces$tstart, pieces$time, pieces$status), "cox")
  expect_equal(fit$lambda, update(fit, cluster = pieces$id)$lambda)
  expect_gt(fit$lambda, 1.3 * update(fit, cluster = seq_along(pieces$id))$lambda)
})

test_that("a matched pair leaves as a row of logistic regression on its differences does", {
  skip_if_not_installed("survival")
  strata <- survival::strata
  d <- simulate_glm(120, 15, signal = 2)
  pair <- rep(1:60, each = 2)
  case <- d$y == ave(d$y, pair, FUN = max)
  fit <- fit_penalized(
    survival::Surv(rep(1, 120), case) ~ d$x + strata(pair),
    lambda = 3, family = "cox", cluster = pair, standardize = FALSE
  )
  gaps <- (d$x[case, ] - d$x[!case, ]) * c(1, -1)
  peer <- fit_penalized(gaps, rep(1:0, 30), 3, binomial(), intercept = FALSE, standardize = FALSE)
  expect_equal(fit$loo_loss, peer$loo_loss, tolerance = 1e-6)
})
