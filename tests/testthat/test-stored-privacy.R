# Runs code as a user's function would, beside data with a column that no model uses.
in_function <- function(code) {
  frame <- new.env(parent = list2env(
    mget(getNamespaceExports("lambdastar"), asNamespace("lambdastar")),
    parent = globalenv()
  ))
  frame$d <- transform(mtcars, owner = paste0("PRIVATE", 1:32))
  frame$mpg <- frame$a <- frame$wt <- "PRIVATE"
  suppressMessages(eval(code, frame))
}

private_calls <- alist(
  plain = nic_alpha(mpg ~ wt + hp, d),
  constants = {
    power <- 2
    bend <- function(x) x^power
    nic_alpha(log(mpg) ~ poly(hp, power) + bend(wt), d, weights = d$carb, subset = owner != "")
  },
  members = nic_alpha(mpg ~ hp + I(wt > d$wt[[1]]), mtcars[-1, ]),
  offset = nic_alpha(carb ~ hp, d, poisson("log"), offset = log(wt)),
  link = nic_alpha(carb ~ hp, d, poisson(power(0.3))),
  family = {
    family <- poisson()
    family$linkinv <- function(eta) pmax(exp(eta), 1e-10)
    nic_alpha(carb ~ hp, d, family)
  },
  values = do.call(nic_alpha, list(mpg ~ wt, d, family = Gamma("log"), penalty = penalty_ridge())),
  loss = nic_alpha(mpg ~ wt, d, loss_custom(function(y, eta) {
    d <- y - eta
    log(cosh(d))
  })),
  penalty = nic_alpha(mpg ~ wt, d, penalty = penalty_custom(\(beta) sum(beta^2) * mean(d$hp))),
  unlabelled = fit_penalized(vs ~ wt, d[1:20, ], 1, binomial, penalty = penalty_entropy(d)),
  nonlinear = nic_alpha(mpg ~ a * wt^b, d, model = model_nonlinear(c(a = 40, b = -1))),
  glm = debias(glm(am ~ log(wt), binomial("probit"), d)),
  glm_values = debias(do.call(glm, list(am ~ wt, binomial(), d))),
  nls = debias(nls(mpg ~ a * wt^b, d, c(a = 40, b = -1)))
)

test_that("a fit holds nothing of its caller's that the model does not use", {
  for (kind in names(private_calls)) {
    fit <- in_function(private_calls[[kind]])
    made <- list(fit, summary(fit), cross_validate(fit, rep(1:4, length.out = nobs(fit))))
    expect_false(holds_text(made, "PRIVATE"), label = kind)
    expect_false(holds_text(fit, "lambdastar_"), label = kind)
    rows <- mtcars[names(predict(fit))[1:3], ]
    if (kind == "nls") rows <- mtcars[1:3, ]
    for (model in list(saved(fit), saved(slim(fit)))) {
      expect_equal(predict(model, rows), predict(fit)[1:3], ignore_attr = TRUE, label = kind)
    }
  }
})

test_that("nor do the theory's results", {
  made <- in_function(quote({
    model <- glm(am ~ log(wt), binomial("probit"), d)
    list(
      asymptotic_moments(model), asymptotic_risk(model),
      asymptotic_moments(x = d["wt"], y = d$carb, family = poisson("log")),
      simulate_risk(lm(mpg ~ wt, d), 30, list(own = \(x, y) lm.fit(cbind(1, x), y)$coef), 2, 1)
    )
  }))
  expect_false(holds_text(made, "PRIVATE"))
})

test_that("the text around a function is not kept", {
  code <- parse(keep.source = TRUE, text = c(
    "# PRIVATE",
    "{ half <- function(x, by = function() { 2 }) { x / by() }",
    "nic_alpha(mpg ~ sapply(hp, function(x) { half(x) }), d, offset = (function(x) x)(wt),",
    "  family = loss_custom(function(y, eta) { half((y - eta)^2) })) }"
  ))
  fit <- in_function(code)
  expect_false(holds_text(fit, "PRIVATE"))
  expect_equal(predict(saved(fit), mtcars), predict(fit))
})

test_that("a function keeps what it needs, however it finds it", {
  makers <- alist(
    read_first = function() {
      k <- k + 1
      k
    },
    maybe_set = function() {
      if (FALSE) k <- 0
      k
    },
    default = function(x = k) x,
    replaced = function() {
      v[[1]] <- 0
      v
    },
    member_then_whole = function() c(settings$k, length(settings)),
    partial = function() settings$oth,
    namesake = (\(twice) function() twice(twice))(5),
    by_name = function() sapply(1:2, "twice"),
    recursive = function() down(3),
    dots = (\(...) function() sum(..., ..1))(k, 4),
    lazy = (\(unused) function() if (FALSE) unused else k)(),
    held_code = function() eval(code),
    got = function() get("k"),
    made = Vectorize(function(x = 1) x * k)
  )
  for (name in names(makers)) {
    env <- in_function(quote({
      k <- 3
      v <- 1:3
      settings <- list(k = 7, other = 8)
      code <- quote(k^2)
      twice <- function(x) 2 * x
      down <- function(n) if (n == 0) k else down(n - 1)
      environment()
    }))
    f <- eval(makers[[name]], env)
    copy <- saved(store_parts(f))
    expect_identical(copy(), f(), label = name)
    expect_false(holds_text(copy, "PRIVATE"), label = name)
  }
  computed <- in_function(quote(\() get(paste0("w", "t"))))
  expect_identical(saved(store_parts(computed))(), "PRIVATE")
})

