# The default nic_alpha() call beside cv.glmnet(alpha = 0), on all the rows of real data.
#
#   OPENBLAS_NUM_THREADS=1 Rscript speed-panel.R

library(lambdastar)
source(system.file("bench", "timing.R", package = "lambdastar"))
source(system.file("bench", "panel.R", package = "lambdastar"))

invisible(loadNamespace("glmnet"))
describe_setup("glmnet")
set.seed(1)
times <- t(sapply(real_sets$name, function(name) {
  set <- read_real_set(name)
  c(
    n = nrow(set$x), p = ncol(set$x),
    lambdastar = seconds(nic_alpha(set$x, set$y, set$family), 0.3),
    cv.glmnet = seconds(glmnet::cv.glmnet(set$x, set$y, family = set$family, alpha = 0), 0.3)
  )
}))
ratio <- times[, "cv.glmnet"] / times[, "lambdastar"]
print(data.frame(times, ratio), digits = 3)
print(c(worst = min(ratio), "geometric mean" = exp(mean(log(ratio)))), digits = 3)
