test_that("each form solves the Kronecker problem, for each family", {
  for (form in names(task_forms)) {
    for (family in list(gaussian(), binomial(), poisson())) {
      for (pull in list(NULL, 2.5, NA)) {
        intercept <- !anyNA(pull)
        data <- simulate_tasks(task_forms[[form]]$sizes, task_forms[[form]]$d, family)
        lambda <- 3 * some_lambda(length(task_forms[[form]]$sizes))
        if (intercept) attr(lambda, "intercepts") <- pull
        fit <- with(data, fit_penalized(
          x, y, lambda, family,
          task = task, weights = w, offset = offset, intercept = intercept
        ))
        dense <- with(data, dense_tasks(x, y, task, lambda, family, w, offset, intercept))
        expect_equal(hessian_form(fit), form)
        expect_equal(unname(coef(fit)), dense$coefficients, tolerance = 1e-7)
        expect_equal(unname(hatvalues(fit)), dense$hat, tolerance = 1e-5)
        expect_equal(unname(vcov(fit)), sigma(fit)^2 * dense$inverse, tolerance = 1e-5)
        expect_equal(unname(fit$lambda), lambda)
        expect_equal(unname(fit$task_cov), solve(lambda))
      }
    }
  }
})

test_that("leave-one-out equals real refits at small and very large strengths", {
  for (form in task_forms) {
    data <- simulate_tasks(pmin(form$sizes, 12), form$d)
    for (strength in c(1e-5, 1, 1e9)) {
      lambda <- strength * some_lambda(length(form$sizes))
      refit <- function(at) {
        with(data, fit_penalized(
          x[at, ], y[at], lambda,
          task = task[at], weights = w[at], standardize = FALSE
        ))
      }
      real <- vapply(seq_along(data$y), function(i) {
        predict(refit(-i), data$x[i, ], task = data$task[[i]])
      }, 0)
      expect_equal(fitted(refit(TRUE), loo = TRUE), real, tolerance = 1e-6)
    }
  }
})

test_that("leave-one-out is close to real refits for other families", {
  for (family in list(binomial(), poisson())) {
    data <- simulate_tasks(c(50, 35), 2, family)
    for (strength in c(0.01, 1e9)) {
      refit <- function(at) {
        with(data, fit_penalized(
          x[at, ], y[at], strength * some_lambda(2), family,
          task = task[at], standardize = FALSE
        ))
      }
      real <- vapply(seq_along(data$y), function(i) {
        predict(refit(-i), data$x[i, ], "response", task = data$task[[i]])
      }, 0)
      loss <- sum(family$dev.resids(data$y, real, 1)) / 2
      expect_equal(refit(TRUE)$criterion[["loo"]], loss, tolerance = 0.015)
    }
  }
})

test_that("the ends of the strength and of the covariance are known models", {
  data <- simulate_tasks(c(20, 30, 25), 3)
  given <- function(...) unname(coef(fit_penalized(data$x, data$y, ..., task = data$task)))
  separate <- sapply(split(seq_along(data$y), data$task), \(at) coef(lm(data$y[at] ~ data$x[at, ])))
  expect_equal(given(0), unname(separate))
  expect_equal(given(matrix(0, 3, 3)), unname(separate))
  means <- rbind(unname(tapply(data$y, data$task, mean)), 0, 0, 0)
  expect_equal(given(Inf), means)
  expect_equal(given(diag(Inf, 3)), means)
  expect_equal(given(diag(c(0, Inf, 0))), unname(cbind(separate[, 1], means[, 2], separate[, 3])))
  common <- unname(coef(lm(y ~ 0 + task + x, data)))
  pooled <- rbind(common[1:3], matrix(common[4:6], 3, 3))
  expect_equal(given(0, penalty = penalty_tasks(cov = matrix(1, 3, 3))), pooled)
  expect_equal(given(1e11 * (diag(3) - 1 / 3)), pooled, tolerance = 1e-7)
  laplacian <- 5 * (diag(3) - 1 / 3)
  expect_equal(given(laplacian), with(data, dense_tasks(x, y, task, laplacian))$coefficients)
  expect_equal(given(4, penalty = penalty_ridge()), given(diag(4, 3)))
  expect_equal(given(4, penalty = penalty_tasks("none")), given(diag(4, 3)))
  known <- penalty_tasks(cov = some_lambda(3))
  expect_equal(given(2, penalty = known), given(2 * solve(some_lambda(3))))
  free <- given(Inf, penalty = penalty_ridge(factor = c(v2 = 0)))
  expect_equal(free[3, 1], coef(lm(y ~ x[, 2], data, task == "t01"))[[2]])
})

