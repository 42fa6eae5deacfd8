# How often the 95% intervals of assess() and cross_validate() hold the fit's true measure.

library(lambdastar)

draw <- function(n) {
  x <- matrix(rnorm(n * 5), n)
  time <- rexp(n, exp(rowSums(x) * 0.35))
  censoring <- rexp(n, 0.4)
  list(x = x, y = cbind(time = pmin(time, censoring), status = time <= censoring))
}

set.seed(1)
everyone <- draw(20000)
covered <- replicate(200, {
  data <- draw(200)
  new <- draw(200)
  fit <- nic_alpha(data$x, data$y, "cox")
  truth <- assess(fit, everyone$x, 1, y = everyone$y)$metrics
  found <- list(new = assess(fit, new$x, 1, y = new$y), folds = cross_validate(fit, times = 1))
  sapply(found, \(one) with(one$measures, lower <= truth & truth <= upper)[-1])
})
print(apply(covered, 1:2, mean))
