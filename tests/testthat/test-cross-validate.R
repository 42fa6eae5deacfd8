counts <- transform(warpbreaks, hours = rep_len(1:4, 54), w = rep_len(c(1, 2, 0.5), 54))
infertility <- nic_alpha(case ~ age + parity + spontaneous + induced, infert, binomial())

test_that("each fold repeats the scaling and the fitter's own rule", {
  folds <- rep_len(1:5, 54)
  formula <- breaks ~ wool * tension + hours + offset(log(hours))
  refits <- list(
    \(data) nic_alpha(formula, data, poisson(), weights = w),
    \(data) nic_alpha(formula, data, poisson(), weights = w, criterion = "reml"),
    \(data) plugin_ridge(formula, data, poisson(), weights = w, calibrate = "never"),
    \(data) fit_penalized(formula, data, 30, poisson(), weights = w)
  )
  for (refit in refits) {
    cv <- cross_validate(refit(counts), folds)
    mu <- by_hand(counts, folds, refit)
    expect_equal(cv$predictions, mu)
    expect_equal(cv$lambda[["2"]], refit(counts[folds != 2, ])$lambda)
    expect_equal(cv$metrics[-3], c(
      loss = sum(poisson()$dev.resids(counts$breaks, mu, counts$w)) / 2,
      rmse = sqrt(weighted.mean((counts$breaks - mu)^2, counts$w)),
      observed_expected = sum(counts$w * counts$breaks) / sum(counts$w * mu)
    ))
  }
})

test_that("with a fold for each row and no penalty, the loss is half of PRESS", {
  cv <- cross_validate(fit_penalized(mpg ~ wt + hp, mtcars, 0), folds = 100)
  press <- sum(rstandard(lm(mpg ~ wt + hp, mtcars), type = "predictive")^2)
  expect_equal(cv$metrics[["loss"]], press / 2)
  expect_output(print(cv), "32, over 32 rows")
})

test_that("two classes get the Brier score, the AUC and the calibration slope", {
  cv <- cross_validate(infertility, rep_len(1:4, 248))
  p <- cv$predictions
  y <- infert$case
  gaps <- outer(p[y == 1], p[y == 0], "-")
  expect_equal(cv$metrics[-1], c(
    brier = mean((y - p)^2), auc = mean((gaps > 0) + (gaps == 0) / 2),
    calibration_slope = coef(glm(y ~ qlogis(p), binomial))[[2]], observed_expected = sum(y) / sum(p)
  ), tolerance = 1e-6)
  expect_output(print(cv), "Calibration slope")
})

test_that("counts of successes score as the trials that they stand for", {
  folds <- rep_len(1:4, 88)
  times <- c(esoph$ncases, esoph$ncontrols)
  trials <- cbind(rbind(esoph, esoph), y = rep(1:0, each = 88), folds)[rep(1:176, times), ]
  grouped <- fit_penalized(cbind(ncases, ncontrols) ~ agegp + alcgp, esoph, 3, binomial())
  grouped <- cross_validate(grouped, folds)
  single <- cross_validate(fit_penalized(y ~ agegp + alcgp, trials, 3, binomial()), trials$folds)
  expect_equal(grouped$measures[-1, ], single$measures[-1, ], tolerance = 1e-4)
  withr::local_pdf(NULL)
  drawn <- function(groups) list(groups[1:5], attr(groups, "curve")[1:4])
  expect_equal(drawn(plot(grouped, bins = 1)), drawn(plot(single, bins = 1)), tolerance = 1e-4)
})

test_that("the calibration plot has equal groups and Wilson's intervals", {
  withr::local_pdf(NULL)
  cv <- cross_validate(infertility, rep_len(1:4, 248))
  groups <- plot(cv, bins = 2, main = "A title")
  low <- cv$predictions <= median(cv$predictions)
  expect_equal(groups$predicted[[1]], mean(cv$predictions[low]))
  wilson <- prop.test(sum(infert$case[low]), sum(low), correct = FALSE)$conf.int
  expect_equal(c(groups$lower[[1]], groups$upper[[1]]), as.vector(wilson))
  numeric <- cross_validate(nic_alpha(mpg ~ wt, mtcars), rep(1:2, 16))
  expect_error(plot(numeric), "needs classes", class = "lambdastar_unsupported")
})

