# Printing and plotting the results of assess() and cross_validate().

measure_labels <- c(
  rmse = "RMSE", brier = "Brier score", auc = "AUC", calibration_slope = "Calibration slope",
  observed_expected = "Observed / expected", accuracy = "Accuracy", concordance = "Concordance"
)

#' Print an assessment, and plot its calibration
#'
#' `plot()` draws what was observed against what was predicted, for classes, counts and
#' survival. Well calibrated predictions follow the dashed diagonal. There is a panel for each
#' time, and with more than two classes for each class.
#'
#' The curve is a restricted cubic spline with three knots, on the scale of the link, with a
#' pointwise 95% band. It spans the middle 98% of the predictions, whose distribution is drawn
#' along the bottom. The points are groups of rows with like predictions, with 95% score
#' intervals. For survival, all allow for censoring as the measures of [assess()] do.
#'
#' @param x The result of [assess()] or [cross_validate()].
#' @param digits The number of significant digits.
#' @param bins The number of groups, of about equal weight.
#' @param which The panels to draw, by position. By default the first six.
#' @param ... For `plot()`, graphical settings such as `main`.
#' @return `print()` returns `x`. `plot()` returns a data frame of the groups, invisibly, with
#'   the curves as its attribute `"curve"`.
#' @examples
#' fit <- nic_alpha(case ~ age + parity + spontaneous + induced, infert, binomial())
#' plot(cross_validate(fit, folds = rep_len(1:5, nrow(infert))), bins = 5)
#' @aliases print.lambdastar_cv plot.lambdastar_cv
#' @export
print.lambdastar_assessment <- function(x, digits = 4, ...) {
  number <- number_format(digits)
  fields <- if (inherits(x, "lambdastar_cv")) {
    describe_folds(x, number)
  } else {
    c(Data = x$rows, Loss = paste(describe_measure(x$measures[1, ], number), "on new rows"))
  }
  print_fields(c(Model = x$model, fields))
  print_measures(x$measures[-1, ], digits)
  invisible(x)
}

describe_measure <- function(measure, number) {
  measure <- as.list(measure)
  limits <- paste0(" (95% CI ", number(measure$lower), " to ", number(measure$upper), ")")
  paste0(number(measure$estimate), if (!is.na(measure$lower)) limits)
}

describe_folds <- function(x, number) {
  fit <- upgrade_fit(x$fit, "x")
  repeats <- NCOL(x$folds)
  own <- believable_loss(fit)
  c(
    Folds = paste0(
      length(x$fold_loss) / repeats, if (repeats > 1) paste(", drawn", repeats, "times"),
      ", over ", x$rows
    ),
    Lambda = if (all(lengths(x$lambda) == 1)) {
      paste(unique(vapply(range(unlist(x$lambda)), number, "")), collapse = " to ")
    },
    Loss = paste0(
      describe_measure(x$measures[1, ], number), " on held-out folds",
      if (is.finite(own)) paste("; the fit's own estimate is", number(own))
    )
  )
}

print_measures <- function(measures, digits) {
  if (nrow(measures) == 0) {
    return()
  }
  table <- t(apply(measures[c("estimate", "lower", "upper")], 1, format, digits = digits))
  at <- ifelse(is.na(measures$time), "", paste(" at", vapply(measures$time, format, "")))
  dimnames(table) <- list(
    paste0(measure_labels[measures$measure], at), c("Estimate", "2.5 %", "97.5 %")
  )
  cat("\n")
  print(table, quote = FALSE, right = TRUE)
}

#' @rdname print.lambdastar_assessment
#' @export
plot.lambdastar_assessment <- function(x, bins = 10, which = NULL, ...) {
  if (length(x$targets) == 0) {
    abort(
      "unsupported",
      "A calibration plot needs classes, counts, or survival at a time, from rows in memory."
    )
  }
  bins <- check_count(bins, "bins")
  panels <- seq_along(x$targets)
  wanted <- paste("from 1 to", length(panels))
  which <- check_numbers(which %||% utils::head(panels, 6), "which", wanted, \(k) k %in% panels)
  drawn <- draw_panels(lapply(x$targets[which], \(one) \() plot_calibration(one, bins, list(...))))
  joined <- function(part) do.call(rbind, lapply(drawn, `[[`, part))
  invisible(structure(joined("groups"), curve = joined("curve")))
}

plot_calibration <- function(target, bins, overrides) {
  groups <- calibration_groups(target, bins)
  curve <- calibration_curve(target)
  top <- max(groups$upper, groups$predicted, curve$predicted, curve$observed)
  old <- graphics::par(pty = "s")
  on.exit(graphics::par(old))
  plot_with(
    overrides, c(0, top), c(0, top),
    type = "n", xlab = paste("predicted", target$label), ylab = "observed"
  )
  plot_spikes(target$predicted)
  blue <- accents(2)[[2]]
  draw_band(curve$predicted, curve$lower, curve$upper, blue)
  graphics::abline(0, 1, lty = 2, col = "grey40")
  if (!is.null(curve)) graphics::lines(curve$predicted, curve$observed, lwd = 2, col = blue)
  graphics::segments(groups$predicted, groups$lower, y1 = groups$upper, col = "grey30")
  graphics::points(groups$predicted, groups$observed, pch = 19, cex = 0.8)
  two_places <- function(value) formatC(value, 2, format = "f")
  note_above(paste("slope", describe_measure(calibration_slope(target), two_places)))
  lapply(Filter(length, list(groups = groups, curve = curve)), cbind, of = target$label)
}

# A histogram along the bottom.
plot_spikes <- function(values) {
  region <- graphics::par("usr")
  breaks <- seq(region[[1]], region[[2]], length.out = 101)
  counts <- tabulate(findInterval(values, breaks), 100)
  tops <- region[[3]] + 0.08 * diff(region[3:4]) * counts / max(counts, 1)
  graphics::rect(breaks[-101], region[[3]], breaks[-1], tops, col = "grey75", border = NA)
}
