# The same call, on the rows in memory and in parts.
both_ways <- function(fitter, response, d, ..., rows = in_parts(d)) {
  call <- match.call()
  call[[1]] <- fitter
  call[c("fitter", "response", "d", "rows")] <- NULL
  call$formula <- if (is.character(response)) parted_formula(response) else response
  caller <- parent.frame()
  lapply(list(whole = d, parts = rows), function(data) {
    suppressMessages(eval(as.call(c(as.list(call), list(data = data))), caller))
  })
}

expect_same_fit <- function(fits, tolerance = 1e-5) {
  fields <- c("coefficients", "lambda", "criterion", "edf", "loss", "loo_loss", "trace")
  testthat::expect_equal(fits$parts[fields], fits$whole[fields], tolerance = tolerance)
}

counting_reads <- function(d, count = 4) {
  parts <- split(d, ceiling(count * d$id / max(d$id)))
  reads <- 0
  rows <- partitions(seq_len(count), memory = 0, function(at) {
    reads <<- reads + 1
    parts[[at]]
  })
  list(rows = rows, passes = \() reads / count)
}

test_that("every family gives the fit in memory", {
  d <- parted_data()
  expect_same_fit(both_ways(nic_alpha, "y", d))
  expect_same_fit(both_ways(nic_alpha, "yes", d, family = binomial()))
  expect_same_fit(both_ways(nic_alpha, "yes", d, family = binomial("probit")))
  expect_same_fit(both_ways(nic_alpha, "count", d, family = poisson(), offset = o))
  expect_same_fit(both_ways(nic_alpha, "size", d, family = Gamma("log"), weights = w))
  expect_same_fit(both_ways(nic_alpha, "class", d, family = "multinomial"))
  expect_same_fit(both_ways(nic_alpha, cbind(count, 3) ~ a + g, d, family = quasibinomial()))
})

test_that("every penalty, unit, criterion and choice gives the fit in memory", {
  d <- parted_data()
  expect_same_fit(both_ways(nic_alpha, "y", d, penalty = penalty_lasso()))
  expect_same_fit(both_ways(nic_alpha, "y", d, penalty = penalty_lasso(0.5), offset = o))
  expect_same_fit(both_ways(nic_alpha, "y", d, penalty = penalty_lasso(), cluster = id))
  expect_same_fit(both_ways(nic_alpha, "class", d, family = "multinomial", penalty = penalty_lasso))
  expect_same_fit(both_ways(nic_alpha, "yes", d, family = binomial(), cluster = id))
  expect_same_fit(both_ways(nic_alpha, "y", d, penalty = penalty_ridge(factor = c(g = 0))), 1e-4)
  expect_same_fit(both_ways(nic_alpha, "y", d, intercept = FALSE, standardize = FALSE))
  expect_same_fit(both_ways(nic_alpha, "y", d, choice = "1se", weights = w, subset = b < 3))
  for (criterion in c("nic", "murata", "bias")) {
    fits <- both_ways(nic_alpha, "yes", d, family = binomial(), criterion = criterion)
    # The parts break ties by the left-out rows' divergence, and not by the fit's own.
    expect_same_fit(fits, 1e-4)
  }
  # The slopes of several strengths are taken by differences.
  groups <- penalty_ridge(groups = c(a = "one", b = "one", g = "two"))
  expect_same_fit(both_ways(nic_alpha, "y", d, penalty = groups), 2e-3)
})

test_that("the other two fitters give the fit in memory", {
  d <- parted_data()
  for (lambda in c(0, 3, Inf)) {
    expect_same_fit(both_ways(fit_penalized, "yes", d, lambda = lambda, family = binomial()))
  }
  expect_same_fit(both_ways(plugin_ridge, "count", d, family = poisson(), calibrate = "never"))
  expect_same_fit(both_ways(plugin_ridge, "y", d, sigma = 1))
  fit <- fit_penalized(parted_formula("y"), in_parts(d), 0, weights = w)
  expect_equal(coef(fit), coef(lm(parted_formula("y"), d, weights = w)))
})

test_that("the defaults for many levels and for splines are followed", {
  d <- parted_data()
  d$many <- factor(d$id %% 12)
  formula <- y ~ a + many + splines::ns(b, knots = c(0.5, 1), Boundary.knots = c(0, 4))
  fits <- both_ways(fit_penalized, formula, d, lambda = c(2, 3, 4))
  expect_same_fit(fits)
  expect_length(fits$parts$lambda, 3)
})

test_that("the fit does not depend on how the rows are split or ordered", {
  d <- parted_data()
  d$a[5] <- NA
  d$w[9] <- 0
  set.seed(2)
  shuffled <- d[sample(nrow(d)), ]
  pieces <- unname(split(shuffled, rep(1:5, c(1, 2, 7, 30, 200))))
  pieces[[2]] <- rev(pieces[[2]])
  splits <- list(list(d), pieces, unname(split(d, d$yes)), unname(split(d, d[c("g", "flag")])))
  for (sources in splits) {
    rows <- partitions(sources, identity)
    formula <- yes ~ a * g + flag + rare + few
    expect_same_fit(both_ways(nic_alpha, formula, d, family = binomial(), weights = w, rows = rows))
  }
})

