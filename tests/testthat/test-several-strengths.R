test_that("groups give the closed form, tall or wide, with strengths of 0 and Inf", {
  faint <- c(a = 1e-13, b = 3, c = 40)
  for (p in c(9, 60)) {
    d <- grouped_data(40, p, gaussian())
    for (lambda in list(c(a = 2, b = 30, c = 0.1), c(c = 5, b = Inf, a = 0), faint)) {
      fit <- fit_penalized(d$x, d$y, lambda, penalty = d$penalty, weights = d$w)
      kept <- is.finite(lambda[d$groups])
      s <- diag(lambda[d$groups] * weighted_sd(d$x, d$w)^2)[kept, kept]
      expected <- penalized_least_squares(d$x[, kept], d$y, s, d$w)
      expect_equal(unname(coef(fit)), replace(numeric(p + 1), c(TRUE, kept), expected))
    }
  }
})

test_that("the n x n form agrees with the dense one", {
  for (family in list(gaussian(), binomial(), poisson(), Gamma("log"))) {
    d <- grouped_data(30, 45, family)
    penalty <- penalty_ridge(0.01, factor = c(v1 = 0, v20 = 3), groups = d$groups)
    fit <- fit_penalized(d$x, d$y, c(3, 20, Inf), family, penalty = penalty, weights = d$w)
    expect_identical(hessian_form(fit), "wide")
    spec <- problem_spec(upgrade_fit(fit)$problem, fit$theta)
    for (criterion in c("loo", "reml")) {
      run <- \(idle) native_fit(spec, "none", fit$strengths, criterion, idle = idle)
      kept <- c("loo_loss", "loo_eta", "hat", "trace")
      expect_equal(run(FALSE)$trial[["value"]], run(TRUE)$trial[["value"]], tolerance = 1e-6)
      expect_identical(run(TRUE)$form, "dense")
      expect_equal(run(FALSE)[kept], run(TRUE)[kept], tolerance = 1e-6)
    }
    job <- list(lambda = fit$strengths, theta = fit$theta, vectors = diag(46))
    expect_equal(.Call(C_solve, spec, job), .Call(C_solve, spec, c(job, idle = TRUE)))
  }
})

test_that("groups far wider than the size limit fit, and a zero strength interpolates", {
  d <- grouped_data(12, 18000, gaussian())
  fit <- fit_penalized(d$x, d$y, c(1e3, 1e4, 1e5), penalty = d$penalty)
  expect_true(all(predict(fit, d$x[1:2, ], se.fit = TRUE)$se.fit > 0))
  for (least in c(0, 1e-15)) {
    loose <- fit_penalized(d$x, d$y, c(least, 1, 1), penalty = d$penalty)
    expect_equal(unname(fitted(loose)), d$y, tolerance = 1e-6)
  }
})

test_that("every criterion is tuned to a minimum below that of one ridge", {
  for (family in list(gaussian(), binomial("probit"), poisson())) {
    for (p in c(12, 90)) {
      d <- grouped_data(80, p, family, seed = 2)
      for (criterion in if (p < 80) criteria else c("loo", "reml")) {
        tune <- \(penalty) {
          nic_alpha(
            d$x, d$y, family,
            criterion = criterion, choice = "min", penalty = penalty, weights = d$w
          )
        }
        fit <- tune(d$penalty)
        expect_named(fit$lambda, c("a", "b", "c"))
        expect_local_minimum(fit)
        expect_lt(fit$criterion, tune(penalty_ridge())$criterion)
      }
    }
  }
})

test_that("the exact gradient leads to a minimum where penalties overlap", {
  d <- grouped_data(150, 12, binomial())
  both <- list(penalty_ridge(), penalty_quadratic(roughness(6, 1, paste0("v", 7:12))))
  for (criterion in c("loo", "nic", "reml")) {
    expect_local_minimum(
      nic_alpha(d$x, d$y, binomial(), criterion = criterion, choice = "min", penalty = both)
    )
  }
})

