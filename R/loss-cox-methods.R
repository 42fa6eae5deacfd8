#' Methods of the survival package
#'
#' `survfit()` gives a Cox fit's survival curves with pointwise intervals, to [plot()], or to
#' read at given times with [survival::summary.survfit()]. `concordance()` gives Harrell's
#' concordance of the fitted rows. That is optimistic: [cross_validate()] and [assess()] give it
#' for rows that the fit has not seen.
#'
#' The intervals are symmetric in the log of the cumulative hazard. They allow for the noise in
#' the baseline hazard, and in the coefficients by [vcov.lambdastar()]. A lasso has no such
#' covariance, so its curves have no intervals.
#'
#' @param formula,object A `"lambdastar"` fit with `family = "cox"`.
#' @param newdata A row for each curve. By default there is one curve for each stratum, at the
#'   mean of the fitted rows.
#' @param conf.int The coverage of the intervals.
#' @param offset,strata Those of the new rows, as for [predict.lambdastar()].
#' @param loo Whether to rank each row by the fit without it.
#' @param ... For `concordance()`, arguments of [survival::concordancefit()] such as `timewt`.
#' @return A [survival::survfit.object], or the result of [survival::concordance()].
#' @examplesIf requireNamespace("survival", quietly = TRUE)
#' library(survival)
#' fit <- nic_alpha(Surv(time, status) ~ karno + age + celltype, veteran, "cox")
#' curves <- survfit(fit, veteran[c(1, 20), ])
#' summary(curves[1], times = c(90, 180))
#' plot(curves, col = 1:2, conf.int = TRUE, xmax = 400)
#' concordance(fit)
#' @name lambdastar-survival
#' @exportS3Method survival::survfit
survfit.lambdastar <- function(formula, newdata = NULL, conf.int = 0.95, ...,
                               offset = NULL, strata = NULL) {
  check_no_dots(...)
  fit <- check_cox(upgrade_fit(formula, "formula"), "survfit()")
  level <- check_level(conf.int, "conf.int")
  subjects <- curve_subjects(fit, newdata, offset, strata)
  stratum <- subjects$stratum
  tables <- lapply(split(seq_along(stratum), stratum), function(at) {
    stratum_curves(fit, subjects, at, level)
  })
  curves <- if (is.null(fit$problem$loss[["strata"]])) {
    lapply(tables[[1]], \(field) if (is.matrix(field)) drop_column(field) else field)
  } else {
    end_to_end(tables, stratum, subjects$names)
  }
  settings <- list(
    type = if (any(fit$problem$y[, "start"] > -Inf)) "counting" else "right",
    call = stored_call(match.call())
  )
  if (!is.null(curves$std.err)) {
    settings[c("logse", "conf.int", "conf.type")] <- list(TRUE, level, "log-log")
  }
  structure(c(curves, settings), class = c("survfitcox", "survfit"))
}

check_cox <- function(fit, request) {
  if (!"survival" %in% loss_types(fit$problem$loss)) {
    abort("unsupported", request, " needs a fit with `family = \"cox\"`.")
  }
  fit
}

# The `rows`, `eta`, `stratum` and `names` of those whose curves are wanted.
curve_subjects <- function(fit, newdata, offset, strata) {
  problem <- fit$problem
  if (is.null(newdata)) {
    if (!is.null(offset)) bad_input("offset", "is for new rows, so it needs `newdata`.")
    if (!is.null(strata)) bad_input("strata", "is for new rows, so it needs `newdata`.")
    stratum <- sort(unique(problem$y[, "stratum"]))
    means <- native_columns(problem$x, problem$weights)$mean
    rows <- list(x = matrix(means, length(stratum), length(means), byrow = TRUE))
    eta <- rep(weighted.mean(fit$eta, problem$weights), length(stratum))
    return(list(rows = rows, eta = eta, stratum = stratum, names = problem$loss$strata[stratum]))
  }
  rows <- new_data_rows(fit, newdata, list(offset = offset))
  eta <- check_predicted(row_eta(fit, rows), rows, fit)
  if (length(eta) == 0) bad_input("newdata", "has no rows.")
  stratum <- new_strata(problem, newdata, strata, length(eta))
  refuse_rows(is.na(eta + stratum), "newdata", "has a missing value")
  refuse_rows(!stratum %in% problem$y[, "stratum"], "newdata", "has a stratum with no weight")
  list(rows = rows, eta = eta, stratum = stratum, names = rownames(rows$x) %||% seq_along(eta))
}

