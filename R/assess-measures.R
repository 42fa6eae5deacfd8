# How good predictions are, beyond their loss. A measure has an `estimate`, and a standard error
# from each row's influence on it: its derivative in the log of the row's weight.
#
# A `target` is one thing that is predicted, such as a class or an event by some time. It has `y`,
# `weights`, `predicted`, and the `unit` and `counts` of assessed_rows(). With a `link`, its
# calibration can be judged.

# The `measures`, by name, and the `targets` to plot. `held` has the `predicted` responses, and
# for survival the `risk` at each of its `times`.
prediction_measures <- function(loss, rows, held) UseMethod("prediction_measures")

#' @export
prediction_measures.default <- function(loss, rows, held) {
  squares <- mean_of(rowMeans(as.matrix((rows$y - held$predicted)^2)), rows)
  rmse <- sqrt(squares$estimate)
  list(measures = list(rmse = new_measure(rmse, squares$influence / (2 * rmse), rows, "log")))
}

# A custom model predicts nothing but its loss.
#' @export
prediction_measures.lambdastar_identity <- function(loss, rows, held) list()

#' @export
prediction_measures.lambdastar_family <- function(loss, rows, held) {
  label <- loss_outcome(loss, rows$response)
  if (is_binary(loss)) {
    trials <- single_trials(rows, cbind(1 - rows$y, rows$y))
    target <- new_target(trials, trials$class - 1, held$predicted[trials$row], "logit", label)
    return(list(measures = event_measures(target), targets = list(target)))
  }
  found <- NextMethod()
  if (!is_count(loss)) {
    return(found)
  }
  target <- new_target(rows, rows$y, held$predicted, "log", label)
  list(measures = c(found$measures, calibration_measures(target)), targets = list(target))
}

class_measures <- function(loss, rows, shares, predicted) {
  trials <- single_trials(rows, shares)
  p <- predicted[trials$row, , drop = FALSE]
  errors <- class_errors(trials, predicted)
  list(
    measures = list(
      brier = mean_measure(errors$brier, trials, "log"),
      accuracy = mean_measure(errors$accuracy, trials, "logit")
    ),
    targets = lapply(seq_len(ncol(p)), function(k) {
      new_target(trials, trials$class == k, p[, k], "logit", paste0("P(", loss$classes[[k]], ")"))
    })
  )
}

class_errors <- function(trials, predicted) {
  p <- predicted[trials$row, , drop = FALSE]
  list(
    brier = 1 + rowSums(p^2) - 2 * p[cbind(seq_len(nrow(p)), trials$class)],
    accuracy = max.col(p, "first") == trials$class
  )
}

new_target <- function(rows, y, predicted, link, label) {
  c(
    rows[c("weights", "unit", "counts")],
    list(y = as.double(y), predicted = unname(predicted), link = link, label = label)
  )
}

# A line for each `class` that a `row` has a share of. The trials of a table are independent,
# unless they are in clusters.
single_trials <- function(rows, shares) {
  at <- which(shares > 0)
  row <- row(shares)[at]
  class <- col(shares)[at]
  is_table <- rows$trials[row] > 1
  list(
    row = row, class = class, weights = rows$weights[row] * shares[at],
    unit = group_codes(rows$unit[row] + max(rows$unit) * as.double(class) * is_table),
    counts = ifelse(is_table, rows$trials[row] * shares[at], 1)
  )
}

# `scale` is the link on which the interval is symmetric.
new_measure <- function(estimate, influence, rows, scale = "identity") {
  se <- if (is.finite(estimate)) influence_errors(influence, rows) else NA_real_
  measure_with_error(estimate, se, rows, scale)
}

measure_with_error <- function(estimate, se, rows, scale) {
  limits <- measure_limits(estimate, se, rows, scale)
  values <- c(estimate = estimate, se = se, lower = limits$lower, upper = limits$upper)
  replace(values, is.na(values), NA)
}

no_measure <- c(estimate = NA_real_, se = NA_real_, lower = NA_real_, upper = NA_real_)

independent_count <- function(rows) sum(rows$counts[!duplicated(rows$unit)])

# A line for each unit, whose cross product is the covariance.
unit_influence <- function(influence, rows) {
  count <- independent_count(rows)
  widening <- if (count > 1) sqrt(count / (count - 1)) else NA
  widening * rowsum(influence / sqrt(rows$counts), rows$unit)
}

influence_errors <- function(influence, rows) sqrt(sum(unit_influence(influence, rows)^2))

interval_quantile <- function(rows) qt(0.975, max(independent_count(rows) - 1, 1))

# NA at the edge of the scale, where the influence shows no noise.
measure_limits <- function(estimate, se, rows, scale) {
  link <- make.link(scale)
  # make.link() would hold a tiny estimate at the machine's epsilon.
  if (scale == "log") link[c("linkinv", "mu.eta")] <- list(exp, exp)
  centre <- link$linkfun(estimate)
  margin <- ifelse(is.finite(centre), interval_quantile(rows) * se / link$mu.eta(centre), NA_real_)
  lapply(list(lower = centre - margin, upper = centre + margin), where_known, f = link$linkinv)
}

mean_of <- function(values, rows) {
  share <- rows$weights / sum(rows$weights)
  estimate <- sum(rows$weights * values) / sum(rows$weights)
  list(estimate = estimate, influence = with_censoring(share * (values - estimate), rows))
}

mean_measure <- function(values, rows, scale) {
  mean <- mean_of(values, rows)
  new_measure(mean$estimate, mean$influence, rows, scale)
}

event_measures <- function(target) {
  brier <- mean_measure((target$y - target$predicted)^2, target, "log")
  c(list(brier = brier, auc = area_under_roc(target)), calibration_measures(target))
}

# The chance that an event outscores a non-event, with ties counting a half. The influence is
# that of DeLong, DeLong and Clarke-Pearson (1988).
area_under_roc <- function(target) {
  shares <- proportions(target$weights * cbind(target$y, 1 - target$y), 2)
  score <- match(target$predicted, sort(unique(target$predicted)))
  by_score <- rowsum(shares, score)
  below <- function(k) (cumsum(by_score[, k]) - by_score[, k] / 2)[score]
  area <- min(sum(shares[, 1] * below(2)), 1)
  influence <- shares[, 1] * (below(2) - area) + shares[, 2] * (1 - below(1) - area)
  new_measure(area, with_censoring(influence, target), target, "logit")
}
