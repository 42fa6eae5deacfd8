# Cross-validation and the other packages, on every kind of fit.

rows <- local({
  drawn <- simulate_glm(90, 3, signal = 2)
  withr::local_seed(2)
  noisy <- drawn$y + rnorm(90)
  data.frame(
    drawn$x,
    y = drawn$y, y2 = noisy, w = drawn$w, event = noisy > median(noisy), time = rank(-noisy),
    status = rep_len(c(1, 1, 0, 1), 90), class = cut(rank(noisy), 3, c("low", "mid", "top")),
    site = rep(c("a", "b"), 45), id = rep(1:30, each = 3)
  )
})
folds <- rep(1:3, each = 30)

on <- function(response) reformulate(c("v1", "v2", "v3"), response)
squares <- function(theta, data) (data$y - theta[[1]] - theta[[2]] * data$v1)^2 / 2

kinds <- list(
  lasso = \(d) nic_alpha(on("y"), d, penalty = penalty_lasso(0.8), weights = w),
  groups = \(d) nic_alpha(on("y"), d, penalty = penalty_ridge(groups = c(1, 1, 2))),
  generative = \(d) nic_alpha(on("event"), d, binomial(), penalty = penalty_generative("lda")),
  huber = \(d) nic_alpha(on("y"), d, loss_huber()),
  multinomial = \(d) nic_alpha(on("class"), d, "multinomial", weights = w),
  ordinal = \(d) nic_alpha(on("class"), d, "ordinal", weights = w),
  negbin = \(d) nic_alpha(on("time"), d, "negbin"),
  cox = \(d) nic_alpha(on("cbind(time, status)"), d, "cox"),
  clusters = \(d) nic_alpha(on("y"), d, cluster = id),
  tasks = \(d) nic_alpha(on("y"), d, task = site),
  responses = \(d) nic_alpha(on("cbind(y, y2)"), d, weights = w),
  network = \(d) nic_alpha(on("y"), d, model = model_mlp(2)),
  nonlinear = \(d) nic_alpha(y ~ a + exp(b * v1), d, model = model_nonlinear(c(a = 0, b = 0.1))),
  custom = \(d) nic_alpha(data = d, model = model_custom(squares, start = c(a = 0, b = 0))),
  debiased = \(d) debias(glm(on("event"), binomial, d))
)
d <- rows # where marginaleffects looks for the data that these calls name
fit_of <- local({
  fits <- list()
  function(kind) fits[[kind]] <<- fits[[kind]] %||% kinds[[kind]](rows)
})

for (kind in names(kinds)) {
  test_that(paste("cross-validation equals refits:", kind), {
    cv <- cross_validate(fit_of(kind), folds)
    expect_equal(cv$predictions, by_hand(rows, folds, kinds[[kind]]), ignore_attr = TRUE)
    expect_true(all(is.finite(cv$metrics)))
    expect_output(print(cv), "held-out")
  })

  test_that(paste("the fitted rows are assessed at the fit's own loss:", kind), {
    fit <- fit_of(kind)
    found <- assess(fit, rows, weights = weights(fit), cluster = fit$problem$cluster)
    expect_equal(found$metrics[["loss"]], fit$loss)
    expect_output(print(found), "new rows")
  })

  test_that(paste("tidy tables hold the fit's values:", kind), {
    skip_if_not_installed("generics")
    fit <- fit_of(kind)
    expect_equal(suppressMessages(generics::tidy(fit))$estimate, as.vector(coef(fit)))
    expect_equal(generics::glance(fit)$edf, fit$edf)
    for (table in list(generics::augment(fit), generics::augment(fit, newdata = rows))) {
      added <- table[startsWith(names(table), ".fitted")]
      expect_equal(unlist(added, use.names = FALSE), as.vector(predict(fit)))
    }
  })
}

for (kind in setdiff(names(kinds), c("lasso", "clusters"))) {
  test_that(paste("the sandwich package agrees with vcov():", kind), {
    skip_if_not_installed("sandwich")
    expect_equal(sandwich::sandwich(fit_of(kind)), vcov(fit_of(kind), type = "sandwich"))
  })
}

for (kind in setdiff(names(kinds), c("lasso", "custom"))) {
  test_that(paste("marginaleffects agrees with predict():", kind), {
    skip_without_marginaleffects()
    fit <- fit_of(kind)
    found <- marginaleffects::predictions(fit, newdata = rows[1:3, ])
    own <- predict(fit, rows[1:3, ], type = "response", se.fit = TRUE)
    expect_equal(found$estimate, as.vector(own$fit))
    expect_equal(found$std.error, as.vector(own$se.fit), tolerance = 1e-3)
  })
}

