# The responses that a family takes.

#' @export
read_response.lambdastar_family <- function(loss, rows) {
  refuse_survival(rows)
  if (is_binary(loss)) {
    return(binary_response(loss, rows))
  }
  if (NCOL(rows$y) > 1 && identical(loss$native$kind, "squared")) {
    return(several_responses(loss, rows))
  }
  rows$y <- numeric_response(rows)
  check_response_range(loss, rows)
  list(loss = loss, rows = rows)
}

binary_response <- function(loss, rows) {
  y <- rows$y
  loss$classes <- if (is.logical(y)) c("FALSE", "TRUE") else c("0", "1")
  if (NCOL(y) == 2) {
    rows <- read_counts(rows)
    rows$y <- as.vector(rows$y[, 1])
    return(list(loss = loss, rows = rows))
  }
  if (is_text(y)) {
    rows <- with_class_labels(rows)
    loss <- with_levels(loss, rows$y)
    loss$classes <- two_classes(rows)
    rows$y <- as.character(rows$y) == loss$classes[[2]]
  }
  rows$y <- numeric_response(rows)
  refuse_outside(rows$y * (1 - rows$y) < 0, "between 0 and 1", loss, rows)
  if (is_unanimous(rows$y)) {
    event <- loss$classes[[2]]
    loss$event <- if (is.numeric(y) || is.logical(y)) event else quoted(event)
  }
  list(loss = loss, rows = rows)
}

check_response_range <- function(loss, rows) {
  variance <- loss$native$variance %||% "unknown"
  y <- rows$y
  if (variance == "unknown") {
    run_initialize(loss$family, rows)
  } else if (variance == "mu^3" || loss$family$family == "Gamma") {
    refuse_outside(y <= 0, "positive", loss, rows)
  } else if (variance != "constant") {
    refuse_outside(y < 0, "zero or more, not negative,", loss, rows)
  } else if (max(y, -min(y)) > 1e140) {
    bad_input(rows$response, "has values too large to square. Rescale it.")
  }
}

refuse_outside <- function(outside, range, loss, rows) {
  if (any(outside)) {
    at <- which(outside)[[1]]
    bad_input(
      rows$response, "must be ", range, " for ", part_label(loss), ", but row ",
      at, " has ", format(rows$y[[at]]), "."
    )
  }
}

# A family of the user's checks its response in code written for glm.fit().
run_initialize <- function(family, rows) {
  setting <- list(
    y = rows$y, weights = rows$weights, nobs = length(rows$y), family = family,
    start = 0, etastart = NULL, mustart = NULL
  )
  blaming(rows$response, eval(family$initialize, setting, asNamespace("stats")))
}

check_response_varies <- function(loss, problem) {
  ends <- c(min(problem$y), max(problem$y))
  if (ends[[1]] < ends[[2]]) {
    return()
  }
  if (is_binary(loss) && ends[[1]] %in% 0:1) {
    refuse_one_class(problem$response, loss$classes[[ends[[1]] + 1]])
  }
  if (ends[[1]] == 0 && loss$family$variance(0) == 0) {
    bad_input(problem$response, "is zero in every row, so there is no rate to fit.")
  }
}
