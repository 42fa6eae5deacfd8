# Every pairing of family, penalty, storage and unit that cv.glmnet can also do, small and large.
#
#   OPENBLAS_NUM_THREADS=1 Rscript width.R [pattern] [seed]
#
# The seed draws each job's shape, and whether it goes by formula or by matrix. Only jobs whose
# description matches the pattern are run, and they are the same jobs whatever the pattern. The peer
# has ten folds, which keep clusters whole, and one strength where we tune four groups. A sparse job
# has word counts as a matrix, or two many-level factors in a formula; the peer is given the matrix.

library(lambdastar)
source(system.file("bench", "timing.R", package = "lambdastar"))

arguments <- commandArgs(TRUE)
pattern <- if (is.na(arguments[1])) "" else arguments[[1]]
seed <- if (is.na(arguments[2])) 1 else as.integer(arguments[[2]])

# Rows times columns. The peer takes far longer on classes, and on survival times.
cells <- function(jobs) {
  is_sparse <- jobs$storage == "sparse"
  c(small = 3e3, large = 1.2e5)[jobs$size] * ifelse(is_sparse, 8, 1) /
    ifelse(jobs$size == "large" & jobs$family %in% c("multinomial", "cox"), 4, 1) /
    ifelse(is_sparse & jobs$family == "cox", 8, 1)
}

draw_jobs <- function() {
  set.seed(seed)
  jobs <- expand.grid(
    unit = c("rows", "clusters"), storage = c("dense", "sparse"), size = c("small", "large"),
    family = c("gaussian", "binomial", "poisson", "multinomial", "cox"),
    penalty = c("ridge", "groups", "lasso", "elastic"), stringsAsFactors = FALSE
  )[5:1]
  jobs$by <- sample(c("formula", "matrix"), nrow(jobs), TRUE)
  tallness <- exp(runif(nrow(jobs), ifelse(jobs$by == "formula", 0, log(1 / 20)), log(50)))
  jobs$n <- round(pmax(sqrt(cells(jobs) * tallness), 60))
  jobs$p <- round(cells(jobs) / jobs$n)
  jobs$classes <- ifelse(jobs$family == "multinomial", sample(3:6, nrow(jobs), TRUE), 1)
  jobs$seed <- sample.int(1e6, nrow(jobs))
  jobs
}

# Fixed shapes, each too slow for the peer to be among the drawn ones.
named_jobs <- data.frame(
  penalty = c("ridge", "ridge", "groups"), family = c("binomial", "multinomial", "multinomial"),
  size = "named", storage = c("sparse", "sparse", "dense"), unit = c("clusters", "rows", "rows"),
  by = "matrix", n = c(2500, 500, 100), p = c(4000, 3000, 1000), classes = c(1, 5, 4), seed = 1
)

# The peer's `x`, and for a formula the `frame` that it codes.
draw_predictors <- function(job) {
  n <- job$n
  p <- job$p
  if (job$storage == "dense") {
    x <- (matrix(rnorm(n * p), n) + rnorm(n)) / sqrt(2)
    return(list(x = x, frame = data.frame(x)))
  }
  if (job$by == "formula") {
    level <- \(count) factor(sample(rep_len(seq_len(count), n)))
    frame <- data.frame(a = level(p %/% 2), b = level(p %/% 2 - 3), u = rnorm(n), v = rnorm(n))
    return(list(x = Matrix::sparse.model.matrix(~., frame)[, -1], frame = frame))
  }
  words <- sample.int(p, 40 * n, TRUE, 1 / (seq_len(p) + 10))
  list(x = Matrix::sparseMatrix(rep(seq_len(n), 40), words, x = 1, dims = c(n, p)))
}

# A tenth of the columns matter most. Clusters share an effect.
draw_response <- function(job, x, cluster) {
  sizes <- ifelse(runif(ncol(x)) < 0.1, 1, 0.2)
  eta <- 1.5 * scale(as.matrix(x %*% (sizes * matrix(rnorm(ncol(x) * job$classes), ncol(x)))))
  if (!is.null(cluster)) eta <- eta + rnorm(max(cluster), sd = 0.5)[cluster]
  n <- job$n
  switch(job$family,
    gaussian = drop(eta) + rnorm(n),
    binomial = rbinom(n, 1, plogis(eta)),
    poisson = rpois(n, exp(eta / 3)),
    multinomial = factor(replace(
      max.col(eta - log(rexp(length(eta)))), seq_len(4 * job$classes), seq_len(job$classes)
    )),
    cox = survival::Surv(rexp(n, exp(eta / 2)), rbinom(n, 1, 0.7))
  )
}

time_job <- function(job) {
  set.seed(job$seed)
  data <- draw_predictors(job)
  cluster <- if (job$unit == "clusters") sample(rep_len(seq_len(job$n %/% 5), job$n))
  y <- draw_response(job, data$x, cluster)
  mix <- c(ridge = 0, groups = 0, lasso = 1, elastic = 0.5)[[job$penalty]]
  penalty <- switch(job$penalty,
    ridge = penalty_ridge(),
    groups = penalty_ridge(groups = sort(rep_len(1:4, ncol(data$x)))),
    penalty_lasso(mix)
  )
  input <- if (job$by == "formula") list(y ~ ., data = data$frame) else list(data$x, y)
  input <- c(input, list(family = job$family, penalty = penalty, cluster = cluster))
  folds <- (if (is.null(cluster)) sample.int(job$n) else cluster) %% 10 + 1
  # glmnet's sparse Cox fit is far slower than its dense one.
  x <- if (job$family == "cox") as.matrix(data$x) else data$x
  suppressWarnings(c(
    ours = seconds(do.call(nic_alpha, input), 0.05),
    peer = seconds(glmnet::cv.glmnet(x, y, family = job$family, alpha = mix, foldid = folds), 0.02)
  ))
}

jobs <- rbind(named_jobs, draw_jobs())
labels <- do.call(paste, jobs[c("penalty", "family", "size", "storage", "unit", "by")])
describe_setup("glmnet")
invisible(time_job(jobs[4, ]))
results <- NULL
for (at in grep(pattern, labels)) {
  job <- jobs[at, ]
  times <- time_job(job)
  job$faster <- times[["peer"]] / times[["ours"]]
  cat(sprintf(
    "%-50s %5d x %-5d %7.3f s %7.1f times\n",
    labels[[at]], job$n, job$p, times[["ours"]], job$faster
  ))
  results <- rbind(results, job)
}
print(aggregate(faster ~ penalty + storage, results, function(faster) {
  c(
    jobs = length(faster), under_3 = sum(faster < 3), worst = min(faster),
    mean = exp(mean(log(faster)))
  )
}), digits = 3)