test_that("a useless group ends at Inf, even when one ridge would remove everything", {
  d <- simulate_glm(100, 41)
  noise <- residuals(lm(d$y ~ d$x))
  penalty <- penalty_ridge(groups = c(v1 = "signal"))
  y <- noise + 0.2 * residuals(lm(d$x[, 1] ~ d$x[, -1]))
  expect_identical(nic_alpha(d$x, noise, penalty = penalty)$lambda, c(signal = Inf, other = Inf))
  expect_identical(nic_alpha(d$x, y)$lambda, Inf)
  lambda <- nic_alpha(d$x, y, choice = "min", penalty = penalty)$lambda
  expect_true(is.finite(lambda[["signal"]]) && lambda[["other"]] == Inf)
  expect_equal(unname(fitted(nic_alpha(d$x, rep(2, 100), penalty = penalty))), rep(2, 100))
})

test_that("a strength that only hurts ends at exactly 0", {
  d <- simulate_glm(90, 4)
  both <- list(penalty_ridge(), penalty_quadratic(roughness(4, 1)))
  fit <- nic_alpha(d$x, d$y, choice = "min", penalty = both)
  expect_identical(fit$lambda[["quadratic"]], 0)
  expect_equal(fit$lambda[["ridge"]], nic_alpha(d$x, d$y, choice = "min")$lambda, tolerance = 5e-3)
})

test_that("a column that separates its rows keeps a sensible probability", {
  for (family in list(binomial(), poisson())) {
    d <- simulate_glm(200, 2, family)
    x <- cbind(d$x, pure = rep(0:1, c(180, 20)))
    for (cluster in list(NULL, rep(1:100, 2))) {
      fit <- nic_alpha(
        x, d$y * (1 - x[, 3]), family,
        cluster = cluster, penalty = penalty_ridge(groups = 1:3)
      )
      expect_gt(mean(fitted(fit)[181:200]), 1e-4)
      expect_lt(mean(fitted(fit)[181:200]), 1 / 20)
    }
  }
})

test_that("the fit to separated rows does not depend on the response's units", {
  d <- simulate_glm(200, 5, poisson())
  x <- cbind(d$x, pure = rep(0:1, c(192, 8)))
  slopes <- function(unit, penalty) {
    coef(nic_alpha(x, unit * d$y * (1 - x[, 6]), quasipoisson(), penalty = penalty))[2:6]
  }
  for (penalty in list(penalty_ridge(), penalty_ridge(groups = c(pure = "pure")))) {
    expect_equal(slopes(1e-4, penalty), slopes(1, penalty), tolerance = 0.1)
  }
})

test_that("one strong column is found among noise that drives the common strength to Inf", {
  withr::local_seed(4)
  x <- matrix(rnorm(45 * 501), 45)
  y <- 3 * x[, 1] + rnorm(45)
  expect_identical(nic_alpha(x, y)$lambda, Inf)
  fit <- nic_alpha(x, y, penalty = penalty_ridge(groups = c(1, rep(2:3, 250))))
  expect_equal(coef(fit)[[2]], 3, tolerance = 0.2)
  withr::local_seed(5)
  x <- matrix(rnorm(45 * 501), 45)
  y <- 3 * x[, 1] + rnorm(45)
  fit <- nic_alpha(x, y, penalty = penalty_ridge(groups = c(1, rep(2:6, 100))))
  expect_equal(coef(fit)[[2]], 3, tolerance = 0.4)
})

test_that("several strengths minimise the stable cost plus their hyperprior", {
  for (family in list(gaussian(), binomial(), poisson())) {
    d <- simulate_glm(100, 6, family, signal = 1.5)
    penalty <- penalty_ridge(groups = 1:6)
    one <- nic_alpha(d$x, d$y, family)
    nats <- function(gone) {
      fit <- fit_penalized(d$x, d$y, one$lambda * exp(gone), family, penalty = penalty)
      stable_nats(fit, family, d$y) + sum(1 / (1 / (1 + log(6)) + 2 / gone^2))
    }
    best <- optim(rep(0.01, 6), nats, method = "BFGS", control = list(reltol = 1e-12))
    lambda <- nic_alpha(d$x, d$y, family, penalty = penalty)$lambda
    expect_equal(unname(lambda), one$lambda * exp(best$par), tolerance = 0.01)
  }
})

