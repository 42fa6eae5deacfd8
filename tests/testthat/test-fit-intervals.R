inference <- function(fit) coef(summary(fit))

# The variance and Bell and McCaffrey's df of each least-squares coefficient, by n x n matrices.
by_definition <- function(x, y, unit) {
  solved <- x %*% solve(crossprod(x))
  slack <- diag(nrow(x)) - tcrossprod(solved, x)
  members <- split(seq_along(y), unit)
  average <- ncol(x) / sum(pmin(lengths(members), ncol(x)))
  adjusted <- function(j, f) {
    vapply(members, function(at) {
      own <- eigen(slack[at, at, drop = FALSE])
      drop(slack[, at] %*% own$vectors %*% (f(own$values) * crossprod(own$vectors, solved[at, j])))
    }, y)
  }
  t(vapply(seq_len(ncol(x)), function(j) {
    moves <- y %*% adjusted(j, \(left) sqrt(pmax(left, 1 - average)) / left)
    form <- crossprod(adjusted(j, \(left) 1 / sqrt(left)))
    c(sqrt(sum(moves^2)), sum(diag(form))^2 / sum(form^2))
  }, numeric(2)))
}

test_that("for squared loss the debiased estimate is least squares, whatever the penalty", {
  formula <- mpg ~ wt + hp + factor(gear)
  fits <- list(
    nic_alpha(formula, mtcars), fit_penalized(formula, mtcars, Inf),
    fit_penalized(formula, mtcars, 60, penalty = penalty_lasso()),
    nic_alpha(formula, mtcars, penalty = penalty_ridge(groups = c(1, 1, 2, 2)))
  )
  for (fit in fits) {
    expect_equal(inference(fit)[, "Debiased"], coef(lm(formula, mtcars)))
    expect_equal(confint(fit), confint(fits[[1]]))
  }
  apart <- sapply(split(mtcars, mtcars$am), \(own) coef(lm(mpg ~ wt, own)))
  tasks <- nic_alpha(mpg ~ wt, mtcars, task = am)
  expect_equal(unname(inference(tasks)[, "Debiased"]), as.vector(apart))
})

test_that("errors and degrees of freedom follow their definitions", {
  x <- model.matrix(~ wt + hp, mtcars) * sqrt(mtcars$carb)
  for (unit in list(1:32, rep(1:16, 2), rep(1:6, c(1, 2, 2, 5, 9, 13)))) {
    fit <- fit_penalized(mpg ~ wt + hp, mtcars, 3, weights = carb / 7, cluster = unit)
    expect_equal(
      unname(inference(fit)[, c("Std. Error", "df")]),
      by_definition(x, mtcars$mpg * sqrt(mtcars$carb), unit)
    )
  }
})

test_that("balanced designs give Student's tests", {
  paired <- with(sleep, t.test(extra[group == 2], extra[group == 1], paired = TRUE))
  fit <- nic_alpha(extra ~ group, sleep, cluster = ID)
  expect_equal(as.vector(confint(fit, "group2")), as.vector(paired$conf.int))
  expect_equal(inference(fit)["group2", "Pr(>|t|)"], paired$p.value)
  # Each cluster's own level is fitted exactly, and the comparison within them is as before.
  levels <- nic_alpha(extra ~ group + factor(ID), sleep, cluster = ID)
  expect_equal(confint(levels, "group2"), confint(fit, "group2"))
  apart <- nic_alpha(extra ~ group, sleep, cluster = 1:20)
  pooled <- t.test(-extra ~ group, sleep, var.equal = TRUE, conf.level = 0.8)
  expect_equal(as.vector(confint(apart, 2, 0.8)), as.vector(pooled$conf.int))
})

