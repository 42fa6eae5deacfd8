#' Plot how a fit depends on the strength
#'
#' Draws the criterion, and the standardized coefficients, against the strength. The dashed
#' line and the filled dot mark the fit's own strength, at the edge of the plot if that is 0 or
#' `Inf`. The open dot is the criterion's minimum: the default `choice` of [nic_alpha()] is a
#' little stronger than that, on purpose. For `"loo"` the band is one standard error on each
#' side. The upper axis has the effective degrees of freedom, or the number of columns that a
#' lasso keeps.
#'
#' The six coefficients that are largest at the fit are named.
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
#' @return Invisibly, a data frame of the curve: `lambda`, `criterion`, `edf` and,
#'   but for a network, `se`.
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
  data.frame(lambda = curve$t, criterion = curve$criterion, edf = curve$edf, se = curve$se)
}

# Fits along the multiples t of the fit's strengths; with one strength, t is it.
strength_curve <- function(fit) {
  spec <- problem_spec(fit$problem)
  criterion <- names(fit$criterion)
  several <- length(fit$strengths) > 1
  proportions <- strength_proportions(fit)
  chosen <- if (several) 1 else fit$strengths
  known <- c(searched_multiples(fit, spec, proportions), chosen / 50, chosen * 50)
  if (!any(is_positive(known))) bad_input("x", "is the same at every strength, so it has no curve.")
  ends <- log(range(known[is_positive(known)])) + c(-0.5, 2)
  along <- function(ends, count) {
    t <- c(exp(seq(ends[[1]], ends[[2]], length.out = count)), chosen[is_positive(chosen)])
    t <- sort(t, decreasing = TRUE)
    c(list(t = t), native_profile(spec, outer(proportions, t), criterion))
  }
  scores <- function(profile) profile$path[, -seq_along(proportions), drop = FALSE]
  rough <- along(ends, 25)
  profile <- along(log(moving_range(rough$t, scores(rough)[, 3], chosen)), 60)
  t <- profile$t
  list(
    t = t, chosen = min(max(chosen, min(t)), max(t)), theta = profile$theta,
    criterion = scores(profile)[, 1], se = scores(profile)[, 2], edf = scores(profile)[, 3],
    size = if (inherits(fit$problem$penalty, "lambdastar_lasso")) scores(profile)[, 5],
    label = if (several) expression("multiple of the chosen" ~ lambda) else expression(lambda)
  )
}

# The strengths between which the fit makes nearly all of its change, with the chosen one.
moving_range <- function(t, edf, chosen) {
  at <- which(is.finite(edf))
  moved <- (edf[at] - min(edf[at], Inf)) / diff(range(edf[at], finite = TRUE))
  if (length(at) < 2 || anyNA(moved)) {
    return(range(t))
  }
  ends <- t[at[c(max(which.max(moved > 0.01) - 1, 1), which.max(moved > 0.99))]]
  range(ends, if (is_positive(chosen)) chosen * c(1 / 2, 2))
}

plot_against_strength <- function(curve, overrides, y, ...) {
  plot_with(overrides, curve$t, y, log = "x", xaxt = "n", xlab = curve$label, ...)
  ticks <- graphics::axTicks(1)
  draw_axis(1, ticks, tick_labels(ticks))
  mark_chosen(curve)
}

mark_chosen <- function(curve) graphics::abline(v = curve$chosen, lty = 2, col = "grey40")

# Round sizes, each at the first strength that reaches it.
draw_size_axis <- function(curve, overrides) {
  size <- cummax(replace(curve$size %||% curve$edf, !is.finite(curve$edf), 0))
  ticks <- pretty(size)
  ticks <- ticks[ticks >= min(size) & ticks <= max(size) & (is.null(curve$size) | ticks %% 1 == 0)]
  if (length(ticks) == 0 || diff(range(size)) < 1e-6) {
    return()
  }
  at <- if (is.null(curve$size)) {
    exp(approx(size, log(curve$t), ticks, ties = max)$y)
  } else {
    curve$t[1 + findInterval(ticks, size, left.open = TRUE)]
  }
  inside <- abs(graphics::grconvertX(at, "user", "npc") - 0.5) <= 0.5
  draw_axis(3, at[inside], tick_labels(ticks[inside]))
  if (is.null(overrides[["main"]])) {
    note_above(if (is.null(curve$size)) "effective degrees of freedom" else "variables kept", 1.8)
  }
}

# From the band's foot to a few errors above the minimum; or with no band, as far as the strong
# side reaches, since too weak a penalty can be so bad that it would flatten the rest.
criterion_range <- function(curve, values, own) {
  best <- which.min(values)
  low <- values[[best]]
  se <- curve$se[[best]]
  span <- if (is_positive(se)) 2.5 * se else 2 * (max(values[seq_len(best)], na.rm = TRUE) - low)
  if (!is_positive(se)) se <- 0
  high <- min(max(values, na.rm = TRUE) + se, low + if (span > 0) span else Inf)
  range(low - se, high, own, finite = TRUE)
}

plot_criterion <- function(curve, fit, overrides) {
  values <- replace(curve$criterion, !is.finite(curve$criterion), NA)
  if (all(is.na(values))) bad_input("x", "has no finite criterion to plot.")
  best <- which.min(values)
  own <- if (length(fit$lambda) == 1) paste0(", ", format(fit$lambda, digits = 3))
  limits <- criterion_range(curve, values, fit$criterion)
  own <- paste0(if (is_tuned(fit)) "chosen" else "given", own, "  ")
  key <- legend_above(c(own, "minimum"), limits)
  seen <- range(which(values <= limits[[2]])) + c(-2, 2)
  plot_against_strength(
    curve, overrides, values,
    type = "n", xlim = range(curve$t[pmin(pmax(seen, 1), length(values))], curve$chosen),
    ylim = key$ylim, ylab = criterion_label(names(fit$criterion), fit$problem)
  )
  draw_criterion(curve, limits[[2]], overrides)
  graphics::points(curve$t[[best]], values[[best]], pch = 21, bg = "white", cex = 1.5)
  graphics::points(curve$chosen, fit$criterion, pch = 19, col = accents(1))
  key$draw(pch = c(19, 21), col = c(accents(1), "black"), pt.cex = c(1, 1.5))
  draw_size_axis(curve, overrides)
}

# Up to the `ceiling`, which leaves the legend clear.
draw_criterion <- function(curve, ceiling, overrides) {
  values <- replace(curve$criterion, !is.finite(curve$criterion), NA)
  corners <- c(graphics::grconvertX(0:1, "npc"), graphics::grconvertY(0:1, "npc"))
  if (!is.null(overrides[["ylim"]])) ceiling <- corners[[4]]
  graphics::clip(corners[[1]], corners[[2]], corners[[3]], ceiling)
  draw_band(curve$t, values - curve$se, values + curve$se, accents(2)[[2]])
  mark_chosen(curve)
  style <- overrides[names(overrides) %in% c("col", "lwd", "lty")]
  do.call(graphics::lines, c(list(curve$t, values), utils::modifyList(list(lwd = 2), style)))
  do.call(graphics::clip, as.list(corners))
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
  draw_size_axis(curve, overrides)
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
    labels <- c(if (any(lambda < 0)) "<= 0" else "0", "Inf")
    draw_axis(1, 10^ticks, tick_labels(10^ticks))
    graphics::axis(1, ends[shown], labels[shown], tick = FALSE, mgp = axis_lines)
  })
}
