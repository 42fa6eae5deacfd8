curved <- function(n = 80, family = gaussian(), seed = 1) {
  withr::local_seed(seed)
  x <- matrix(rnorm(3 * n), n, dimnames = list(NULL, c("a", "b", "c")))
  eta <- 2 * tanh(x[, 1] * x[, 2]) + 0.5 * x[, 3]
  y <- switch(family$family,
    gaussian = eta + rnorm(n, sd = 0.3),
    binomial = rbinom(n, 1, plogis(eta)),
    poisson = rpois(n, exp(eta))
  )
  list(x = sweep(x, 2, c(1, 5, 0.2), "*") + 3, y = y, eta = eta, w = runif(n, 0.5, 2))
}

# The network in plain R, from its layers' weights in turn.
forward <- function(weights, x, units) {
  for (layer in seq_along(units)) {
    taken <- seq_len((ncol(x) + 1) * units[[layer]])
    x <- cbind(1, x) %*% matrix(weights[taken], ncol(x) + 1)
    if (layer < length(units)) x <- tanh(x)
    weights <- weights[-taken]
  }
  drop(x)
}

test_that("the forward pass and every derivative agree with finite differences", {
  withr::local_seed(1)
  n <- 7
  x <- matrix(rnorm(2 * n), n)
  for (units in list(c(1, 1), c(3, 1), c(3, 2, 1), c(2, 3), c(2, 4, 3, 2))) {
    k <- units[[length(units)]]
    spec <- list(
      kind = "mlp", units = units, gain = 1.7, x = x, columns = 1:2, center = c(0, 0),
      scale = c(1, 1), intercept = TRUE
    )
    theta <- rnorm(sum((c(2, units[-length(units)]) + 1) * units))
    v <- rnorm(length(theta))
    eta <- function(theta) as.vector(1.7 * forward(theta / 1.7, x, units))
    # A loss that couples a row's outputs: the log of their summed exponentials.
    shares <- function(theta) proportions(exp(cbind(matrix(eta(theta), n), 0)), 1)[, 1:k]
    l1 <- matrix(shares(theta), n)
    l2 <- l1[, rep(1:k, k)] * (rep(diag(k), each = n) - l1[, rep(1:k, each = k)])
    at <- native_predictor(spec, theta, TRUE, v = v, l1 = as.vector(l1), l2 = as.vector(l2))
    jacobian <- numeric_gradient(eta, theta)
    expect_equal(at$eta, eta(theta), tolerance = 1e-12)
    expect_equal(at$jacobian, jacobian, tolerance = 1e-7)
    expect_equal(at$push, drop(jacobian %*% v), tolerance = 1e-7)
    expect_equal(at$pull, drop(as.vector(l1) %*% jacobian), tolerance = 1e-7)
    gradient <- function(t) {
      moved <- theta + t * v
      drop(as.vector(shares(moved)) %*% native_predictor(spec, moved, TRUE)$jacobian)
    }
    expect_equal(at$hessian_times, drop(numeric_gradient(gradient, 0)), tolerance = 1e-7)
  }
})

test_that("a fit is a minimum of the objective that the help describes", {
  for (family in list(gaussian(), binomial(), poisson())) {
    d <- curved(family = family)
    fit <- fit_penalized(
      d$x, d$y, c(0.5, 1, 0.3), family,
      weights = d$w, model = model_mlp(c(3, 2), per_layer = TRUE),
      penalty = penalty_ridge(factor = c(b = 2))
    )
    spread <- if (family$family == "gaussian") weighted_sd(cbind(d$y), d$w) else 1
    objective <- function(weights) {
      first <- matrix(weights[1:12], 4)
      first <- rbind(
        c(1, colSums(d$w * d$x) / sum(d$w)) %*% first,
        first[-1, ] * weighted_sd(d$x, d$w) * sqrt(c(1, 2, 1))
      )
      decay <- spread^2 * (0.5 * sum(first^2) + sum(weights[13:20]^2)) + 0.3 * sum(weights[22:23]^2)
      mu <- family$linkinv(forward(weights, d$x, c(3, 2, 1)))
      (sum(family$dev.resids(d$y, mu, d$w)) + decay) / 2
    }
    expect_gt(fit$edf, 4)
    expect_lt(max(abs(numeric_gradient(objective, coef(fit), 1e-6))), 1e-4)
    expect_gt(min(eigen(optimHess(coef(fit), objective))$values), 0)
    expect_equal(predict(fit, d$x), forward(coef(fit), d$x, c(3, 2, 1)))
    expect_equal(predict(fit, d$x), predict(fit))
  }
})

