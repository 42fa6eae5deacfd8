short_data <- function(n, p, family = "gaussian", seed = 1) {
  set.seed(seed)
  x <- scale(matrix(rnorm(n * p), n) + 0.4 * rnorm(n)) * sqrt(n / (n - 1))
  eta <- drop(x[, 1:4] %*% c(1.2, -1, 0.8, 0.6))
  y <- switch(family,
    gaussian = eta + rnorm(n),
    binomial = rbinom(n, 1, plogis(eta)),
    multinomial = factor(max.col(cbind(eta, 0, x[, 5]) - log(-log(runif(3 * n)))))
  )
  list(x = x[, ], y = y, family = family)
}

fit_short <- function(d, lambda, ..., rows = TRUE) {
  fit_penalized(d$x[rows, ], d$y[rows], lambda, d$family, standardize = FALSE, ...)
}

# Each row's link from the fit without it, and from the fit's own leave-out.
left_out_links <- function(d, lambda, ...) {
  link <- \(i) predict(fit_short(d, lambda, ..., rows = -i), d$x[i, , drop = FALSE])
  list(real = vapply(seq_along(d$y), link, 0), own = fit_short(d, lambda, ...)$loo_eta)
}

left_out_ratio <- function(d, lambda, ...) {
  loss <- \(eta) sum(if (d$family == "gaussian") (d$y - eta)^2 else log1p(exp(eta)) - d$y * eta)
  links <- left_out_links(d, lambda, ...)
  loss(links$own) / loss(links$real)
}

peer_coef <- function(d, lambda, ...) {
  peer <- glmnet::glmnet(d$x, d$y, d$family, lambda = lambda / nrow(d$x), thresh = 1e-16, ...)
  if (d$family == "multinomial") sapply(coef(peer), as.vector) else as.vector(coef(peer))
}

test_that("bounds agree with glmnet, for the lasso and the ridge", {
  skip_if_not_installed("glmnet")
  for (shape in list(c(80, 10), c(30, 200))) {
    for (mix in c(1, 0.3, 0)) {
      d <- short_data(shape[[1]], shape[[2]], "binomial")
      d$x <- d$x * rep(seq(0.5, 3, length.out = ncol(d$x)), each = nrow(d$x))
      lower <- rep_len(c(0, -0.05, -Inf), ncol(d$x))
      penalty <- penalty_lasso(mix)
      fit <- fit_penalized(d$x, d$y, 2, "binomial", penalty = penalty, lower = lower, upper = 0.2)
      peer <- peer_coef(d, 2, alpha = mix, lower.limits = lower, upper.limits = 0.2)
      expect_equal(unname(coef(fit)), peer, tolerance = 1e-5)
      expect_true(all(coef(fit)[-1] >= lower & coef(fit)[-1] <= 0.2))
    }
  }
})

test_that("bounds hold with no strength, and on columns that are not penalized", {
  fit <- fit_penalized(mpg ~ wt + qsec + drat, mtcars, 0, lower = c(wt = -3), upper = c(drat = 0))
  rest <- coef(lm(I(mpg + 3 * wt) ~ qsec, mtcars))
  expect_equal(unname(coef(fit)), unname(c(rest[[1]], -3, rest[[2]], 0)))
  free <- penalty_ridge(factor = c(wt = 0))
  fit <- fit_penalized(mpg ~ wt + qsec, mtcars, Inf, penalty = free, lower = -3)
  expect_equal(unname(coef(fit)), c(mean(mtcars$mpg + 3 * mtcars$wt), -3, 0))
  for (fitter in list(nic_alpha, plugin_ridge)) {
    fit <- suppressMessages(fitter(mpg ~ wt + hp + factor(gear), mtcars, lower = 0))
    expect_identical(unname(coef(fit)[c("wt", "hp")]), c(0, 0))
    expect_gt(coef(fit)[["factor(gear)4"]], 1)
  }
})

