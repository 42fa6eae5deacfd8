skip_if_not_installed("survival")
withr::local_package("survival")

patients <- transform(veteran, w = rep_len(1:3, 137), entry = time * rep_len(c(0, 0.5), 137))
formulas <- list(
  Surv(time, status) ~ karno + age + celltype,
  Surv(time, status) ~ karno + age + strata(trt),
  Surv(entry, time, status) ~ karno + age + offset(prior / 20)
)

for (formula in formulas) {
  fit <- fit_penalized(formula, patients, 0, "cox", weights = w)
  peer <- coxph(formula, patients, weights = w, model = TRUE)

  test_that(paste("curves and their intervals are survival's:", deparse1(formula)), {
    for (new in list(patients[c(1, 100, 20), ], patients[2, ])) {
      ours <- summary(survfit(fit, new, conf.int = 0.9), times = c(30, 200))
      theirs <- survfit(peer, new, conf.int = 0.9, conf.type = "log-log")
      theirs <- summary(theirs, times = c(30, 200))
      for (field in c("surv", "std.err", "lower", "upper", "n.risk", "n.event")) {
        expect_equal(ours[[field]], theirs[[field]], tolerance = 1e-6, ignore_attr = TRUE)
      }
      errors <- predict(fit, new, "survival", times = c(30, 200), se.fit = TRUE)$se.fit
      expect_equal(as.vector(t(errors)), as.vector(theirs$std.err), tolerance = 1e-6)
    }
    expect_output(print(survfit(fit)), "median")
  })

  test_that(paste("Schoenfeld residuals and concordance are survival's:", deparse1(formula)), {
    ours <- residuals(fit, "schoenfeld")
    theirs <- residuals(peer, "schoenfeld")
    expect_equal(ours, theirs, tolerance = 1e-6, ignore_attr = "strata")
    expect_equal(residuals(fit, "martingale"), residuals(peer), tolerance = 1e-6)
    theirs <- concordance(peer)
    expect_equal(concordance(fit)[c("concordance", "var")], theirs[c("concordance", "var")])
    ours <- assess(fit, patients, weights = patients$w)$measures["concordance", ]
    expect_equal(ours$estimate, theirs$concordance)
    expect_equal(ours$se^2, theirs$var * 137 / 136, tolerance = 1e-6)
  })
}

fit <- fit_penalized(Surv(time, status) ~ karno + age, veteran, 0, "cox")

test_that("with no new data the curve is at the mean, and scaled residuals are survival's", {
  peer <- coxph(Surv(time, status) ~ karno + age, veteran)
  expect_equal(survfit(fit)$std.err, survfit(peer)$std.err, tolerance = 1e-6)
  scaled <- residuals(peer, "scaledsch")
  expect_equal(residuals(fit, "scaledsch"), scaled, tolerance = 1e-6, ignore_attr = TRUE)
})

test_that("the scale of the weights does not change a tuned fit's intervals", {
  upper <- function(scale) {
    survfit(nic_alpha(formulas[[1]], veteran, "cox", weights = rep(scale, 137)))$upper
  }
  expect_equal(upper(10), upper(100), tolerance = 1e-3)
})

test_that("a lasso has curves without intervals", {
  lasso <- nic_alpha(formulas[[1]], veteran, "cox", penalty = penalty_lasso())
  curve <- survfit(lasso, veteran[1, ])
  expected <- predict(lasso, veteran[1, ], "survival", times = curve$time)
  expect_equal(unname(curve$surv), as.vector(expected))
  expect_null(curve$lower)
})

test_that("events are printed, and a time beyond follow-up gets a message", {
  expect_output(print(fit), "137 rows, 128 events")
  at <- function(fit, time) predict(fit, veteran[1, ], "survival", times = time)
  expect_silent(at(fit, 999))
  expect_message(at(fit, 1000), "ends at 999", class = "lambdastar_message")
  expect_message(at(slim(fit), 1000), "ends at 999")
})

test_that("bad requests are refused", {
  linear <- nic_alpha(mpg ~ wt, mtcars)
  expect_error(survfit(linear), class = "lambdastar_unsupported")
  expect_error(concordance(linear), class = "lambdastar_unsupported")
  curved <- update(fit, model = model_additive())
  expect_error(residuals(curved, "scaledsch"), class = "lambdastar_unsupported")
  expect_bad_input(residuals(linear, "schoenfeld"), "`type`")
  expect_bad_input(residuals(fit, "schoenfeld", loo = TRUE), "`loo`")
  expect_bad_input(survfit(fit, data.frame(karno = NA, age = 1)), "missing value in row 1")
  expect_bad_input(survfit(fit, conf.int = 95), "`conf.int`")
  expect_bad_input(concordance(fit, newdata = veteran), "assess")
})
