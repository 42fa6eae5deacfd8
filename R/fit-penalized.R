#' Fit a penalized model at a given strength
#'
#' Fits the same models as [nic_alpha()], with `lambda` as you give it. See
#' [lambdastar-package] for its scale, and `vignette("glmnet")` to convert glmnet's.
#'
#' @inheritParams nic_alpha
#' @param lambda The strength. 0 gives the unpenalized fit; if the columns are
#'   collinear, the limit of small strengths. `Inf` fits only what the penalty
#'   leaves free. A negative strength fits while the Hessian stays positive
#'   definite.
#' @return A `"lambdastar"` fit, as from [nic_alpha()]. Its `criterion` is
#'   `"loo"`.
#' @examples
#' coef(fit_penalized(mpg ~ wt + hp, data = mtcars, lambda = 5))
#' coef(fit_penalized(mpg ~ wt + hp, data = mtcars, lambda = 0)) # as lm()
#' @export
fit_penalized <- function(x, y, lambda, family = gaussian(), ...,
                          penalty = NULL, weights = NULL, offset = NULL,
                          intercept = TRUE, standardize = TRUE,
                          task = NULL, cluster = NULL, model = NULL,
                          lower = -Inf, upper = Inf,
                          control = list(), formula, data, subset = NULL,
                          na.action = getOption("na.action"),
                          contrasts = NULL) {
  check_no_dots(...)
  if (missing(lambda) || is.null(lambda)) {
    bad_input("lambda", "is missing. To have it chosen, use nic_alpha().")
  }
  problem <- read_problem(environment(), match.call(), parent.frame())
  fit_by_rule(given_rule(lambda), problem)
}
