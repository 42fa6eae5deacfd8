skip_if_not_installed("survival")
withr::local_package("survival")
exact <- coxph.control(eps = 1e-11, toler.chol = 1e-14, iter.max = 100)

test_that("three subjects give the answer found by hand", {
  # The likelihood is r / (1 + 2 r) * 1 / (1 + r), greatest at r = 1 / sqrt(2).
  fit <- fit_penalized(c(1, 0, 1), cbind(1:3, 1), 0, "cox")
  expect_equal(unname(coef(fit)), -log(2) / 2)
  expect_equal(c(logLik(fit)), -log(3 + 2 * sqrt(2)))
})

test_that("a ridge gives coxph's fit with ties, late entry, strata, weights and offsets", {
  for (seed in 1:6) {
    data <- simulate_times(70, c(4, 90)[[1 + (seed == 6)]], seed, ticks = 3^seed)
    # survival 3.5's ridge() misses its own optimum given weights, ties and starts at once.
    data$y <- with(data, if (seed %% 2) Surv(start, stop, status) else Surv(stop, status))
    if (seed %% 2) data$w[] <- 1
    if (seed %% 3 == 0) data$group[] <- "north"
    data$o <- sin(1:70)
    fit <- fit_penalized(
      y ~ x + strata(group) + offset(o), data, 5, "cox",
      weights = w, standardize = FALSE
    )
    peer <- coxph(
      y ~ ridge(x, theta = 5, scale = FALSE) + strata(group) + offset(o), data,
      weights = w, control = exact, robust = FALSE
    )
    expect_equal(coef(fit), coef(peer), ignore_attr = TRUE)
    expect_equal(vcov(fit), peer$var, ignore_attr = TRUE, tolerance = 1e-6)
    expect_equal(c(logLik(fit)), peer$loglik[[2]])
    expect_equal(fit$edf, ncol(data$x) - 5 * sum(diag(peer$var)), tolerance = 1e-6)
    expect_true(all(hatvalues(fit) > -1e-12))
  }
})

test_that("a matrix with stratifySurv() gives glmnet's fit", {
  skip_if_not_installed("glmnet")
  data <- simulate_times(90, 5, ticks = 1e8)
  y <- glmnet::stratifySurv(Surv(data$start, data$stop, data$status), data$group)
  fit <- fit_penalized(data$x, y, 9, "cox")
  peer <- suppressWarnings(
    glmnet::glmnet(data$x, y, "cox", alpha = 0, lambda = 0.1, thresh = 1e-20)
  )
  # Before version 5, glmnet stops early on strata, whatever `thresh` is.
  tolerance <- if (utils::packageVersion("glmnet") >= "5.0") 1e-5 else 3e-3
  expect_equal(unname(coef(fit)), as.vector(coef(peer)), tolerance = tolerance)
  expect_equal(
    predict(fit, data$x, "survival", strata = data$group), predict(fit, type = "survival")
  )
  expect_bad_input(predict(fit, data$x, "survival"), "`strata` is needed")
})

test_that("no penalty gives coxph's residuals, robust variance, predictions and curves", {
  heart$w <- rep_len(c(1, 2, 0.5), nrow(heart))
  formula <- Surv(start, stop, event) ~ age + transplant + cut(year, c(-1, 2, 4, 7)) +
    strata(surgery)
  fit <- fit_penalized(formula, heart, 0, "cox", weights = w, cluster = id)
  peer <- coxph(formula, heart, weights = w, cluster = id, control = exact, model = TRUE)
  expect_equal(coef(fit), coef(peer))
  expect_equal(vcov(fit, "sandwich"), vcov(peer), tolerance = 1e-6)
  expect_equal(fit$trace, sum(vcov(peer) * solve(peer$naive.var)), tolerance = 1e-6)
  expect_equal(residuals(fit, "response"), residuals(peer))
  unweighted <- residuals(fit) / sqrt(heart$w)
  expect_equal(unweighted, residuals(peer, "deviance", weighted = FALSE))
  expect_equal(diff(predict(fit, heart)), diff(predict(peer, reference = "zero")))
  expect_equal(weighted.mean(predict(fit), heart$w), 0)
  for (row in c(3, which.max(heart$surgery))) {
    curve <- survfit(peer, heart[row, ])
    expect_equal(c(predict(fit, heart[row, ], "survival", times = curve$time)), curve$surv)
  }
  in_formula <- update(fit, . ~ . + cluster(id), cluster = NULL)
  expect_equal(in_formula[c("coefficients", "loo_loss")], fit[c("coefficients", "loo_loss")])
})

