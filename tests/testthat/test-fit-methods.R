test_that("at lambda = 0 the methods are glm's", {
  data <- transform(mtcars, hp = replace(hp, 3, NA), w = carb, cyl = factor(cyl))
  for (family in list(gaussian(), poisson(), Gamma())) {
    formula <- round(mpg) ~ hp + cyl + offset(wt / 1000)
    fit <- fit_penalized(formula, data, 0, family, weights = w, na.action = na.exclude)
    reference <- glm(formula, family, data, w, na.action = na.exclude, epsilon = 1e-14)
    expect_equal(fitted(fit), fitted(reference))
    for (type in c("deviance", "pearson", "working", "response")) {
      expect_equal(residuals(fit, type), residuals(reference, type))
    }
    expect_equal(hatvalues(fit)[-3], hatvalues(reference)[-3], tolerance = 1e-6)
    expect_equal(vcov(fit), vcov(reference), tolerance = 1e-6)
    expect_equal(confint(fit, type = "bayes"), confint.default(reference), tolerance = 1e-6)
    expect_equal(AIC(fit), AIC(reference))
    expect_equal(nobs(fit), nobs(reference))
    expect_equal(formula(fit), formula(reference), ignore_formula_env = TRUE)
    expect_equal(family(fit)$family, family$family)
    expect_equal(
      predict(fit, data[1:5, ], "response", se.fit = TRUE),
      predict(reference, data[1:5, ], "response", se.fit = TRUE)[1:2],
      tolerance = 1e-6
    )
  }
})

test_that("successes and failures have glm's likelihood", {
  formula <- cbind(ncases, ncontrols) ~ agegp + alcgp
  expect_equal(
    as.numeric(logLik(fit_penalized(formula, esoph, 0, binomial()))),
    as.numeric(logLik(glm(formula, binomial, esoph)))
  )
})

test_that("covariances and standard errors follow their formulas, tall and wide", {
  for (p in c(4, 50)) {
    data <- simulate_glm(30, p, binomial())
    fit <- fit_penalized(data$x, data$y, 2, binomial())
    x <- model.matrix(fit)
    mu <- fitted(fit)
    bayes <- solve(crossprod(x, mu * (1 - mu) * x) + diag(2 * c(0, weighted_sd(data$x)^2)))
    expect_equal(vcov(fit), bayes)
    expect_equal(vcov(fit, "sandwich"), bayes %*% crossprod((mu - data$y) * x) %*% bayes)
    new <- x[1:3, ] + rep(c(0, seq_len(p) %% 2), each = 3)
    expect_equal(predict(fit, new[, -1], se.fit = TRUE)$se.fit, sqrt(rowSums(new %*% bayes * new)))
    expect_equal(coef(summary(fit, type = "bayes"))[, "Std. Error"], sqrt(diag(bayes)))
    expect_equal(sum(hatvalues(fit)), fit$edf)
  }
})

test_that("update() reruns either interface", {
  fit <- nic_alpha(mpg ~ wt + hp, mtcars)
  expect_equal(coef(update(fit, . ~ . - hp)), coef(nic_alpha(mpg ~ wt, mtcars)))
  expect_equal(nobs(update(fit, data = mtcars[1:20, ])), 20)
  x <- as.matrix(mtcars[5:6])
  expect_named(update(nic_alpha(x, mtcars$mpg), criterion = "reml")$criterion, "reml")
})

test_that("print says what was modelled, what was chosen, and what it gained", {
  data <- transform(mtcars, gearbox = c("auto", "manual")[am + 1], wt = replace(wt, 1:2, NA))
  fit <- nic_alpha(gearbox ~ wt + hp, data, binomial())
  baseline <- fit_penalized(gearbox ~ 1, data[-(1:2), ], 0, binomial())$criterion
  shown <- gsub(" +", " ", paste(capture.output(summary(fit)), collapse = " "))
  expect_match(shown, "gearbox = \"manual\"", fixed = TRUE)
  expect_match(shown, "2 rows dropped")
  expect_match(shown, paste0(format(fit$lambda, digits = 4), ", chosen by leave-one-out"))
  expect_match(shown, paste0(round(100 * (1 - fit$criterion / baseline)), "% below"))
})

test_that("plots draw the curve that the fit minimised, and restore the layout", {
  withr::local_pdf(NULL)
  fit <- nic_alpha(mpg ~ ., mtcars, choice = "min")
  curve <- plot(fit)
  expect_equal(curve$lambda[which.min(curve$criterion)], fit$lambda)
  losses <- residuals(fit, loo = TRUE)^2 / 2
  expect_equal(curve$se[curve$lambda == fit$lambda], sd(losses) * sqrt(32))
  stable <- nic_alpha(mpg ~ ., mtcars)
  curve <- plot(stable, "criterion")
  expect_lt(curve$lambda[which.min(curve$criterion)], stable$lambda)
  expect_lt(par("usr")[[4]], max(curve$criterion) / 2)
  expect_equal(par("mfrow"), c(1, 1))
  for (lambda in c(0, Inf)) {
    expect_gt(nrow(plot(fit_penalized(mpg ~ wt, mtcars, lambda), "criterion", main = "A")), 50)
  }
  expect_s3_class(plot(asymptotic_risk(c(1, 2, 2))), "lambdastar_risk")
})

test_that("vcov() refuses a misspelt argument, and takes the one that other packages pass", {
  fit <- nic_alpha(mpg ~ wt + hp, mtcars)
  expect_error(vcov(fit, tpye = "sandwich"), "tpye", class = "lambdastar_bad_input")
  expect_identical(vcov(fit, complete = FALSE), vcov(fit))
})

test_that("a logical response is named as the event itself", {
  expect_output(print(nic_alpha(mpg > 20 ~ wt, mtcars, binomial())), "P(mpg > 20),", fixed = TRUE)
})

test_that("an axis keeps evenly spaced labels that neither touch nor leave the figure", {
  file <- withr::local_tempfile()
  withr::with_pdf(file, width = 4, height = 3, compress = FALSE, useKerning = FALSE, {
    par(mar = c(3, 0, 0, 0))
    plot(1:9, axes = FALSE, ann = FALSE)
    draw_axis(1, 1:9, paste0("label00", 1:9))
  })
  drawn <- grep("label00", readLines(file), value = TRUE, useBytes = TRUE)
  expect_equal(sub(".*label00(.).*", "\\1", drawn), c("2", "4", "6", "8"))
})

test_that("a legend lies above the data that it names", {
  withr::local_pdf(NULL, width = 4, height = 4)
  for (labels in list("a", letters[1:6], strrep(letters[1:6], 18))) {
    key <- legend_above(labels, c(-1, 2))
    plot(0, ylim = key$ylim)
    box <- key$draw(lwd = 1)$rect
    expect_gt(box$top - box$h, 2)
  }
})