test_that("leverages and standard errors are those of the linearized network", {
  d <- curved()
  x <- scale(d$x) * sqrt(80 / 79)
  fit <- fit_penalized(x, d$y, 0.5, model = model_mlp(3))
  jacobian <- numeric_gradient(function(weights) forward(weights, x, c(3, 1)), coef(fit))
  decay <- 0.5 * c(rep(weighted_sd(cbind(d$y))^2, 12), 0, 1, 1, 1)
  inverse <- solve(crossprod(jacobian) + diag(decay))
  hat <- rowSums(jacobian %*% inverse * jacobian)
  dispersion <- sum(residuals(fit)^2) / (80 - sum(hat))
  expect_equal(hatvalues(fit), hat, tolerance = 1e-6)
  expect_equal(fit$loo_loss, sum((residuals(fit) / (1 - hat))^2) / 2, tolerance = 1e-6)
  expect_equal(unname(vcov(fit)), dispersion * inverse, tolerance = 1e-6)
  expect_equal(predict(fit, x, se.fit = TRUE)$se.fit, sqrt(dispersion * hat), tolerance = 1e-6)
})

test_that("leave-one-out is near real refits where the minimum is stable", {
  withr::local_seed(2)
  x <- cbind(rnorm(60))
  y <- 2 * tanh(2 * x[, 1]) + rnorm(60, sd = 0.5)
  fit <- fit_penalized(x, y, 0.5, model = model_mlp(1))
  refits <- refit_eta(x, \(rows) fit_penalized(x[rows, ], y[rows], 0.5, model = model_mlp(1)))
  exact <- sum((y - refits)^2) / 2
  expect_equal(fit$loo_loss - fit$loss, exact - fit$loss, tolerance = 0.25)
})

test_that("the tuned network learns a curve, and fit_penalized() repeats it", {
  d <- curved(200)
  new <- curved(500, seed = 2)
  error <- function(fit) mean((predict(fit, new$x) - new$eta)^2)
  for (model in list(model_mlp(5), model_mlp(c(5, 3)), model_mlp(5, per_layer = TRUE))) {
    fit <- nic_alpha(d$x, d$y, model = model)
    expect_lt(error(fit), 0.25 * error(nic_alpha(d$x, d$y)))
    expect_identical(coef(fit_penalized(d$x, d$y, fit$lambda, model = model)), coef(fit))
  }
  expect_lt(nic(fit), nic(nic_alpha(d$x, d$y, model = model_mlp(1))))
})

test_that("a step wants less decay on its steepness than on its height", {
  withr::local_seed(2)
  x <- matrix(rnorm(1000), 200)
  y <- (x[, 1] > 0) + rnorm(200, sd = 0.2)
  fit <- nic_alpha(x, y, model = model_mlp(3, per_layer = TRUE))
  expect_lt(fit$lambda[["h1"]], fit$lambda[["out"]])
  expect_lt(fit$criterion, nic_alpha(x, y, model = model_mlp(3))$criterion)
})

test_that("the search is not lured by the hopeful criterion of weak decay", {
  lured <- vapply(1:6, function(seed) {
    withr::local_seed(seed)
    x <- matrix(rnorm(100 * 5), 100)
    fit <- nic_alpha(x, rnorm(100), model = model_mlp(5))
    expect_lt(sd(fitted(fit)), 0.35)
    min(fit$path$criterion) < fit$criterion
  }, NA)
  expect_true(any(lured))
  # Here one minimum, far below the others, has half as many degrees of freedom as rows.
  expect_lt(nic_alpha(mpg ~ wt + hp + factor(cyl), mtcars, model = model_mlp(3))$edf, 10)
})