test_that("a row leaves a bounded or a relaxed fit exactly, under squared loss", {
  for (d in list(short_data(40, 8), short_data(30, 60))) {
    for (given in list(
      list(lower = 0, upper = 0.5), list(penalty = penalty_lasso(), lower = -0.3, upper = 0.5),
      list(penalty = penalty_lasso(relax = 1)), list(penalty = penalty_lasso(relax = 0.5))
    )) {
      links <- do.call(left_out_links, c(list(d, 6), given))
      expect_equal(links$own, links$real, tolerance = 1e-5)
    }
  }
})

test_that("the left-out loss is that of refits, with far more columns than rows", {
  gaussian <- short_data(50, 1000)
  classes <- short_data(80, 600, "binomial")
  grouped <- \(d) penalty_lasso(groups = rep(seq_len(ncol(d$x) / 4), each = 4))
  ratios <- c(
    left_out_ratio(gaussian, 12, penalty = grouped(gaussian)),
    left_out_ratio(classes, 6, penalty = grouped(classes)),
    left_out_ratio(gaussian, 20, penalty = penalty_lasso(relax = 1)),
    left_out_ratio(classes, 11, penalty = penalty_lasso(relax = 0.5)),
    left_out_ratio(gaussian, 12, penalty = penalty_lasso(), lower = 0)
  )
  expect_lt(max(abs(ratios - 1)), 0.05)
  # With many more coefficients off their bounds than rows, a row takes only a Newton step.
  expect_equal(left_out_ratio(gaussian, 200, lower = 0), 1, tolerance = 0.1)
})

test_that("the relaxed lasso agrees with glmnet", {
  skip_if_not_installed("glmnet")
  for (family in c("gaussian", "binomial")) {
    d <- short_data(100, 30, family)
    peer <- glmnet::glmnet(d$x, d$y, family, lambda = c(0.2, 0.08), thresh = 1e-16)
    peer <- glmnet::relax.glmnet(peer, x = d$x, y = d$y, family = family, thresh = 1e-16)
    fit <- fit_short(d, 8, penalty = penalty_lasso(relax = 0.75))
    expect_equal(unname(coef(fit)), as.vector(coef(peer, 0.08, gamma = 0.25)), tolerance = 1e-5)
  }
})

test_that("the group lasso meets its KKT conditions", {
  for (d in list(short_data(100, 20, "binomial"), short_data(30, 200))) {
    groups <- rep_len(c(1:7, 1:3), ncol(d$x)) + 7 * ((seq_len(ncol(d$x)) - 1) %/% 10)
    for (mix in c(1, 0.6)) {
      fit <- fit_short(d, 4, penalty = penalty_lasso(mix, groups = groups))
      beta <- coef(fit)[-1]
      unit <- if (d$family == "gaussian") sqrt(mean((d$y - mean(d$y))^2)) else 1
      slope <- drop(crossprod(d$x, d$y - fitted(fit))) / 4 - (1 - mix) * beta / unit
      slope <- slope / (mix * sqrt(ave(beta, groups, FUN = length)))
      size <- \(v) sqrt(ave(v^2, groups, FUN = sum))
      kept <- size(beta) > 0
      expect_true(any(kept) && !all(kept) && all(beta[kept] != 0))
      expect_equal(unname(slope[kept]), unname(beta / size(beta))[kept], tolerance = 1e-5)
      expect_lt(max(size(slope)[!kept]), 1)
    }
  }
})

test_that("a group spans classes and tasks, as in glmnet", {
  skip_if_not_installed("glmnet")
  whole <- penalty_lasso(groups = "terms")
  d <- short_data(90, 12, "multinomial")
  peer <- peer_coef(d, 6, type.multinomial = "grouped")
  expect_equal(coef(fit_short(d, 6, penalty = whole)), peer, tolerance = 1e-5, ignore_attr = TRUE)
  y <- d$x[, 1:3] %*% matrix(rnorm(6), 3) + rnorm(180)
  peer <- glmnet::glmnet(d$x, y, "mgaussian", lambda = 15 / 90, thresh = 1e-16)
  expect_equal(
    coef(fit_penalized(d$x, y, 15, penalty = whole)), sapply(coef(peer), as.vector),
    tolerance = 1e-5, ignore_attr = TRUE
  )
})