test_that("a cluster that alone is treated is taken to vary as the others do", {
  chicks <- subset(ChickWeight, Time < 8 & Chick %in% 1:7)
  means <- tapply(chicks$weight, as.character(chicks$Chick), mean)
  fit <- nic_alpha(weight ~ I(Chick == 1), chicks, cluster = Chick)
  expected <- t.test(means[[1]], means[-1], var.equal = TRUE)
  expect_equal(inference(fit)[2, "df"], 5)
  expect_equal(inference(fit)[2, "Std. Error"], expected$stderr, tolerance = 0.03)
})

test_that("in a large problem the bound on the degrees of freedom is exact for groups' means", {
  withr::local_seed(1)
  group <- rep(1:220, rep_len(2:4, 220))
  fit <- fit_penalized(diag(220)[group, ], rnorm(length(group)), 1, intercept = FALSE,
    cluster = seq_along(group)
  )
  expect_equal(unname(inference(fit)[, "df"]), tabulate(group) - 1)
})

test_that("other losses get to the unpenalized fit even from no fit at all", {
  data <- simulate_glm(2000, 3, binomial(), signal = 2)
  peer <- coef(summary(glm(data$y ~ data$x, binomial)))
  found <- inference(fit_penalized(data$x, data$y, Inf, binomial()))
  expect_lt(max(abs(found[, "Debiased"] - peer[, 1]) / peer[, 2]), 0.2)
  expect_equal(unname(found[, "Std. Error"]), unname(peer[, 2]), tolerance = 0.05)

  start <- c(top = 200, half = 0.1)
  formula <- rate ~ top * conc / (half + conc)
  curve <- fit_penalized(formula, Puromycin, 0.05, model = model_nonlinear(start))
  expect_equal(inference(curve)[, 2], coef(nls(formula, Puromycin, start)), tolerance = 0.05)
})

test_that("two classes have logistic regression's intervals, under the lasso too", {
  formula <- case ~ spontaneous + induced
  logistic <- confint(fit_penalized(formula, infert, 9, binomial()))
  for (penalty in list(penalty_ridge(), penalty_lasso())) {
    fit <- fit_penalized(formula, infert, 0.1, "multinomial", penalty = penalty)
    expect_equal(unname(2 * confint(fit)[4:6, ]), unname(logistic), tolerance = 1e-3)
  }
})

test_that("Cox's errors are the robust ones, corrected a little", {
  skip_if_not_installed("survival")
  formula <- survival::Surv(time, status) ~ trt + risk
  peer <- survival::coxph(formula, survival::diabetic, cluster = id)
  found <- inference(nic_alpha(formula, survival::diabetic, "cox", cluster = id))
  expect_equal(found[, "Debiased"], coef(peer), tolerance = 0.01)
  ratio <- found[, "Std. Error"] / sqrt(pmax(diag(peer$var), diag(peer$naive.var)))
  expect_true(all(ratio > 0.99 & ratio < 1.05))
})

test_that("classes and counts are centred on Firth's estimate, even when separated", {
  skip_if_not_installed("brglm2")
  models <- list(list(mpg > 20 ~ wt + hp, binomial()), list(carb ~ wt + hp, poisson()))
  for (model in models) {
    peer <- glm(model[[1]], model[[2]], mtcars, method = brglm2::brglmFit, type = "AS_mean")
    for (lambda in c(0.1, Inf)) {
      found <- inference(fit_penalized(model[[1]], mtcars, lambda, model[[2]]))
      expect_equal(found[, "Debiased"], coef(peer), tolerance = 1e-3)
    }
  }
})

test_that("Cox's model is centred on the mode under Jeffreys's prior, rescaled for its df", {
  skip_if_not_installed("survival")
  formula <- survival::Surv(futime, fustat) ~ age + rx
  posterior <- function(beta) {
    at <- survival::coxph(formula, survival::ovarian, init = beta, iter.max = 0)
    at$loglik[[1]] - log(det(at$var)) / 2
  }
  mode <- optim(c(0.1, -1), posterior, control = list(fnscale = -1, reltol = 1e-12))$par
  found <- inference(nic_alpha(formula, survival::ovarian, "cox"))
  expect_equal(unname(found[, "Debiased"]), mode * sqrt(1 - 2 / 26), tolerance = 1e-3)
})

