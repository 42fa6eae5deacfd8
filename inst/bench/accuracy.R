# Test loss beside cv.glmnet at lambda.min, on the problems of panel.R.
#
#   Rscript accuracy.R [ridge | lasso] [first seed]
#
# The loss is half the deviance. There are 10 splits of the panel, 20 of the small panel and 40
# draws of each simulation.

library(lambdastar)
source(system.file("bench", "timing.R", package = "lambdastar"))
source(system.file("bench", "panel.R", package = "lambdastar"))

arguments <- commandArgs(TRUE)
lasso <- identical(arguments[1], "lasso")
first_seed <- if (is.na(arguments[2])) 1 else as.integer(arguments[2])

fitters <- if (lasso) {
  list(nic_alpha = \(...) nic_alpha(..., penalty = penalty_lasso()))
} else {
  list(nic_alpha = nic_alpha, plugin_ridge = plugin_ridge)
}

# The peer's is NA where it fails, as with too few rows of a class for its folds.
test_losses <- function(data) {
  family <- get(data$family)()
  loss <- \(eta) mean(family$dev.resids(data$new_y, family$linkinv(drop(eta)), 1)) / 2
  peer <- try(silent = TRUE, suppressWarnings(
    glmnet::cv.glmnet(data$x, data$y, family = data$family, alpha = as.numeric(lasso))
  ))
  c(
    null = loss(rep(family$linkfun(mean(data$y)), length(data$new_y))),
    peer = if (is.list(peer)) loss(predict(peer, data$new_x, s = "lambda.min")) else NA,
    vapply(fitters, function(fitter) {
      suppressMessages(loss(predict(fitter(data$x, data$y, family), data$new_x)))
    }, 1)
  )
}

run_suite <- function(problems, draws) {
  do.call(rbind, lapply(names(problems), function(name) {
    seeds <- first_seed - 1 + seq_len(draws)
    data.frame(set = name, t(sapply(seeds, \(seed) test_losses(problems[[name]](seed)))))
  }))
}

describe_setup("glmnet")
options(width = 120)
suites <- list(
  panel = run_suite(real_problems(), 10), small = run_suite(real_problems(small = TRUE), 20),
  simulated = run_suite(simulated_problems(), 40)
)
print(digits = 4, do.call(rbind, lapply(suites, function(losses) {
  do.call(rbind, lapply(names(fitters), summarize_losses, losses = na.omit(losses)))
})))
