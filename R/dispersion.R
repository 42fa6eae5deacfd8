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
  native_dispersion(loss_spec(loss, problem), total / 2, m)
}
