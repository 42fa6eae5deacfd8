# New data, coded as the fitted data was.

# Gives `x`, and the offsets that are `in_formula`.
replay_design <- function(blueprint, newdata) {
  if (is.null(blueprint$terms)) {
    return(list(x = match_columns(blueprint, take_positions(blueprint, newdata))))
  }
  frame <- new_frame(predictor_terms(blueprint$terms), newdata)
  x <- if (identical(blueprint[["unseen"]], "average")) {
    average_unseen(blueprint, frame)
  } else {
    code_frame(blueprint, frame, "newdata")
  }
  list(
    x = if (is.null(blueprint[["positions"]])) x else x[, blueprint$positions, drop = FALSE],
    in_formula = .subset(frame, attr(attr(frame, "terms"), "offset"))
  )
}

# The model frame of new data, for some of the fitted `terms`' variables.
new_frame <- function(terms, newdata) {
  if (is.matrix(newdata)) newdata <- as.data.frame(newdata)
  if (!is.list(newdata)) {
    bad_input("newdata", "must be a data frame, not ", type_of(newdata), ".")
  }
  used <- all.vars(attr(terms, "predvars") %||% attr(terms, "variables"))
  check_has_columns(names(newdata), frame_columns(terms, used))
  variables <- find_variables(used, newdata, environment(terms))
  read <- with_read_variables(newdata, variables, attr(terms, "times"))
  frame <- with_bare_columns(evaluate_frame(terms, read, variables, "newdata"), newdata)
  note_relative_terms(terms, names(frame))
  read_columns(frame, attr(terms, "frame_times"))
}

frame_columns <- function(terms, used = all.vars(attr(terms, "predvars"))) {
  columns <- attr(terms, "columns")
  columns[columns %in% c(used, attr(terms, "bare")$names)]
}

check_has_columns <- function(present, needed) {
  absent <- needed[!needed %in% present]
  if (length(absent) > 0) {
    bad_input("newdata", "lacks the column ", quoted(absent), ".")
  }
}

# By name where both sides have names, and otherwise by position.
match_columns <- function(blueprint, newdata) {
  names <- blueprint$names
  if (is.atomic(newdata) && is.null(dim(newdata)) && length(names) > 1) {
    newdata <- t(newdata)
  }
  present <- colnames(newdata)
  named <- !is.null(present) &&
    (blueprint$by_name || (!anyDuplicated(names) && all(names %in% present)))
  if (named && !identical(present, names)) {
    check_has_columns(present, names)
    if (is.data.frame(newdata)) newdata <- as.data.frame(newdata)
    newdata <- newdata[, match(names, present), drop = FALSE]
  }
  if (NCOL(newdata) != length(names)) {
    bad_input(
      "newdata", "has ", counted(NCOL(newdata), "column"), ", but the fit has ",
      length(names), "."
    )
  }
  numeric_columns(newdata)
}

numeric_columns <- function(newdata) {
  if (is.data.frame(newdata)) {
    at <- which(!vapply(newdata, is_plain_vector, NA))
    numbers <- Map(code_number, .subset(newdata, at), 1, names(newdata)[at], "newdata")
    newdata <- as.matrix(set_columns(newdata, at, numbers))
  }
  as_predictors(newdata, "newdata")
}

# The `offset` or `task` of new rows: as given, or from the expression that the
# fit found in its data.
replay_argument <- function(blueprint, name, given, newdata, n) {
  if (!is.null(given)) {
    given <- read_column(given, name)
    if (NROW(given) == 1) given <- take_lines(given, rep(1, n))
    return(check_rows(given, n, name))
  }
  if (!name %in% blueprint$arguments) {
    return(NULL)
  }
  expression <- blueprint$expressions[[name]]
  if (is.null(expression)) {
    bad_input(name, "is needed for new data, since the fit was given one.")
  }
  if (is.matrix(newdata)) newdata <- as.data.frame(newdata)
  check_has_columns(names(newdata), blueprint$argument_columns[[name]])
  times <- blueprint[["argument_times"]]
  value <- blaming(name, evaluate_in(expression, newdata, blueprint$argument_home, times))
  check_rows(value, n, name)
}
