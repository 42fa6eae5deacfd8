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
  centred <- problem$y - (problem$offset %||% 0) - loss_start(problem$loss, problem)$intercept
  problem$loss$scale <- robust_spread(centred, problem$weights)
  if (problem$loss$scale == 0) {
    return(1)
  }
  problem$control$progress <- FALSE
  own_penalty <- problem$penalty
  problem <- prepare_problem(problem, default_penalty(problem$model))
  if (is_roomy(problem)) {
    settle_scale(problem, \(p) apply_rule(given_rule(0), p)$eta, 1e-4, 40)
  } else {
    # A ridge would take a sparse signal for noise.
    is_sparse_fit <- lacks_capability(own_penalty, "smooth")
    if (is_sparse_fit) problem <- prepare_problem(problem, own_penalty)
    settle_scale(problem, \(p) apply_rule(tuned_rule(), p)$loo_eta, 0.05, 8)
  }
}

# `predicted(problem)` gives eta. Where most rows are fitted exactly the scale would
# fall for ever, so it has a floor; and it stays put if a fit fails.
settle_scale <- function(problem, predicted, tolerance, rounds) {
  floor <- 1e-7 * problem$loss$scale
  for (round in seq_len(rounds)) {
    eta <- tryCatch(predicted(problem), lambdastar_no_fit = \(error) NA)
    if (anyNA(eta)) break
    before <- problem$loss$scale
    problem$loss$scale <- max(robust_spread(problem$y - eta, problem$weights), floor)
    if (problem$loss$scale == floor || abs(problem$loss$scale / before - 1) < tolerance) break
  }
  problem$loss$scale
}

# The standard deviation of normal residuals, from their median size, or from their
# mean size if over half are zero.
robust_spread <- function(residuals, weights) {
  middle <- weighted_median(abs(residuals), weights)
  if (middle > 0) middle / qnorm(0.75) else weighted.mean(abs(residuals), weights) * sqrt(pi / 2)
}

weighted_median <- function(x, weights) {
  order <- order(x)
  share <- cumsum(weights[order]) / sum(weights)
  mean(x[order[c(which.max(share > 0.5 - 1e-12), which.max(share > 0.5 + 1e-12))]])
}

#' @export
loss_start.lambdastar_huber <- function(loss, problem) {
  level <- weighted_median(problem$y - (problem$offset %||% 0), problem$weights)
  list(intercept = level, zero_is_valid = TRUE)
}

#' @export
loss_spec.lambdastar_huber <- function(loss, rows) {
  new_loss_spec(
    "huber", rows,
    corner = loss$turn * loss$scale, bandwidth = loss$scale * length(rows$y)^-0.2
  )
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
