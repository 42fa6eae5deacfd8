# The dispersion that makes a fitted model most likely.

# By maximum likelihood; or, given the number of coefficients `m`, with the
# score adjusted for bias as in Kosmidis, Kenne Pagui and Sartori (2020).
likely_dispersion <- function(problem, eta, m = 0) {
  loss <- problem$loss
  if (has_fixed_dispersion(loss)) {
    return(known_dispersion(loss))
  }
  native_dispersion(loss_spec(loss, problem), residual_squares(loss, problem, eta) / 2, m)
}

residual_squares <- function(loss, rows, eta) {
  type <- if (startsWith(loss$family$family, "quasi")) "pearson" else "deviance"
  sum(loss_residuals(loss, rows, eta, type)^2)
}

# Whether there are rows enough to estimate a scale from the unpenalized fit.
is_roomy <- function(problem) {
  row_count(problem) >= 5 * length(model_start(problem$model, problem)) &&
    !lacks_capability(problem$model, "unpenalized_hessian")
}
