# Survival curves from a Cox model.

#' @export
row_predictor.lambdastar_cox <- function(loss, fit, type, asked) {
  if (type != "survival") {
    return(NextMethod())
  }
  survival_predictor(fit, asked$newdata, asked$times, asked$strata)
}

# The `time`, `stratum` and size of each jump, and how near two times must be to tie.
baseline_hazard <- function(fit) {
  problem <- fit$problem
  spec <- loss_spec(problem$loss, problem)
  list(
    time = spec$time, stratum = spec$stratum, log_jumps = native_cox(spec, fit$eta),
    tolerance = time_tolerance(distinct_times(problem$y[, c("start", "stop")]))
  )
}

survival_predictor <- function(fit, newdata, times, strata) {
  problem <- fit$problem
  hazard <- fit[["baseline"]] %||% baseline_hazard(fit)
  times <- check_numbers(times %||% sort(unique(hazard$time)), "times", "numbers", Negate(is.na))
  if (is.null(newdata) && !is.null(strata)) {
    bad_input("strata", "is for new rows, so it needs `newdata`.")
  }
  reached <- times + hazard$tolerance
  function(rows, eta) {
    check_entries(length(eta), length(times))
    stratum <- if (is.null(newdata)) {
      rows$y[, "stratum"]
    } else {
      new_strata(problem, newdata, strata, length(eta))
    }
    seen <- unique(stratum)
    baselines <- lapply(split(seq_along(hazard$time), factor(hazard$stratum, seen)), function(at) {
      log_cumulative(hazard$log_jumps[at])[1 + findInterval(reached, hazard$time[at])]
    })
    baselines <- matrix(as.double(unlist(baselines)), ncol = length(times), byrow = TRUE)
    curves <- exp(-exp(baselines[match(stratum, seen[!is.na(seen)]), , drop = FALSE] + eta))
    colnames(curves) <- times
    curves
  }
}

# The log of the cumulative hazard before the first jump and after each.
log_cumulative <- function(log_jumps) {
  top <- max(log_jumps, -Inf)
  c(-Inf, top + log(cumsum(exp(log_jumps - top))))
}

# The stratum of each new row: as given, or from the formula's strata().
new_strata <- function(problem, newdata, strata, n) {
  loss <- problem$loss
  if (is.null(loss[["strata"]])) {
    if (!is.null(strata)) bad_input("strata", "is given, but the fit has none.")
    return(rep(1, n))
  }
  if (is.null(strata) && length(loss$strata_at) > 0) {
    terms <- problem$blueprint$terms
    calls <- attr(terms, "predvars")[c(1, 1 + loss$strata_at)]
    newdata <- as.data.frame(newdata)
    check_has_columns(names(newdata), intersect(all.vars(calls), attr(terms, "columns")))
    strata <- strata_labels(
      blaming("newdata", evaluate_in(calls, newdata, environment(terms), attr(terms, "times")))
    )
  }
  if (is.null(strata)) bad_input("strata", "is needed for new data, since the fit has strata.")
  strata <- read_labels(strata, "strata")
  strata <- check_rows(if (length(strata) == 1) rep(strata, n) else strata, n, "strata")
  codes <- match(as.character(strata), loss$strata)
  unseen <- unique(strata[is.na(codes) & !is.na(strata)])
  if (length(unseen) > 0) {
    bad_input("newdata", "has the stratum ", quoted(unseen), ", which the fit has not seen.")
  }
  codes
}
