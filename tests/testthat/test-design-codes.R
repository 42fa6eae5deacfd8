# A factor that is held as codes, against the dense design of the same formula.

skip_if_not_installed("Matrix")

with_least_work <- function(work, code) {
  old <- least_held_work
  utils::assignInNamespace("least_held_work", work, "lambdastar")
  on.exit(utils::assignInNamespace("least_held_work", old, "lambdastar"))
  suppressMessages(code)
}

both_routes <- function(code) {
  code <- substitute(code)
  caller <- parent.frame()
  lapply(c(held = 0, dense = Inf), \(work) with_least_work(work, eval(code, caller)))
}

expect_same <- function(fits, read, tolerance = 1e-6) {
  testthat::expect_equal(read(fits$held), read(fits$dense), tolerance = tolerance)
}

level_data <- function(n = 300, levels = 40) {
  set.seed(n + levels)
  codes <- c(seq_len(levels), sample(levels, n - levels, TRUE, seq_len(levels)))
  d <- data.frame(
    a = rnorm(n) + codes / levels, f = factor(sprintf("l%04d", codes)), b = rexp(n),
    g = factor(sample(letters[1:3], n, TRUE)), w = runif(n, 0.5, 2), id = sample(60, n, TRUE)
  )
  d$nested <- rnorm(levels)[codes]
  eta <- 0.8 * rnorm(levels)[codes] + 0.5 * d$a - 0.3 * d$b
  cbind(d, y = eta + rnorm(n), z = rbinom(n, 1, plogis(eta)), k = rpois(n, exp(eta)))
}

d <- level_data()
by_term <- penalty_ridge(groups = c(f = "f"))
summaries <- \(fit) fit[c("coefficients", "lambda", "criterion", "edf", "loo_eta", "hat")]

test_that("a large factor is held by default, and matches the mixed model's closed form", {
  big <- level_data(3000, 400)
  fit <- fit_penalized(y ~ f, big, lambda = 5, penalty = penalty_ridge(), standardize = FALSE)
  expect_s4_class(fit$problem$x, "dgCMatrix")
  sizes <- tabulate(big$f)
  means <- as.vector(tapply(big$y, big$f, mean))
  kept <- sizes / (sizes + 5 * 400 / 399)
  centre <- weighted.mean(means, kept)
  expect_equal(unname(fitted(fit)), (centre + kept * (means - centre))[big$f])
  expect_true(is.matrix(nic_alpha(y ~ f, d)$problem$x))
})

test_that("given strengths give the dense fit, under any sparse contrasts", {
  codings <- list(
    "contr.treatment", "contr.sum", "contr.SAS", contr.sum, contr.treatment(40, base = 7)
  )
  for (coding in codings) {
    fits <- both_routes(fit_penalized(
      y ~ a * g + f + splines::ns(b, 3), d,
      lambda = 20, weights = w, contrasts = list(f = coding)
    ))
    expect_s4_class(fits$held$problem$x, "dgCMatrix")
    expect_true(is.matrix(fits$dense$problem$x))
    expect_same(fits, summaries)
    expect_same(fits, model.matrix)
    expect_same(fits, vcov)
    new <- transform(d[1:5, ], f = c("l0001", "l0040", "new", NA, "l0007"))
    expect_same(fits, \(fit) predict(fit, new, se.fit = TRUE, unseen = "average"))
    expect_same(fits, \(fit) predict(slim(fit), new[-3, ]))
    expect_error(predict(fits$held, new), "not seen", class = "lambdastar_bad_input")
  }
})

test_that("the form of H agrees at every kind of strength", {
  grid <- c(0, 3, Inf)
  for (lambda in c(Map(c, rep(grid, 3), rep(grid, each = 3)), list(c(-1, 2)))) {
    fits <- both_routes(fit_penalized(y ~ a + f + g, d, lambda = lambda, penalty = by_term))
    expect_same(fits, summaries)
    expect_same(fits, \(fit) predict(fit, d[1:3, ], se.fit = TRUE))
  }
  expect_error(
    with_least_work(0, fit_penalized(y ~ a + f, d, lambda = c(-200, 1), penalty = by_term)),
    class = "lambdastar_no_fit"
  )
})

test_that("a loss that curves downwards in some rows has the dense fit", {
  fits <- both_routes(nic_alpha(z ~ a + f, d, binomial("cauchit"), choice = "min"))
  expect_same(fits, summaries, 1e-3)
})

test_that("a column that the levels determine is seen to be", {
  free <- penalty_ridge(factor = c(f = 0, nested = 0))
  fits <- both_routes(fit_penalized(y ~ a + nested + f, d, lambda = 2, penalty = free))
  expect_same(fits, \(fit) list(fitted(fit), fit$edf, is.na(vcov(fit))))
})

