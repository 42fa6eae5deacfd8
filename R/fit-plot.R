#' Plot how a fit depends on the strength
#'
#' Draws the criterion, and the standardized coefficients, against the strength,
#' with the fit's own strength marked. A strength of 0 or `Inf` is marked at the
#' edge of the plot. The six coefficients that are largest at the fit are named.
#' A nonlinear or custom model's parameters are drawn in their own units.
#'
#' A network shows the fits that were tried, and the size of the weights that leave
#' each column. For the panels of a multitask fit, see [penalty_tasks()].
#'
#' @param x A `"lambdastar"` fit.
#' @param which The panels to draw: the first two, by default. With several
#'   strengths, the curves scale all of them alike, and `"strengths"` takes the
#'   second place.
#' @param ... Graphical parameters, passed to [plot()].
#' @return Invisibly, a data frame of the curve: `lambda`, `criterion` and `edf`.
#' @examples
#' plot(nic_alpha(mpg ~ ., data = mtcars))
#' @export
plot.lambdastar <- function(x, which = c("criterion", "coefficients", "strengths"), ...) {
  fit <- upgrade_fit(x, "x")
  invisible(plot_fit(fit$problem$penalty, fit, if (!missing(which)) which, list(...)))
}

plot_fit <- function(penalty, fit, which, overrides) UseMethod("plot_fit")

#' @export
plot_fit.default <- function(penalty, fit, which, overrides) {
  curve <- strength_curve(fit)
  panels <- list(
    criterion = function() plot_criterion(curve, fit, overrides),
    coefficients = function() plot_coefficients(curve, fit, overrides),
    strengths = function() plot_strengths(fit$lambda, overrides)
  )
  usual <- c("criterion", if (length(fit$strengths) > 1) "strengths" else "coefficients")
  draw_panels(choose_panels(panels, which %||% usual))
  data.frame(lambda = curve$t, criterion = curve$criterion, edf = curve$edf)
}

# Fits along the multiples t of the fit's strengths; with one strength, t is it.
strength_curve <- function(fit) {
  spec <- problem_spec(fit$problem)
  criterion <- names(fit$criterion)
  several <- length(fit$strengths) > 1
  proportions <- fit$strengths^(several && any(is_positive(fit$strengths)))
  chosen <- if (several) 1 else fit$strengths
  searched <- if (!several && nrow(fit$path) > 1) {
    fit$path$lambda
  } else {
    path <- native_fit(spec, "multiple", proportions, criterion)$path
    lead <- which(is_positive(proportions))[[1]]
    path[, lead] / proportions[[lead]]
  }
  known <- c(searched, chosen / 50, chosen * 50)
  if (!any(is_positive(known))) bad_input("x", "is the same at every strength, so it has no curve.")
  ends <- log(range(known[is_positive(known)])) + c(-0.5, 2)
  t <- sort(c(exp(seq(ends[[1]], ends[[2]], length.out = 60)), chosen[is_positive(chosen)]), TRUE)
  profile <- native_profile(spec, outer(proportions, t), criterion)
  list(
    t = t, chosen = min(max(chosen, min(t)), max(t)), theta = profile$theta,
    criterion = profile$path[, length(proportions) + 1],
    edf = profile$path[, length(proportions) + 3],
    label = if (several) expression("multiple of the chosen" ~ lambda) else expression(lambda)
  )
}

plot_against_strength <- function(curve, overrides, y, ...) {
  plot_with(overrides, curve$t, y, log = "x", xaxt = "n", xlab = curve$label, ...)
  ticks <- graphics::axTicks(1)
  graphics::axis(1, ticks, vapply(ticks, format, "", scientific = 1))
  graphics::abline(v = curve$chosen, lty = 2, col = "grey40")
}

plot_criterion <- function(curve, fit, overrides) {
  values <- replace(curve$criterion, !is.finite(curve$criterion), NA)
  if (all(is.na(values))) bad_input("x", "has no finite criterion to plot.")
  # Too weak a penalty can be so bad that it would flatten the rest.
  low <- min(values, na.rm = TRUE)
  strong <- max(values[curve$t >= curve$t[[which.min(values)]]], na.rm = TRUE)
  high <- min(max(values, na.rm = TRUE), max(low + 2 * (strong - low), low + abs(low)))
  plot_against_strength(
    curve, overrides, values,
    type = "l", lwd = 2, ylim = c(low, high),
    ylab = criterion_label(names(fit$criterion), fit$problem)
  )
  graphics::points(curve$chosen, fit$criterion, pch = 19, col = accents(1))
  if (length(fit$lambda) == 1) {
    graphics::mtext(paste("lambda:", format(fit$lambda, digits = 3)), line = 0.5, cex = 0.9)
  }
}

plot_coefficients <- function(curve, fit, overrides) {
  paths <- standardized_paths(fit$problem$model, fit$problem, curve$theta)
  size <- abs(paths[, which.min(abs(log(curve$t / curve$chosen)))]) +
    1e-6 * abs(paths[, ncol(paths)])
  paths <- paths[utils::head(order(size, decreasing = TRUE), 200), , drop = FALSE]
  named <- seq_len(min(nrow(paths), 6))
  colours <- replace(rep("grey75", nrow(paths)), named, accents(length(named)))
  key <- legend_above(strtrim(rownames(paths)[named], 18), range(0, paths, finite = TRUE))
  own_units <- inherits(fit$problem$model, "lambdastar_opaque")
  plot_against_strength(
    curve, overrides, 0 * curve$t,
    type = "l", col = "grey40", ylim = key$ylim,
    ylab = if (own_units) "parameter" else "standardized coefficient"
  )
  back_to_front <- rev(seq_len(nrow(paths)))
  graphics::matlines(
    curve$t, t(paths[back_to_front, , drop = FALSE]),
    lty = 1, lwd = 1.5, col = colours[back_to_front]
  )
  key$draw(col = colours[named], lwd = 1.5)
}

# On a log scale, with Inf and anything not positive as open dots at its two ends.
plot_strengths <- function(lambda, overrides) {
  inside <- is_positive(lambda)
  decades <- if (any(inside)) log10(range(lambda[inside])) else c(0, 1)
  ticks <- unique(round(pretty(c(floor(decades[[1]]), ceiling(decades[[2]])), 3)))
  ends <- 10^(range(ticks) + c(-0.3, 0.3) * max(diff(range(ticks)), 1))
  shown <- c(any(lambda <= 0), any(lambda == Inf))
  with_labelled_rows(names(lambda) %||% as.character(seq_along(lambda)), function(rows) {
    plot_with(
      overrides, pmin(pmax(lambda, ends[[1]]), ends[[2]]), rows,
      log = "x", xlim = range(10^ticks, ends[shown]), ylim = c(0.5, length(rows) + 0.5),
      pch = ifelse(inside, 19, 1), col = accents(1), xaxt = "n", yaxt = "n",
      xlab = expression(lambda), ylab = ""
    )
    graphics::abline(h = rows[length(rows) <= 30], col = "grey80", lty = 3)
    graphics::axis(1, 10^ticks, vapply(10^ticks, format, "", scientific = 1))
    graphics::axis(1, ends, c(if (any(lambda < 0)) "<= 0" else "0", "Inf"), tick = FALSE)
  })
}
