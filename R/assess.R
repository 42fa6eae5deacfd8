#' Assess a fit on new data
#'
#' Measures how well a fit predicts rows that it has not seen, with 95% intervals.
#' [cross_validate()] gives the same measures when there are no such rows.
#'
#' @section Measures:
#' | response | measures, after `loss` |
#' |---|---|
#' | numeric | `rmse` |
#' | counts | `rmse`, `calibration_slope`, `observed_expected` |
#' | two classes | `brier`, `auc`, `calibration_slope`, `observed_expected` |
#' | more classes | `brier`, summed over the classes, and `accuracy` |
#' | ordered classes | those two, and the `concordance` of the class with its expected value |
#' | survival | Harrell's `concordance`, and at each of `times` those of two classes |
#'
#' All are weighted. `loss` is the fit's own, summed over the rows; `print()` puts it on
#' the scale on which the fit prints. `auc` is the area under the ROC curve.
#'
#' `calibration_slope` is that of the outcome on its prediction, with the logit link for
#' classes, the log for counts and the complementary log-log for survival. It is below 1
#' when predictions are too extreme, and above 1 when they are too timid. It is `NA` if they
#' are constant, or separate the classes. `observed_expected` is the mean outcome over the mean
#' prediction.
#'
#' At a time, the outcome is an event by then. Rows are weighted by the inverse of the
#' Kaplan-Meier chance of not being censored, which takes censoring to be independent of the
#' predictors. `auc` is then the cumulative, dynamic one. These measures need
#' `Surv(time, status)`.
#'
#' @section Intervals:
#' Standard errors come from the influence of each row, trial or [cluster][clusters], with its
#' part in the estimate of censoring. They take the predictions as given. A Cox model's `loss`
#' has none, and nor has a measure at the edge of its range, such as an `auc` of 1.
#'
#' @param fit A `"lambdastar"` fit.
#' @param newdata New rows, as for [predict.lambdastar()], with the response if the fit had a
#'   formula; or [partitions()] of them. Rows with a missing value are left out.
#' @param times For a Cox model, when to judge its predictions. By default, the median time of
#'   the fitted events.
#' @param ... Not used, so that a misspelt argument is an error.
#' @param y The new rows' response, if it is not in `newdata`.
#' @param weights,cluster Those of the new rows. `cluster` is needed if the fit had one. With
#'   [partitions()], write them in terms of the parts' columns.
#' @param offset,task,strata,unseen As for [predict.lambdastar()].
#' @return A list of class `"lambdastar_assessment"`:
#' \describe{
#'   \item{`measures`}{A data frame of each `measure`, its `time` if it has one, and its
#'     `estimate`, `se`, `lower` and `upper`.}
#'   \item{`metrics`}{The estimates as a named vector, with names such as `auc_365` at a time.}
#' }
#' @references Graf, E., Schmoor, C., Sauerbrei, W. and Schumacher, M. (1999). Assessment and
#'   comparison of prognostic classification schemes for survival data. *Statistics in
#'   Medicine* 18, 2529-2545.
#' @seealso [plot.lambdastar_assessment()] for calibration plots.
#' @examplesIf requireNamespace("MASS", quietly = TRUE)
#' fit <- nic_alpha(type ~ ., MASS::Pima.tr, binomial())
#' tested <- assess(fit, MASS::Pima.te)
#' tested
#' plot(tested)
#' @export
assess <- function(fit, newdata, times = NULL, ..., y = NULL, weights = NULL, cluster = NULL,
                   offset = NULL, task = NULL, strata = NULL, unseen = c("error", "average")) {
  check_no_dots(...)
  fit <- upgrade_fit(if (!missing(fit)) fit, "fit", parted = TRUE)
  if (missing(newdata) || is.null(newdata)) {
    bad_input("newdata", "is missing. With no new rows, use cross_validate().")
  }
  fit$problem$blueprint$unseen <- check_choice(unseen, c("error", "average"), "unseen")
  if (is_partitions(newdata)) {
    asked <- as.list(match.call())
    asked <- asked[!names(asked) %in% c("", "fit", "newdata", "unseen") & lengths(asked) > 0]
    return(assess_parts(fit, newdata, asked, parent.frame()))
  }
  given <- list(
    y = y, weights = weights, cluster = cluster, offset = offset, task = task, strata = strata
  )
  rows <- observed_rows(fit, newdata, given)
  times <- read_times(times, fit$problem, rows)
  eta <- row_eta(fit, rows)
  held <- list(eta = eta, times = times, risk = event_risk(fit, rows, eta, times))
  new_assessment(fit, rows, held)
}

# `held` has the `eta` of the rows, and for survival their `risk` at each of its `times`: one
# after another, for each of the `repeats`.
new_assessment <- function(fit, rows, held, repeats = 1) {
  loss <- fit$problem$loss
  each <- split(seq_len(NROW(held$eta)), rep(seq_len(repeats), each = row_count(rows)))
  total <- mean(vapply(each, \(at) summed_loss(loss, rows, take_lines(held$eta, at)), 1))
  stacked <- assessed_rows(rows, repeats)
  stacked$response <- fit$problem$response
  held$predicted <- loss_predict(loss, held$eta, "response")
  found <- prediction_measures(loss, stacked, held)
  own <- list(loss = loss_measure(loss, stacked, held$eta, total))
  assessment(fit, measure_table(c(own, found$measures)), found$targets, describe_rows(loss, rows))
}

assessment <- function(fit, table, targets, rows) {
  structure(
    list(
      metrics = setNames(table$estimate, rownames(table)), measures = table,
      targets = targets, model = describe_model(fit$problem), rows = rows
    ),
    class = "lambdastar_assessment"
  )
}

# The rows once for each repeat, each with its independent `unit`, the `counts` of observations
# that it stands for, and the independent `trials` in it if it holds shares of classes.
assessed_rows <- function(rows, repeats) {
  at <- rep(seq_len(row_count(rows)), repeats)
  counts <- pmax(row_counts(rows) %||% 1, 1)
  is_shares <- !is.null(rows$loss[["classes"]]) && !is_unanimous(rows$y)
  trials <- if (!is_clustered(rows)) rows[["trials"]] %||% if (is_shares) rows$weights
  list(
    y = take_lines(rows$y, at), weights = rows$weights[at] / repeats, unit = unit_codes(rows)[at],
    counts = rep_len(counts, length(at)), trials = rep_len(trials %||% counts, length(at))
  )
}

loss_measure <- function(loss, rows, eta, total) {
  if (lacks_capability(loss, "row_sum")) {
    return(replace(no_measure, "estimate", total))
  }
  values <- native_loss(loss_spec(loss, rows), as.vector(eta))$value
  values <- rowSums(matrix(values, row_count(rows)))
  influence <- values - total * rows$weights / sum(rows$weights)
  new_measure(total, influence, rows, if (all(values >= 0, na.rm = TRUE)) "log" else "identity")
}

measure_table <- function(measures) {
  time <- vapply(measures, \(measure) unname(measure["time"]), 1, USE.NAMES = FALSE)
  values <- vapply(measures, `[`, no_measure, names(no_measure))
  names <- paste0(names(measures), ifelse(is.na(time), "", paste0("_", time)))
  data.frame(measure = names(measures), time, t(unname(values)), row.names = make.unique(names)) |>
    setNames(c("measure", "time", names(no_measure)))
}