test_that("each criterion chooses the strengths of the dense route", {
  cases <- list(
    list(y ~ a + b + f, gaussian()), list(z ~ f + a + g, binomial()), list(k ~ a + f, poisson())
  )
  for (case in cases) {
    for (criterion in c("loo", "reml", "nic")) {
      fits <- both_routes(nic_alpha(case[[1]], d, case[[2]], criterion = criterion, choice = "min"))
      expect_same(fits, \(fit) fit$criterion)
      expect_same(fits, summaries, 1e-3)
      # The slopes are the same, so the descent takes the same steps. NIC runs down to rounding.
      if (criterion != "nic") expect_same(fits, \(fit) fit$path$lambda, 1e-3)
    }
  }
  expect_same(both_routes(nic_alpha(y ~ f, d)), summaries, 1e-3)
})

test_that("the methods agree with those of the dense route", {
  d$w[1:2] <- 0
  d$a[[5]] <- NA
  fits <- both_routes(nic_alpha(z ~ a + f + b, d, binomial(), weights = w))
  expect_same(fits, summaries, 1e-4)
  expect_same(fits, \(fit) capture.output(print(fit)))
  expect_same(fits, residuals, 1e-4)
  expect_same(fits, \(fit) suppressMessages(confint(fit, type = "bayes")), 1e-4)
  expect_same(fits, \(fit) vcov(fit, type = "sandwich"), 1e-4)
  fits <- both_routes(nic_alpha(y ~ a + f + b, d))
  expect_same(fits, \(fit) suppressMessages(summary(fit))$coefficients, 1e-4)
  expect_same(fits, \(fit) withr::with_seed(1, fitted(cross_validate(fit, folds = 3))), 1e-3)
  file <- withr::local_tempfile()
  saveRDS(fits$held, file)
  expect_identical(predict(readRDS(file), d), predict(fits$held, d))
})

test_that("other parts give the dense route's answer, with the codes or without", {
  target <- penalty_ridge(target = c(f = 0.3))
  calls <- expression(
    nic_alpha(y ~ a + f, d, cluster = id), nic_alpha(z ~ a + f, d, binomial(), cluster = f),
    nic_alpha(y ~ a + f, d, cluster = g), nic_alpha(y ~ a + f, d, upper = c(a = 0.1)),
    nic_alpha(y ~ a + f, d, penalty = penalty_lasso(groups = "terms")), plugin_ridge(y ~ a + f, d),
    nic_alpha(y ~ a + f, d, family = loss_huber()), nic_alpha(g ~ a + f, d, family = "multinomial"),
    nic_alpha(y ~ a + f, d, penalty = target),
    nic_alpha(y ~ a + f, d, intercept = FALSE), nic_alpha(y ~ a * f, d),
    nic_alpha(y ~ a + f, d, contrasts = list(f = "contr.helmert")),
    fit_penalized(y ~ a + f, d, lambda = 3, penalty = penalty_ridge(factor = c(fl0002 = 0)))
  )
  for (call in calls) expect_same(both_routes(eval(call)), summaries, 1e-3)
})

test_that("a lasso on the codes is the dense one", {
  for (coding in c("contr.treatment", "contr.sum")) {
    fits <- both_routes(
      nic_alpha(y ~ a + f + g, d, penalty = penalty_lasso(), contrasts = list(f = coding))
    )
    expect_s4_class(fits$held$problem$x, "dgCMatrix")
    expect_same(fits, summaries, 1e-4)
    expect_same(fits, \(fit) predict(slim(fit), d), 1e-4)
    expect_same(fits, \(fit) suppressMessages(confint(fit, "a")), 1e-4)
    inverse <- \(fit) model_map_inverse(upgrade_fit(fit)$problem$model) %*% coef(fit)
    expect_same(fits, \(fit) model_map(upgrade_fit(fit)$problem$model, inverse(fit)), 1e-4)
  }
})

test_that("an infinite value beside the codes is refused by name", {
  d$a[[3]] <- Inf
  expect_no_warning(expect_error(
    with_least_work(0, nic_alpha(y ~ a + f, d)), "Inf in column \"a\", row 3",
    class = "lambdastar_bad_input"
  ))
})

test_that("a held fit can be blended", {
  fits <- both_routes(nic_blend(members = list(
    levels = nic_alpha(y ~ a + f, d), curves = nic_alpha(y ~ b, d, model = model_additive())
  )))
  expect_same(fits, \(fit) predict(fit, d[1:3, ]), 1e-4)
  expect_same(both_routes(nic_blend(y ~ a + f, d)), \(fit) fit$weights)
})

test_that("a factor among the many columns of a dot is held in its place", {
  set.seed(1)
  wide <- cbind(data.frame(y = d$y, matrix(rnorm(300 * 102), 300)), `my f` = d$f, b = d$b)
  fits <- both_routes(fit_penalized(y ~ ., wide, lambda = 50))
  expect_s4_class(fits$held$problem$x, "dgCMatrix")
  expect_same(fits, summaries)
  expect_same(fits, \(fit) predict(fit, wide[1:4, ]))
})

test_that("more levels than a matrix could have are fitted, and refused where one is needed", {
  huge <- level_data(40000, 16000)
  expect_length(coef(nic_alpha(y ~ a + f, huge)), 16001)
  expect_error(nic_alpha(g ~ a + f, huge, "multinomial"), "15,999", class = "lambdastar_too_large")
})
