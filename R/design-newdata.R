# New data, coded as the fitted data was.

# Gives `x`, and the offset that the formula holds, if any.
replay_design <- function(blueprint, newdata) {
  if (is.null(blueprint$terms)) {
    return(list(x = match_columns(blueprint, newdata)))
  }
  terms <- delete.response(blueprint$terms)
  if (is.matrix(newdata)) newdata <- as.data.frame(newdata)
  if (!is.list(newdata)) {
    bad_input("newdata", "must be a data frame, not ", type_of(newdata), ".")
  }
  check_has_columns(names(newdata), attr(blueprint$terms, "columns"))
  frame <- blaming("newdata", model.frame(terms, newdata, na.action = NULL))
  list(
    x = code_frame(blueprint, frame, "newdata"),
    offset = blaming("newdata", model.offset(frame))
  )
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
    text <- names(newdata)[!vapply(newdata, is_plain_number, NA)]
    if (length(text) > 0) {
      bad_input("newdata", "must have numbers in ", quoted(text), ".")
    }
  }
  as_predictors(newdata, "newdata")
}

# The `offset` or `task` of new rows: as given, or from the expression that the
# fit found in its data.
replay_argument <- function(blueprint, name, given, newdata, n) {
  if (!is.null(given)) {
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
  value <- blaming(name, eval(expression, newdata, blueprint$argument_home))
  check_rows(value, n, name)
}
