# Printing and plotting the result of cross_validate().

metric_labels <- c(
  rmse = "RMSE", brier = "Brier score", auc = "AUC",
  calibration_slope = "Calibration slope", accuracy = "Accuracy", concordance = "Concordance"
)

#' Print and plot a cross-validation
#'
#' For two classes, `plot()` shows calibration. It groups the rows by their
#' held-out probability, and draws each group's share of events against its mean
#' prediction, with a 95% Wilson interval. Well calibrated points lie on the
#' diagonal. The intervals take rows, or binomial trials, as independent.
#'
#' @param x The result of [cross_validate()].
#' @param digits The number of significant digits.
#' @param bins The number of groups, of about equal weight.
#' @param ... For `plot()`, graphical settings such as `main`.
#' @return `print()` returns `x`, and `plot()` a data frame of the groups, invisibly.
#' @examples
#' fit <- nic_alpha(case ~ age + parity + spontaneous + induced, infert, binomial())
#' plot(cross_validate(fit, folds = rep_len(1:5, nrow(infert))), bins = 5)
#' @export
print.lambdastar_cv <- function(x, digits = 4, ...) {
  number <- number_format(digits)
  metrics <- x$metrics[-1]
  fit <- upgrade_fit(x$fit, "x")
  comparable <- is.finite(fit$loo_loss) && !lacks_capability(fit$problem$loss, "row_sum")
  lines <- c(
    Model = describe_model(fit$problem),
    Folds = paste0(length(x$fold_loss), ", over ", counted(row_count(fit$problem), "row")),
    Lambda = describe_fold_strengths(x$lambda, number),
    Loss = paste0(
      number(x$metrics[["loss"]]), " on held-out folds",
      if (comparable) paste("; the fit's own estimate is", number(fit$loo_loss))
    ),
    setNames(vapply(metrics, number, ""), metric_labels[names(metrics)])
  )
  print_fields(lines)
  invisible(x)
}

describe_fold_strengths <- function(lambda, number) {
  if (any(lengths(lambda) != 1)) {
    return(NULL)
  }
  paste(unique(vapply(range(unlist(lambda)), number, "")), collapse = " to ")
}

#' @rdname print.lambdastar_cv
#' @export
plot.lambdastar_cv <- function(x, bins = 10, ...) {
  if (!"auc" %in% names(x$metrics)) {
    abort("unsupported", "A calibration plot needs a response with two classes.")
  }
  problem <- upgrade_fit(x$fit, "x")$problem
  predicted <- x$predictions[!is.na(x$folds)]
  groups <- calibration_groups(predicted, problem, check_count(bins, "bins"))
  limits <- c(0, max(groups$upper, predicted))
  plot_with(
    list(...), limits, limits,
    type = "l", lty = 2, col = "grey40", ylab = "observed share",
    xlab = paste("held-out", loss_outcome(problem$loss, problem$response))
  )
  graphics::rug(predicted, col = "grey60", quiet = TRUE)
  graphics::segments(groups$predicted, groups$lower, y1 = groups$upper, col = accents(1))
  graphics::points(groups$predicted, groups$observed, pch = 19, col = accents(1))
  invisible(groups)
}

calibration_groups <- function(predicted, rows, bins) {
  w <- rows$weights
  sorted <- order(predicted)
  middle <- (cumsum(w[sorted]) - w[sorted] / 2) / sum(w)
  # Equal predictions stay together.
  group <- ceiling(bins * middle)[match(predicted, predicted[sorted])]
  sums <- unname(rowsum(cbind(w, w * predicted, w * rows$y, w^2 / row_trials(rows)), group))
  observed <- sums[, 3] / sums[, 1]
  size <- sums[, 1]^2 / sums[, 4]
  data.frame(predicted = sums[, 2] / sums[, 1], observed, size, wilson_limits(observed, size))
}

# As for glm(), the weights of proportions are their numbers of trials.
row_trials <- function(rows) {
  rows[["trials"]] %||% if (is_unanimous(rows$y)) 1 else rows$weights
}

wilson_limits <- function(share, size) {
  pull <- qnorm(0.975)^2 / size
  centre <- (share + pull / 2) / (1 + pull)
  reach <- sqrt(pull * share * (1 - share) + pull^2 / 4) / (1 + pull)
  list(lower = centre - reach, upper = centre + reach)
}
