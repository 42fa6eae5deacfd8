squared_error <- function(fit, rows) mean((predict(fit, rows) - rows$eta)^2)

test_that("the weights minimise their objective, and rows are left out of them", {
  set.seed(1)
  y <- rnorm(80)
  etas <- sapply(c(1, 1.1, 1.3, 30), \(noise) y + rnorm(80, sd = noise))
  dispersion <- min(colMeans((y - etas)^2))
  best <- function(rows) {
    simplex <- function(logs) proportions(exp(c(0, logs)))
    simplex(optim(c(0, 0, -4), function(logs) {
      w <- simplex(logs)
      (sum((y - etas %*% w)[rows]^2) / 2 + 2 * w[[1]]) / dispersion + 3 * sum(w * log(w))
    }, method = "BFGS", control = list(reltol = 1e-14, maxit = 1000))$par)
  }
  spec <- loss_spec(read_loss(gaussian()), list(y = y, weights = rep(1, 80)))
  found <- native_blend(spec, etas, c(2, 0, 0, 0), list(unit = 1:80, counts = rep(1, 80)), 3)
  expect_equal(found$weights, best(1:80), tolerance = 1e-4)
  whole <- c(etas %*% found$weights)
  refitted <- vapply(1:80, \(i) sum(etas[i, ] * best(-i)), 1)
  expect_lt(sd(found$eta - refitted), 0.3 * sd(whole - refitted))
})

test_that("relevances are one step of EM, narrow or wide", {
  for (p in c(4, 40)) {
    set.seed(p)
    x <- matrix(rnorm(25 * p), 25)
    y <- 2 * x[, 1] + rnorm(25)
    fit <- upgrade_fit(fit_penalized(x, y, 5, standardize = FALSE))
    dispersion <- mean((y - fit$eta) * (y - fit$loo_eta))
    inverse <- solve(crossprod(scale(x, scale = FALSE)) + diag(5, p))
    squares <- unname(coef(fit)[-1])^2 + dispersion * diag(inverse)
    expect_equal(learn_relevance(fit)$columns, squares / mean(squares))
  }
})

test_that("left-out values follow refits that learn their relevances without the row", {
  set.seed(2)
  x <- matrix(rnorm(45 * 12), 45)
  eta <- x[, 1] - x[, 2]
  fixed <- function(problem, model, lambda, penalty = penalty_ridge()) {
    problem$model <- read_model(model)
    apply_rule(given_rule(lambda), prepare_problem(problem, penalty))
  }
  weigh <- list(
    ridge = \(problem, v) fixed(problem, NULL, 8, penalty_ridge(factor = 1 / v)),
    additive = \(problem, v) fixed(problem, model_additive(), 8, penalty_ridge(factor = 1 / v)),
    kernel = \(problem, v) fixed(problem, replace(model_kernel(2), "relevance", list(v)), 0.1)
  )
  responses <- list(gaussian = eta + rnorm(45), binomial = rbinom(45, 1, plogis(eta)))
  for (family in names(responses)) {
    problem <- upgrade_fit(fit_penalized(x, responses[[family]], 1, family))$problem
    relevance <- learn_relevance(fixed(problem, NULL, 10))
    without <- lapply(1:45, \(i) learn_relevance(fixed(take_rows(problem, -i), NULL, 10))$columns)
    for (second in weigh) {
      fit <- second(problem, relevance$columns)
      honest <- vapply(1:45, \(i) second(problem, without[[i]])$loo_eta[[i]], 1)
      mended <- unlearn_relevance(fit, relevance)
      expect_lt(sd(mended$loo_eta - honest), 0.4 * sd(fit$loo_eta - honest))
      expect_gt(mended$loo_loss, fit$loo_loss)
    }
  }
})

test_that("a blend finds curves and interactions, and says so", {
  line <- nic_blend(curved_formula, curved_rows(150, curve = 0))
  expect_output(print(line), "curves gain nothing, and then interactions gain nothing")
  rows <- curved_rows(200, product = 1)
  blend <- nic_blend(curved_formula, rows)
  expect_output(print(blend), "curves cut the loss by \\d\\d%, and then interactions cut")
  new <- curved_rows(500, seed = 2, product = 1)
  expect_lt(squared_error(blend, new), 0.2 * squared_error(nic_alpha(curved_formula, rows), new))
  expect_equal(sum(blend$weights), 1)
  expect_equal(predict(blend, rows), c(sapply(blend$members, predict) %*% blend$weights),
    ignore_attr = TRUE
  )
  expect_equal(blend$loo_loss, sum(residuals(blend, loo = TRUE)^2) / 2)
  held <- cross_validate(blend, rep(1:5, 40))
  expect_equal(held$metrics[["loss"]], blend$loo_loss, tolerance = 0.3)
})

