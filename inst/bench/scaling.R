# How time and memory grow with ten times the rows, the columns or a sparse design's entries.
#
#   OPENBLAS_NUM_THREADS=1 Rscript scaling.R [dense | sparse]
#
# Memory is R's peak during the call, less what it held before, over the size of x.
# The C core takes all its scratch from R, so that is counted.

library(lambdastar)
source(system.file("bench", "timing.R", package = "lambdastar"))

# Each row has about this many entries, in columns drawn evenly.
sparse_data <- function(n, p, family, entries) {
  set.seed(n + p)
  x <- Matrix::sparseMatrix(
    rep(seq_len(n), entries), sample.int(p, n * entries, TRUE),
    x = rexp(n * entries), dims = c(n, p)
  )
  eta <- scale(as.matrix(x %*% matrix(rnorm(3 * p), p)))
  list(x = x, y = switch(family,
    binomial = rbinom(n, 1, plogis(eta[, 1])),
    multinomial = factor(max.col(eta - log(rexp(3 * n))))
  ))
}

measure <- function(n, p, family, entries = NULL) {
  is_dense <- is.null(entries)
  data <- if (is_dense) correlated_data(n, p, family) else sparse_data(n, p, family, entries)
  cluster <- if (!is_dense && family == "binomial") rep_len(seq_len(n / 5), n)
  fit <- \() nic_alpha(data$x, data$y, family, cluster = cluster)
  before <- gc(reset = TRUE)["Vcells", "used"]
  fit()
  peak <- 8 * (gc()["Vcells", "max used"] - before)
  data.frame(
    family,
    n = as.integer(n), p = as.integer(p), entries = c(entries, p)[[1]], seconds = seconds(fit(), 1),
    megabytes = peak / 1e6, memory = peak / as.numeric(object.size(data$x))
  )
}

show_growth <- function(family, ...) {
  results <- do.call(rbind, Map(measure, family = family, ...))
  results$growth <- results$seconds / c(NA, head(results$seconds, -1))
  print(results, digits = 3, row.names = FALSE)
}

describe_setup(NULL)
storage <- commandArgs(TRUE)[1]
for (family in if (!identical(storage, "sparse")) c("gaussian", "binomial")) {
  show_growth(family, n = 10^(4:6), p = 100)
  show_growth(family, n = 500, p = 2 * 10^(3:5))
}
# The binomial rows are in clusters of five.
for (family in if (!identical(storage, "dense")) c("binomial", "multinomial")) {
  show_growth(family, n = c(2500, 25000), p = 2500, entries = 10)
  show_growth(family, n = 2500, p = c(2500, 25000), entries = 10)
  show_growth(family, n = 2500, p = 2500, entries = c(10, 100))
}
