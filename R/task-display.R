# Printing and plotting a fit with penalty_tasks().

#' @export
describe_strengths.lambdastar_tasks <- function(penalty, fit, number) {
  count <- nrow(fit$lambda)
  correlations <- task_correlations(fit)[upper.tri(fit$lambda)]
  correlations <- correlations[is.finite(correlations)]
  ends <- if (length(correlations) > 0) unique(round(range(correlations), 2))
  pull <- attr(fit$lambda, "intercepts")
  paste0(
    "a ", count, " x ", count, " matrix of strength ", number(1 / mean(diag(fit$task_cov))),
    if (length(ends) > 0) paste(" and task correlation", paste(ends, collapse = " to ")),
    if (!is.null(pull)) paste(", and", number(pull), "on the intercepts")
  )
}

# They belong to the shape, so they outlast a strength of 0 or Inf.
task_correlations <- function(fit) {
  model <- fit$problem$model
  values <- model$shape$values
  finite <- pmin(values, 1e12 * max(values[is_positive(values)], if (!any(is_positive(values))) 1))
  covariance <- shape_matrix(model$shape, finite, model$levels)
  covariance / tcrossprod(sqrt(diag(covariance)))
}

#' @export
plot_fit.lambdastar_tasks <- function(penalty, fit, which, overrides) {
  correlations <- task_correlations(fit)
  panels <- list(
    correlations = function() plot_task_correlations(correlations, overrides),
    coefficients = function() plot_task_shrinkage(fit, overrides),
    criterion = function() plot_criterion(strength_curve(fit), fit, overrides)
  )
  draw_panels(choose_panels(panels, which %||% 1:2))
  correlations
}

# Beyond this many tasks their names would collide, so only some are shown.
most_task_labels <- 20

# Tasks that are alike are put side by side.
plot_task_correlations <- function(correlations, overrides) {
  count <- nrow(correlations)
  correlations[!is.finite(correlations)] <- 0
  varied <- count > 2 && diff(range(correlations[upper.tri(correlations)])) > 1e-6
  order <- if (varied) hclust(as.dist(1 - correlations), "average")$order else seq_len(count)
  shown <- pmin(pmax(correlations[order, rev(order), drop = FALSE], -1), 1)
  plot_with(
    overrides, 0.5 + c(0, 1.1 * count), 0.5 + c(0, count),
    type = "n", axes = FALSE, xlab = "", ylab = "", xaxs = "i", yaxs = "i"
  )
  paint_correlations(0.5 + 0:count, 0.5 + 0:count, shown)
  at <- seq(1, count, by = ceiling(count / most_task_labels))
  names <- strtrim(rownames(shown)[at], 10)
  graphics::axis(1, at, names, FALSE, -0.7, las = 2, cex.axis = 0.75)
  graphics::axis(2, count + 1 - at, names, FALSE, -0.7, las = 2, cex.axis = 0.75)
  if (count <= 8) {
    ink <- ifelse(abs(shown) > 0.7, "white", "black")
    graphics::text(row(shown), col(shown), round(shown, 2), col = ink, cex = 0.7)
  }
  key <- seq(-1, 1, length.out = 101)
  paint_correlations(0.5 + count * c(1.04, 1.1), 0.5 + count * 0:101 / 101, t(key))
  graphics::axis(4, 0.5 + count * 0:4 / 4, -2:2 / 2, FALSE, -0.7, las = 2, cex.axis = 0.75)
  graphics::mtext(paste("correlation of", counted(count, "task")), line = 0.5, cex = 0.9)
}

# Where the device can, cells are one bitmap, which has no seams and stays small.
paint_correlations <- function(x, y, values) {
  graphics::image(
    x, y, values,
    zlim = c(-1, 1), add = TRUE,
    col = grDevices::colorRampPalette(c(accents(1), "white", accents(2)[[2]]))(101),
    useRaster = identical(grDevices::dev.capabilities("rasterImage")$rasterImage, "yes")
  )
}

plot_task_shrinkage <- function(fit, overrides) {
  before <- separate_fit(fit$problem)
  slopes <- lapply(list(before, fit), function(one) {
    standardized_paths(one$problem$model, one$problem, one$theta)
  })
  if (length(slopes[[1]]) == 0) bad_input("x", "has no slopes to plot.")
  levels <- fit$problem$model$levels
  colours <- accents(length(levels))
  alone <- if (before$strengths == 0) "unpenalized" else "ridge"
  plot_with(
    overrides, slopes[[1]], slopes[[2]],
    col = rep(colours, each = length(slopes[[1]]) / length(levels)), pch = 19, cex = 0.6,
    ylim = range(slopes), xlab = paste0("each task alone (", alone, ")"), ylab = "after shrinking"
  )
  graphics::abline(0, 1, lty = 2, col = "grey40")
  graphics::mtext("standardized coefficients", line = 0.5, cex = 0.9)
  if (length(levels) <= 8) {
    graphics::legend("topleft", strtrim(levels, 18), col = colours, pch = 19, bty = "n", cex = 0.75)
  }
}

# The tasks with nothing shared: unpenalized, if each has the rows for that.
separate_fit <- function(problem) {
  shape <- separate_shape(task_count(problem$model))
  tryCatch(
    {
      check_task_pilots(problem, list())
      run_posed(pose_shape(problem, shape, 0), given_rule(0), "none")
    },
    lambdastar_error = \(error) run_posed(pose_shape(problem, shape), tuned_rule(), "multiple")
  )
}
