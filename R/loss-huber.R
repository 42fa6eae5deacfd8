#' Huber's robust loss
#'
#' Squared loss for small residuals and absolute loss for large ones, so that gross
#' errors in the response have a bounded pull. With \eqn{c} = `k * scale`, a
#' residual \eqn{r} costs \eqn{r^2 / 2} up to \eqn{|r| = c}, and
#' \eqn{c |r| - c^2 / 2} beyond. `lambda` is therefore on the Gaussian family's scale.
#'
#' The scale is estimated before the strength is chosen, and is then held fixed, by
#' the theory too. It is the weighted median absolute residual over 0.6745, iterated
#' with the fit. With five rows or more for each coefficient those are the residuals of
#' the unpenalized fit, as in [MASS::rlm()]. With fewer, they are the left-out
#' residuals of a tuned ridge, or of the lasso if that is the penalty. `family(fit)$scale` gives it.
#'
#' The loss's curvature jumps at \eqn{|r| = c}. The third derivative, which the bias
#' needs, is taken from a kernel estimate of how many residuals lie there.
#'
#' @param k Where the loss turns, in units of `scale`. The default is 95% efficient
#'   for normal noise.
#' @param scale The spread of the noise, or `NULL` to estimate it.
#' @return A loss, for the `family` argument.
#' @references Huber, P. J. (1964). Robust estimation of a location parameter.
#'   *Annals of Mathematical Statistics* 35, 73-101.
#' @examples
#' spoilt <- mtcars
#' spoilt$mpg[1] <- 210
#' robust <- nic_alpha(mpg ~ wt + hp, spoilt, family = loss_huber())
#' cbind(
#'   clean = coef(nic_alpha(mpg ~ wt + hp, mtcars)),
#'   squared = coef(nic_alpha(mpg ~ wt + hp, spoilt)),
#'   huber = coef(robust)
#' )
#' family(robust)$scale
#' @export
loss_huber <- function(k = 1.345, scale = NULL) {
  new_part(
    "huber", "loss",
    turn = check_positive(k, "k"), scale = if (!is.null(scale)) check_positive(scale, "scale"),
    estimated = is.null(scale)
  )
}

#' @export
part_label.lambdastar_huber <- function(part) {
  scale <- if (!is.null(part$scale)) paste0(" (scale ", format(part$scale, digits = 4), ")")
  paste0("Huber's loss", scale)
}

#' @export
part_capabilities.lambdastar_huber <- function(part) {
  list(lacks = c("distribution", "evidence"))
}

#' @export
read_response.lambdastar_huber <- function(loss, rows) {
  rows$y <- numeric_response(rows)
  # The loss may come from another fit.
  loss$rows_seen <- NULL
  list(loss = loss, rows = rows)
}

# The scale is kept while the rows are, so that losses compare across models.
#' @export
adapt_problem.lambdastar_huber <- function(loss, problem) {
  if (loss$estimated && !identical(loss$rows_seen, row_count(problem))) {
    problem$loss$rows_seen <- row_count(problem)
    problem$loss$scale <- estimate_scale(problem)
  }
  problem
}

estimate_scale <- function(problem) {
  problem$loss$scale <- response_median(problem)[["spread"]]
  if (problem$loss$scale == 0) {
    return(1)
  }
  problem$control$progress <- FALSE
  own_penalty <- problem$penalty
  problem <- prepare_problem(problem, default_penalty(problem$model))
  roomy <- is_roomy(problem)
  # A ridge would take a sparse signal for noise.
  if (!roomy && lacks_capability(own_penalty, "smooth")) {
    problem <- prepare_problem(problem, own_penalty)
  }
  rule <- if (roomy) given_rule(0) else tuned_rule()
  posed <- pose_strengths(problem$penalty, problem, rule[["lambda"]], rule)
  native_scale(posed$spec, if (roomy) "none" else "each", posed$strengths)
}

response_median <- function(rows) native_median(rows$y - (rows$offset %||% 0), rows$weights)

#' @export
loss_start.lambdastar_huber <- function(loss, problem) {
  list(intercept = response_median(problem)[["median"]], zero_is_valid = TRUE)
}

#' @export
loss_spec.lambdastar_huber <- function(loss, rows) {
  new_loss_spec("huber", rows, turn = loss$turn, scale = loss$scale)
}

#' @export
loss_residuals.lambdastar_huber <- function(loss, rows, eta, type) {
  gap <- rows$y - eta
  switch(type,
    deviance = sign(gap) * sqrt(2 * rows$weights * unweighted_loss(loss, rows, eta)$value),
    pearson = gap * sqrt(rows$weights),
    gap
  )
}

#' @export
loss_dispersion.lambdastar_huber <- function(loss, fit) score_dispersion(loss, fit)
