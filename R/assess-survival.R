# Measures of survival predictions. At a time, a row that was censored earlier gives its weight
# to those that were still followed (Graf and others, 1999).

#' @export
prediction_measures.lambdastar_cox <- function(loss, rows, held) {
  targets <- lapply(seq_along(held$times), \(k) event_by(rows, held$times[[k]], held$risk[, k]))
  at_times <- Map(function(target, time) {
    lapply(event_measures(target), c, time = time)
  }, targets, held$times)
  list(
    measures = c(list(concordance = concordance_measure(rows, held$eta)), do.call(c, at_times)),
    targets = targets
  )
}

# Harrell's concordance: the chance that a row which fails was given more risk than one which
# survives that time, with ties counting a half.
concordance_measure <- function(rows, risk) {
  found <- native_pairs(loss_spec.lambdastar_cox(NULL, rows), rank(risk, ties.method = "min"))
  pairs <- sum(found[, 1])
  somers <- min(max(sum(found[, 2]) / pairs, -1), 1)
  new_measure((1 + somers) / 2, (found[, 2] - somers * found[, 1]) / pairs, rows, "logit")
}

# The times to assess `rows` at: by default the median time of the fitted events, if the rows
# can be judged there.
read_times <- function(times, problem, rows = problem) {
  if (!"survival" %in% loss_types(problem$loss)) {
    if (!is.null(times)) bad_input("times", "is for a Cox model.")
    return(NULL)
  }
  enters_late <- any(rows$y[, "start"] > -Inf)
  last <- max(rows$y[, "stop"])
  if (is.null(times)) {
    usual <- quantile(problem$y[problem$y[, "status"] == 1, "stop"], 0.5, names = FALSE, type = 1)
    return(if (!enters_late && usual < last) usual)
  }
  if (enters_late) {
    abort("unsupported", "Measures at `times` need Surv(time, status), with one row a subject.")
  }
  wanted <- paste("before the end of follow-up, at", format(last))
  unique(as.vector(check_numbers(times, "times", wanted, \(x) is.finite(x) & x < last)))
}

# The chance of an event by each time, for rows with their strata in `y`.
event_risk <- function(fit, rows, eta, times) {
  if (length(times) > 0) {
    -expm1(-exp(log_cumulative_hazard(baseline_hazard(fit), rows$y[, "stratum"], eta, times)))
  }
}

event_by <- function(rows, time, risk) {
  stop <- rows$y[, "stop"]
  reached <- stop <= time + time_tolerance(distinct_times(stop))
  censoring <- censoring_steps(stop, reached & rows$y[, "status"] == 0, rows$weights)
  failed <- reached & !censoring$censored
  target <- new_target(rows, failed, risk, "cloglog", paste("risk by time", format(time)))
  followed <- c(1, cumprod(1 - censoring$hazard))[censoring$passed + 1]
  target$weights <- ifelse(censoring$censored, 0, rows$weights / followed)
  c(target, list(censoring = censoring))
}

# The reverse Kaplan-Meier estimate. At each time of censoring it has the `hazard`, and the weight
# that is followed `beyond` it; and for each row, how many of those times it `passed`. An event
# comes before a censoring at the same time.
censoring_steps <- function(stop, censored, weights) {
  times <- sort(unique(stop[censored]))
  steps <- list(
    censored = censored, weights = weights, count = length(times),
    passed = findInterval(stop, times, left.open = TRUE)
  )
  steps$beyond <- sum_beyond(weights, steps)
  lost <- as.vector(rowsum(weights[censored], steps$passed[censored]))
  steps$hazard <- lost / (lost + steps$beyond)
  steps
}

sum_beyond <- function(values, steps) {
  by_step <- rowsum(c(values, numeric(steps$count + 1)), c(steps$passed, 0:steps$count))
  rev(cumsum(rev(by_step[-1])))
}

# Adds each row's influence through the estimate of censoring, if the target has one.
with_censoring <- function(influence, target) {
  steps <- target[["censoring"]]
  if (is.null(steps)) {
    return(influence)
  }
  later <- sum_beyond(influence, steps) / steps$beyond
  at <- 1 + steps$passed + steps$censored
  expected <- c(0, cumsum(later * steps$hazard))[at]
  influence + steps$weights * (steps$censored * c(0, later)[at] - expected)
}
