# Survival curves from a Cox model.

#' @export
row_predictor.lambdastar_cox <- function(loss, fit, type, asked) {
  if (type != "survival") {
    return(NextMethod())
  }
  survival_predictor(fit, asked)
}

# The `time`, `stratum` and size of each event's jump; the `last` time that each stratum was
# followed; and how near two times must be to tie. With `x`, also the rest of native_cox().
baseline_hazard <- function(fit, ...) {
  if (!is.null(fit[["baseline"]])) {
    return(fit$baseline)
  }
  problem <- fit$problem
  spec <- loss_spec(problem$loss, problem)
  at <- spec$leave[spec$failing]
  y <- problem$y
  stratum <- factor(y[, "stratum"], seq_len(max(y[, "stratum"])))
  events <- native_cox(spec, fit$eta, ...)
  c(if (...length() > 0) events else events["log_jumps"], list(
    time = spec$time[at], stratum = spec$stratum[at],
    last = as.vector(tapply(y[, "stop"], stratum, max)),
    tolerance = time_tolerance(distinct_times(y[, c("start", "stop")]))
  ))
}

# With `errors`, it gives the standard errors of the chances.
survival_predictor <- function(fit, asked, errors = FALSE) {
  hazard <- baseline_hazard(fit)
  times <- asked$times %||% sort(unique(hazard$time))
  times <- check_numbers(times, "times", "numbers", Negate(is.na))
  if (is.null(asked$newdata) && !is.null(asked$strata)) {
    bad_input("strata", "is for new rows, so it needs `newdata`.")
  }
  function(rows, eta) {
    stratum <- if (is.null(asked$newdata)) {
      rows$y[, "stratum"]
    } else {
      new_strata(fit$problem, asked$newdata, asked$strata, length(eta))
    }
    log_hazard <- log_cumulative_hazard(hazard, stratum, eta, times)
    colnames(log_hazard) <- times
    if (errors) {
      return(exp(log_hazard - exp(log_hazard)) * log_hazard_errors(fit, rows, stratum, times))
    }
    if (!is.null(asked$times) && is.null(rows[["at"]])) note_follow_up(hazard, stratum, times)
    exp(-exp(log_hazard))
  }
}

note_follow_up <- function(hazard, stratum, times) {
  last <- min(hazard$last[stratum], Inf, na.rm = TRUE)
  if (max(times) > last + hazard$tolerance) {
    inform(
      "Time ", format(max(times)), " is beyond follow-up, which ends at ", format(last),
      if (length(hazard$last) > 1) " in one stratum", ". Survival is held at its last value."
    )
  }
}

# A line for each row and a column for each time. `value(rows, events, reached)` fills those of one
# stratum, given the positions of its events and how many of them each time has reached.
by_stratum <- function(hazard, stratum, times, value) {
  check_entries(length(stratum), length(times))
  values <- matrix(NA_real_, length(stratum), length(times))
  seen <- unique(stratum)
  rows <- split(seq_along(stratum), factor(stratum, seen))
  events <- split(seq_along(hazard$time), factor(hazard$stratum, seen))
  for (k in seq_along(rows)) {
    reached <- findInterval(times + hazard$tolerance, hazard$time[events[[k]]])
    values[rows[[k]], ] <- value(rows[[k]], events[[k]], reached)
  }
  values
}

log_cumulative_hazard <- function(hazard, stratum, eta, times) {
  by_stratum(hazard, stratum, times, function(rows, events, reached) {
    outer(eta[rows], log_cumulative(hazard$log_jumps[events])[1 + reached], `+`)
  })
}

# The baseline's own noise, and that of the coefficients along the gap between a row and the mean
# of those that have been at risk (Tsiatis, 1981).
log_hazard_errors <- function(fit, rows, stratum, times) {
  problem <- fit$problem
  check_has_errors(fit)
  hazard <- baseline_hazard(fit, t(model_gradients(problem$model, fit, problem)))
  gradients <- model_gradients(problem$model, fit, rows)
  spec <- problem_spec(problem, start = fit$theta)
  dispersion <- posterior_reading(fit, spec, sampling_units(problem, spec))$dispersion
  by_stratum(hazard, stratum, times, function(rows, events, reached) {
    jumps <- exp(hazard$log_jumps[events] - max(hazard$log_jumps[events], -Inf))
    terms <- jumps * cbind(1, jumps / hazard$weight[events], hazard$means[events, , drop = FALSE])
    sums <- matrix(apply(rbind(0, terms), 2, cumsum), ncol = ncol(terms))
    sums <- sums[1 + reached, , drop = FALSE]
    total <- replace(sums[, 1], reached == 0, 1)
    means <- t(sums[, -(1:2), drop = FALSE] / total)
    gaps <- gap_variances(fit, gradients[, rows, drop = FALSE], means)
    sqrt(t((t(gaps) + dispersion * sums[, 2] / total^2) * (reached > 0)))
  })
}

# The variance along each column of `a` less each column of `b`.
gap_variances <- function(fit, a, b) {
  a[is.na(a)] <- 0
  found <- covariance_product(fit, cbind(a, b), "bayes")
  own <- seq_len(ncol(a))
  squares <- colSums(cbind(a, b) * found$product)
  cross <- long_product(a, found$product[, -own, drop = FALSE], crossprod)
  variances <- pmax(outer(squares[own], squares[-own], `+`) - 2 * cross, 0)
  variances[!is_estimable(a, found$null), ] <- NA
  variances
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
    strata <- strata_labels(new_variables(problem$blueprint$terms, loss$strata_at, newdata))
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
