learned_shape <- function(data, share) {
  problem <- upgrade_fit(fit_penalized(data$x, data$y, Inf, task = data$task))$problem
  first <- replace(separate_shape(task_count(problem$model)), "intercepts", 1)
  native_task_shape(pose_shape(problem, first)$spec, share, first, 1)
}

shape_lambda <- function(shape) {
  structure(unname(shape_matrix(shape, 1 / shape$values, NULL)), intercepts = 1 / shape$intercepts)
}

# An EM step for the slopes and MacKay's for the intercepts, from the whole Hessian.
dense_step <- function(data, lambda) {
  count <- nrow(lambda)
  x <- scale(data$x, scale = weighted_sd(data$x))
  dense <- dense_tasks(x, data$y, data$task, lambda)
  beta <- as.vector(dense$coefficients)
  misfit <- sum((data$y - dense$z %*% beta)^2) + sum(beta * dense$penalty %*% beta)
  dispersion <- misfit / (length(data$y) - 1)
  at <- matrix(seq_along(beta), ncol = count)
  spread <- Reduce(`+`, lapply(2:nrow(at), \(j) dense$inverse[at[j, ], at[j, ]]))
  moment <- crossprod(dense$coefficients[-1, ]) / dispersion + spread
  centring <- diag(count) - 1 / count
  used <- count - 1 - attr(lambda, "intercepts") * sum(centring * dense$inverse[at[1, ], at[1, ]])
  squares <- sum((centring %*% dense$coefficients[1, ])^2) / dispersion
  structure(solve(moment / ncol(x)), intercepts = used / squares)
}

test_that("each form takes the EM steps that the whole Hessian gives", {
  for (data in list(simulate_tasks(c(60, 45, 50), 13), simulate_tasks(c(12, 9, 14), 25))) {
    data$y <- data$y + 2 * (data$task == "t01")
    lambda <- shape_lambda(learned_shape(data, "uniform"))
    for (step in seq_len(ncol(data$x) %/% 6)) lambda <- dense_step(data, lambda)
    expect_equal(shape_lambda(learned_shape(data, "plugin")), lambda, tolerance = 1e-6)
  }
})

test_that("uniform sharing has the variances that maximize the marginal likelihood", {
  data <- simulate_tasks(rep(10, 12), 5, apart = 0.8)
  task <- as.integer(factor(data$task))
  data$y <- data$y + sin(task) + rowSums(scale(data$x)) / 2
  gram <- tcrossprod(scale(data$x, scale = weighted_sd(data$x)))
  same <- outer(task, task, "==")
  contrasts <- helmert_basis(120)
  deviance <- function(logs) {
    v <- exp(logs)
    kernel <- diag(120) + gram * (v[[1]] / 12 + v[[2]] * (same - 1 / 12)) + v[[3]] * same
    root <- chol(crossprod(contrasts, kernel %*% contrasts))
    whitened <- backsolve(root, crossprod(contrasts, data$y), transpose = TRUE)
    119 * log(sum(whitened^2)) + 2 * sum(log(diag(root)))
  }
  shape <- learned_shape(data, "uniform")
  best <- optim(numeric(3), deviance)$value
  expect_lt(deviance(log(c(shape$values[1:2], shape$intercepts))), best + 0.1)
})

test_that("each form has the marginal likelihood of the whole Hessian", {
  for (form in task_forms) {
    data <- simulate_tasks(form$sizes, form$d)
    lambda <- structure(some_lambda(length(form$sizes)), intercepts = 3)
    fit <- with(data, fit_penalized(x, y, lambda, task = task))
    spec <- problem_spec(upgrade_fit(fit)$problem)
    task <- as.integer(factor(data$task))
    gram <- tcrossprod(scale(data$x, scale = weighted_sd(data$x)))
    contrasts <- helmert_basis(length(task))
    evidence <- function(t) {
      kernel <- (gram * solve(lambda)[task, task] + outer(task, task, "==") / 3) / t
      root <- chol(crossprod(contrasts, (diag(length(task)) + kernel) %*% contrasts))
      whitened <- backsolve(root, crossprod(contrasts, data$y), transpose = TRUE)
      ncol(root) * log(sum(whitened^2)) / 2 + sum(log(diag(root)))
    }
    t <- c(Inf, 30, 1, 0.01)
    expect_equal(diff(native_profile(spec, t(t), "reml")$path[, 2]), diff(sapply(t, evidence)))
  }
})

test_that("leave-one-out with shrunken intercepts equals refits under the same penalty", {
  for (form in task_forms) {
    data <- simulate_tasks(c(1, pmin(form$sizes, 12)), form$d)
    for (strengths in list(c(1e-4, 1e-4), c(1, 1), c(1e7, 1e7), c(1e7, 1), c(1, 1e-5))) {
      lambda <- strengths[[1]] * some_lambda(length(form$sizes) + 1)
      attr(lambda, "intercepts") <- strengths[[2]]
      dense <- with(data, dense_tasks(x, y, task, lambda, w = w))
      real <- vapply(seq_along(data$y), function(i) {
        kept <- replace(data$w, i, 0) * dense$z
        hessian <- crossprod(kept, dense$z) + dense$penalty
        sum(dense$z[i, ] * solve(hessian, crossprod(kept, data$y)))
      }, 0)
      fit <- with(data, fit_penalized(x, y, lambda, task = task, weights = w))
      expect_equal(fitted(fit, loo = TRUE), real, tolerance = 1e-5)
    }
  }
})