test_that("a strength for each column predicts about as well as one, even on few rows", {
  for (family in list(gaussian(), binomial())) {
    losses <- sapply(1:4, function(seed) {
      d <- simulate_glm(600, 50, family, seed = seed)
      sapply(list(penalty_ridge(), penalty_ridge(groups = 1:50)), function(penalty) {
        fit <- nic_alpha(d$x[1:80, ], d$y[1:80], family, penalty = penalty)
        mean(family$dev.resids(d$y[-(1:80)], predict(fit, d$x[-(1:80), ], type = "response"), 1))
      })
    })
    expect_lt(mean(losses[2, ]), 1.1 * mean(losses[1, ]))
  }
})

test_that("REML's strengths are at its plain minimum", {
  each <- penalty_ridge(groups = "terms")
  expect_local_minimum(nic_alpha(mpg ~ ., mtcars, criterion = "reml", penalty = each))
})

test_that("classes and clusters are tuned by differences", {
  d <- grouped_data(90, 9, gaussian())
  tune <- \(...) nic_alpha(d$x, ..., choice = "min", penalty = d$penalty)
  expect_local_minimum(tune(cut(d$y, 3), "multinomial"))
  d <- grouped_data(150, 9, gaussian())
  expect_local_minimum(tune(d$y, cluster = rep(1:50, 3)))
})

test_that("a quadratic penalty on classes is the same on its axes and off them", {
  d <- simulate_glm(90, 5)
  smooth <- penalty_quadratic(roughness(5))
  fit <- \(penalty, lambda) {
    coef(fit_penalized(d$x, cut(d$y, 3), lambda, "multinomial", penalty = penalty))
  }
  expect_equal(fit(list(smooth, smooth), c(5, 15)), fit(smooth, 20), tolerance = 1e-6)
  custom <- penalty_custom(\(b) sum(b^2) / 2, \(b) b, \(b) diag(length(b)))
  expect_equal(fit(custom, 20), fit(penalty_quadratic(diag(5)), 20), tolerance = 1e-6)
})

test_that("REML picks mgcv's strengths", {
  skip_if_not_installed("mgcv")
  for (family in list(gaussian(), binomial(), poisson())) {
    d <- grouped_data(300, 18, family)
    blocks <- list(a = d$x[, 1:6], b = d$x[, 7:12])
    theirs <- mgcv::gam(
      y ~ a + b, family, c(blocks, d["y"]),
      paraPen = lapply(blocks, \(block) list(diag(6))), method = "REML"
    )
    ours <- nic_alpha(
      d$x[, 1:12], d$y, family,
      criterion = "reml", standardize = FALSE, penalty = penalty_ridge(groups = d$groups[1:12])
    )
    expect_equal(ours$lambda / theirs$sp, c(a = 1, b = 1), tolerance = 3e-3)
  }
})

test_that("leave-one-out follows real refits at small and very large strengths", {
  soft <- penalty_custom(
    \(b) sum(sqrt(1 + b^2) - 1), \(b) b / sqrt(1 + b^2), \(b) diag((1 + b^2)^-1.5)
  )
  smooth <- penalty_quadratic(roughness(6))
  groups <- penalty_ridge(groups = rep(1:2, 3))
  penalties <- list(groups, smooth, list(smooth, penalty_ridge()), soft)
  for (family in list(gaussian(), binomial())) {
    d <- simulate_glm(60, 6, family)
    for (penalty in penalties) {
      for (lambda in c(0.1, 1e7)) {
        refit <- \(rows) {
          x <- d$x[rows, ]
          fit_penalized(x, d$y[rows], lambda, family, penalty = penalty, standardize = FALSE)
        }
        exact <- sum(family$dev.resids(d$y, family$linkinv(refit_eta(d$x, refit)), 1)) / 2
        tolerance <- if (family$family == "gaussian") 1e-5 else 0.015
        expect_equal(refit(1:60)$criterion[["loo"]], exact, tolerance = tolerance)
      }
    }
  }
})

