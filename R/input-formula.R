# Rows from a formula and data.

formula_rows <- function(input) {
  if (length(input$formula) != 3) {
    bad_input("formula", "has no response. Write it as y ~ x.")
  }
  frame <- model_frame(input$formula, input$data, "formula", input$intercept, dot_columns(input))
  check_no_bars(attr(frame, "terms"))
  note_row_numbers(frame, all.vars(input$formula))
  frame_rows(frame, input)
}

# The columns that "." stands for. The one that names the tasks is no predictor.
dot_columns <- function(input) {
  task <- input$expressions[["task"]]
  names <- names(input$data)
  if (is.name(task) && !is.element(as.character(task), all.vars(input$formula))) {
    names <- names[names != as.character(task)]
  }
  names
}

# R would read a random effect, (1 | g), as a logical "or".
check_no_bars <- function(terms) {
  for (variable in as.list(attr(terms, "variables"))[-(1:2)]) {
    if (is.call(variable) && identical(variable[[1]], quote(`|`))) {
      bad_input(
        "formula", "has ", quoted(deparse1(variable)), ", but there are no random effects. ",
        "See `cluster` and `task`, or for a logical \"or\" use I()."
      )
    }
  }
}

# Besides R's own attributes, the frame's terms say what new data needs: the `columns` that it
# must have, as against constants such as knots, and the types of the `times` among the
# variables and the `frame_times` among the frame's columns.
model_frame <- function(formula, data, argument, intercept = TRUE, dot = names(data)) {
  terms <- blaming(argument, narrow_terms(formula, data, dot, intercept))
  variables <- find_variables(all.vars(attr(terms, "variables")), data, environment(terms))
  classed <- variables[is_classed(variables)]
  read <- if (length(classed) > 0) with_read_variables(data, classed) else data
  frame <- without_removed(evaluate_frame(terms, read, variables, argument))
  terms <- attr(frame, "terms")
  if (!intercept) attr(terms, "intercept") <- 0L
  columns <- data_columns(variables, data, nrow(frame))
  attr(terms, "columns") <- c(columns, attr(terms, "bare")$names)
  if (length(classed) > 0) attr(terms, "times") <- time_types(variables[columns])
  attr(frame, "terms") <- fix_terms(terms, frame, read)
  frame <- with_bare_columns(frame, data)
  if (any(is_classed(frame))) {
    note_value_labels(.subset(frame, is_predictor(terms, length(frame))))
    frame <- read_columns(frame)
    attr(attr(frame, "terms"), "frame_times") <- time_types(frame)
  }
  frame
}

data_columns <- function(variables, data, n) {
  is_column <- names(variables) %in% (if (is.list(data)) names(data))
  if (!all(is_column)) is_column <- is_column | vapply(variables, NROW, 1) == n
  names(variables)[is_column]
}

# An error is given its likely cause: a column that is absent, or that holds text.
evaluate_frame <- function(terms, data, variables, argument) {
  withCallingHandlers(
    blaming(argument, model.frame(terms, data, na.action = NULL)),
    lambdastar_bad_input = function(error) {
      code <- as.list(attr(terms, "variables"))[-1]
      used <- free_names(as.expression(code))$variables
      if (all(used %in% names(variables))) {
        computed <- unlist(lapply(Filter(is.call, code), all.vars))
        point_to_text(error, variables[names(variables) %in% computed])
      } else if (is.data.frame(data)) {
        extend_error(error, "The data's columns are ", quoted(names(data), 10), ".")
      }
    }
  )
}

# Applies `subset` and `na.action` to a model frame and the row arguments alike.
frame_rows <- function(frame, input) {
  terms <- attr(frame, "terms")
  variables <- seq_along(frame)
  if (nrow(frame) == 0) bad_input("data", "has no rows.")
  given <- Filter(Negate(is.null), input$values)
  extras <- given[names(given) %in% row_arguments]
  for (name in names(extras)) {
    frame[[paste0("(", name, ")")]] <- check_rows(extras[[name]], nrow(frame), name)
  }
  frame <- drop_missing(take_subset(frame, given$subset), input$na.action)
  for (name in names(extras)) extras[[name]] <- frame[[paste0("(", name, ")")]]
  attr(frame, "terms") <- terms
  offsets <- .subset(frame, attr(terms, "offset"))
  rows <- new_rows(keep_terms(frame, variables), frame[[1]], extras, offsets)
  c(rows, list(
    intercept = attr(terms, "intercept") == 1, response = names(frame)[[1]],
    na.action = attr(frame, "na.action"), frame = frame
  ))
}

keep_terms <- function(frame, columns) {
  if (length(columns) == length(frame)) {
    return(frame)
  }
  structure(frame[columns], terms = attr(frame, "terms"))
}

take_subset <- function(frame, subset) {
  if (is.null(subset)) {
    return(frame)
  }
  if (is.logical(subset)) subset <- which(check_rows(subset, nrow(frame), "subset"))
  if (is.character(subset)) subset <- match(subset, rownames(frame))
  at <- blaming("subset", seq_len(nrow(frame))[subset])
  if (length(at) == 0 || anyNA(at)) {
    bad_input("subset", "must choose some rows, all of them in the data.")
  }
  frame[at, , drop = FALSE]
}

# NaN comes from a mistake, such as log(-1), so it is not taken for missing.
drop_missing <- function(frame, na.action) {
  action <- blaming("na.action", match.fun(na.action %||% na.pass))
  gaps <- .subset(frame, vapply(frame, anyNA, NA))
  if (length(gaps) == 0) {
    return(frame)
  }
  for (name in names(Filter(has_nan, gaps))) {
    bad_input("data", "has NaN in ", quoted(name), ". Use NA if it is missing.")
  }
  kept <- blaming("na.action", action(frame))
  if (nrow(kept) < nrow(frame) / 2) note_lost_rows(gaps, nrow(kept), nrow(frame))
  kept
}

has_nan <- function(column) is.double(column) && any(is.nan(column))

note_lost_rows <- function(gaps, kept, n) {
  missing <- sort(vapply(gaps, \(column) sum(rowSums(cbind(is.na(column))) > 0), 1L), TRUE)
  if (kept == 0) bad_input("data", "has no complete rows: NAs are in ", quoted(names(missing)), ".")
  inform(
    "Missing values leave ", with_commas(kept), " of ", counted(n, "row"), ". Column ",
    quoted(names(missing)[[1]]), " has the most, ", with_commas(missing[[1]]),
    ". To keep those rows, fill it in or leave it out."
  )
}