test_that("a fit does not depend on seeds, order, units or the reference level", {
  d <- curved(120)
  tuned <- function(x, y, ...) nic_alpha(x, y, ..., model = model_mlp(4))
  withr::local_seed(3)
  seed <- .Random.seed
  fit <- tuned(d$x, d$y)
  expect_identical(.Random.seed, seed)
  rows <- sample(120)
  expect_identical(coef(tuned(d$x, d$y)), coef(fit))
  expect_equal(fitted(tuned(d$x[rows, 3:1], d$y[rows])), fitted(fit)[rows])
  for (by in c(1e-8, -1e8)) {
    scaled <- tuned(sweep(d$x, 2, c(by, 1, 1 / by), "*"), by * (d$y + 5))
    expect_equal(fitted(scaled) / by - 5, fitted(fit))
    expect_equal(scaled$lambda, fit$lambda)
  }
  heavy <- tuned(d$x, d$y, weights = rep(7, 120))
  expect_equal(c(coef(heavy), heavy$lambda), c(coef(fit), 7 * fit$lambda))
  data <- data.frame(d$x, g = gl(3, 40), y = d$y + rep(c(0, 1, -1), each = 40))
  expect_equal(
    fitted(tuned(y ~ ., data)), fitted(tuned(y ~ ., transform(data, g = relevel(g, "3"))))
  )
})

test_that("integer weights are repeated rows, and an offset is added to the output", {
  d <- curved()
  w <- rep(0:3, 20)
  rows <- rep(1:80, w)
  given <- function(x, y, ...) fit_penalized(x, y, 1, ..., model = model_mlp(3))
  expect_equal(coef(given(d$x, d$y, weights = w)), coef(given(d$x[rows, ], d$y[rows])))
  expect_equal(coef(given(d$x, d$y + 9 * d$w, offset = 9 * d$w)), coef(given(d$x, d$y)))
})

test_that("exactly symmetric data are learned", {
  x <- as.matrix(expand.grid(a = -4:4, b = -4:4))
  for (y in list(x[, 1] * x[, 2], x[, 1] + x[, 2]^2, (x[, 1] - x[, 2])^2 / 4 + rowSums(x))) {
    expect_lt(sd(residuals(nic_alpha(x, y, model = model_mlp(4)))), 0.1 * sd(y))
  }
})

test_that("awkward data give finite fits", {
  d <- curved(40)
  tuned <- function(...) nic_alpha(..., model = model_mlp(3))
  flat <- tuned(d$x, rep(0.1, 40))
  expect_equal(c(flat$lambda, fitted(flat)), c(Inf, rep(0.1, 40)))
  expect_equal(unname(fitted(tuned(y ~ 1, data.frame(y = d$y)))), rep(mean(d$y), 40))
  twins <- matrix(coef(tuned(cbind(d$x, d$x[, 3], 1), d$y))[1:18], 6)
  expect_equal(twins[4, ], twins[5, ])
  expect_equal(twins[6, ], numeric(3))
  separated <- tuned(d$x[, 1], d$x[, 1] > 3, binomial())
  expect_true(all(is.finite(coef(separated))))
  expect_gt(mean((fitted(separated) > 0.5) == (d$x[, 1] > 3)), 0.95)
  wide <- simulate_glm(15, 40)
  expect_true(is.finite(tuned(wide$x, wide$y)$criterion))
  expect_equal(fitted(fit_penalized(d$x, d$y, Inf, model = model_mlp(3))), rep(mean(d$y), 40))
})

test_that("with no decay the Hessian is singular, and a spare unit does no harm", {
  x <- seq(-2, 2, length.out = 30)
  y <- 1 + 3 * tanh(x - 0.5)
  expect_equal(fitted(fit_penalized(x, y, 0, model = model_mlp(2))), y, tolerance = 1e-5)
})

test_that("a multinomial network decays every class alike", {
  x <- scale(iris[1:4]) * sqrt(150 / 149)
  given <- function(y, ...) fit_penalized(x, y, 0.5, "multinomial", ..., model = model_mlp(c(3, 2)))
  fit <- given(iris$Species)
  shares <- function(weights) proportions(exp(forward(weights, x, c(3, 2, 3))), 1)
  free <- names(coef(fit)) %in% paste0(levels(iris$Species), ":(Intercept)")
  objective <- function(weights) {
    0.25 * sum(weights[!free]^2) - sum(log(shares(weights)[cbind(1:150, iris$Species)]))
  }
  expect_lt(max(abs(numeric_gradient(objective, coef(fit)))), 1e-5)
  predicted <- predict(fit, x, type = "response", se.fit = TRUE)
  expect_equal(predicted$fit, shares(coef(fit)), ignore_attr = TRUE)
  slopes <- numeric_gradient(\(weights) as.vector(shares(weights)), coef(fit))
  errors <- sqrt(rowSums(slopes %*% vcov(fit) * slopes))
  expect_equal(as.vector(predicted$se.fit), errors, tolerance = 1e-5)
  expect_equal(fitted(given(relevel(iris$Species, "virginica")))[, c(2, 3, 1)], fitted(fit))
  expect_equal(fitted(given(iris$Species, offset = matrix(1:3, 150, 3, TRUE))), fitted(fit))
  tuned <- nic_alpha(Species ~ ., iris, "multinomial", model = model_mlp(3))
  expect_gt(mean(predict(tuned, iris, type = "class") == iris$Species), 0.95)
  expect_output(print(summary(tuned, type = "bayes")), "with no predictors.*setosa:h1.3")
})

