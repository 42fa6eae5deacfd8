#' The moments that the theory needs
#'
#' Turns a model into its unpenalized optimum \eqn{\theta}{theta}, the mean
#' Hessian \eqn{Q} of the loss, the mean outer product \eqn{G} of its gradient,
#' and the bias vector \eqn{b}. An estimate from \eqn{n} rows has covariance
#' \eqn{Q^{-1} G Q^{-1} / n}{Q^-1 G Q^-1 / n} and bias \eqn{b / n} (Murata's
#' Lemma 1).
#'
#' @section Describing a model:
#' | given | stands for |
#' |---|---|
#' | a numeric `object` alone | normal means, with no intercept and no standardizing |
#' | a numeric `object` and `family` | the same, for means of that family on the link scale |
#' | a matrix `object` alone | a column of slopes for each task, with whitened features |
#' | a numeric `object`, `x` and `family` | that model is true, on the rows of `x` |
#' | `x` and `y`, by name | this is the population, whether the model is true or not |
#' | an `lm`, `glm`, `nls` or `"lambdastar"` fit | its data, at the unpenalized optimum |
#'
#' True coefficients have the intercept first, if there is one.
#' `intercept` and `standardize` mean what they mean in [nic_alpha()], so a
#' strength from the theory is the one to pass to [fit_penalized()] with the same
#' arguments.
#'
#' @param object True coefficients or a fitted model: see "Describing a model" in
#'   [asymptotic_moments()]. The other theory functions also take its result.
#' @param x,y,family Predictors, response and family, as in [nic_alpha()].
#' @param sigma With true coefficients, the standard deviation of the noise, or
#'   the square root of the dispersion.
#' @param ... With `x`: `weights`, `offset`, `intercept` and `standardize`. With
#'   an `lm` or `glm`: `standardize`.
#' @return A list of class `"lambdastar_moments"` with `theta`, `Q`, `G` and `b`
#'   on the data's scale, and the number of rows `n`.
#' @inherit lambdastar-package references
#' @examples
#' asymptotic_moments(glm(am ~ wt, binomial, mtcars))
#'
#' # One Bernoulli probability, with logit 1
#' asymptotic_moments(1, family = binomial())$b
#' @export
asymptotic_moments <- function(object, x, y, family = gaussian(), sigma = 1, ...) {
  given <- intersect(c("object", "x", "y", "family", "sigma"), names(match.call()))
  source <- do.call(read_source, c(mget(as.character(given)), list(...)), quote = TRUE)
  # The moments hold no penalty, so the fit's own must not be a reason to refuse them.
  population <- source_population(source, penalty_ridge())
  check_side(length(population$theta), "Writing out the moments")
  within_memory(moments_on_data_scale(source, population))
}

moments_on_data_scale <- function(source, population) {
  model <- population$problem$model
  m <- length(population$theta)
  theory <- population_theory(population, "risk")
  inverse_map <- model_map_inverse(model)
  on_data_scale <- function(moment) {
    long_product(inverse_map, long_product(moment, inverse_map), crossprod)
  }
  source$problem <- store_problem(source$problem)
  structure(
    list(
      theta = model_map(model, population$theta)[, 1],
      Q = on_data_scale(theory$Q %||% diag(m)),
      G = on_data_scale(theory$G %||% diag(source$variance, m)),
      b = model_map(model, theory$b)[, 1], n = source$n, source = source
    ),
    class = "lambdastar_moments"
  )
}

#' @export
print.lambdastar_moments <- function(x, digits = 4, ...) {
  cat("Moments at the unpenalized optimum\n\n")
  table <- cbind(theta = x$theta, b = x$b, Q = diag(x$Q), G = diag(x$G))
  colnames(table)[3:4] <- c("diag(Q)", "diag(G)")
  print(table, digits = digits)
  invisible(x)
}
