# The rules that every kind of fit must keep, and pairs of parts checked against each other.

kind_data <- local({
  data <- simulate_times(72, 3, ticks = 1e6)
  frame <- data.frame(data$x, w = data$w, time = data$stop, status = data$status)
  signal <- drop(scale(data$x) %*% c(1, -0.6, 0.3))
  withr::with_seed(3, transform(
    frame,
    y = signal + rnorm(72), y2 = signal + rnorm(72), z = rbinom(72, 1, plogis(signal)),
    class = cut(signal + rlogis(72), c(-Inf, -0.8, 0.8, Inf)), f = sample(gl(3, 24)),
    site = gl(3, 1, 72, c("A", "B", "C")), subject = gl(18, 4)
  ))
})
kind_x <- as.matrix(kind_data[1:3])

log_cosh <- loss_custom(function(y, eta) log(cosh(y - eta)))
own_logistic <- loss_custom(function(y, eta) log1p(exp(eta)) - y * eta)

# Each has a response, and then the arguments that make it that kind.
fit_kinds <- list(
  groups = alist(y, penalty = penalty_ridge(groups = c(v1 = "first"))),
  lasso = alist(z, family = binomial(), penalty = penalty_lasso()),
  generative = alist(z, family = binomial(), penalty = penalty_generative()),
  entropy = alist(z, family = binomial(), penalty = penalty_entropy(kind_data[1:30, ])),
  tasks = alist(y, task = site),
  responses = alist(cbind(y, y2)),
  multinomial = alist(class, family = "multinomial"),
  cox = alist(cbind(time, status), family = "cox"),
  clusters = alist(y, cluster = subject),
  huber = alist(y, family = loss_huber()),
  `Huber tasks` = alist(y, family = loss_huber(), task = site, penalty = penalty_lasso()),
  `custom loss` = alist(y, family = log_cosh),
  network = alist(y, model = model_mlp(2))
)

fit_kind <- function(kind, data = kind_data, ..., fitter = "nic_alpha") {
  formula <- eval(bquote(.(kind[[1]]) ~ v1 + v2 + v3 + f))
  suppressMessages(do.call(fitter, c(list(formula, data), kind[-1], list(...))))
}

for (name in names(fit_kinds)) {
  test_that(paste("the rules for weights, levels and missing values hold for", name), {
    kind <- fit_kinds[[name]]
    withr::local_seed(1)
    seed <- .Random.seed
    fit <- fit_kind(kind, weights = quote(w))
    expect_identical(.Random.seed, seed)
    expect_predicts <- function(other) {
      expect_equal(predict(other, kind_data), predict(fit, kind_data), tolerance = 1e-3)
    }
    expect_predicts(fit_kind(kind, weights = quote(1000 * w)))
    expect_predicts(fit_kind(kind, transform(kind_data, f = relevel(f, "3")), weights = quote(w)))

    # Three more rows, which a weight, the subset and a missing value take away again.
    extra <- transform(kind_data[1:3, ], w = c(0, 9, 1), v1 = c(50, 50, NA))
    padded <- fit_kind(
      kind, rbind(kind_data, extra),
      weights = quote(w), subset = quote(w < 9), na.action = na.exclude
    )
    expect_predicts(padded)
    expect_equal(unname(is.na(as.matrix(fitted(padded))[, 1])), seq_len(74) == 74)
    expect_message(predicted <- predict(fit, extra), "far outside.*\"v1\"")
    expect_equal(unname(is.na(as.matrix(predicted)[, 1])), c(FALSE, FALSE, TRUE))
  })
}

# The entropy starts from the unpenalized fit, which a level with one row does not have.
for (name in setdiff(names(fit_kinds), "entropy")) {
  test_that(paste("a level may be absent from the rows that count for", name), {
    kind <- fit_kinds[[name]]
    fit <- fit_kind(kind, weights = quote(w * (f != 3)), lambda = 2, fitter = "fit_penalized")
    expect_equal(unname(is.na(residuals(fit)[1:72])), kind_data$f == 3)
    rare <- transform(kind_data, f = factor(replace(as.integer(f), 1, 4)))
    fit <- fit_kind(kind, rare, lambda = 2, fitter = "fit_penalized")
    expect_true(all(is.finite(cross_validate(fit, rep(1:2, each = 36))$metrics)))
  })
}

test_that("the bias does not depend on how a linear predictor is held", {
  skip_if_not_installed("Matrix")
  expectile <- loss_custom(function(y, eta) ifelse(y > eta, 0.8, 0.2) * (y - eta)^2)
  line <- model_nonlinear(c(a = 0, b = 0, c = 0, d = 0))
  for (loss in list(loss_huber(scale = 1), expectile, log_cosh, gaussian())) {
    bias <- function(...) unname(estimator_bias(fit_penalized(..., lambda = 1, family = loss)))
    dense <- bias(kind_x, kind_data$y)
    expect_equal(bias(Matrix::Matrix(kind_x, sparse = TRUE), kind_data$y), dense, tolerance = 1e-4)
    expect_equal(bias(y ~ v1 + v2 + v3, kind_data, task = rep("A", 72)), dense, tolerance = 1e-4)
    expect_equal(
      bias(y ~ a + b * v1 + c * v2 + d * v3, kind_data, model = line), dense,
      tolerance = 1e-3
    )
  }
})