test_that("the vector oracle minimises the exact risk of normal means", {
  theta <- c(1, 2, 2, 0.5, -0.5, 1)
  s <- roughness(6, 1)
  penalty <- list(size = penalty_ridge(groups = rep(1:2, each = 3)), rough = penalty_quadratic(s))
  n <- 1e5
  excess <- function(lambda) {
    keep <- solve(diag(6) + (diag(rep(lambda[1:2], each = 3)) + lambda[[3]] * s) / n)
    n^2 * (sum((keep %*% theta - theta)^2) + (sum(keep^2) - 6) / n) / 2
  }
  best <- optim(c(1, 1, 1), excess, method = "BFGS", control = list(ndeps = rep(0.01, 3)))
  lambda <- oracle_lambda(theta, penalty = penalty)
  expect_named(lambda, c("size.1", "size.2", "rough"))
  expect_equal(unname(lambda), best$par, tolerance = 2e-3)
  risk <- asymptotic_risk(theta, penalty = list(both = penalty), lambda = c(1, 2, 3))
  expect_equal(c(risk$oracle, risk$risk), c(best$value, excess(1:3)), tolerance = 1e-3)
})

test_that("the plugin and the shift take several strengths", {
  x <- diag(8)
  y <- c(3, -2, 4, 1, 0.5, -1, 1, 2)
  fit <- plugin_ridge(
    x, y,
    sigma = 1, calibrate = "never", intercept = FALSE, standardize = FALSE,
    penalty = penalty_ridge(groups = rep(1:2, each = 4))
  )
  expect_equal(unname(fit$lambda), (4 - 2) / c(sum(y[1:4]^2), sum(y[5:8]^2)))

  d <- grouped_data(400, 6, poisson())
  at <- \(lambda) fit_penalized(d$x, d$y, lambda, poisson(), penalty = d$penalty)
  lambda <- c(c = 0.03, a = 0.01, b = 0.02)
  expect_equal(estimator_shift(at(0), lambda), coef(at(lambda)) - coef(at(0)), tolerance = 1e-3)
})

test_that("groups are named by term, and do not depend on a factor's reference level", {
  cars <- transform(mtcars, cyl = factor(cyl))
  fit <- \(data) nic_alpha(mpg ~ cyl + wt + qsec, data, penalty = penalty_ridge(groups = "terms"))
  expect_named(fit(cars)$lambda, c("cyl", "wt", "qsec"))
  expect_equal(fitted(fit(transform(cars, cyl = relevel(cyl, "8")))), fitted(fit(cars)))
  expect_output(print(fit(cars)), "cyl = ")
  withr::local_pdf(NULL)
  expect_s3_class(plot(fit(cars)), "data.frame")
})

test_that("the units of a penalty in a list do not change the fit", {
  d <- grouped_data(100, 12, gaussian())
  fit <- \(unit) {
    nic_alpha(d$x, d$y, penalty = list(penalty_ridge(), penalty_quadratic(unit * roughness(12))))
  }
  expect_named(fit(1)$lambda, c("ridge", "quadratic"))
  expect_equal(coef(fit(1e9)), coef(fit(1)), tolerance = 1e-5)
})

test_that("bad groups and lists are refused", {
  fit <- \(penalty) nic_alpha(mpg ~ wt + hp + qsec, mtcars, penalty = penalty)
  expect_bad_input(penalty_ridge(groups = c(1, NA)), "`groups`")
  expect_bad_input(fit(penalty_ridge(groups = 1:2)), "2 values for 3 columns")
  expect_bad_input(fit(penalty_ridge(groups = c(weight = 1))), "weight")
  expect_bad_input(fit(list()), "empty")
  expect_bad_input(fit(list(penalty_ridge(), 1)), "`penalty`")
  expect_bad_input(fit(list(a = penalty_ridge(), a = penalty_ridge())), "twice")
})

test_that("infinite ridges with different targets meet where equal large ones do", {
  d <- simulate_glm(40, 2)
  ridges <- list(penalty_ridge(target = 1), penalty_ridge(target = c(5, -3), factor = c(3, 0)))
  fit <- function(lambda, penalty) coef(fit_penalized(d$x, d$y, lambda, penalty = penalty))
  expect_equal(fit(Inf, ridges)[-1], c(v1 = 4, v2 = 1))
  expect_equal(fit(Inf, rev(ridges)), fit(Inf, ridges))
  expect_equal(fit(1e10, ridges), fit(Inf, ridges), tolerance = 1e-6)
})