test_that("classes that separate get no confident kernel", {
  rows <- curved_rows(40)
  blend <- nic_blend(b > 0 ~ sign(b) + d, rows, binomial())
  expect_lt(max(abs(predict(blend$members$kernel))), 6)
})

test_that("with nothing to learn, the left-out loss is that of the mean", {
  blend <- nic_blend(mpg ~ 1, mtcars)
  expect_equal(blend$loo_loss, sum(((mtcars$mpg - mean(mtcars$mpg)) * 32 / 31)^2) / 2)
})

test_that("summary() and plot() recover the truth", {
  rows <- curved_rows(300)
  blend <- nic_blend(curved_formula, rows)
  importance <- summary(blend)$importance
  truth <- c(a = sd(2 * cos(1.5 * rows$a)), b = 1, g = sqrt(2) / 3)
  expect_equal(importance[1:3], truth, tolerance = 0.15)
  expect_output(print(summary(blend), most = 2), "and 3 more")
  withr::local_pdf(NULL)
  drawn <- plot(blend, c("a", "g"))
  # In the last few rows of each tail the curve levels off, and the band does not cover that.
  curve <- subset(drawn, variable == "a" & abs(at) < 2)
  gap <- scale(curve$effect - 2 * cos(1.5 * curve$at), scale = FALSE)
  expect_gt(mean(abs(gap) < 2 * curve$error), 0.75)
  expect_lt(median(curve$error), 0.25)
  expect_equal(subset(drawn, variable == "g")$effect, c(-1, 2, -1) / 3, tolerance = 0.2)
  set.seed(1)
  wide <- matrix(rnorm(60 * 70), 60)
  ranked <- summary(nic_blend(wide, 3 * wide[, 65] + rnorm(60), members = c("lasso", "additive")))
  expect_equal(names(ranked$importance)[[1]], "x65")
})

test_that("one wild row does not wreck a prediction", {
  rows <- curved_rows(60, curve = 0)
  blend <- nic_blend(curved_formula, rows)
  expect_gt(sum(blend$weights[c("ridge", "lasso")]), 0.4)
  wild <- function(...) suppressMessages(predict(blend, transform(rows[1, ], ...)))
  expect_lt(abs(wild(d = 1e6) - wild()), 1)
  expect_lt(abs(wild(b = -1e6)), 2 * max(abs(rows$y)))
  expect_true(is.na(wild(b = NA)))
  expect_error(wild(b = Inf), class = "lambdastar_bad_input")
})

test_that("a linear blend has coefficients, and no other has", {
  blend <- nic_blend(mpg ~ ., mtcars, members = c("ridge", "lasso"))
  new <- 50 * mtcars[1:3, ]
  by_hand <- drop(model.matrix(mpg ~ ., new) %*% coef(blend))
  expect_equal(suppressMessages(predict(blend, new)), by_hand)
  curved <- update(blend, members = "kernel")
  expect_named(curved$weights, c("kernel", "plain_kernel"))
  for (method in list(coef, vcov, confint)) {
    expect_error(method(curved), class = "lambdastar_unsupported")
  }
  ranks <- nic_blend(gear ~ wt + hp, mtcars, "ordinal", members = c("ridge", "lasso"))
  by_hand <- outer(c(as.matrix(mtcars[c("wt", "hp")]) %*% coef(ranks)[3:4]), coef(ranks)[1:2], `-`)
  expect_equal(predict(ranks, mtcars), by_hand, ignore_attr = TRUE)
  skip_if_not_installed("Matrix")
  sparse <- nic_blend(Matrix::Matrix(as.matrix(mtcars[-1]), sparse = TRUE), mtcars$mpg)
  expect_equal(predict(sparse), predict(blend), tolerance = 0.03)
})