test_that("functions that share state still do", {
  pair <- saved(store_parts(local({
    last <- 0
    list(set = function(x) last <<- x, get = function() last)
  })))
  pair$set(4)
  expect_identical(pair$get(), 4)
})

test_that("later changes in the caller do not reach a fit", {
  k <- 2
  fit <- fit_penalized(carb ~ I(hp / k), mtcars, 0, poisson(), offset = k * log(wt))
  k <- 5
  expect_equal(predict(fit, mtcars), predict(fit))
})

test_that("an offset's variables are those where the fit was called", {
  model <- carb ~ hp
  k <- 5
  fit_with <- function(k, extra) {
    fit_penalized(model, mtcars, 0, poisson(), offset = k * log(wt) + extra)
  }
  reference <- glm(model, poisson, mtcars, offset = 2 * log(wt) + qsec / 9, epsilon = 1e-14)
  fit <- fit_with(2, mtcars$qsec / 9)
  expect_equal(predict(fit, transform(mtcars, extra = qsec / 9)), predict(reference))
  expect_bad_input(predict(fit, mtcars), "lacks the column \"extra\"")
  by_value <- fit_penalized(model, mtcars, 0, poisson(), offset = log(mtcars$wt))
  expect_bad_input(predict(by_value, mtcars[32:1, ]), "`offset` is needed")
})

test_that("a formula's functions work in a process that has not attached them", {
  skip_on_cran()
  skip_if_not_installed("survival")
  withr::local_package("survival")
  withr::local_package("splines")
  fit <- in_function(quote({
    decades <- function(age) age / 10
    nic_alpha(Surv(time, status) ~ ns(decades(age), 2) + strata(sex), lung, "cox")
  }))
  file <- withr::local_tempfile()
  saveRDS(fit, file)
  ask <- quote(predict(fit, data.frame(age = 60, sex = 2), "survival", times = 300))
  script <- withr::local_tempfile(lines = c(
    deparse(call(".libPaths", .libPaths())), "library(lambdastar)",
    deparse(bquote(fit <- readRDS(.(file)))), deparse(call("cat", ask))
  ))
  answer <- system2(file.path(R.home("bin"), "Rscript"), shQuote(script), stdout = TRUE)
  expect_equal(as.numeric(answer), c(eval(ask)), tolerance = 1e-6)
})

test_that("update() finds old constants and new variables, and asks for lost values", {
  fit <- in_function(quote({
    k <- 2
    nic_alpha(mpg ~ splines::ns(wt, k), mtcars)
  }))
  z <- mtcars$hp
  reference <- nic_alpha(mpg ~ splines::ns(wt, 2) + hp, mtcars)
  expect_equal(fitted(update(fit, . ~ . + z)), fitted(reference))
  fit <- do.call(fit_penalized, list(mpg ~ wt, mtcars, lambda = 2))
  expect_bad_input(update(fit, lambda = 0), "`data` was a value")
  expect_equal(coef(update(fit, lambda = 0, data = mtcars)), coef(lm(mpg ~ wt, mtcars)))
})

test_that("marginal means need nothing but the fit", {
  skip_if_not_installed("emmeans")
  fit <- in_function(quote({
    k <- 2
    d$hp[[3]] <- NA
    fit_penalized(mpg ~ factor(cyl) + log(hp + k), d, 0, subset = gear < 5)
  }))
  reference <- lm(mpg ~ factor(cyl) + log(hp + 2), subset(mtcars[-3, ], gear < 5))
  means <- \(fit) summary(emmeans::emmeans(saved(fit), "cyl"))$emmean
  expect_equal(means(fit), means(reference))
})

test_that("data that a call draws afresh is not taken for the fitted data", {
  set.seed(1)
  model <- lm(mpg ~ log(wt), mtcars[sample(32), ])
  state <- .Random.seed
  expect_null(debias(model)$problem$variables)
  expect_identical(.Random.seed, state)
})

test_that("a sum of thousands of terms is read", {
  names <- paste0("x", 1:3000)
  formula <- reformulate(c("sapply(u, function(v) v)", names))
  expect_setequal(free_names(formula)$variables, c("u", names))
  expect_identical(all.vars(without_source(formula)), all.vars(formula))
})
