odd <- c(TRUE, FALSE)

# The standard error from leaving out each row in turn.
jackknife_errors <- function(measure, n) {
  values <- vapply(seq_len(n), \(i) measure(-i), measure(seq_len(n)))
  sqrt((n - 1) * rowMeans((values - rowMeans(values))^2))
}

test_that("two classes have DeLong's error, and the slope a sandwich's", {
  skip_if_not_installed("sandwich")
  fit <- nic_alpha(factor(case) ~ age + parity + spontaneous, infert[odd, ], binomial())
  new <- infert[!odd, ]
  found <- assess(fit, new)$measures
  p <- predict(fit, new, "response")
  gaps <- outer(p[new$case == 1], p[new$case == 0], "-")
  wins <- (gaps > 0) + (gaps == 0) / 2
  delong <- sqrt(var(rowMeans(wins)) / nrow(wins) + var(colMeans(wins)) / ncol(wins))
  expect_equal(found["auc", "estimate"], mean(wins))
  expect_equal(found["auc", "se"], delong, tolerance = 0.01)
  line <- glm(new$case ~ qlogis(p), binomial)
  variance <- sandwich::vcovCL(line, cluster = new$stratum, type = "HC0")[2, 2]
  by_set <- assess(fit, new, cluster = new$stratum)$measures
  expect_equal(by_set["calibration_slope", "se"]^2, variance, tolerance = 1e-4)
})

test_that("counts are calibrated on the log scale, with a spline for the curve", {
  fit <- nic_alpha(stations ~ mag + depth, quakes[1:200, ], poisson())
  new <- quakes[201:500, ]
  found <- assess(fit, new)
  eta <- predict(fit, new)
  expect_equal(found$metrics[["calibration_slope"]], coef(glm(new$stations ~ eta, poisson))[[2]])
  withr::local_pdf(NULL)
  curve <- attr(plot(found), "curve")
  knots <- quantile(eta, c(0.1, 0.5, 0.9), type = 1)
  peer <- glm(new$stations ~ splines::ns(eta, knots = knots[2], Boundary = knots[-2]), poisson)
  expected <- predict(peer, data.frame(eta = log(curve$predicted)), type = "response")
  expect_equal(curve$observed, unname(expected), tolerance = 1e-6)
  expect_true(all(curve$lower < curve$observed & curve$observed < curve$upper))
})

test_that("a matrix fit takes `y`, incomplete rows are left out, and classes may be absent", {
  x <- as.matrix(iris[1:2])
  fit <- nic_alpha(x[odd, ], iris$Species[odd], "multinomial")
  new <- seq(52, 150, 2)
  found <- assess(fit, rbind(NA, x[new, ]), y = iris$Species[c(2, new)])
  right <- predict(fit, x[new, ], "class") == iris$Species[new]
  expect_equal(found$metrics[["accuracy"]], mean(right))
  expect_equal(found$measures["accuracy", "se"], sd(right) / sqrt(50))
  withr::local_pdf(NULL)
  expect_equal(unique(plot(found)$of), paste0("P(", levels(iris$Species), ")"))
  expect_bad_input(plot(found, which = 4), "`which`")
  expect_bad_input(assess(fit, x), "lacks the response")
  expect_bad_input(assess(fit, x, y = iris$Species[1:3]), "`y`")
  expect_bad_input(assess(fit, x, y = as.list(1:150)), "`y`")
  expect_bad_input(assess(fit, x, y = rep("rose", 150)), "has not seen")
  expect_bad_input(assess(fit, x * NA, y = iris$Species), "no complete row")
  expect_bad_input(assess(fit), "cross_validate")
})

test_that("one row, or one class, gives NA and no warning", {
  fit <- nic_alpha(case ~ spontaneous, infert, binomial())
  withr::local_pdf(NULL)
  for (new in list(infert[1, ], infert[1:20, ])) {
    expect_silent(found <- assess(fit, new))
    expect_identical(found$metrics[["auc"]], NA_real_)
    expect_silent(plot(found))
  }
})

