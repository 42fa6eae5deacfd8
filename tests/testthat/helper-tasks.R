# Seeded tasks of the given sizes, in two families, with their rows shuffled.
simulate_tasks <- function(sizes, d, family = gaussian(), seed = 1, apart = 0.3) {
  withr::local_seed(seed)
  count <- length(sizes)
  centres <- matrix(rnorm(2 * d), d)[, rep_len(1:2, count), drop = FALSE]
  theta <- (centres + apart * rnorm(d * count)) / sqrt(d)
  at <- sample(rep(seq_len(count), sizes))
  z <- matrix(rnorm(length(at) * d), ncol = d)
  eta <- 0.2 * (at %% 3) + rowSums(z * t(theta)[at, , drop = FALSE])
  x <- sweep(sweep(z, 2, runif(d, 0.5, 3), "*"), 2, rnorm(d), "+")
  colnames(x) <- paste0("v", seq_len(d))
  list(
    x = x, y = draw_response(family, family$linkinv(eta)), task = sprintf("t%02d", at),
    w = runif(length(at), 0.5, 2), offset = rnorm(length(at), sd = 0.2), eta = eta
  )
}

task_forms <- list(
  task_blocks = list(sizes = c(30, 12, 45, 20), d = 4),
  task_kernel = list(sizes = c(12, 9, 14), d = 25)
)

# Newton's method on all the coefficients at once, with the Kronecker penalty
# written out. For canonical links.
dense_tasks <- function(x, y, task, lambda, family = gaussian(), w = rep(1, length(y)),
                        offset = 0, intercept = TRUE) {
  spread <- if (intercept) weighted_sd(x, w) else sqrt(colSums(w * x^2) / sum(w))
  design <- if (intercept) cbind(1, unname(x)) else unname(x)
  z <- do.call(cbind, lapply(sort(unique(task)), \(k) design * (task == k)))
  penalty <- lambda %x% diag(c(if (intercept) 0, unname(spread)^2))
  pull <- attr(lambda, "intercepts")
  if (!is.null(pull)) {
    # The intercepts are those of the mean row, and are measured from their own mean.
    centring <- diag(nrow(lambda)) - 1 / nrow(lambda)
    penalty <- penalty + pull * centring %x% tcrossprod(colSums(w * design) / sum(w))
  }
  beta <- numeric(ncol(z))
  for (step in 1:25) {
    mu <- family$linkinv(drop(z %*% beta) + offset)
    hessian <- crossprod(z, w * family$variance(mu) * z) + penalty
    move <- drop(solve(hessian, crossprod(z, w * (y - mu)) - penalty %*% beta))
    beta <- beta + move
    if (max(abs(move)) < 1e-10) break
  }
  inverse <- solve(hessian)
  list(
    coefficients = matrix(beta, ncol(design)), inverse = inverse, z = z, penalty = penalty,
    hat = w * family$variance(mu) * rowSums(z %*% inverse * z)
  )
}

# A full, positive definite strength matrix.
some_lambda <- function(count) solve(0.6^abs(outer(1:count, 1:count, "-")) + diag(1:count) / 5)

simulate_responses <- function(n, d) {
  data <- simulate_tasks(n, d)
  data$y <- cbind(a = data$y, b = data$eta + data$offset, c = data$w - data$y)
  data
}
