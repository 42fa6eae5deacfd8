# How time and memory grow with ten times the rows, the columns or the tasks.
#
#   OPENBLAS_NUM_THREADS=1 Rscript scaling.R
#
# Memory is R's peak during the call, less what it held before, over the size of x.
# The C core takes all its scratch from R, so that is counted.

library(lambdastar)
source(system.file("bench", "timing.R", package = "lambdastar"))

measure <- function(n, p, family) {
  data <- correlated_data(n, p, family)
  before <- gc(reset = TRUE)["Vcells", "used"]
  nic_alpha(data$x, data$y, family)
  peak <- gc()["Vcells", "max used"] - before
  data.frame(
    family,
    n = as.integer(n), p = as.integer(p), seconds = seconds(nic_alpha(data$x, data$y, family), 4),
    memory = peak / length(data$x)
  )
}

describe_setup(NULL)
series <- list(cbind(10^(4:6), 100), cbind(500, 2 * 10^(3:5)))
for (shapes in series) {
  for (family in c("gaussian", "binomial")) {
    results <- do.call(rbind, Map(measure, shapes[, 1], shapes[, 2], family))
    results$growth <- results$seconds / c(NA, head(results$seconds, -1))
    print(results, digits = 3, row.names = FALSE)
  }
}

# Ten rows and five features a task. The slopes vary along one axis, and at random. The `result` is
# the megabytes of the fit's two K x K matrices.
measure_tasks <- function(count, family) {
  set.seed(count)
  task <- rep(seq_len(count), 10)
  x <- matrix(rnorm(50 * count), ncol = 5)
  slopes <- 0.3 + outer(rnorm(count), c(1, -1, 0, 0, 1) / 2) + rnorm(5 * count, sd = 0.2)
  y <- rowSums(x * slopes[task, ]) + rnorm(count)[task] + rnorm(10 * count)
  if (family == "binomial") y <- y > 0
  before <- gc(reset = TRUE)["Vcells", "used"]
  nic_alpha(x, y, family, task = task)
  peak <- gc()["Vcells", "max used"] - before
  data.frame(
    family,
    tasks = count, seconds = seconds(nic_alpha(x, y, family, task = task), 4),
    megabytes = 8e-6 * peak, result = 16e-6 * count^2
  )
}

for (family in c("gaussian", "binomial")) {
  print(do.call(rbind, lapply(c(300, 3000), measure_tasks, family)), digits = 3, row.names = FALSE)
}
