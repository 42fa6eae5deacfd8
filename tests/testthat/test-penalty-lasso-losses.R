few_causes <- function(n, p, classes, seed = 1) {
  x <- simulate_glm(n, p, seed = seed)$x
  withr::local_seed(seed)
  scores <- scale(x[, 1:3]) %*% matrix(rnorm(3 * classes), 3) - log(rexp(n * classes))
  list(x = x, y = factor(max.col(scores)))
}

test_that("the multinomial lasso is glmnet's, and optimal", {
  skip_if_not_installed("glmnet")
  for (case in list(c(150, 8, 3, 1), c(150, 8, 4, 1), c(90, 200, 3, 1), c(150, 8, 4, 0.4))) {
    data <- few_causes(case[[1]], case[[2]], case[[3]])
    mix <- case[[4]]
    fit <- fit_penalized(data$x, data$y, 2, "multinomial", penalty = penalty_lasso(mix))
    peer <- suppressWarnings(glmnet::glmnet(data$x, data$y, "multinomial",
      alpha = mix, lambda = 2 / case[[1]], thresh = 1e-16, maxit = 1e7
    ))
    expect_equal(unname(fitted(fit)), unname(predict(peer, data$x, type = "response")[, , 1]),
      tolerance = 1e-5
    )
    expect_lt(kkt_breach(fit, data$x, fitted(fit) - model.matrix(~ 0 + data$y), mix), 1e-6)
    # With an even number of classes, the lasso leaves a column's median undecided.
    if (case[[3]] == 3 || mix < 1) {
      slopes <- sapply(coef(peer), as.vector)[-1, ]
      expect_equal(unname(coef(fit)[-1, ]), unname(slopes), tolerance = 1e-4)
    }
  }
})

test_that("the multinomial lasso's leave-one-out is close to refits", {
  data <- few_causes(90, 6, 4)
  refit <- function(rows) {
    fit_penalized(data$x[rows, ], data$y[rows], 3, "multinomial",
      penalty = penalty_lasso(), standardize = FALSE
    )
  }
  fit <- refit(1:90)
  eta <- refit_eta(data$x, refit)
  exact <- sum(log(rowSums(exp(eta))) - eta[cbind(1:90, data$y)])
  expect_lt(abs(fit$loo_loss - exact), 0.15 * (exact - fit$loss))
  tuned <- nic_alpha(data$x, data$y, "multinomial", penalty = penalty_lasso())
  expect_lt(tuned$criterion, 0.95 * update(tuned)$path$criterion[[nrow(tuned$path)]])
})

test_that("the Cox lasso is glmnet's, and optimal by coxph's score", {
  skip_if_not_installed("glmnet")
  skip_if_not_installed("survival")
  for (shape in list(c(120, 10), c(60, 150))) {
    data <- simulate_glm(shape[[1]], shape[[2]], signal = 1.5)
    y <- survival::Surv(exp(-data$y), data$w > 0.9)
    fit <- fit_penalized(data$x, y, 6, "cox", penalty = penalty_lasso())
    peer <- suppressWarnings(
      glmnet::glmnet(data$x, y, "cox", lambda = 6 / shape[[1]], thresh = 1e-16, maxit = 1e7)
    )
    expect_equal(unname(coef(fit)), as.vector(coef(peer)), tolerance = 1e-4)
    eta <- drop(data$x %*% coef(fit))
    l1 <- -residuals(survival::coxph(y ~ offset(eta)), "martingale")
    expect_lt(kkt_breach(fit, data$x, l1, intercept = FALSE), 1e-6)
    strong <- survival::Surv(exp(-data$y - 3 * scale(data$x[, 1])), data$w > 0.9)
    expect_gt(coef(nic_alpha(data$x, strong, "cox", penalty = penalty_lasso()))[[1]], 0)
  }
})

test_that("clusters are left out whole, exactly where the refit keeps the signs", {
  data <- simulate_glm(90, 5, signal = 3)
  cluster <- rep(1:30, 3)
  refit <- function(rows, ...) {
    fit_penalized(data$x[rows, ], data$y[rows], 30, ...,
      penalty = penalty_lasso(), standardize = FALSE
    )
  }
  fit <- refit(1:90, cluster = cluster)
  same <- vapply(1:30, \(k) all(sign(coef(refit(cluster != k))) == sign(coef(fit))), NA)[cluster]
  expect_gt(sum(same), 45)
  expect_equal(fit$loo_eta[same], refit_eta(data$x, refit, cluster)[same], tolerance = 1e-6)
})

test_that("Huber's loss takes the lasso", {
  data <- simulate_glm(60, 100)
  fit <- fit_penalized(data$x, data$y, 8, loss_huber(), penalty = penalty_lasso())
  problem <- upgrade_fit(fit)$problem
  l1 <- native_loss(loss_spec(problem$loss, problem), fit$eta, 1L)$l1
  expect_lt(kkt_breach(fit, data$x, l1), 1e-6)
  expect_error(
    nic_alpha(data$x, data$y, model = model_mlp(2), penalty = penalty_lasso()),
    class = "lambdastar_unsupported"
  )
})
