# assess() on new rows in parts. Each measure is a total, or a ratio of two, so its standard error
# follows from the cross products of the units' totals.

assess_parts <- function(fit, newdata, expressions, caller) {
  problem <- fit$problem
  for (part in problem[c("loss", "model")]) check_summable(part)
  for (name in intersect(names(expressions), c("times", "task", "strata"))) {
    bad_input(name, "cannot go with partitions().")
  }
  job <- list(
    fit = predicting_part(fit), expressions = expressions,
    caller = needed_home(free_names(as.expression(unname(expressions))), character(), caller)
  )
  link <- new_link(newdata, job, problem$control)
  hold_parts(list(parted = list(link = link)), environment())
  sums <- run_pass(link, assess_part, add_lists) %||% refuse_no_new_rows()
  table <- measure_table(summed_measures(sums))
  assessment(fit, table, NULL, counted(sums$rows, "row"))
}

add_lists <- function(a, b) if (is.list(a)) Map(add_lists, a, b) else a + b

# All that workers need of a fit, with none of its rows.
predicting_part <- function(fit) {
  problem <- fit$problem
  kept <- c("blueprint", "loss", "model", "penalty", "intercept", "response", "time_unit")
  shapes <- intersect(c("y", "cluster", "frame"), names(problem))
  list(
    coefficients = fit$coefficients,
    problem = c(problem[intersect(kept, names(problem))], lapply(problem[shapes], take_lines, 0))
  )
}

assess_part <- function(part, asked) {
  job <- part$job
  given <- Map(function(code, name) {
    if (!any(all.vars(code) %in% names(part$data))) {
      bad_input(name, "must be written in terms of the parts' columns.")
    }
    blaming(name, evaluate_in(code, part$data, job$caller))
  }, job$expressions, names(job$expressions))
  # Otherwise copies would be found within a part, and not between parts.
  if (is.null(job$fit$problem[["cluster"]])) {
    given$cluster <- given[["cluster"]] %||% seq_len(nrow(part$data))
  }
  rows <- observed_rows(job$fit, part$data, given)
  loss <- rows$loss
  eta <- row_eta(job$fit, rows)
  rows <- assessed_rows(rows, 1)
  values <- native_loss(loss_spec(loss, rows), as.vector(eta))$value
  list(
    rows = length(values), loss = unit_totals(rows, cbind(loss = values / rows$weights)),
    rest = predicted_totals(loss, rows, loss_predict(loss, eta, "response"))
  )
}

predicted_totals <- function(loss, rows, predicted) {
  if (is.matrix(predicted)) {
    trials <- single_trials(rows, rows$y)
    return(unit_totals(trials, do.call(cbind, class_errors(trials, predicted))))
  }
  if (is_binary(loss)) {
    trials <- single_trials(rows, cbind(1 - rows$y, rows$y))
    y <- trials$class - 1
    p <- predicted[trials$row]
    return(unit_totals(trials, cbind(brier = (y - p)^2, observed = y, expected = p)))
  }
  counts <- if (is_count(loss)) cbind(observed = rows$y, expected = predicted)
  unit_totals(rows, cbind(rmse = (rows$y - predicted)^2, counts))
}

unit_totals <- function(rows, values) {
  weighted <- rows$weights * cbind(weight = 1, values)
  list(
    totals = colSums(weighted), count = independent_count(rows),
    products = crossprod(rowsum(weighted / sqrt(rows$counts), rows$unit))
  )
}

summed_measures <- function(sums) {
  rest <- sums$rest
  has <- \(name) name %in% names(rest$totals)
  measures <- list(
    loss = ratio_measure(sums$loss, "loss", "weight", "log", by = sums$loss$totals[["weight"]]),
    rmse = if (has("rmse")) ratio_measure(rest, "rmse", "weight", "log", power = 1 / 2),
    brier = if (has("brier")) ratio_measure(rest, "brier", "weight", "log"),
    accuracy = if (has("accuracy")) ratio_measure(rest, "accuracy", "weight", "logit"),
    observed_expected = if (has("observed")) ratio_measure(rest, "observed", "expected", "log")
  )
  Filter(Negate(is.null), measures)
}

# `by` times the ratio of two totals to this `power`.
ratio_measure <- function(sums, over, under, scale, by = 1, power = 1) {
  ratio <- sums$totals[[over]] / sums$totals[[under]]
  slopes <- c(1, -ratio) / sums$totals[[under]] * by * power * ratio^(power - 1)
  squares <- max(sum(slopes * sums$products[c(over, under), c(over, under)] %*% slopes), 0)
  se <- if (sums$count > 1) sqrt(squares * sums$count / (sums$count - 1)) else NA_real_
  measure_with_error(by * ratio^power, se, list(counts = sums$count, unit = 1), scale)
}