test_that("a table is assessed as its observations, and copies as one", {
  table <- as.data.frame(Titanic)
  fit <- nic_alpha(Survived ~ Class + Sex, table, binomial(), weights = Freq)
  written_out <- assess(fit, table[rep(1:32, table$Freq), ])$measures
  expect_equal(assess(fit, table, weights = table$Freq)$measures, written_out, tolerance = 1e-4)
  fit <- nic_alpha(Fertility ~ ., swiss)
  expect_equal(assess(fit, rbind(swiss, swiss))$measures[2, ], assess(fit, swiss)$measures[2, ])
})

test_that("clusters are not forgotten", {
  fit <- nic_alpha(weight ~ Time, ChickWeight, cluster = Chick)
  expect_bad_input(assess(fit, ChickWeight), "`cluster` is needed")
})

skip_if_not_installed("survival")
patients <- na.omit(transform(survival::lung[2:6], status = status - 1))
is_fitted <- rep_len(odd, nrow(patients))
formula <- survival::Surv(time, status) ~ age + sex + ph.ecog
fit <- fit_penalized(formula, patients[is_fitted, ], 5, "cox")
new <- patients[!is_fitted, ]

# From inst/bench/survival-measures.R.
test_that("the Brier score and the AUC at a time are riskRegression's", {
  found <- assess(fit, new, c(200, 400))$measures
  found <- found[c("brier_200", "brier_400", "auc_200", "auc_400"), ]
  expect_equal(found$estimate, c(0.19209933, 0.28807500, 0.66523388, 0.60735755), tolerance = 1e-6)
  expect_equal(found$se, c(0.01361579, 0.02795895, 0.06107969, 0.05999010), tolerance = 2e-3)
})

test_that("the observed risk is Kaplan and Meier's, and errors are near the jackknife's", {
  found <- assess(fit, new, 400)
  curve <- summary(survival::survfit(update(formula, . ~ 1), new), times = 400)
  risk <- 1 - predict(fit, new, "survival", times = 400)
  expect_equal(found$metrics[["observed_expected_400"]], (1 - curve$surv) / mean(risk))
  errors <- jackknife_errors(\(at) assess(fit, new[at, ], 400)$metrics[-1], nrow(new))
  expect_lt(max(abs(found$measures$se[-1] / errors - 1)[-4]), 0.03)
  expect_equal(found$measures["calibration_slope_400", "se"], errors[[4]], tolerance = 0.15)
  withr::local_pdf(NULL)
  expect_equal(plot(found, bins = 1)$observed, 1 - curve$surv)
})

test_that("each fold predicts survival from its own baseline hazard", {
  folds <- rep_len(1:3, nrow(patients))
  stratified <- update(formula, . ~ age + ph.ecog + survival::strata(sex))
  refit <- function(data) nic_alpha(stratified, data, "cox")
  risk <- unsplit(lapply(1:3, function(k) {
    1 - predict(refit(patients[folds != k, ]), patients[folds == k, ], "survival", times = 300)[, 1]
  }), folds)
  cv <- cross_validate(refit(patients), folds, times = 300)
  expect_equal(cv$targets[[1]]$predicted, unname(risk))
  expect_output(print(cv), "AUC at 300")
  expect_equal(cv$metrics[["loss"]], cv$fit$loo_loss, tolerance = 0.02)
})

test_that("folds share out the times, so that no predictors give an AUC near a half", {
  null <- nic_alpha(update(formula, . ~ 1), patients, "cox")
  for (seed in 1:3) {
    cv <- withr::with_seed(seed, cross_validate(null, 3))
    expect_lt(abs(cv$measures$estimate[cv$measures$measure == "auc"] - 0.5), 0.04)
    expect_lte(diff(range(rowsum(patients$status, cv$folds))), 1)
  }
})

test_that("times that cannot be judged are refused", {
  expect_bad_input(assess(fit, new, 5000), "`times` must be before the end of follow-up")
  expect_bad_input(cross_validate(fit, times = NA), "`times`")
  late <- nic_alpha(survival::Surv(time / 2, time, status) ~ age, patients, "cox")
  expect_error(assess(late, patients, 100), class = "lambdastar_unsupported")
  expect_named(assess(late, patients)$metrics, c("loss", "concordance"))
  expect_identical(assess(fit, new, 1)$metrics[["auc_1"]], NA_real_)
})