test_that("the left-out loss is close to the partial likelihood of refits", {
  cases <- list(
    list(p = 5, lambda = 2, unit = 1:80), list(p = 30, lambda = 20, unit = 1:80),
    list(p = 150, lambda = 300, unit = 1:80), list(p = 10, lambda = 20, unit = rep(1:20, 4))
  )
  for (case in cases) {
    data <- simulate_times(80, case$p)
    x <- scale(data$x)
    refit <- function(rows, ...) {
      fit_penalized(x[rows, ], data$y[rows, ], case$lambda, "cox", standardize = FALSE, ...)
    }
    fit <- refit(TRUE, cluster = case$unit)
    eta <- numeric(80)
    for (rows in split(1:80, case$unit)) eta[rows] <- x[rows, ] %*% coef(refit(-rows))
    expect_equal(
      fit$loo_loss - fit$loss, c(logLik(fit)) - partial_likelihood(data$y, eta),
      tolerance = 0.15
    )
    expect_lt(sd(log(fitted(fit, loo = TRUE)) - eta), 0.3 * sd(predict(fit) - eta))
  }
})

test_that("matched pairs are logistic regression on their differences", {
  data <- simulate_glm(60, 4)
  case <- as.numeric(data$y == ave(data$y, rep(1:30, 2), FUN = max))
  y <- structure(cbind(1, case), strata = rep(1:30, 2))
  fit <- fit_penalized(data$x, y, 4, "cox", standardize = FALSE)
  peer <- fit_penalized(
    data$x[1:30, ] - data$x[31:60, ], case[1:30], 4, binomial(),
    intercept = FALSE, standardize = FALSE
  )
  same <- c("coefficients", "edf", "loo_loss")
  expect_equal(fit[same], peer[same])
})

test_that("tuning ignores order, the scale of weights, and the splitting of a subject's stay", {
  for (seed in 1:4) {
    data <- simulate_times(20 * seed, c(40, 3, 12, 100)[[seed]], seed, signal = 3, ticks = 10^seed)
    fit <- nic_alpha(data$x, data$y, "cox")
    expect_true(fit$lambda > 0 && all(is.finite(coef(fit))))
    rows <- rev(seq_along(data$w))
    other <- nic_alpha(data$x[rows, ], data$y[rows, ], "cox", weights = 0 * data$w + 1e3)
    expect_equal(coef(other), coef(fit), tolerance = 1e-3)
    halves <- rbind(cbind(0, data$stop / 2, 0), cbind(data$stop / 2, data$y))
    split <- fit_penalized(rbind(data$x, data$x), halves, fit$lambda, "cox", cluster = rep(rows, 2))
    same <- c("coefficients", "trace")
    expect_equal(split[same], fit[same], tolerance = 1e-6)
  }
})

test_that("risks of very different sizes lose no digits as rows come and go", {
  y <- cbind(c(0, 0, 0, 2, 2), c(1, 4, 5, 2.5, 3), 1)
  fit <- fit_penalized(1:5, y, Inf, "cox", offset = c(0, 0, 0, 200, 100))
  expect_equal(c(logLik(fit)), -log(3) - log(2))
  expect_equal(residuals(fit, "response"), c(2 / 3, 1 / 6, -5 / 6, 0, 0))
})