test_that("small tasks' intercepts are shrunk as far as they are alike", {
  withr::local_seed(1)
  task <- rep(1:100, 3)
  x <- matrix(rnorm(300 * 5), 300)
  noise <- rnorm(300)
  unit <- rnorm(100)
  for (slope in c(0, 0.3)) {
    for (spread in c(0, 0.7, 5, 1e4)) {
      y <- slope * rowSums(x) + spread * unit[task] + noise
      error <- \(eta) mean((eta - (y - noise))^2)
      # Henderson's equations for the true model, with the intercepts' true variance.
      z <- cbind(1, x, outer(task, 1:100, "=="))
      pull <- rep(c(0, 1 / max(spread, 1e-4)^2), c(6, 100))
      best <- z %*% solve(crossprod(z) + diag(pull), crossprod(z, y))
      expect_lt(error(fitted(nic_alpha(x, y, task = task))), error(best) + 0.02)
    }
  }
})

test_that("intercepts that are far apart survive with more features than rows", {
  data <- simulate_tasks(c(12, 9, 14), 25)
  for (gap in 10^(2:8)) {
    y <- data$y + gap * as.integer(factor(data$task))
    fit <- nic_alpha(data$x, y, task = data$task)
    free <- fit_penalized(data$x, y, `attr<-`(fit$lambda, "intercepts", 0), task = data$task)
    expect_lt(max(abs(fitted(fit) - fitted(free))), 0.1)
    expect_gt(fit$edf, 5)
  }
})

test_that("copies and counts teach the shape what their observations do", {
  data <- simulate_tasks(rep(6, 20), 3)
  data$y <- data$y + sin(as.integer(factor(data$task)))
  fit <- \(at) nic_alpha(data$x[at, ], data$y[at], task = data$task[at])
  expect_equal(coef(fit(rep(1:120, 2))), coef(fit(1:120)), tolerance = 1e-2)
  table <- as.data.frame(UCBAdmissions)
  counted <- nic_alpha(Admit ~ Gender, table, binomial(), task = Dept, weights = Freq)
  rows <- nic_alpha(Admit ~ Gender, table[rep(1:24, table$Freq), ], binomial(), task = Dept)
  expect_equal(coef(counted), coef(rows), tolerance = 1e-2)
})

test_that("print() credits the predictors with no gain from shrinking the intercepts", {
  withr::local_seed(2)
  fit <- nic_alpha(matrix(rnorm(600), 300), rnorm(300), task = rep(1:100, 3))
  expect_match(paste(capture.output(fit), collapse = " "), "on\\s+the\\s+intercepts")
  expect_equal(baseline_loss(upgrade_fit(fit)$problem), fit$loo_loss, tolerance = 0.02)
})

test_that("a task of one class needs no added observation once intercepts are shrunk", {
  data <- simulate_tasks(rep(8, 12), 2, binomial())
  data$y[data$task == "t04"] <- 0
  expect_no_message(fit <- with(data, nic_alpha(x, y, binomial(), task = task)))
  dense <- with(data, dense_tasks(x, y, task, fit$lambda, binomial()))
  expect_equal(unname(coef(fit)), dense$coefficients, tolerance = 1e-6)
})

test_that("shrunken intercepts have the ends of their strength, and clusters leave them", {
  data <- simulate_tasks(c(8, 6, 7), 2)
  given <- function(lambda, pull, at = TRUE, ...) {
    lambda <- structure(diag(lambda, 3), intercepts = pull)
    with(data, fit_penalized(x[at, ], y[at], lambda, task = task[at], standardize = FALSE, ...))
  }
  expect_equal(unname(fitted(given(Inf, Inf))), rep(mean(data$y), 21))
  expect_equal(coef(given(0, 1e-9)), coef(given(0, 0)), tolerance = 1e-7)
  cluster <- rep_len(1:7, 21)
  # Centring on the mean row is part of the penalty, so each cluster is given that mean.
  data$x <- apply(data$x, 2, \(column) column - ave(column, cluster))
  real <- unsplit(lapply(split(1:21, cluster), function(at) {
    predict(given(1, 2, -at), data$x[at, ], task = data$task[at])
  }), cluster)
  expect_equal(fitted(given(1, 2, cluster = cluster), loo = TRUE), real)
  for (pull in list(-1, NA, Inf, "a", 1:2)) expect_bad_input(given(1, pull), "intercepts")
  expect_bad_input(penalty_tasks(shrink_intercepts = NA), "shrink_intercepts")
})

test_that("the closed form, a matrix response and no penalty leave the intercepts free", {
  data <- simulate_tasks(c(60, 50), 6)
  wide <- simulate_responses(30, 4)
  fits <- list(
    plugin_ridge(data$x, data$y, task = data$task, calibrate = "never"),
    fit_penalized(data$x, data$y, 0, task = data$task),
    nic_alpha(data$x, data$y, task = data$task, penalty = penalty_tasks("none"))
  )
  for (fit in fits) expect_equal(max(abs(rowsum(residuals(fit), data$task))), 0)
  expect_equal(unname(colSums(residuals(nic_alpha(wide$x, wide$y)))), numeric(3))
})

test_that("learning shows its progress, and refuses a size before it starts", {
  data <- simulate_tasks(c(20, 20, 20), 3)
  shown <- capture.output(
    fit <- nic_alpha(data$x, data$y, task = data$task, control = list(progress = TRUE)),
    type = "message"
  )
  expect_match(shown, "Sharing tasks: step 2", all = FALSE)
  spec <- replace(problem_spec(upgrade_fit(fit)$problem), "largest_side", 2)
  spec$refuse_side <- \(side, ...) stop("a side of ", side)
  expect_error(native_task_shape(spec, "plugin", separate_shape(3), 1), "a side of 6")
})
