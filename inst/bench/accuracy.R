# Held-out loss on a panel of public data sets, beside cv.glmnet.
#
#   Rscript accuracy.R PANEL [ridge | lasso] [splits]
#
# PANEL is an R file that defines panel(): a named list of problems, each with
# `x`, `y`, `family` and the number of training rows `n`.
#
# Regret is the test loss above that of the best ridge in hindsight, in percent of
# what that ridge gains over the intercept alone, with losses averaged over splits.

library(lambdastar)
source(system.file("bench", "timing.R", package = "lambdastar"))

arguments <- commandArgs(TRUE)
source(arguments[[1]])
lasso <- identical(arguments[2], "lasso")
splits <- if (is.na(arguments[3])) 40 else as.integer(arguments[3])

# Predictions of eta on the test rows, a column for each method.
predictions <- function(x, y, family, test) {
  peer <- suppressWarnings(glmnet::cv.glmnet(x, y, family = family, alpha = as.numeric(lasso)))
  fit <- nic_alpha(x, y, family, penalty = if (lasso) penalty_lasso())
  cbind(
    intercept = predict(fit_penalized(x, y, Inf, family), test),
    cv.glmnet = drop(predict(peer, test, s = "lambda.min")),
    nic_alpha = predict(fit, test),
    plugin_ridge = if (!lasso) predict(suppressMessages(plugin_ridge(x, y, family)), test)
  )
}

# A fine grid of ridge fits: their criterion, and eta on the test rows.
ridge_grid <- function(x, y, family, test) {
  fit <- nic_alpha(x, y, family)
  lambda <- nrow(x) * 10^seq(5, -9, by = -0.05)
  problem <- lambdastar:::upgrade_fit(fit)$problem
  grid <- lambdastar:::native_profile(lambdastar:::problem_spec(problem), t(lambda), "loo")
  beta <- lambdastar:::model_map(problem$model, grid$theta)
  list(eta = cbind(1, test) %*% beta, excess = unname(fit$criterion / min(grid$path[, 2]) - 1))
}

score_split <- function(problem, split) {
  set.seed(split)
  train <- sample(nrow(problem$x), problem$n)
  data <- list(problem$x[train, ], problem$y[train], problem$family, problem$x[-train, ])
  family <- get(problem$family)()
  test_loss <- function(eta) {
    mean(family$dev.resids(problem$y[-train], family$linkinv(eta), 1)) / 2
  }
  losses <- apply(do.call(predictions, data), 2, test_loss)
  if (lasso) {
    return(losses)
  }
  grid <- do.call(ridge_grid, data)
  grid_losses <- apply(grid$eta[, !is.na(grid$eta[1, ])], 2, test_loss)
  c(losses, hindsight = min(grid_losses, losses[["intercept"]]), excess = grid$excess)
}

report_ridge <- function(losses, scores) {
  methods <- c("nic_alpha", "plugin_ridge", "cv.glmnet")
  regret <- 100 * (losses[, methods] - losses[, "hindsight"]) /
    (losses[, "intercept"] - losses[, "hindsight"])
  print(round(regret, 1))
  print(round(rbind(
    median = apply(regret, 2, median), "mean, capped at 100" = colMeans(pmin(regret, 100)),
    "sets worse than the intercept" = colSums(regret > 100)
  ), 2))
  excess <- unlist(lapply(scores, \(score) score["excess", ]))
  cat(
    "\nSplits where a grid of 20 strengths a decade beats the tuner by over 1e-6:",
    sum(excess > 1e-6), "of", length(excess), "; largest excess", signif(max(excess), 2), "\n"
  )
  print(excess[excess > 1e-6])
}

report_lasso <- function(losses) {
  ratio <- losses[, "nic_alpha"] / losses[, "cv.glmnet"]
  print(signif(cbind(losses, ratio), 4))
  cat(
    "\nRatio of test losses: mean", round(mean(ratio), 4), "; median", round(median(ratio), 4),
    "; ahead on", sum(ratio < 1), "of", length(ratio), "\n"
  )
}

describe_setup("glmnet")
scores <- lapply(panel(), function(problem) {
  sapply(seq_len(splits), score_split, problem = problem)
})
losses <- t(sapply(scores, rowMeans))
if (lasso) report_lasso(losses) else report_ridge(losses, scores)