test_that("the bias and the plugin follow from coxph's information and score residuals", {
  data <- simulate_times(60, 3, ticks = 1e6, signal = 2)
  formula <- Surv(start, stop, status) ~ x + strata(group)
  environment(formula) <- list2env(data)
  moments_at <- function(beta) {
    peer <- coxph(formula, weights = w, init = beta, iter.max = 0, cluster = 1:60)
    list(inverse = peer$naive.var, v = peer$var, trace = sum(peer$var * solve(peer$naive.var)))
  }
  pilot <- fit_penalized(formula, data, 0, "cox", weights = w, standardize = FALSE)
  beta <- unname(coef(pilot))
  at <- moments_at(beta)
  bias <- drop(at$inverse %*% numeric_gradient(\(beta) moments_at(beta)$trace, beta)) / 2
  expect_equal(unname(estimator_bias(pilot)), bias, tolerance = 1e-6)
  plugin <- plugin_ridge(
    formula, data, "cox",
    weights = w, standardize = FALSE, stein = FALSE, calibrate = "never"
  )
  lambda <- (sum(diag(at$v)) + 2 * sum(bias * beta)) / sum(beta * at$inverse %*% beta)
  expect_equal(plugin$lambda, lambda, tolerance = 1e-6)
})

test_that("times in perfect order get a finite fit", {
  fit <- nic_alpha(1:30, cbind(1:30, 1), "cox")
  expect_true(is.finite(coef(fit)) && coef(fit) < 0)
})

test_that("the methods line up with the data", {
  lung$w <- rep(c(1, 0, 2), 76)
  fit <- nic_alpha(
    Surv(time, status) ~ age + factor(ph.ecog > 1) + wt.loss + strata(sex), lung, "cox",
    weights = w, na.action = na.exclude
  )
  expect_equal(fitted(fit), predict(fit, lung, "response"))
  expect_equal(predict(fit, se.fit = TRUE), predict(fit, lung, se.fit = TRUE))
  curves <- predict(fit, lung, "survival", times = c(-1, 200, Inf))
  expect_equal(predict(fit, type = "survival", times = c(-1, 200, Inf)), curves)
  expect_equal(is.na(curves[, 1]), is.na(fitted(fit)))
  expect_output(print(summary(fit)), "in 2 strata.*with no predictors.*wt.loss")
  expect_named(coef(update(fit, . ~ . - age - wt.loss)), "factor(ph.ecog > 1)TRUE")
  expect_length(coef(update(fit, . ~ strata(sex))), 0)
  expect_bad_input(predict(fit, transform(lung, sex = 3), "survival"), "stratum \"sex=3\"")
  withr::local_pdf(NULL)
  expect_s3_class(plot(fit), "data.frame")
  for (criterion in c("nic", "reml")) {
    expect_true(is.finite(update(fit, criterion = criterion)$criterion))
  }
})

test_that("no level of a factor is special, and a stratum may have its own slopes", {
  fit <- \(formula, lambda) fit_penalized(formula, veteran, lambda, "cox")
  usual <- fit(Surv(time, status) ~ celltype * karno, 20)
  turned <- fit(Surv(time, status) ~ relevel(celltype, "adeno") * karno - 1, 20)
  expect_equal(predict(turned), predict(usual))
  expect_equal(predict(unserialize(serialize(usual, NULL)), veteran), predict(usual))
  formula <- Surv(time, status) ~ age + karno * strata(trt) + survival::strata(prior)
  peer <- coxph(Surv(time, status) ~ age + karno * strata(trt) + strata(prior), veteran)
  expect_equal(coef(fit(formula, 0)), coef(peer), tolerance = 1e-6)
  expect_equal(
    predict(fit(formula, 9), veteran[137, ], "survival"),
    predict(fit(formula, 9), type = "survival")[137, , drop = FALSE]
  )
})