test_that("tasks have the bias of separate fits, even with fewer slopes than tasks", {
  fit <- nic_alpha(z ~ v1, kind_data, binomial(), task = site)
  alone <- lapply(split(kind_data, kind_data$site), \(rows) glm(z ~ v1, binomial, rows))
  bias <- c(sapply(alone, estimator_bias))
  expect_equal(unname(estimator_bias(fit)), bias, tolerance = 1e-5)
  expect_equal(unname(asymptotic_moments(fit)$b) / 72, bias, tolerance = 1e-5)
  expect_equal(unname(coef(summary(fit, bias = TRUE))[, "Estimator bias"]), bias, tolerance = 1e-5)
  for (method in c("subtract", "firth")) {
    debiased <- debias(fit, method)
    expect_equal(coef(debiased), sapply(alone, \(one) coef(debias(one, method))), tolerance = 1e-5)
    expect_output(print(summary(debiased)), "Lambda +0, with the bias removed")
  }
})

test_that("a lasso has its data's moments, and says why it has no oracle", {
  for (kind in fit_kinds[c("multinomial", "huber")]) {
    lasso <- fit_kind(kind, penalty = penalty_lasso())
    expect_equal(asymptotic_moments(lasso)$b, asymptotic_moments(fit_kind(kind))$b)
  }
  classes <- nic_alpha(kind_x, kind_data$class, "multinomial", penalty = penalty_lasso())
  expect_error(oracle_lambda(classes), "one of the classes", class = "lambdastar_no_pilot")
})

test_that("a custom loss treats separated classes as the binomial does", {
  y <- kind_x[, 1] > median(kind_x[, 1])
  x <- cbind(kind_x[, 1] + 2 * y * sd(kind_x[, 1]), kind_x[, -1])
  usual <- nic_alpha(x, y, binomial())
  tripled <- loss_custom(function(y, eta) 3 * log1p(exp(-y * eta)))
  for (fit in list(nic_alpha(x, y, own_logistic), nic_alpha(x, 2 * y - 1, tripled))) {
    expect_equal(predict(fit), predict(usual), tolerance = 0.05)
  }
  expect_error(fit_penalized(x, y, 0, own_logistic), "separated", class = "lambdastar_no_fit")
  squared <- loss_custom(function(y, eta) (y - eta)^2 / 2)
  expect_equal(coef(nic_alpha(x, y, squared)), coef(nic_alpha(x, as.numeric(y))), tolerance = 1e-3)
})

test_that("a custom loss that is lost in rounding is refused", {
  small <- nic_alpha(kind_x, 1e-3 * kind_data$y, log_cosh)
  expect_equal(1e3 * coef(small), coef(nic_alpha(kind_x, kind_data$y)), tolerance = 1e-3)
  for (unit in c(1e-6, 1e-8)) {
    expect_bad_input(nic_alpha(kind_x, unit * kind_data$y, log_cosh), "rounding")
  }
})

test_that("levels that come from typing or saving a file are pointed out", {
  fit_with <- function(...) nic_alpha(y ~ v1 + cell, cbind(kind_data, cell = c(...)))
  stray <- list(
    c("north", "south", "North"), c("north", "south", "north "), c("yes", "no", "no."),
    c("north", "south", ""), c("1", "2", "n/a"), c("1,5", "2", "#DIV/0!"), c("0", "1", "?")
  )
  for (levels in stray) {
    expect_message(fit_with(levels), paste0("\"cell\".*\\Q\"", levels[[3]], "\"\\E"), perl = TRUE)
  }
  meant <- list(
    c("AA", "Aa", "aa"), c("+", "-"), c("1", "2", "3+"), c("EU", "NA", "AS")
  )
  for (levels in meant) expect_silent(fit_with(levels))
})

test_that("a nonlinear formula that fails on text names the column", {
  model <- model_nonlinear(c(a = 1))
  for (as_text in list(as.character, factor)) {
    data <- transform(kind_data, v1 = as_text(v1))
    expect_bad_input(nic_alpha(y ~ a * v1, data, model = model), "\"v1\" holds text")
  }
})

test_that("a custom model with no formula says which argument needs one", {
  model <- model_custom(\(theta, data) (data$y - theta)^2, start = 0)
  expect_bad_input(nic_alpha(data = kind_data, model = model, subset = w > 1), "`subset` needs")
})
