# A network's fits at neighbouring strengths can be different minima, so its plot
# shows the fits that were tried, and not a path of coefficients.

#' @export
plot_fit.lambdastar_decay <- function(penalty, fit, which, overrides) {
  curve <- tried_curve(fit)
  draw_panels(choose_panels(list(
    criterion = function() plot_tried(curve, fit, overrides),
    coefficients = function() plot_input_weights(fit, overrides)
  ), which))
  data.frame(lambda = curve$t, criterion = curve$criterion, edf = curve$edf)
}

# With a strength for each layer, t is their geometric mean.
tried_curve <- function(fit) {
  problem <- fit$problem
  searched <- if (nrow(fit$path) > 1) fit else apply_rule(tuned_rule(), problem)
  path <- searched$path
  t <- exp(rowMeans(log(as.matrix(path$lambda))))
  shown <- is_positive(t) & is.finite(path$criterion)
  if (!any(shown)) bad_input("x", "has no finite criterion to plot.")
  chosen <- exp(mean(log(fit$strengths)))
  list(
    t = t[shown], criterion = path$criterion[shown], edf = path$edf[shown],
    chosen = if (is_positive(chosen)) chosen else range(t[shown])[[2 - isTRUE(chosen == 0)]],
    label = if (length(fit$strengths) > 1) expression("mean" ~ lambda) else expression(lambda)
  )
}

plot_tried <- function(curve, fit, overrides) {
  strongest <- curve$criterion[[which.max(curve$t)]]
  hopeful <- curve$criterion < fit$criterion & nrow(fit$path) > 1
  plot_against_strength(
    curve, overrides, curve$criterion,
    pch = ifelse(hopeful, 4, 1), xlim = range(curve$t, curve$chosen),
    ylim = range(pmin(curve$criterion, 1.5 * strongest), fit$criterion, finite = TRUE),
    ylab = criterion_label(names(fit$criterion), fit$problem)
  )
  graphics::points(curve$chosen, fit$criterion, pch = 19, col = accents(1))
  if (any(hopeful)) graphics::mtext("x: lower, but not trusted", line = 0.5, cex = 0.9)
}

# The length of the standardized weights that leave each of the strongest columns.
plot_input_weights <- function(fit, overrides) {
  problem <- fit$problem
  names <- problem$blueprint$names
  if (length(names) == 0) bad_input("x", "has no predictors whose weights could be plotted.")
  first <- seq_len((length(names) + 1) * problem$model$hidden[[1]])
  weights <- matrix(fit$coefficients[first], length(names) + 1)[-1, , drop = FALSE]
  size <- sqrt(rowSums(weights^2)) * native_columns(problem$x, problem$weights)$spread
  shown <- utils::tail(order(size), 15)
  at <- seq_along(shown)
  plot_with(
    overrides, size[shown], at,
    pch = 19, col = accents(1), xlim = c(0, max(size)), ylim = c(0.8, length(at) + 0.6),
    yaxt = "n", ylab = "", xlab = "size of first-layer weights"
  )
  graphics::segments(0, at, size[shown], at, col = accents(1))
  graphics::text(0, at, strtrim(names[shown], 30), adj = c(0, -0.4), cex = 0.8)
}