test_that("Firth's estimate has no penalty's shift to undo", {
  fit <- debias(glm(am ~ wt, binomial, mtcars), "firth")
  expect_equal(inference(fit)[, "Debiased"], coef(fit))
})

test_that("a few zero counts are not taken for a sure effect", {
  withr::local_seed(1)
  data <- data.frame(y = c(numeric(8), rpois(92, 0.1)), rare = rep(1:0, c(8, 92)), z = rnorm(100))
  for (family in list(poisson(), quasipoisson())) {
    expect_gt(inference(fit_penalized(y ~ ., data, 1, family))["rare", "Pr(>|t|)"], 0.2)
  }
})

test_that("what the data cannot support is NA, with a message that names the other type", {
  wide <- simulate_glm(20, 30)
  fit <- fit_penalized(wide$x, wide$y, 5)
  expect_message(limits <- confint(fit), "\"bayes\"", class = "lambdastar_message")
  expect_true(all(is.na(limits)))
  expect_true(all(is.finite(confint(fit, type = "bayes"))))
  expect_message(expect_output(print(summary(fit)), "Estimate\n"), "too few rows")

  twins <- nic_alpha(mpg ~ wt + hp + I(2 * hp) + I(0 * wt), mtcars)
  expect_message(limits <- confint(twins), "\"hp\", \"I\\(2 \\* hp\\)\", \"I\\(0")
  expect_true(all(is.na(limits[3:5, ])))
  expect_equal(limits[1:2, ], confint(nic_alpha(mpg ~ wt + hp, mtcars))[1:2, ])

  saturated <- fit_penalized(mpg ~ wt + hp, mtcars[2:4 * 2, ], 1)
  expect_message(expect_true(all(is.na(confint(saturated)))), "\"bayes\"")
})

test_that("intervals cover a large effect, and under over-dispersion", {
  withr::local_seed(1)
  rate <- function(respond, p, family = gaussian()) {
    mean(replicate(150, {
      x <- matrix(rnorm(60 * p), 60)
      prod(confint(nic_alpha(x, respond(x[, 1]), family), 2) - 0.8) < 0
    }))
  }
  expect_gt(rate(\(x) 0.8 * x + rnorm(60), 30), 0.9)
  expect_gt(rate(\(x) rnbinom(60, mu = exp(2 + 0.8 * x), size = 1.5), 3, poisson()), 0.9)
})

test_that("bad arguments are named", {
  fit <- nic_alpha(mpg ~ wt, mtcars)
  expect_bad_input(confint(fit, type = "wald"), "`type`")
  expect_bad_input(summary(fit, type = "wald"), "`type`")
  expect_bad_input(confint(fit, level = 95), "`level`")
  expect_equal(dim(confint(fit, integer())), c(0, 2))
})

test_that("a table with its counts as weights has the intervals of its observations", {
  table <- as.data.frame(Titanic)
  formula <- Survived ~ Class + Sex + Age
  counted <- fit_penalized(formula, table, 5, binomial(), weights = Freq)
  listed <- fit_penalized(formula, table[rep(1:32, table$Freq), ], 5, binomial())
  expect_equal(confint(counted), confint(listed), tolerance = 1e-4)
  expect_equal(vcov(counted, "sandwich"), vcov(listed, "sandwich"), tolerance = 1e-6)
})

test_that("copies of the rows do not narrow the intervals", {
  data <- simulate_glm(40, 5)
  twice <- rep(1:40, 2)
  copied <- fit_penalized(data$x[twice, ], data$y[twice], 1)
  once <- fit_penalized(data$x, data$y, 1)
  expect_equal(confint(copied), confint(once), tolerance = 0.05)
})