test_that("a sparse x gives the dense fit, under a ridge or the lasso", {
  skip_if_not_installed("Matrix")
  data <- simulate_times(80, 12, signal = 3)
  x <- data$x * (abs(scale(data$x)) > 1.4)
  sparse <- Matrix::Matrix(x, sparse = TRUE)
  y <- structure(cbind(data$start, data$y), strata = data$group)
  for (penalty in list(penalty_ridge(), penalty_lasso())) {
    fit <- \(x, ...) fit_penalized(x, y, 2, "cox", weights = data$w, penalty = penalty, ...)
    same <- c("coefficients", "edf", "loo_eta", "trace")
    expect_equal(fit(sparse)[same], fit(x)[same], tolerance = 1e-6)
    expect_equal(predict(fit(sparse), sparse), predict(fit(x)), tolerance = 1e-6)
    id <- rep(1:20, 4)
    expect_equal(fit(sparse, cluster = id)[same], fit(x, cluster = id)[same], tolerance = 1e-6)
  }
})

test_that("cross-validation reports Harrell's concordance", {
  data <- simulate_times(90, 3)
  data$x <- round(data$x / 3)
  fit <- nic_alpha(Surv(start, stop, status) ~ x + strata(group), data, "cox")
  held <- cross_validate(fit, rep(1:3, 30))
  data$risk <- held$predictions
  peer <- concordance(Surv(start, stop, status) ~ risk + strata(group), data, reverse = TRUE)
  expect_equal(held$metrics[["concordance"]], peer$concordance)
})

test_that("a response that cannot be used is named", {
  fit <- \(y) nic_alpha(sin(1:6), y, "cox")
  expect_bad_input(fit(1:6), "must be Surv")
  expect_bad_input(fit(cbind(1:6, 0)), "no events")
  expect_bad_input(fit(cbind(1:6, 1:2)), "neither 0 nor 1 in row 2")
  expect_bad_input(fit(cbind(3, 6:1, 1)), "does not start before it stops in row 4")
  expect_bad_input(fit(cbind(c(NA, 2:6), 1)), "has NA")
  expect_bad_input(fit(Surv(1:6, rep(1, 6), type = "left")), "right censoring")
  expect_bad_input(nic_alpha(Surv(time, status) ~ ridge(age), lung, "cox"), "penalized term")
  for (family in c("gaussian", "binomial", "multinomial")) {
    expect_bad_input(nic_alpha(Surv(time, status) ~ age, lung, family), "Use family = \"cox\"")
  }
  expect_bad_input(predict(fit(cbind(1:6, 1)), times = 1), "must be \"survival\"")
})

test_that("a column that is constant within strata gets 0, and leaves the others as coxph's", {
  skip_if_not_installed("survival")
  strata <- survival::strata
  lung <- na.omit(survival::lung[c("time", "status", "age", "sex", "ph.ecog")])
  formula <- survival::Surv(time, status) ~ age + sex + ph.ecog + strata(sex)
  expected <- replace(coef(survival::coxph(formula, lung)), "sex", 0)
  expect_equal(coef(fit_penalized(formula, lung, 0, "cox")), expected, tolerance = 1e-6)
  expect_false(plugin_ridge(formula, lung, "cox", calibrate = "never")$calibrated)
})

test_that("times that differ by rounding are tied, in any unit", {
  skip_if_not_installed("survival")
  set.seed(1)
  data <- data.frame(x = rnorm(200), age = runif(200, 20, 90), event = rbinom(200, 1, 0.8))
  data$days <- ceiling(rexp(200, exp(data$x) / 2))
  data$years <- (data$age + data$days / 365.25) - data$age
  peer <- survival::coxph(survival::Surv(years, event) ~ x, data)
  exact <- fit_penalized(survival::Surv(days, event) ~ x, data, 0, "cox")
  for (unit in c(1e-9, 1, 1e9)) {
    fit <- fit_penalized(survival::Surv(years * unit, event) ~ x, data, 0, "cox")
    expect_equal(coef(fit), coef(peer), tolerance = 1e-6)
    expect_equal(
      predict(fit, data, "survival", times = 1:3 / 365.25 * unit * (1 - 1e-11)),
      predict(exact, data, "survival", times = 1:3),
      ignore_attr = TRUE
    )
  }
  expect_equal(c(nobs(fit), BIC(fit)), c(nobs(peer), BIC(peer)))
  expect_bad_input(nic_alpha(1:2, cbind(1, c(1 + 1e-12, 2), 1), "cox"), "start before it stops")
})