test_that("a singular covariance stays finite", {
  data <- simulate_tasks(c(20, 30), 3)
  fit <- nic_alpha(data$x, data$y, task = data$task, penalty = penalty_tasks(cov = matrix(1, 2, 2)))
  expect_equal(unname(fit$task_cov), matrix(1 / fit$strengths, 2, 2))
  expect_equal(unname(fit$lambda), matrix(c(Inf, -Inf, -Inf, Inf), 2), ignore_attr = TRUE)
  expect_bad_input(fit_penalized(data$x, data$y, fit$lambda, task = data$task), "cov = ")
})

test_that("a fit's lambda gives the fit back, and the tuned strength is a minimum", {
  for (data in list(simulate_tasks(rep(15, 4), 20), simulate_tasks(rep(14, 12), 4))) {
    for (share in c("plugin", "uniform", "none")) {
      penalty <- penalty_tasks(share)
      fit <- nic_alpha(data$x, data$y, choice = "min", task = data$task, penalty = penalty)
      at <- function(lambda) fit_penalized(data$x, data$y, lambda, task = data$task)
      backwards <- rev(rownames(fit$lambda))
      reordered <- fit$lambda[backwards, backwards]
      attr(reordered, "intercepts") <- attr(fit$lambda, "intercepts")
      expect_equal(coef(at(reordered)), coef(fit), tolerance = 1e-7)
      expect_gt(at(1.1 * fit$lambda)$criterion, fit$criterion)
      expect_gt(at(fit$lambda / 1.1)$criterion, fit$criterion)
    }
  }
})

test_that("the default finds families of small tasks, with many features or few", {
  for (shape in list(c(tasks = 6, d = 60, rows = 40), c(tasks = 40, d = 8, rows = 8))) {
    data <- simulate_tasks(rep(shape[["rows"]], shape[["tasks"]]), shape[["d"]], apart = 0.1)
    y <- data$eta + (data$y - data$eta) / 2
    expect_message(fit <- plugin_ridge(data$x, y, task = data$task), "only")
    error <- function(fit) mean((fitted(fit) - data$eta)^2)
    uniform <- nic_alpha(data$x, y, task = data$task, penalty = penalty_tasks("uniform"))
    expect_lt(error(fit), 0.9 * error(uniform))
    correlations <- cov2cor(fit$task_cov)
    same <- (row(correlations) - col(correlations)) %% 2 == 0
    expect_gt(mean(correlations[same]), mean(correlations[!same]) + 0.3)
  }
})

test_that("order, units and the scale of the weights change nothing", {
  for (family in list(gaussian(), binomial())) {
    for (d in c(3, 16)) {
      data <- simulate_tasks(c(25, 30, 20, 25), d, family, seed = d)
      fit <- with(data, nic_alpha(x, y, family, task = task, weights = w))
      at <- rev(seq_along(data$y))
      renamed <- c(t01 = "d", t02 = "a", t03 = "c", t04 = "b")[data$task]
      other <- with(data, nic_alpha(
        1e8 * x[at, d:1], y[at], family,
        task = renamed[at], weights = 7 * w[at]
      ))
      expect_equal(fitted(other)[at], fitted(fit), tolerance = 1e-3)
    }
  }
})