test_that("many rows take few passes, and the fit is exact at its strength", {
  d <- parted_data(12000)
  cases <- list(
    list("y", gaussian(), NULL, 4), list("yes", binomial(), NULL, 10),
    list("y", gaussian(), penalty_lasso(), 5), list("class", "multinomial", NULL, 10),
    list("y", gaussian(), penalty_ridge(groups = c(a = "one", b = "one")), 5)
  )
  for (case in cases) {
    counted <- counting_reads(d)
    formula <- parted_formula(case[[1]])
    fit <- nic_alpha(formula, counted$rows, case[[2]], penalty = case[[3]])
    expect_lte(counted$passes(), case[[4]])
    same <- fit_penalized(formula, d, fit$lambda, case[[2]], penalty = case[[3]])
    expect_equal(coef(fit), coef(same), tolerance = 1e-7)
    expect_equal(fit$loo_loss, same$loo_loss, tolerance = 1e-7)
    expect_equal(fit[c("edf", "trace")], same[c("edf", "trace")], tolerance = 1e-5)
    whole <- nic_alpha(formula, d, case[[2]], penalty = case[[3]])
    expect_lt(fit$criterion, whole$criterion + 0.02)
    other <- nic_alpha(formula, in_parts(d[12000:1, ], 7), case[[2]], penalty = case[[3]])
    expect_equal(other$lambda, fit$lambda, tolerance = 1e-5)
  }
})

test_that("parts are read once where they can be kept", {
  counted <- counting_reads(parted_data())
  counted$rows$memory <- 1e6
  nic_alpha(y ~ a + b, counted$rows)
  expect_equal(counted$passes(), 1)
})

test_that("separation and a constant response are met as in memory", {
  d <- parted_data()
  d$split <- d$a > 50
  d$edge <- d$yes == "yes" | d$g == "only"
  for (formula in c(split ~ a + b, edge ~ a + g)) {
    expect_error(fit_penalized(formula, in_parts(d), 0, binomial()), "separated")
  }
  expect_same_fit(both_ways(nic_alpha, split ~ a + b, d, family = binomial()), 1e-4)
  d$y <- 3
  expect_equal(coef(nic_alpha(y ~ a + b, in_parts(d))), c("(Intercept)" = 3, a = 0, b = 0))
})

test_that("the theory of a fit is that of its rows", {
  d <- parted_data(400)
  d$g[d$g == "only"] <- "u"
  for (case in list(list("y", gaussian()), list("yes", binomial()))) {
    fits <- both_ways(fit_penalized, case[[1]], d, lambda = 1, family = case[[2]], weights = w)
    same <- \(f, ...) expect_equal(f(fits$parts, ...), f(fits$whole, ...), tolerance = 1e-5)
    same(oracle_lambda)
    same(oracle_lambda, penalty = penalty_ridge(groups = "terms"))
    same(asymptotic_risk)
    same(estimator_bias)
    same(estimator_bias, moments = "model")
    same(estimator_shift, lambda = 2)
    same(nic)
    same(\(fit) asymptotic_moments(fit)[c("theta", "Q", "G", "b", "n")])
    same(\(fit) oracle_lambda(asymptotic_moments(fit)))
  }
  fits <- both_ways(fit_penalized, class ~ a + b, d, lambda = 1, family = "multinomial")
  expect_equal(estimator_bias(fits$parts), estimator_bias(fits$whole), tolerance = 1e-5)
})

test_that("assess() gives the measures that can be summed", {
  d <- parted_data()
  new <- parted_data(seed = 2)
  new$a[new$id <= 20] <- NA
  cases <- list(y = gaussian(), yes = binomial(), count = poisson(), class = "multinomial")
  for (response in names(cases)) {
    fits <- both_ways(fit_penalized, response, d, lambda = 2, family = cases[[response]])
    whole <- assess(fits$whole, new, weights = new$w, cluster = new$id)$measures
    wanted <- whole[!whole$measure %in% c("auc", "calibration_slope"), ]
    for (fit in fits) {
      expect_equal(assess(fit, in_parts(new), weights = w, cluster = id)$measures, wanted)
    }
    expect_equal(assess(fits$parts, new)$measures, assess(fits$whole, new)$measures)
  }
  expect_output(print(assess(fit, in_parts(new))), "160 rows")
})

