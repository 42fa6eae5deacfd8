skip_if_not_installed("sandwich")

counts <- transform(warpbreaks, hours = rep_len(1:4, 54), w = rep_len(1:3, 54), loom = 1:9)
counts$hours[c(4, 40)] <- NA
formula <- breaks ~ wool * tension + hours

test_that("with no penalty, every estimator equals glm's", {
  estimators <- list(
    sandwich::sandwich, sandwich::vcovHC, \(fit) sandwich::vcovCL(fit, counts$loom),
    \(fit) sandwich::NeweyWest(fit, lag = 2)
  )
  for (family in list(gaussian(), poisson())) {
    ours <- fit_penalized(formula, counts, 0, family, weights = w, na.action = na.exclude)
    theirs <- glm(formula, family, counts, weights = w, epsilon = 1e-14)
    for (estimator in estimators) expect_equal(estimator(ours), estimator(theirs), tolerance = 1e-6)
  }
})

test_that("ridge has the textbook scores and bread", {
  x <- cbind(as.matrix(mtcars[c("wt", "hp")]), constant = 2)
  w <- rep_len(0:3, 32)
  fit <- fit_penalized(x, mtcars$mpg, 5, weights = w, standardize = FALSE)
  design <- cbind("(Intercept)" = 1, x)
  scores <- sandwich::estfun(fit)
  expect_equal(scores, w * residuals(fit, "response") * design)
  expect_equal(colSums(scores), c(0, 5, 5, 5) * coef(fit))
  hessian <- crossprod(design[, 1:3] * sqrt(w)) + diag(c(0, 5, 5))
  expect_equal(sandwich::bread(fit)[1:3, 1:3], 32 * solve(hessian))
})

test_that("sandwich() equals our own, with more columns than rows too", {
  wide <- simulate_glm(20, 30, binomial())
  fits <- list(
    nic_alpha(formula, counts, Gamma("log"), weights = w - 1),
    fit_penalized(wide$x, wide$y, 4, binomial()),
    fit_penalized(formula, counts, 4, intercept = FALSE)
  )
  for (fit in fits) expect_equal(sandwich::sandwich(fit), vcov(fit, type = "sandwich"))
})

test_that("clusters can be named by a formula", {
  fit <- nic_alpha(weight ~ Time + Diet, ChickWeight)
  expect_equal(sandwich::vcovCL(fit, ~Chick), sandwich::vcovCL(fit, ChickWeight$Chick))
})

test_that("the clustered HC2 and HC3 are glm's", {
  for (family in list(gaussian(), poisson())) {
    ours <- fit_penalized(formula, counts, 0, family, weights = w, na.action = na.exclude)
    theirs <- glm(formula, family, counts, weights = w, epsilon = 1e-14)
    for (type in c("HC2", "HC3")) {
      expect_warning(found <- sandwich::vcovCL(ours, counts$loom, type), "only applicable")
      expect_equal(found, sandwich::vcovCL(theirs, counts$loom, type), tolerance = 1e-6)
    }
  }
})

test_that("a formula names the clusters of a debiased fit, which still updates", {
  source <- glm(case ~ induced + spontaneous, binomial, infert, subset = age > 25)
  fit <- debias(source, "firth")
  strata <- infert$stratum[infert$age > 25]
  expect_equal(sandwich::vcovCL(fit, ~stratum), sandwich::vcovCL(fit, strata))
  expect_equal(coef(update(fit, method = "subtract")), coef(debias(source)))
})
