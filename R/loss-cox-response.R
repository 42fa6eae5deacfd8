# Survival times, as a matrix with the columns start, stop, status and stratum.

#' @export
read_response.lambdastar_cox <- function(loss, rows) {
  strata <- attr(rows$y, "strata")
  if (is.data.frame(rows$predictors)) {
    rows <- read_survival_terms(rows)
    loss$strata_at <- special_variables(attr(rows$predictors, "terms"), "strata")
    if (length(loss$strata_at) > 0) strata <- strata_labels(rows$predictors[loss$strata_at])
  }
  if (!is.null(strata)) strata <- read_labels(strata, "strata")
  refuse_rows(is.na(strata), rows$response, "has no stratum")
  times <- survival_times(rows$y, rows$response)
  if (!is.null(strata)) {
    strata <- factor(check_rows(strata, nrow(times), "strata"))
    note_labels(strata, "strata")
    loss$strata <- levels(strata)
  }
  rows$y <- cbind(times, stratum = as.integer(strata %||% 1))
  rows$intercept <- FALSE
  list(loss = loss, rows = rows)
}

refuse_rows <- function(bad, argument, fault) {
  if (any(bad)) bad_input(argument, fault, " in row ", which.max(bad), ".")
}

# A Surv, or as for glmnet a plain matrix with the same columns.
survival_times <- function(y, name) {
  type <- attr(y, "type") %||% "right"
  if (!type %in% c("right", "counting")) {
    bad_input(name, "has times of the type ", quoted(type), "; a Cox model takes right censoring.")
  }
  if (!is.matrix(y) || !ncol(y) %in% 2:3) {
    bad_input(name, "must be Surv(time, status) or Surv(start, stop, status) for a Cox model.")
  }
  y <- unclass(y)
  wanted <- if (ncol(y) == 2) c("time", "status") else c("start", "stop", "status")
  if (setequal(colnames(y), wanted)) y <- y[, wanted, drop = FALSE]
  y <- matrix(check_finite(as_doubles(y, name), name), nrow(y))
  if (ncol(y) == 2) y <- cbind(-Inf, y)
  refuse_rows(!y[, 3] %in% 0:1, name, "has a status that is neither 0 nor 1")
  y[, 1:2] <- tie_times(y[, 1:2])
  refuse_rows(y[, 1] >= y[, 2], name, "does not start before it stops")
  cbind(start = y[, 1], stop = y[, 2], status = y[, 3])
}

# As in survival::aeqSurv(), times that differ only by rounding take the least of them.
tie_times <- function(times) {
  distinct <- distinct_times(times)
  firsts <- c(-Inf, distinct[c(TRUE, diff(distinct) > time_tolerance(distinct))])
  firsts[findInterval(times, firsts)]
}

distinct_times <- function(times) sort.int(unique(times[is.finite(times)]), method = "quick")

# Relative, so that the unit of time does not matter.
time_tolerance <- function(distinct) sqrt(.Machine$double.eps) * mean(abs(distinct))

# The positions of the variables that call this function of the survival package.
special_variables <- function(terms, name) {
  forms <- c(name, paste0("survival::", name))
  variables <- as.list(attr(terms, "variables"))[-1]
  which(vapply(variables, \(v) is.call(v) && deparse1(v[[1]]) %in% forms, NA))
}

# strata() pads its labels to the widest that it happens to see.
strata_labels <- function(columns) {
  labels <- do.call(paste, c(unname(as.list(columns)), sep = ", "))
  replace(gsub(" +(,|$)", "\\1", labels), !complete.cases(columns), NA)
}

# strata() and cluster() stay in the formula, so that update() keeps them, but give
# no columns. Factors are coded against the baseline hazard, as against an intercept.
read_survival_terms <- function(rows) {
  frame <- rows$predictors
  terms <- attr(frame, "terms")
  for (name in names(frame)[vapply(frame, inherits, NA, "coxph.penalty")]) {
    bad_input("formula", "has ", quoted(name), ", a penalized term of coxph(). Use `penalty`.")
  }
  cluster <- special_variables(terms, "cluster")
  if (length(cluster) > is.null(rows[["cluster"]])) bad_input("cluster", "is given twice.")
  if (length(cluster) == 1) rows$cluster <- read_labels(frame[[cluster]], "cluster")
  attr(terms, "intercept") <- 1L
  attr(rows$predictors, "terms") <-
    drop_main_effects(terms, c(cluster, special_variables(terms, "strata")))
  rows
}

drop_main_effects <- function(terms, variables) {
  uses <- attr(terms, "factors")
  if (length(variables) == 0 || length(uses) == 0) {
    return(terms)
  }
  kept <- attr(terms, "order") > 1 | colSums(uses[variables, , drop = FALSE]) == 0
  structure(
    terms,
    factors = if (any(kept)) uses[, kept, drop = FALSE] else integer(),
    term.labels = attr(terms, "term.labels")[kept], order = attr(terms, "order")[kept]
  )
}

# Numbers the times of events, one stratum after another, and places each row among
# them: see src/model/loss_risk_sets.h. Also gives each of those times and its stratum.
event_stays <- function(y) {
  fails <- y[, "status"] == 1
  grid <- sort.int(unique(y[fails, "stop"]), method = "quick")
  width <- length(grid) + 1
  key <- function(time) y[, "stratum"] * width + findInterval(time, grid)
  stops <- key(y[, "stop"])
  failing <- which(fails)[order(stops[fails], method = "radix")]
  keys <- unique(stops[failing])
  stratum <- keys %/% width
  leave <- findInterval(stops, keys) + !fails
  list(
    enter = pmin(findInterval(key(y[, "start"]), keys) + 1L, leave), leave = leave,
    failing = failing, opening = match(stratum, stratum),
    time = grid[keys %% width], stratum = stratum
  )
}