# The counts of one stratum at each of its times, and a column for each of its subjects.
stratum_curves <- function(fit, subjects, at, level) {
  stratum <- subjects$stratum[at]
  counts <- stratum_counts(fit$problem, stratum[[1]])
  eta <- subjects$eta[at]
  log_hazard <- t(log_cumulative_hazard(baseline_hazard(fit), stratum, eta, counts$time))
  colnames(log_hazard) <- subjects$names[at]
  hazard <- exp(log_hazard)
  curves <- list(surv = exp(-hazard), cumhaz = hazard)
  if (lacks_capability(fit$problem$penalty, "smooth")) {
    return(c(counts, curves))
  }
  errors <- t(log_hazard_errors(fit, take_rows(subjects$rows, at), stratum, counts$time))
  factor <- exp(qnorm((1 + level) / 2) * errors)
  c(counts, curves, list(
    std.err = hazard * errors, std.chaz = hazard * errors,
    lower = exp(-hazard * factor), upper = exp(-hazard / factor)
  ))
}

stratum_counts <- function(problem, stratum) {
  rows <- take_rows(problem[c("y", "weights")], problem$y[, "stratum"] == stratum)
  counts <- survival::survfit(
    as_surv(rows$y) ~ 1,
    weights = rows$weights, se.fit = FALSE, timefix = FALSE
  )
  unclass(counts)[c("n", "time", "n.risk", "n.event", "n.censor")]
}

# With strata the curves have different times, so survival joins them as vectors.
end_to_end <- function(tables, stratum, names) {
  column <- ave(seq_along(stratum), stratum, FUN = seq_along)
  each <- Map(function(table, j) {
    lapply(table, \(field) if (is.matrix(field)) field[, j] else field)
  }, unname(tables[match(stratum, sort(unique(stratum)))]), column)
  fields <- names(each[[1]])
  joined <- lapply(fields, \(field) unlist(lapply(each, `[[`, field), use.names = FALSE))
  sizes <- setNames(lengths(lapply(each, `[[`, "time")), names)
  c(setNames(joined, fields), list(strata = sizes))
}

#' @rdname lambdastar-survival
#' @exportS3Method survival::concordance
concordance.lambdastar <- function(object, ..., loo = FALSE) {
  if ("newdata" %in% ...names()) bad_input("newdata", "is not taken here. Use assess().")
  fit <- check_cox(upgrade_fit(object), "concordance()")
  problem <- fit$problem
  found <- blaming("...", survival::concordancefit(
    as_surv(problem$y), if (check_flag(loo, "loo")) fit$loo_eta else fit$eta,
    strata = problem$y[, "stratum"], weights = problem$weights, cluster = unit_codes(problem),
    reverse = TRUE, timefix = FALSE, ...
  ))
  found$call <- stored_call(match.call())
  structure(found, class = "concordance")
}

as_surv <- function(y) {
  if (any(y[, "start"] > -Inf)) {
    survival::Surv(y[, "start"], y[, "stop"], y[, "status"])
  } else {
    survival::Surv(y[, "stop"], y[, "status"])
  }
}

by_event <- c("schoenfeld", "scaledsch")

# A line for each event: its columns, less their mean over those at risk. Grambsch and Therneau's
# (1994) scaling makes that an estimate of the coefficients at its time.
schoenfeld_residuals <- function(fit, scaled) {
  problem <- fit$problem
  check_request(problem, "Schoenfeld residuals", "design_matrix")
  check_entries(row_count(problem), ncol(problem$x))
  x <- as.matrix(problem$x)
  storage.mode(x) <- "double"
  spec <- loss_spec(problem$loss, problem)
  time <- spec$leave[spec$failing]
  means <- rowsum(native_cox(spec, fit$eta, x)$means, time) / tabulate(time)
  residuals <- x[spec$failing, , drop = FALSE] - means[time, , drop = FALSE]
  if (scaled) {
    events <- sum(problem$weights[spec$failing])
    residuals <- events * residuals %*% vcov(fit) + rep(fit$coefficients, each = length(time))
  }
  dimnames(residuals) <- list(spec$time[time], problem$blueprint$names)
  residuals
}