test_that("a factor enters whole, whichever level is its reference", {
  d <- transform(mtcars, carb = factor(pmin(carb, 4)), gear = factor(gear))
  fit <- \(d) nic_alpha(mpg ~ wt + carb + gear, d, penalty = penalty_lasso(groups = "terms"))
  expect_equal(fitted(fit(d)), fitted(fit(transform(d, carb = relevel(carb, "3")))))
  kept <- colSums(coef_path(fit(d))[paste0("carb", 2:4), ] != 0)
  expect_setequal(kept, c(0, 3))
  expect_output(print(fit(d)), "keeps [1-3] of 3 variables")
})

test_that("the path, coef() and predict() solve at any strength", {
  d <- short_data(60, 20, "multinomial")
  for (penalty in list(penalty_lasso(), penalty_ridge())) {
    fit <- nic_alpha(d$x, d$y, d$family, penalty = penalty)
    at <- \(lambda) fit_penalized(d$x, d$y, lambda, d$family, penalty = penalty)
    expect_equal(coef(fit, lambda = 3), coef(at(3)))
    expect_equal(predict(fit, d$x, "response", lambda = 3), predict(at(3), d$x, "response"))
    expect_equal(
      coef_path(fit, c(3, Inf, 7)), sapply(c(3, Inf, 7), \(lambda) coef(at(lambda))),
      tolerance = 1e-6, ignore_attr = TRUE
    )
    path <- coef_path(fit)
    expect_equal(unname(path[, attr(path, "lambda") == fit$lambda][1:21]), unname(coef(fit)[, 1]))
  }
})

test_that("the path has sizes, and max_size limits the choice", {
  d <- short_data(100, 40)
  free <- nic_alpha(d$x, d$y, penalty = penalty_lasso())
  expect_equal(free$path$size, unname(colSums(coef_path(free, free$path$lambda)[-1, ] != 0)))
  expect_gt(sum(coef(free)[-1] != 0), 4)
  for (most in c(2, 4)) {
    fit <- nic_alpha(d$x, d$y, penalty = penalty_lasso(max_size = most))
    expect_equal(sum(coef(fit)[-1] != 0), most)
  }
  expect_equal(coef(fit, lambda = free$lambda), coef(free), tolerance = 1e-6)
  printed <- capture.output(summary(fit))
  expect_match(printed, "keeps 4 of 40 columns", all = FALSE)
  expect_length(grep("^x?[0-9V]+ ", printed), 4)
})

test_that("a tuned mix or relaxation is the best of its values, and stays with the fit", {
  d <- short_data(100, 40)
  d$dense <- drop(d$x %*% rep(0.2, 40)) + rnorm(100)
  tune <- \(y, ...) nic_alpha(d$x, y, penalty = penalty_lasso(...), choice = "min")
  net <- tune(d$dense, mix = "tuned")
  each <- vapply(c(1, 0.5, 0.2, 0.05), \(mix) tune(d$dense, mix = mix)$criterion, 0)
  expect_equal(unname(net$criterion), min(each))
  expect_lt(net$mix, 0.5)
  relaxed <- tune(d$y, relax = TRUE)
  expect_gt(relaxed$relax, 0)
  expect_identical(unname(which(coef(relaxed)[-1] != 0)), 1:4)
  expect_lt(relaxed$criterion, tune(d$y)$criterion)
  for (fit in list(net, relaxed)) {
    expect_equal(coef(fit, lambda = fit$lambda), coef(fit), tolerance = 1e-6)
    expect_equal(min(fit$path$criterion), unname(fit$criterion))
    expect_equal(predict(slim(fit), d$x), predict(fit, d$x))
    expect_s3_class(cross_validate(fit, folds = 2), class(cross_validate(tune(d$y), folds = 2)))
  }
})

