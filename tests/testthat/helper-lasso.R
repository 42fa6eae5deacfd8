# The largest breach of the lasso's optimality conditions, as a share of lambda.
# `l1` is the weighted loss's gradient in eta, with a column for each output.
kkt_breach <- function(fit, x, l1, mix = 1, w = rep(1, nrow(x)), intercept = TRUE) {
  s <- apply(as.matrix(x), 2, \(v) sqrt(weighted.mean((v - weighted.mean(v, w))^2, w)))
  ridge <- 1 - mix
  if (mix < 1 && identical(family(fit)$link, "identity")) {
    ridge <- ridge / weighted_sd(cbind(fit$problem$y), w)[[1]]
  }
  beta <- as.matrix(coef(fit))
  slopes <- s * if (intercept) beta[-1, ] else beta
  gradient <- as.matrix(t(as.matrix(x)) %*% l1) / s / fit$lambda + ridge * slopes
  breach <- ifelse(slopes == 0, pmax(abs(gradient) - mix, 0), abs(gradient + mix * sign(slopes)))
  max(breach, if (intercept) abs(colSums(as.matrix(l1))) / fit$lambda)
}

glm_l1 <- function(fit, y, w = 1) {
  family <- family(fit)
  mu <- fitted(fit)
  w * (mu - y) * family$mu.eta(predict(fit)) / family$variance(mu)
}
