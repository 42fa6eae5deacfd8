#' A loss of your own
#'
#' Any smooth loss of a response and one predictor \eqn{\eta}{eta} a row. Give it
#' as `family` to a fitter or to a theory function.
#'
#' Derivatives that you leave out are found by differences, typically to eight
#' digits. Those that you give are checked against differences once, before
#' fitting. Return `NaN` or `Inf` where \eqn{\eta}{eta} is out of range.
#'
#' `predict()` and `fitted()` give \eqn{\eta}{eta}. `criterion = "reml"` takes the
#' loss for a negative log-likelihood. Standard errors do not: they are scaled by
#' the ratio of the squared gradients to the curvature. `"loo"` takes one Newton
#' step, which is too few for a loss with a sharp corner. One that is straight on both sides
#' of `y`, such as the absolute error, is refused. A loss that is not convex, such as Student's,
#' needs a scale that suits the noise, or it ends in a poor local minimum.
#'
#' If `y` is 0 and 1, or -1 and 1, and the loss falls towards 0 as \eqn{\eta}{eta} grows
#' surer, separated classes get a finite fit as they do from `binomial()`.
#'
#' @param value A function of `(y, eta)` that gives the loss of each row, before
#'   weights. `y` is a numeric vector or matrix; two classes become 0 and 1.
#' @param gradient,hessian,third Optional functions of `(y, eta)`: the first,
#'   second and third derivatives of `value` in `eta`.
#' @return A loss, for the `family` argument.
#' @seealso [model_custom()] for a loss that is any function of the parameters.
#' @examples
#' pseudo_huber <- loss_custom(function(y, eta) sqrt(1 + (y - eta)^2) - 1)
#' nic_alpha(stack.loss ~ ., stackloss, family = pseudo_huber)
#'
#' # The upper expectile, with its gradient
#' side <- function(y, eta) ifelse(y > eta, 0.9, 0.1)
#' expectile <- loss_custom(
#'   function(y, eta) side(y, eta) * (y - eta)^2,
#'   function(y, eta) 2 * side(y, eta) * (eta - y)
#' )
#' coef(nic_alpha(mpg ~ wt + hp, mtcars, family = expectile))
#' @export
loss_custom <- function(value, gradient = NULL, hessian = NULL, third = NULL) {
  given <- list(
    value = if (!missing(value)) value, gradient = gradient, hessian = hessian, third = third
  )
  for (name in names(given)) check_function(given[[name]], name, "y, eta", name != "value")
  new_part("custom_loss", "loss", given = given)
}

#' @export
part_label.lambdastar_custom_loss <- function(part) "a custom loss"

#' @export
part_capabilities.lambdastar_custom_loss <- function(part) {
  list(lacks = "distribution")
}

#' @export
read_response.lambdastar_custom_loss <- function(loss, rows) {
  y <- rows$y
  if (is.factor(y) || is.character(y)) rows$y <- y == two_classes(rows)[[2]]
  rows$y <- if (NCOL(y) == 1) numeric_response(rows) else finite_response(rows)
  used <- take_rows(rows[c("y", "weights", "offset")], rows$weights > 0)
  if (length(used$weights) > 0) {
    check_loss_derivatives(loss, used)
    loss$class_unit <- class_loss_unit(loss, used$y)
  }
  list(loss = loss, rows = rows)
}

# A loss for two classes, coded 0 or -1 and 1, that falls for ever as eta grows surer
# can be separated, as the binomial can. Gives its size beside the logistic
# loss, or 0 for any other loss.
class_loss_unit <- function(loss, y) {
  if (is.matrix(y) || !(setequal(y, 0:1) || setequal(y, c(-1, 1)))) {
    return(0)
  }
  value <- loss_functions(loss, y)[[1]]
  means <- vapply(c(0, 3, 6), \(margin) mean(value(margin * sign(y - 0.5))), 1)
  falls <- isTRUE(all(is.finite(means), means[-1] < means[-3] / 4, means[[2]] > 0, means >= 0))
  if (falls) means[[1]] / log(2) else 0
}

check_loss_derivatives <- function(loss, rows) {
  f <- loss_functions(loss, rows$y)
  level <- best_constant(f[[1]], rows)
  start <- rep(level, NROW(rows$y)) + (rows$offset %||% 0)
  if (is.null(loss$given$gradient)) check_has_slope(f[[1]], start)
  if (!is.matrix(rows$y)) check_has_curvature(f[[1]], rows$y)
  eta <- probe_point(f[[1]], start, max(abs(level), 1) / 2)
  names <- names(loss$given)
  for (at in which(lengths(loss$given) > 0)[-1]) {
    given <- check_defined(f[[at]](eta), names[[at]], "where the loss is finite")
    centre <- f[[at - 1]](eta)
    found <- eta_slopes(f[[at - 1]], eta, centre)
    check_derivative(given, found, centre, names[[at]], paste("the", names[[at - 1]]))
  }
}