test_that("bad settings name their argument", {
  bad <- \(code, argument) expect_error(code, argument, class = "lambdastar_error")
  cars <- \(...) nic_alpha(mpg ~ wt + hp + qsec, mtcars, ...)
  bad(penalty_lasso(mix = "best"), "`mix`")
  bad(penalty_lasso(relax = NA), "`relax`")
  bad(penalty_lasso(0.5, relax = TRUE), "`relax`")
  bad(penalty_lasso(max_size = 1.5), "`max_size`")
  bad(penalty_lasso(0, groups = "terms"), "`mix`")
  bad(cars(lower = 1), "`lower`")
  bad(cars(upper = c(weight = 1)), "`upper`")
  bad(cars(lower = 0, penalty = penalty_lasso(groups = "terms")), "`lower`")
  bad(cars(penalty = penalty_lasso(factor = 1:3, groups = c(1, 1, 2))), "`factor`")
  bad(cars(penalty = penalty_lasso(factor = c(0, 0, 1), max_size = 1)), "`max_size`")
  bad(fit_penalized(mpg ~ wt, mtcars, 1, penalty = penalty_lasso(relax = TRUE)), "`relax`")
  bad(fit_penalized(mpg ~ wt, mtcars, -1, lower = 0), "`lambda`")
  bad(coef(cars(), lambda = 1:2), "coef_path")
  bad(coef(slim(cars()), lambda = 1), "slim")
  bad(coef_path(cars(), NA), "`lambda`")
})

test_that("bounds, groups and relaxing go with Cox's model, ordered classes and clusters", {
  skip_if_not_installed("survival")
  d <- short_data(90, 12)
  time <- survival::Surv(rexp(90, exp(d$y / 2)), rbinom(90, 1, 0.8))
  relaxed <- penalty_lasso(relax = 1)
  fit <- fit_penalized(d$x, time, 15, "cox", penalty = relaxed)
  kept <- coef(fit) != 0
  expect_equal(coef(fit)[kept], coef(survival::coxph(time ~ d$x[, kept])), ignore_attr = TRUE)
  expect_gt(fit$loo_loss, fit$loss)
  grade <- cut(d$y, c(-Inf, -1, 1, Inf), ordered_result = TRUE)
  ordinal <- \(...) coef(fit_penalized(d$x, grade, 3, "ordinal", ...))
  expect_equal(ordinal(lower = -100, upper = 100), ordinal(), tolerance = 1e-6)
  alone <- penalty_lasso(groups = "terms")
  expect_equal(ordinal(penalty = alone), ordinal(penalty = penalty_lasso()), tolerance = 1e-6)
  for (cluster in list(rep(1:30, 3), rep(1:3, 30))) {
    real <- lapply(split(1:90, cluster), \(at) {
      predict(fit_short(d, 10, penalty = relaxed, rows = -at), d$x[at, ])
    })
    own <- fit_short(d, 10, penalty = relaxed, cluster = cluster)$loo_eta
    expect_equal(own, unsplit(real, cluster), tolerance = 1e-5, ignore_attr = TRUE)
  }
})

test_that("rare words may enter and leave a large sparse lasso", {
  skip_if_not_installed("Matrix")
  set.seed(1)
  words <- sample(800, 400 * 15, TRUE, 1 / (1:800 + 5))
  x <- Matrix::sparseMatrix(rep(1:400, each = 15), words, x = 1, dims = c(400, 800))
  eta <- as.vector(x %*% (rnorm(800) * (runif(800) < 0.2)))
  responses <- list(gaussian = eta + rnorm(400), binomial = rbinom(400, 1, plogis(2 * eta)))
  for (family in names(responses)) {
    loss <- \(limit) {
      fit_penalized(
        x, responses[[family]], c(gaussian = 15, binomial = 6)[[family]], family,
        penalty = penalty_lasso(), control = list(factor_limit = limit)
      )$loo_loss
    }
    expect_equal(loss(50), loss(2000), tolerance = 0.03)
  }
})