test_that("the fit holds no row, and says what it cannot do", {
  size <- \(n) length(serialize(nic_alpha(y ~ a + g, in_parts(parted_data(n))), NULL))
  expect_lt(abs(size(4000) - size(400)), 1000)
  d <- parted_data()
  fits <- both_ways(nic_alpha, y ~ a + log(b) + g, d, offset = o)
  fit <- unserialize(serialize(fits$parts, NULL))
  expect_equal(predict(fit, d), predict(fits$whole, d))
  expect_equal(predict(slim(fit), d), predict(fits$whole, d))
  expect_message(predict(fit, transform(d[1, ], a = 500)), "far outside")
  expect_output(print(summary(fit)), "240 rows in 3 parts, 5 columns")
  expect_equal(c(nobs(fit), deviance(fit)), c(240, deviance(fits$whole)))
  expect_error(oracle_lambda(fit), "saved", class = "lambdastar_unsupported")
  for (f in list(fitted, residuals, vcov, confint, plot, predict, debias, cross_validate)) {
    expect_error(f(fits$parts), "holds no rows", class = "lambdastar_unsupported")
  }
})

test_that("what cannot be summed is refused by name", {
  rows <- in_parts(parted_data())
  refused <- \(code, name) expect_error(code, name, fixed = TRUE, class = "lambdastar_unsupported")
  refused(nic_alpha(y ~ a, rows, loss_huber()), "Huber")
  refused(nic_alpha(y ~ a, rows, model = model_mlp()), "partitions()")
  refused(nic_alpha(y ~ a, rows, criterion = "reml"), "REML")
  refused(nic_blend(y ~ a, rows), "a blend")
  refused(nic_alpha(y ~ a, rows, task = g), "tasks")
  refused(nic_alpha(cbind(y, b) ~ a, rows), "partitions()")
  refused(nic_alpha(y ~ a + b, rows, penalty = penalty_quadratic(diag(2))), "quadratic")
  refused(nic_alpha(y ~ poly(a, 2), rows), "poly(a, 2)")
  refused(nic_alpha(y ~ I(a - mean(a)), rows), "I(a - mean(a))")
  refused(nic_alpha(y ~ rank(a), rows), "rank(a)")
  refused(nic_alpha(scale(y) ~ a, rows), "scale(y)")
  refused(nic_alpha(y ~ a, rows, weights = w / mean(w)), "weights")
  outside <- rep(1, 80)
  expect_error(nic_alpha(y ~ a, rows, weights = outside), "`weights` must be written")
  expect_error(nic_alpha(y ~ a + outside, rows), "no column of the parts")
  expect_error(nic_alpha(rows), "`formula` is needed")
})

test_that("a faulty part is named, and an empty one passed over", {
  d <- parted_data()
  parts <- setNames(split(d, d$id %% 3), c("north", "east", "west"))
  fit_with <- function(east) {
    parts["east"] <- list(east)
    nic_alpha(y ~ a + g, partitions(parts, identity))
  }
  rest <- nic_alpha(y ~ a + g, rbind(parts$north, parts$west))
  for (empty in list(NULL, d[0, ], transform(parts$east, a = NA))) {
    expect_equal(coef(fit_with(empty)), coef(rest), tolerance = 1e-6)
  }
  faulty <- list(
    "text", parts$east[-1], cbind(parts$east, more = 1), transform(parts$east, a = paste(a)),
    transform(parts$east, a = Inf)
  )
  for (east in faulty) {
    expect_error(fit_with(east), "source \"east\"", class = "lambdastar_bad_input")
  }
  expect_error(nic_alpha(y ~ a, partitions(list(d[0, ]), identity)), "no rows")
  absent <- partitions("absent.rds", \(file) suppressWarnings(readRDS(file)))
  expect_error(nic_alpha(y ~ a, absent), "source \"absent.rds\"", class = "lambdastar_bad_input")
})

test_that("a part may be reordered between passes, but not changed", {
  d <- parted_data()
  reorder <- \(columns) \(source) replace(d, columns, d[sample(240), columns, drop = FALSE])
  fit <- nic_alpha(y ~ a + g, partitions("all", reorder(names(d)), memory = 0))
  expect_equal(coef(fit), coef(nic_alpha(y ~ a + g, d)), tolerance = 1e-6)
  for (column in c("y", "g")) {
    rows <- partitions("one", reorder(column), memory = 0)
    expect_error(nic_alpha(y ~ a + g, rows), "changed between passes.*\"one\"")
  }
  fit <- nic_alpha(y ~ a, partitions("one", reorder("y")))
  expect_error(oracle_lambda(fit), "changed since the fit.*\"one\"")
})

test_that("partitions() checks its arguments, and progress counts passes", {
  bad <- \(code, name) expect_error(code, name, class = "lambdastar_bad_input")
  bad(partitions(iris, identity), "sources")
  bad(partitions(character(), identity), "sources")
  bad(partitions("a", "read.csv"), "read")
  bad(partitions("a", identity, 2), "cl")
  bad(partitions("a", identity, memory = -1), "memory")
  rows <- in_parts(parted_data())
  expect_output(print(rows), "3 parts")
  shown <- capture.output(
    fit <- fit_penalized(y ~ a, rows, 1, control = list(progress = TRUE)),
    type = "message"
  )
  expect_match(paste(shown, collapse = ""), "pass 3")
})