test_that("a network takes clusters and a robust loss", {
  d <- curved(150)
  tuned <- function(x, y, ...) nic_alpha(x, y, ..., model = model_mlp(4))
  twice <- rep(1:150, 2)
  expect_equal(tuned(d$x[twice, ], d$y[twice], cluster = twice)$lambda, 2 * tuned(d$x, d$y)$lambda)
  y <- d$y + 30 * (1:150 %% 15 == 0)
  error <- function(fit) mean((fitted(fit) - d$eta)^2)
  expect_lt(error(tuned(d$x, y, loss_huber())), 0.2 * error(tuned(d$x, y)))
})

test_that("the methods work on a network", {
  fit <- nic_alpha(Ozone ~ Wind + Temp, airquality, model = model_mlp(2), na.action = na.exclude)
  expect_message(shown <- summary(fit), "needs its penalty")
  expect_output(print(shown), "network of 2 hidden units.*weight decay.*h1.2:Temp")
  expect_length(residuals(fit, loo = TRUE), nrow(airquality))
  expect_equal(rownames(confint(fit, type = "sandwich")), names(coef(fit)))
  new <- data.frame(Temp = c(70, NA), Wind = 8)
  expect_equal(unname(is.na(predict(fit, new, se.fit = TRUE)$se.fit)), c(FALSE, TRUE))
  expect_equal(predict(unserialize(serialize(fit, NULL)), new[1, ]), predict(fit, new)[1])
  expect_length(predict(fit, new[0, ]), 0)
  expect_bad_input(predict(fit, data.frame(Temp = Inf, Wind = 8)), "Temp")
  withr::local_pdf(NULL)
  expect_true(fit$criterion %in% plot(fit)$criterion)
  expect_gt(nrow(plot(fit_penalized(mpg ~ wt, mtcars, Inf, model = model_mlp(2, TRUE)))), 5)
})

test_that("sandwich's estimator is our own", {
  skip_if_not_installed("sandwich")
  fit <- fit_penalized(mpg ~ wt + factor(cyl), mtcars, 1, model = model_mlp(c(2, 2)))
  expect_equal(sandwich::sandwich(fit), vcov(fit, type = "sandwich"), tolerance = 1e-6)
})

test_that("what a network cannot do is refused", {
  net <- model_mlp(2)
  refused <- function(code) expect_error(code, "network", class = "lambdastar_unsupported")
  refused(plugin_ridge(mpg ~ wt, mtcars, model = net))
  refused(nic_alpha(mpg ~ wt, mtcars, model = net, criterion = "reml"))
  refused(nic_alpha(mpg ~ wt, mtcars, model = net, criterion = "bias"))
  refused(nic_alpha(mpg ~ wt, mtcars, model = net, penalty = penalty_ridge(target = 1)))
  refused(oracle_lambda(nic_alpha(mpg ~ wt, mtcars, model = net)))
  for (size in list(0, 1.5, NA, "3", numeric(), Inf)) expect_bad_input(model_mlp(size), "hidden")
  expect_bad_input(nic_alpha(mpg ~ wt - 1, mtcars, model = net), "intercept")
  expect_bad_input(fit_penalized(mpg ~ wt, mtcars, -1, model = net), "lambda")
  expect_bad_input(
    nic_alpha(mpg ~ wt, mtcars, model = net, penalty = penalty_ridge(factor = 0)), "factor"
  )
  expect_error(
    nic_alpha(mpg ~ wt, mtcars, model = model_mlp(c(1000, 1000))),
    class = "lambdastar_too_large"
  )
})
