# The ordinal and negative binomial families: their speed beside cross-validated peers, and the
# default's loss on small, wide and separated samples. It needs glmnet, ordinalNet and MASS.

library(lambdastar)
source(system.file("bench", "timing.R", package = "lambdastar"))
describe_setup(c("glmnet", "ordinalNet"))

# The first five columns share a linear predictor whose standard deviation is `signal`.
draw <- function(family, n, p, signal) {
  x <- matrix(rnorm(n * p), n)
  eta <- signal * rowSums(x[, 1:5]) / sqrt(5)
  y <- if (family == "ordinal") {
    ordered(findInterval(eta + rlogis(n), c(-1, 0, 1) * max(signal / 1.5, 1)), 0:3)
  } else {
    rnbinom(n, 2, mu = exp(1 + eta))
  }
  list(x = x, y = y)
}

# cv.glmnet() cannot estimate theta, so it is given the true one.
peer <- function(family, data, mix) {
  if (family == "negbin") {
    return(glmnet::cv.glmnet(data$x, data$y, family = MASS::negative.binomial(2), alpha = mix))
  }
  ordinalNet::ordinalNetTune(data$x, data$y, alpha = mix, nFolds = 10, printProgress = FALSE)
}

speed <- expand.grid(mix = 0:1, n = c(500, 100), family = c("ordinal", "negbin"))
speed$p <- ifelse(speed$n == 500, 20, 200)
speed[c("ours", "peer")] <- t(mapply(function(mix, n, family, p) {
  set.seed(1)
  data <- draw(family, n, p, 1)
  c(
    seconds(nic_alpha(data$x, data$y, family, penalty = penalty_lasso(mix))),
    seconds(suppressWarnings(peer(family, data, mix)))
  )
}, speed$mix, speed$n, as.character(speed$family), speed$p))
print(transform(speed, times = peer / ours), digits = 2)

# Minus the log likelihood of a new row.
new_loss <- function(fit, new) {
  p <- predict(fit, new$x, "response")
  if (is.matrix(p)) {
    return(-mean(log(p[cbind(seq_along(new$y), new$y)])))
  }
  -mean(dnbinom(new$y, family(fit)$theta, mu = p, log = TRUE))
}

# Over that of no predictors, for the default and for the plain minimum.
ratios <- function(family, n, p, signal, mix) {
  repeat {
    data <- draw(family, n, p, signal)
    if (family == "negbin" || all(table(data$y) > 0)) break
  }
  new <- draw(family, 1000, p, signal)
  loss <- function(x, ...) suppressMessages(new_loss(nic_alpha(x, data$y, family, ...), new))
  penalty <- penalty_lasso(mix)
  losses <- c(loss(data$x, penalty = penalty), loss(data$x, penalty = penalty, choice = "min"))
  losses / loss(0 * data$x)
}

cases <- merge(data.frame(mix = 0:1), data.frame(
  family = rep(c("ordinal", "negbin"), c(5, 4)), n = c(20, 20, 40, 40, 20, 20, 20, 40, 40),
  p = c(5, 5, 100, 100, 5, 5, 5, 100, 100), signal = c(0, 1.5, 0, 3, 20, 0, 1, 0, 1)
))
set.seed(2)
found <- .mapply(function(family, n, p, signal, mix) {
  each <- replicate(40, ratios(family, n, p, signal, mix))
  c(rowMeans(each), apply(each, 1, max))
}, cases, NULL)
cases[c("mean", "mean_min", "worst", "worst_min")] <- do.call(rbind, found)
print(cases, digits = 3)
