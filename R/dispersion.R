# The dispersion that makes a fitted model most likely.

# By maximum likelihood; or, given the number of coefficients `m`, with the
# score adjusted for bias as in Kosmidis, Kenne Pagui and Sartori (2020).
likely_dispersion <- function(problem, eta, m = 0) {
  loss <- problem$loss
  if (has_fixed_dispersion(loss)) {
    return(known_dispersion(loss))
  }
  type <- if (startsWith(loss$family$family, "quasi")) "pearson" else "deviance"
  total <- sum(loss_residuals(loss, problem, eta, type)^2)
  normal <- total / (row_count(problem) - m)
  if (loss$family$family != "Gamma" || normal < 1e-6 * min(problem$weights)) {
    return(normal)
  }
  excess <- function(log_ratio) {
    dispersion <- normal * exp(log_ratio)
    total / dispersion - gamma_freedom(problem$weights / dispersion, m)
  }
  normal * exp(uniroot(excess, c(-1, 0), extendInt = "downX", tol = 1e-12)$root)
}

# What stands for n - m when the rows are gamma with these shapes.
gamma_freedom <- function(shape, m) {
  expected <- 2 * sum(shape * (log(shape) - digamma(shape)))
  if (m == 0) {
    return(expected)
  }
  third <- -sum(shape^3 * psigamma(shape, 2) + shape)
  expected - (m - 2) - third / sum(shape^2 * trigamma(shape) - shape)
}
