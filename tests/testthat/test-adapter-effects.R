counts <- transform(warpbreaks, hours = rep_len(1:4, 54), w = rep_len(1:3, 54))
counts$hours[c(4, 40)] <- NA

test_that("with no penalty, marginal means equal glm's", {
  skip_if_not_installed("emmeans")
  formulas <- c(breaks ~ wool * tension + poly(hours, 2), breaks ~ tension + offset(log(hours)))
  means <- function(fit) {
    as.data.frame(emmeans::emmeans(fit, "tension", type = "response", weights = "cells"))
  }
  for (formula in formulas) {
    for (family in list(gaussian(), poisson())) {
      data <- na.omit(counts)
      ours <- eval(bquote(fit_penalized(.(formula), data, 0, family, weights = w)))
      theirs <- eval(bquote(glm(.(formula), family, data, weights = w, epsilon = 1e-14)))
      expect_equal(
        suppressMessages(means(ours)), suppressMessages(means(theirs)),
        tolerance = 1e-6, ignore_attr = "mesg"
      )
    }
  }
})

test_that("a debiased glm has marginal means, which for Firth's method are brglm2's", {
  skip_if_not_installed("emmeans")
  skip_if_not_installed("brglm2")
  formula <- am ~ log(wt) + factor(vs)
  theirs <- glm(formula, binomial, mtcars, method = brglm2::brglmFit)
  means <- \(fit) summary(emmeans::emmeans(fit, ~vs))$emmean
  for (fit in list(glm(formula, binomial, mtcars), nic_alpha(formula, mtcars, binomial))) {
    expect_equal(means(debias(fit, "firth")), means(theirs), tolerance = 1e-4)
  }
})

test_that("an offset argument counts in marginal means, as glm's does", {
  skip_if_not_installed("emmeans")
  ours <- fit_penalized(breaks ~ tension, counts, 0, poisson(), offset = log(w))
  theirs <- glm(breaks ~ tension, poisson, counts, offset = log(w))
  means <- function(fit) summary(emmeans::emmeans(fit, "tension"))$emmean
  expect_equal(means(ours), means(theirs), tolerance = 1e-6)
})

test_that("marginal means are the fit's own predictions", {
  skip_if_not_installed("emmeans")
  fit <- counts |> nic_alpha(log(breaks) ~ tension + hours, subset = tension != "M")
  means <- emmeans::emmeans(fit, "tension", at = list(hours = 2))
  own <- predict(fit, data.frame(tension = c("L", "H"), hours = 2), se.fit = TRUE)
  expect_equal(summary(means)$emmean, unname(own$fit))
  expect_equal(summary(means)$SE, unname(own$se.fit))
  expect_equal(summary(means, type = "response")$response, unname(exp(own$fit)))
  wider <- emmeans::emmeans(fit, "tension", at = list(hours = 2), vcov. = 4 * vcov(fit))
  expect_equal(summary(wider)$SE, 2 * summary(means)$SE)
})

test_that("with no penalty, marginal effects equal glm's", {
  skip_without_marginaleffects()
  formula <- breaks ~ wool * tension + log(hours)
  ours <- fit_penalized(formula, counts, 0, poisson())
  theirs <- glm(formula, poisson, counts, epsilon = 1e-14)
  effects <- list(
    marginaleffects::avg_slopes,
    \(fit) marginaleffects::avg_comparisons(fit, variables = "wool", vcov = "HC0"),
    \(fit) marginaleffects::avg_predictions(fit, by = "tension", type = "link")
  )
  for (effect in effects) {
    expect_equal(effect(ours)$estimate, effect(theirs)$estimate, tolerance = 1e-5)
    expect_equal(effect(ours)$std.error, effect(theirs)$std.error, tolerance = 1e-3)
  }
})

test_that("marginaleffects finds the fit's own standard errors", {
  skip_without_marginaleffects()
  fit <- nic_alpha(am ~ wt + hp, mtcars, binomial())
  found <- marginaleffects::predictions(fit, newdata = mtcars[1:4, ])
  own <- predict(fit, mtcars[1:4, ], type = "response", se.fit = TRUE)
  expect_equal(found$estimate, unname(own$fit))
  expect_equal(found$std.error, unname(own$se.fit), tolerance = 1e-4)
})

test_that("successes and failures weigh marginal means as they do for glm", {
  skip_if_not_installed("emmeans")
  data <- transform(esoph, w = rep_len(1:2, 88), tobgp = replace(tobgp, 3, NA))
  formula <- cbind(ncases, ncontrols) ~ alcgp + tobgp
  ours <- fit_penalized(formula, data, 0, binomial(), weights = w, na.action = na.exclude)
  theirs <- glm(formula, binomial, data, weights = w)
  means <- \(fit) summary(emmeans::emmeans(fit, "alcgp", weights = "proportional"))$emmean
  expect_equal(means(ours), means(theirs), tolerance = 1e-6)
})

test_that("a cell with no data has no marginal mean, unless a penalty gives it one", {
  skip_if_not_installed("emmeans")
  seen <- warpbreaks[-(1:9), ]
  means <- \(fit) summary(emmeans::emmeans(fit, ~ wool * tension))[c("emmean", "SE")]
  expect_equal(
    means(fit_penalized(breaks ~ wool * tension, seen, 0)), means(lm(breaks ~ wool * tension, seen))
  )
  expect_false(anyNA(means(fit_penalized(breaks ~ wool * tension, seen, 1))))
})

test_that("marginaleffects can make a probability's interval on the scale of the link", {
  skip_without_marginaleffects()
  fit <- nic_alpha(am ~ wt + hp, mtcars, binomial())
  found <- marginaleffects::predictions(fit, newdata = mtcars, type = "invlink(link)")
  link <- predict(fit, se.fit = TRUE)
  upper <- plogis(link$fit + qnorm(0.975) * link$se.fit)
  expect_equal(found$conf.high, unname(upper), tolerance = 1e-4)
})

test_that("collinear columns leave marginaleffects the errors of what can be estimated", {
  skip_without_marginaleffects()
  slopes <- marginaleffects::avg_slopes(fit_penalized(mpg ~ hp + I(2 * hp), mtcars, 0))
  expect_equal(slopes$std.error, sqrt(vcov(lm(mpg ~ hp, mtcars))[2, 2]), tolerance = 1e-3)
})
