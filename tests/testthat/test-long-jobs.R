# Past about a billion flops, a product or a factorization is done in pieces.

local_constant <- function(name, value, frame = parent.frame()) {
  before <- utils::getFromNamespace(name, "lambdastar")
  utils::assignInNamespace(name, value, "lambdastar")
  withr::defer(utils::assignInNamespace(name, before, "lambdastar"), frame)
}

test_that("problems that are factored in pieces match their closed forms", {
  skip_on_cran()
  withr::local_seed(1)
  for (p in c(700, 1501)) {
    x <- matrix(rnorm((p + 30) * p), ncol = p)
    y <- rnorm(nrow(x))
    # One ridge takes eigenvectors, and two take a Cholesky factor.
    groups <- if (p > 1000) rep_len(1:2, p)
    fit <- fit_penalized(
      x, y, rep(40, max(groups, 1)),
      penalty = penalty_ridge(groups = groups), intercept = FALSE, standardize = FALSE
    )
    root <- chol(crossprod(x) + diag(40, p))
    whitened <- backsolve(root, t(x), transpose = TRUE)
    expect_equal(unname(coef(fit)), drop(backsolve(root, whitened %*% y)), tolerance = 1e-10)
    expect_equal(unname(hatvalues(fit)), colSums(whitened^2), tolerance = 1e-10)
  }
})

test_that("standard errors are the same in batches", {
  withr::local_seed(2)
  x <- matrix(rnorm(40 * 4), 40, dimnames = list(paste0("r", 1:40), letters[1:4]))
  y <- rep_len(0:1, 40)
  fits <- list(
    fit_penalized(x, y, 2, binomial(), offset = x[, 1]),
    fit_penalized(x, y, Inf),
    fit_penalized(cbind(x, matrix(rnorm(2000), 40)), y, 9),
    fit_penalized(x, gl(3, 1, 40), 2, "multinomial"),
    fit_penalized(x, cbind(time = rexp(40), status = y), 2, "cox"),
    fit_penalized(x, y, 2, task = gl(2, 20)),
    fit_penalized(x, cbind(y, rnorm(40)), 2),
    fit_penalized(x, y, 2, binomial(), penalty = penalty_generative()),
    fit_penalized(x, y, 2, model = model_mlp(1)),
    fit_penalized(y ~ p * a + q, data.frame(x, y), 2, model = model_nonlinear(c(p = 1, q = 0)))
  )
  errors <- function(fit) {
    limits <- confint(fit, type = "bayes")
    list(predict(fit, se.fit = TRUE), limits, vcov(fit), vcov(fit, "sandwich"))
  }
  whole <- lapply(fits, errors)
  local_constant("batch_entries", 30)
  local_constant("batch_flops", 1)
  expect_equal(lapply(fits, errors), whole)
})

test_that("a problem that does not fit in memory is a classed error", {
  skip_if(exists("C_scratch"), "the sanitizer's allocator is outside R's memory limit")
  withr::local_seed(3)
  x <- matrix(rnorm(6 * 12000), 6)
  y <- rnorm(6)
  fit <- fit_penalized(x, y, 1e4)
  withr::defer(mem.maxVSize(Inf))
  skip_if(mem.maxVSize(1000) != 1000, "the heap is already larger")
  too_large <- function(code) expect_error(code, "more memory", class = "lambdastar_too_large")
  too_large(vcov(fit))
  too_large(asymptotic_moments(x[1, ]))
  too_large(oracle_lambda(x[1, ], family = binomial()))
  too_large(nic_alpha(x, y, penalty = penalty_custom(\(beta) sum(beta^2))))
  too_large(nic_alpha(x, y, model = model_mlp(1)))
  too_large(oracle_lambda(c(0, x[1, ]), x = x))
  too_large(nic_alpha(y ~ 0 + a, data.frame(y = rnorm(28000), a = gl(14000, 2))))
  expect_equal(coef(fit_penalized(x, y, 1e4)), coef(fit))
})

test_that("learning how tasks share shows its progress, and leaves no trace in the fit", {
  withr::local_seed(4)
  x <- matrix(rnorm(60 * 3), 60)
  y <- x[, 1] + rnorm(60)
  for (penalty in list(penalty_tasks(), penalty_tasks(share = "uniform"))) {
    shown <- utils::capture.output(type = "message", {
      fit <- nic_alpha(x, y, task = gl(3, 20), penalty = penalty, control = list(progress = TRUE))
    })
    expect_match(toString(shown), "Sharing tasks: step 1")
    expect_null(upgrade_fit(fit)$problem[["tick"]])
  }
})
