# A formula with ten numbers and a factor of many levels: beside cv.glmnet on a sparse matrix, and
# as the rows and levels grow.
#
#   OPENBLAS_NUM_THREADS=1 Rscript factors.R [peer | lasso | growth]
#
# Our time includes reading the formula, and the peer's does not. For `growth` each fit has its own
# process, whose peak memory is read from /proc, so only on Linux.

library(lambdastar)
source(system.file("bench", "timing.R", package = "lambdastar"))

# Half of the rows are for testing.
draw_rows <- function(n, levels, family) {
  set.seed(n + levels)
  x <- matrix(rnorm(2 * n * 10), 2 * n)
  f <- factor(c(seq_len(levels), sample(levels, 2 * n - levels, TRUE)))
  eta <- 0.7 * rnorm(levels)[f] + drop(x %*% rnorm(10)) / 4
  y <- if (family == "gaussian") eta + rnorm(2 * n) else rbinom(2 * n, 1, plogis(eta))
  split(data.frame(y, x, f), rep(c("train", "test"), each = n))
}

beside_peer <- function(n, levels, family, lasso = FALSE) {
  rows <- draw_rows(n, levels, family)
  x <- lapply(rows, \(d) Matrix::sparse.model.matrix(y ~ ., d)[, -1])
  ours <- \() nic_alpha(y ~ ., rows$train, family, penalty = if (lasso) penalty_lasso())
  peer <- \() glmnet::cv.glmnet(x$train, rows$train$y, family = family, alpha = as.numeric(lasso))
  loss <- get(family)()
  test_loss <- \(eta) sum(loss$dev.resids(rows$test$y, loss$linkinv(as.vector(eta)), 1))
  times <- c(seconds(ours()), seconds(peer()))
  data.frame(
    n, levels, family,
    ours = times[[1]], peer = times[[2]], faster = times[[2]] / times[[1]],
    test_loss = test_loss(predict(ours(), rows$test)) /
      test_loss(predict(peer(), x$test, s = "lambda.min"))
  )
}

peak_megabytes <- function() {
  as.numeric(gsub("\\D", "", grep("^VmHWM", readLines("/proc/self/status"), value = TRUE))) / 1024
}

# The whole process's peak, and R's largest heap beyond what it held before the fit.
alone <- function(n, levels, family) {
  train <- draw_rows(n, levels, family)$train
  loadNamespace("Matrix")
  before <- sum(gc(reset = TRUE)[, 2])
  nic_alpha(y ~ ., train, family)
  memory <- c(peak_mb = peak_megabytes(), heap_mb = sum(gc()[, 6]) - before)
  data.frame(n, levels, family, seconds = seconds(nic_alpha(y ~ ., train, family)), t(memory))
}

in_new_process <- function(...) {
  cluster <- parallel::makeCluster(1)
  on.exit(parallel::stopCluster(cluster))
  parallel::clusterEvalQ(cluster, library(lambdastar))
  parallel::clusterExport(cluster, c("draw_rows", "peak_megabytes", "seconds"))
  parallel::clusterCall(cluster, alone, ...)[[1]]
}

run <- function(job, n, levels, ...) {
  families <- rep(c("gaussian", "binomial"), each = length(n))
  print(do.call(rbind, Map(job, n, levels, families, ...)), digits = 3)
}

describe_setup(c("Matrix", "glmnet"))
switch(c(commandArgs(TRUE), "peer")[[1]],
  peer = run(beside_peer, c(1e4, 1e4, 1e5), c(200, 2000, 5000)),
  lasso = run(beside_peer, 1e4, 2000, lasso = TRUE),
  growth = run(in_new_process, c(1e4, 1e5, 1e5, 1e5, 1e6), c(500, 500, 5000, 50000, 5000))
)
