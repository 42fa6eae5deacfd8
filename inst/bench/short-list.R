# The lasso's parts for a short list: their speed beside cross-validated peers, and what
# `choice = "1se"` keeps beside `lambda.1se`.
#
#   OPENBLAS_NUM_THREADS=1 Rscript short-list.R

library(lambdastar)
source(system.file("bench", "timing.R", package = "lambdastar"))
describe_setup(c("glmnet", "grpreg"))

# Five true columns, of equal effect.
sparse_truth <- function(n, p, family = "gaussian") {
  x <- matrix(rnorm(n * p), n)
  eta <- 0.7 * rowSums(x[, 1:5])
  list(x = x, y = if (family == "gaussian") eta + rnorm(n) else rbinom(n, 1, plogis(eta)))
}

speedups <- function(n, p, family) {
  set.seed(n + p)
  d <- sparse_truth(n, p, family)
  groups <- rep(seq_len(p / 5), each = 5)
  own <- \(..., lower = -Inf) {
    nic_alpha(d$x, d$y, family, penalty = penalty_lasso(...), lower = lower)
  }
  peer <- \(...) suppressWarnings(glmnet::cv.glmnet(d$x, d$y, family = family, ...))
  time <- \(run) seconds(run(), budget = 0.1)
  ratio <- \(theirs, ours) time(theirs) / time(ours)
  data.frame(
    n, p, family,
    bounds = ratio(\() peer(lower.limits = 0), \() own(lower = 0)),
    max_size = ratio(\() peer(dfmax = 10), \() own(max_size = 10)),
    mix = ratio(\() lapply(c(1, 0.5, 0.2, 0.05), \(mix) peer(alpha = mix)), \() own("tuned")),
    relax = ratio(\() peer(relax = TRUE), \() own(relax = TRUE)),
    groups = ratio(
      \() suppressWarnings(grpreg::cv.grpreg(d$x, d$y, groups, family = family)),
      \() own(groups = groups)
    )
  )
}

kept <- function(seed, n) {
  set.seed(seed)
  d <- sparse_truth(n, 500)
  own <- \(...) coef(nic_alpha(d$x, d$y, penalty = penalty_lasso(...), choice = "1se"))
  fits <- cbind(
    lasso = own(), relaxed = own(relax = TRUE),
    glmnet = as.vector(coef(glmnet::cv.glmnet(d$x, d$y)))
  )
  rbind(true = colSums(fits[2:6, ] != 0), false = colSums(fits[-(1:6), ] != 0))
}

invisible(lapply(c("glmnet", "grpreg"), loadNamespace))
print(Reduce(`+`, lapply(1:40, kept, 100)) / 40)
cells <- Map(speedups, c(1000, 100, 1000), c(50, 500, 50), c("gaussian", "gaussian", "binomial"))
print(do.call(rbind, cells), digits = 2, row.names = FALSE)