test_that("every kind of response gains from a curve, and survives storage", {
  skip_if_not_installed("survival")
  rows <- transform(curved_rows(150), exposure = runif(150), id = rep(1:50, 3), w = 0:149 %% 4 / 2)
  rows$count <- rpois(150, exp(rows$eta / 2 + rows$exposure))
  rows$size <- rgamma(150, 8, 8 / exp(rows$eta / 3))
  rows$class <- cut(rows$y + rnorm(150), 3)
  rows$time <- survival::Surv(rexp(150, exp(rows$eta)), runif(150) < 0.8)
  blends <- list(
    nic_blend(y > 1 ~ a + b + g, rows, binomial(), weights = w),
    nic_blend(count ~ a + b + g, rows, poisson(), offset = exposure),
    nic_blend(size ~ a + b + g, rows, Gamma("log"), cluster = id),
    nic_blend(class ~ a + b + g, rows, "multinomial"),
    nic_blend(class ~ a + b + g, rows, "ordinal"),
    nic_blend(count ~ a + b + g + offset(exposure), rows, "negbin"),
    nic_blend(time ~ a + b + g, rows, "cox")
  )
  withr::local_pdf(NULL)
  for (blend in blends) {
    expect_lt(sum(blend$weights[c("ridge", "lasso")]), 0.25)
    expect_lt(blend$loo_loss, blend$members$lasso$loo_loss)
    expect_gt(blend$loo_loss, blend$loss)
    expect_equal(predict(blend, rows, "response"), fitted(blend))
    expect_gt(cross_validate(blend, rows$id %% 2)$metrics[["loss"]], blend$loss)
    expect_true(all(plot(blend, "b")$error > 0))
    for (stored in list(blend, slim(blend))) {
      expect_equal(predict(unserialize(serialize(stored, NULL)), rows), predict(blend))
    }
  }
})

test_that("the scale of the weights and of the response changes nothing", {
  rows <- transform(curved_rows(60), w = runif(60))
  blend <- nic_blend(curved_formula, rows, weights = w)
  scaled <- nic_blend(curved_formula, transform(rows, y = 1e5 * y), weights = w / 1000)
  expect_equal(scaled$weights, blend$weights, tolerance = 0.01)
})

test_that("a blend holds nothing of its caller, and a slim one no response", {
  make <- function(members) {
    secret <- "a secret of the caller"
    rows <- transform(curved_rows(40), note = secret)
    nic_blend(y ~ log(abs(a)) + b, rows, members = members)
  }
  holds <- function(object, bytes) length(grepRaw(bytes, serialize(object, NULL), fixed = TRUE)) > 0
  blend <- make(NULL)
  for (object in list(blend, slim(blend), summary(blend))) expect_false(holds(object, "a secret"))
  response <- writeBin(curved_rows(40)$y[[1]], raw(), endian = "big")
  expect_true(holds(blend, response))
  expect_false(holds(slim(blend), response))
  expect_false(is.object(blend$members$kernel$problem$model))
  expect_output(print(slim(blend)), "40 rows as a kernel's centres")
  expect_output(print(slim(make("additive"))), "no rows")
})

test_that("fits of one's own are blended, whatever their columns", {
  rows <- curved_rows(80, product = 1)
  fits <- list(
    product = nic_alpha(y ~ b * c + g, rows),
    curve = nic_alpha(y ~ cos(1.5 * a) + b, rows, penalty = penalty_lasso())
  )
  blend <- nic_blend(members = fits)
  new <- curved_rows(10, seed = 3)
  mean <- drop(sapply(fits, predict, new) %*% blend$weights)
  expect_equal(predict(blend, new), mean)
  expect_equal(predict(slim(blend), new), mean)
  expect_equal(coef(blend)[["b:c"]], blend$weights[[1]] * coef(fits$product)[["b:c"]])
  folds <- rep(1:2, 40)
  half <- nic_blend(members = lapply(fits, update, data = rows[folds == 1, ]))
  held <- cross_validate(blend, folds)$predictions
  expect_equal(held[folds == 2], predict(half, rows[folds == 2, ]))
  refuses <- function(message, ...) {
    expect_error(nic_blend(...), message, class = "lambdastar_bad_input")
  }
  refuses("name", members = unname(fits))
  refuses("`family`", members = fits, family = poisson())
  refuses("rows", members = list(all = fits[[1]], half = half$members[[1]]))
  refuses("responses", members = list(y = fits[[1]], eta = nic_alpha(eta ~ b, rows)))
  refuses("members\\$other", members = list(own = fits[[1]], other = lm(y ~ b, rows)))
  refuses("`members`", y ~ b, rows, members = "forest")
})

test_that("a member that is cross-validated learns its relevances in each fold", {
  rows <- curved_rows(60)
  folds <- rep(1:2, 30)
  member <- \(at) nic_blend(curved_formula, rows[at, ], members = "ridge")$members$ridge
  held <- cross_validate(member(1:60), folds)$predictions[folds == 2]
  expect_equal(held, predict(member(folds == 1), rows[folds == 2, ]))
})

test_that("broom reads a blend", {
  skip_if_not_installed("generics")
  blend <- nic_blend(mpg ~ wt + hp, mtcars)
  expect_equal(generics::tidy(blend)$weight, unname(blend$weights))
  expect_equal(generics::glance(blend)$loo.loss, blend$loo_loss)
  expect_equal(generics::augment(blend, newdata = mtcars)$.resid, unname(residuals(blend)))
})