test_that("constant predictions have no calibration slope", {
  fit <- nic_alpha(y ~ 1, data.frame(y = rep(0:1, 10)), binomial())
  metrics <- cross_validate(fit, rep(1:2, each = 10))$metrics
  expect_equal(metrics[2:4], c(brier = 0.25, auc = 0.5, calibration_slope = NA))
})

test_that("drawn folds follow the seed, and are even within each class", {
  draw <- function(seed, count) withr::with_seed(seed, cross_validate(infertility, count)$folds)
  expect_identical(draw(1, 3), draw(1, 3))
  expect_false(identical(draw(1, 3), draw(2, 3)))
  for (count in c(2, 5, 7)) {
    sizes <- addmargins(table(draw(count, count), infert$case), 2)
    expect_equal(nrow(sizes), count)
    expect_true(all(apply(sizes, 2, \(size) diff(range(size))) <= 1))
  }
})

test_that("given folds draw no random numbers", {
  withr::local_seed(1)
  before <- .Random.seed
  cross_validate(infertility, rep(c("a", "b"), 124))
  expect_identical(.Random.seed, before)
})

test_that("folds and predictions line up with rows that were not fitted", {
  data <- transform(counts, w = replace(w, c(3, 20), 0), hours = replace(hours, c(2, 9), NA))
  folds <- rep_len(1:3, 54)
  kept <- -c(2, 3, 9, 20)
  fit <- nic_alpha(breaks ~ tension + hours, data, weights = w, na.action = na.exclude)
  cv <- cross_validate(fit, folds)
  clean <- cross_validate(update(fit, data = data[kept, ]), folds[kept])
  expect_equal(cv$predictions[kept], clean$predictions)
  expect_equal(unname(which(is.na(cv$predictions))), -kept)
  expect_equal(cross_validate(fit, cv$folds)$metrics, clean$metrics)
  expect_equal(cross_validate(fit, folds[-c(2, 9)])$metrics, clean$metrics)
})

test_that("a level that only one fold has is still predicted", {
  cv <- cross_validate(nic_alpha(mpg ~ wt + factor(carb), mtcars), rep(1:4, 8))
  expect_lt(cv$metrics[["rmse"]], sd(mtcars$mpg))
})

test_that("bad folds are refused, and a fold that fails is named", {
  for (folds in list(1, 2.5, NA, NULL, 1:7, rep(1, 248), c(NA, 2:248), as.list(1:248))) {
    expect_bad_input(cross_validate(infertility, folds), "`folds`")
  }
  expect_bad_input(cross_validate(lm(mpg ~ wt, mtcars)), "`fit`")
  expect_bad_input(cross_validate(infertility, infert$case), "Without fold 0: .*one class")
})

test_that("repeats average the draws, and count each row once", {
  both <- withr::with_seed(1, cross_validate(infertility, 3, repeats = 2))
  each <- lapply(1:2, \(draw) cross_validate(infertility, both$folds[, draw]))
  mean_of_draws <- function(get) (get(each[[1]]) + get(each[[2]])) / 2
  expect_false(identical(both$folds[, 1], both$folds[, 2]))
  expect_equal(both$predictions, mean_of_draws(\(cv) cv$predictions))
  expect_equal(both$metrics[1:2], mean_of_draws(\(cv) cv$metrics[1:2]))
  squares <- mean_of_draws(\(cv) (infert$case - cv$predictions)^2)
  expect_equal(both$measures["brier", "se"], sd(squares) / sqrt(248))
  expect_output(print(both), "3, drawn 2 times")
  expect_bad_input(cross_validate(infertility, rep(1:2, 124), repeats = 2), "`repeats`")
  expect_bad_input(cross_validate(infertility, repeats = 0), "`repeats`")
  expect_bad_input(cross_validate(infertility, times = 1), "`times` is for a Cox")
})

test_that("a table is cross-validated as if it were written out", {
  table <- as.data.frame(Titanic)
  row <- rep(1:32, table$Freq)
  fit <- nic_alpha(Survived ~ Class + Sex + Age, table, binomial(), weights = Freq)
  cv <- withr::with_seed(1, cross_validate(fit, 3))
  long <- cross_validate(nic_alpha(formula(fit), table[row, ], binomial()), cv$folds)
  expect_equal(cv$measures, long$measures)
  expect_equal(cv$metrics[["loss"]], fit$loo_loss, tolerance = 0.01)
  expect_equal(cv$predictions[[32]], mean(long$predictions[row == 32]))
  expect_equal(unname(is.na(cv$predictions)), table$Freq == 0)
})