for (kind in c("groups", "generative", "huber", "cox", "clusters")) {
  test_that(paste("emmeans agrees with predict():", kind), {
    skip_if_not_installed("emmeans")
    at <- list(v1 = 1:2, v2 = 0, v3 = 1)
    means <- summary(emmeans::emmeans(fit_of(kind), "v1", at = at))
    own <- predict(fit_of(kind), data.frame(at), se.fit = TRUE)
    expect_equal(means$emmean, unname(own$fit))
    expect_equal(means$SE, unname(own$se.fit))
  })
}

test_that("emmeans and sandwich refuse what they would get wrong", {
  skip_if_not_installed("emmeans")
  skip_if_not_installed("sandwich")
  for (kind in c("lasso", "multinomial", "tasks", "network", "nonlinear")) {
    expect_error(emmeans::emmeans(fit_of(kind), "v1"), "Cannot combine")
  }
  for (kind in c("cox", "generative", "multinomial", "network")) {
    expect_error(sandwich::vcovHC(fit_of(kind)), class = "lambdastar_unsupported")
  }
  expect_error(sandwich::sandwich(fit_of("lasso")), class = "lambdastar_unsupported")
})

test_that("vcovCL() gives the clustered sandwich", {
  skip_if_not_installed("sandwich")
  fit <- fit_of("clusters")
  expect_equal(sandwich::vcovCL(fit, rows$id, cadjust = FALSE), vcov(fit, type = "sandwich"))
})

test_that("the lasso has marginal effects, without standard errors", {
  skip_without_marginaleffects()
  slopes <- marginaleffects::avg_slopes(fit_of("lasso"), newdata = rows, vcov = FALSE)
  expect_equal(slopes$estimate, unname(coef(fit_of("lasso"))[-1]), tolerance = 1e-6)
})

test_that("a sparse x is cross-validated as the dense one is", {
  skip_if_not_installed("Matrix")
  x <- pmax(as.matrix(rows[1:3]), 0)
  expect_equal(
    cross_validate(fit_penalized(Matrix::Matrix(x, sparse = TRUE), rows$y, 2), folds)$metrics,
    cross_validate(fit_penalized(x, rows$y, 2), folds)$metrics
  )
})

test_that("augment() leaves a sparse x out", {
  skip_if_not_installed("Matrix")
  skip_if_not_installed("generics")
  x <- Matrix::Matrix(unname(pmax(as.matrix(rows[1:3]), 0)), sparse = TRUE)
  fit <- nic_alpha(x, rows$y)
  expect_named(generics::augment(fit), c(".fitted", ".resid", ".hat"))
  expect_equal(generics::augment(fit, newdata = x)$.fitted, unname(fitted(fit)))
})

test_that("a task with one row cannot be held out, and the error says so", {
  fit <- kinds$tasks(transform(rows, site = replace(site, 1, "lone")))
  expect_bad_input(cross_validate(fit, folds), "Without fold 1: .*lone")
})

test_that("Cox's loss is the cross-validated partial likelihood", {
  skip_if_not_installed("survival")
  likelihood <- function(data, beta) {
    survival::coxph(on("survival::Surv(time, status)"), data, init = beta, iter.max = 0)$loglik[[1]]
  }
  gains <- vapply(1:3, function(k) {
    beta <- coef(kinds$cox(rows[folds != k, ]))
    likelihood(rows, beta) - likelihood(rows[folds != k, ], beta)
  }, 1)
  expect_equal(unname(cross_validate(fit_of("cox"), folds)$fold_loss), -gains)
})

test_that("the loss of several classes or responses is summed over them", {
  cv <- cross_validate(fit_of("multinomial"), folds)
  own_class <- cv$predictions[cbind(1:90, as.integer(rows$class))]
  expect_equal(cv$metrics[["loss"]], -sum(rows$w * log(own_class)))
  cv <- cross_validate(fit_of("responses"), folds)
  squares <- sum(rows$w * (rows[c("y", "y2")] - cv$predictions)^2)
  expect_equal(cv$metrics, c(loss = squares / 2, rmse = sqrt(squares / 2 / sum(rows$w))))
})

test_that("folds keep clusters whole, and share out tasks and classes", {
  withr::local_seed(1)
  drawn <- cross_validate(fit_of("clusters"), 5)$folds
  expect_equal(unname(colSums(table(rows$id, drawn) == 3)), rep(6, 5))
  expect_true(all(table(cross_validate(fit_of("tasks"), 5)$folds, rows$site) == 9))
  expect_true(all(table(cross_validate(fit_of("multinomial"), 5)$folds, rows$class) == 6))
  expect_bad_input(cross_validate(fit_of("clusters"), rep(1:2, 45)), "splits a cluster")
})

test_that("clusters with a rare class go to different folds", {
  rare <- rows$id %in% c(3, 8, 20) & seq_len(90) %% 3 == 0
  fit <- fit_penalized(rows[1:3], rare, 5, binomial(), cluster = rows$id)
  for (seed in 1:5) {
    expect_setequal(withr::with_seed(seed, cross_validate(fit, 3))$folds[rare], 1:3)
  }
})