test_that("awkward tasks have finite fits", {
  data <- simulate_tasks(c(1, 2, 30, 20), 3)
  tuned <- function(x, y, task = data$task, ...) nic_alpha(x, y, ..., task = task)
  expect_true(is.finite(tuned(data$x, data$y)$criterion))
  flat <- tuned(data$x, rep(2, 53))
  expect_equal(unname(coef(flat)), matrix(c(2, 0, 0, 0), 4, 4))
  beta <- coef(tuned(cbind(data$x, data$x[, 1], 5), data$y))
  expect_equal(beta[2, ], beta[5, ])
  expect_equal(unname(beta[6, ]), numeric(4))
  single <- tuned(data$x, data$y, rep(1, 53))
  expect_equal(fitted(single), fitted(nic_alpha(data$x, data$y)), tolerance = 1e-3)
  free <- penalty_tasks(shrink_intercepts = FALSE)
  means <- nic_alpha(y ~ 1, data, task = task, penalty = free)
  expect_equal(unname(fitted(means)), ave(data$y, data$task))
  event <- data$y > 0 & data$task != "t04"
  expect_message(fit <- tuned(data$x, event, family = binomial(), penalty = free), "t04")
  expect_equal(mean(fitted(fit)[data$task == "t04"]), 0.5 / 21, tolerance = 1e-6)
  expect_bad_input(tuned(data$x, logical(53), family = binomial()), "one class")
})

test_that("rounding makes no dip where a small task is interpolated", {
  data <- simulate_tasks(c(2, 3, 30, 20), 3)
  x <- cbind(data$x, data$x[, 1])
  for (cov in list(diag(4) + 1, diag(4), diag(c(1, 1, 1, 0)))) {
    loo <- vapply(10^-(4:13), function(lambda) {
      penalty <- penalty_tasks(cov = cov)
      fit_penalized(x, data$y, lambda, task = data$task, penalty = penalty)$loo_loss
    }, 0)
    expect_gt(min(loo), 0.999 * loo[[1]])
  }
})

test_that("bad arguments are named", {
  data <- simulate_tasks(c(10, 10), 2)
  given <- function(lambda, ...) fit_penalized(data$x, data$y, lambda, ..., task = data$task)
  expect_bad_input(given(diag(3)), "3 rows for 2 tasks")
  expect_bad_input(given(matrix(1:4, 2)), "symmetric")
  expect_bad_input(given(diag(c(1, -1))), "negative")
  expect_bad_input(given(diag(c(1, NA))), "lambda")
  expect_bad_input(given(c(1, 2)), "lambda")
  expect_bad_input(given(-1), "lambda")
  named <- structure(diag(2), dimnames = rep(list(c("t01", "zz")), 2))
  expect_bad_input(given(1, penalty = penalty_tasks(cov = named)), "t02")
  expect_bad_input(penalty_tasks("none", diag(2)), "share")
  expect_bad_input(penalty_tasks(cov = 1:2), "cov")
  expect_bad_input(nic_alpha(data$x, data$y, task = replace(data$task, 3, NA)), "row 3")
  expect_bad_input(nic_alpha(data$x, data$y, task = as.list(data$task)), "task")
  expect_error(nic_alpha(data$x, data$y, penalty = penalty_tasks()), "needs tasks")
  expect_error(oracle_lambda(1:3, penalty = penalty_tasks()), "needs tasks")
  expect_error(
    nic_alpha(data$x, gl(4, 5), "multinomial", task = data$task),
    class = "lambdastar_unsupported"
  )
})

test_that("random shapes give finite fits, which their lambda gives back", {
  for (seed in 1:40) {
    withr::local_seed(seed)
    family <- list(gaussian(), binomial(), poisson())[[seed %% 3 + 1]]
    sizes <- c(30, sample(c(1, 2, 6, 50), sample(0:5, 1), TRUE))
    data <- simulate_tasks(sizes, sample(c(1, 3, 14, 40), 1), family, seed)
    penalty <- penalty_tasks(sample(c("plugin", "uniform", "none"), 1))
    suppressMessages({
      fit <- plugin_ridge(data$x, data$y, family, task = data$task, penalty = penalty)
      again <- fit_penalized(data$x, data$y, fit$lambda, family, task = data$task)
    })
    expect_true(all(is.finite(coef(fit))))
    expect_equal(fitted(again), fitted(fit), tolerance = 1e-5)
  }
})

test_that("a task that separates at faint strengths does not end the search", {
  for (seed in 1:8) {
    data <- simulate_tasks(c(50, 2, 50, 2, 1), 14, binomial(), seed)
    data$y[data$task == "t04"] <- 0:1
    fit <- suppressMessages(with(data, nic_alpha(
      x, y, binomial(),
      task = task, penalty = penalty_tasks("none")
    )))
    expect_true(all(is.finite(fit$path$criterion[fit$path$lambda > 1e-3])))
  }
})