# On a staircase, differences find no slope, or another one for each length of step.
check_has_slope <- function(value, eta) {
  centre <- value(eta)
  found <- eta_slopes(value, eta, centre)
  again <- slopes(value, eta, 0.7 * found$step, centre)$first
  is_noise <- sum(abs(again - found$first)) >= 0.01 * sum(abs(found$first))
  if (isTRUE(is_noise) && any(centre != centre[[1]])) {
    bad_input(
      "value", "moves only in steps as eta changes, as when it is lost in rounding. ",
      "Write it in a smoother form, or rescale the response."
    )
  }
}

# A loss that is straight on both sides of y, however near or far, has no Hessian to work from.
check_has_curvature <- function(value, y) {
  size <- max(abs(y), 1e-300)
  for (move in size * outer(c(1, -1), 10^c(-2, 0, -4, -6, -8))) {
    at <- lapply(1:3, \(steps) value(y + steps * move))
    bend <- abs(at[[1]] - 2 * at[[2]] + at[[3]])
    if (!isTRUE(all(bend <= 1e-4 * abs(at[[3]] - at[[1]])))) {
      return()
    }
  }
  has_slope <- any(value(y - 1e-8 * size) != value(y + 2e-8 * size))
  if (has_slope) {
    bad_input(
      "value", "is made of straight pieces, as the absolute, pinball and hinge losses are, so it ",
      "has no curvature to choose a strength by. Round its corner, or use loss_huber()."
    )
  }
}

eta_slopes <- function(f, eta, centre = f(eta)) {
  adaptive_slopes(\(move) f(eta + move), mean(abs(eta)), centre)
}

# The loss and its three derivatives, as functions of eta.
loss_functions <- function(loss, y) {
  given <- loss$given
  f <- lapply(seq_along(given), function(at) {
    if (!is.null(given[[at]])) {
      function(eta) per_row(given[[at]](y, eta), length(eta), names(given)[[at]])
    } else if (!is.null(given[[at - 1]])) {
      function(eta) eta_slopes(f[[at - 1]], eta)$first
    } else {
      function(eta) eta_slopes(f[[at - 2]], eta)$second
    }
  })
  f
}

# The best of a few likely values for a constant eta.
best_constant <- function(value, rows) {
  n <- length(rows$weights)
  offset <- rows$offset %||% 0
  centre <- mean(rows$y)
  guesses <- c(0, 1, -1, centre, median(rows$y), log(abs(centre)), 1 / centre)
  guesses <- unique(c(outer(guesses[is.finite(guesses)], c(0, range(offset)), "-")))
  totals <- vapply(guesses, \(level) sum(rows$weights * value(rep(level, n) + offset)), 1)
  if (!any(is.finite(totals))) {
    check_defined(value(numeric(n) + offset), "value", "at eta = 0 and every other start tried")
  }
  guesses[[which.min(replace(totals, !is.finite(totals), Inf))]]
}

#' @export
loss_start.lambdastar_custom_loss <- function(loss, problem) {
  value <- loss_functions(loss, problem$y)[[1]]
  zero <- numeric(row_count(problem)) + (problem$offset %||% 0)
  list(intercept = best_constant(value, problem), zero_is_valid = all(is.finite(value(zero))))
}

#' @export
loss_spec.lambdastar_custom_loss <- function(loss, rows) {
  f <- loss_functions(loss, rows$y)
  derivatives <- function(eta, order) {
    value <- if (all(is.finite(eta))) f[[1]](eta) else NA
    if (!all(is.finite(value))) {
      return(matrix(Inf, length(eta), order + 1))
    }
    do.call(cbind, c(list(value), custom_derivatives(loss, f, eta, value, order)))
  }
  events <- (loss$class_unit %||% 0) * sum(rows$weights)
  new_loss_spec(
    "callback", rows,
    events = events, categorical = events > 0, derivatives = derivatives
  )
}

custom_derivatives <- function(loss, f, eta, value, order) {
  found <- if (order >= 2 && all(lengths(loss$given[2:3]) == 0)) {
    unname(eta_slopes(f[[1]], eta, value)[1:2])
  }
  for (k in setdiff(seq_len(order), seq_along(found))) {
    found[[k]] <- f[[k + 1]](eta)
    if (!is.null(loss$given[[k + 1]]) && anyNA(found[[k]])) {
      check_defined(found[[k]], names(loss$given)[[k + 1]], "where the loss is finite")
    }
  }
  if (order >= 2 && any(value != 0)) {
    # Newton's method cannot see a slope that has no curvature at all.
    straight <- which(found[[2]] == 0)
    found[[2]][straight] <- 1e-9 * found[[1]][straight]^2 / mean(abs(value))
  }
  found
}

#' @export
loss_residuals.lambdastar_custom_loss <- function(loss, rows, eta, type) {
  at <- unweighted_loss(loss, rows, eta)
  root <- function(values, what) {
    if (any(values < -1e-12, na.rm = TRUE)) {
      bad_input("type", "cannot be ", quoted(type), ", since ", what, " is negative in some rows.")
    }
    sqrt(pmax(values, 0))
  }
  switch(type,
    deviance = -sign(at$l1) * root(2 * rows$weights * at$value, "the loss"),
    pearson = -at$l1 * sqrt(rows$weights) / root(at$l2, "the curvature"),
    working = -at$l1 / at$l2,
    response = rows$y - eta
  )
}

#' @export
loss_dispersion.lambdastar_custom_loss <- function(loss, fit) score_dispersion(loss, fit)
