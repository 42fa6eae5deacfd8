# From a fitter's arguments to rows: a list of `predictors` (a model frame or a
# matrix), `y`, and whichever of weights, offset, task and cluster were given.

row_arguments <- c("weights", "offset", "task", "cluster")
label_arguments <- c("task", "cluster")
formula_arguments <- c("subset", "na.action", "contrasts", "data")

# `frame` is the fitter's own environment, and `caller` its caller's.
read_input <- function(frame, call, caller) {
  given <- names(call)
  if (!any(c("formula", "x", "data") %in% given)) refuse_no_input()
  roles <- input_roles(frame, given)
  data <- if (!is.na(roles["data"])) read_data(frame, roles[["data"]])
  asked <- given[given %in% c(row_arguments, "subset")]
  expressions <- lapply(asked, function(name) {
    eval(call("substitute", as.name(name)), frame)
  })
  names(expressions) <- asked
  names(call)[match(roles, given)] <- names(roles)
  input <- list(
    formula = if (!is.na(roles["formula"])) frame[[roles[["formula"]]]],
    x = if (!is.na(roles["x"])) frame$x,
    y = if (!is.na(roles["y"])) frame$y,
    data = data, expressions = expressions, na.action = frame$na.action,
    contrasts = frame$contrasts, intercept = check_flag(frame$intercept, "intercept"),
    call = call, caller = caller
  )
  if (is_partitions(data)) input else with_row_values(input, frame)
}

# Evaluates the `expressions`, and keeps those that name a column. The rest are in `frame`.
with_row_values <- function(input, frame) {
  data <- input$data
  caller <- input$caller
  expressions <- input$expressions
  asked <- as.character(names(expressions))
  in_data <- vapply(expressions, \(e) any(free_names(e)$variables %in% names(data)), NA)
  values <- lapply(asked, function(name) {
    blaming(name, read_column(
      if (in_data[[name]]) evaluate_in(expressions[[name]], data, caller) else frame[[name]], name
    ))
  })
  names(values) <- asked
  if (is.call(expressions$offset) && isTRUE(in_data["offset"])) {
    read <- with_read_variables(data, find_variables(all.vars(expressions$offset), data, caller))
    expressions$offset <- fix_call(expressions$offset, read, caller)
  }
  replace(input, c("values", "expressions"), list(values, expressions[in_data]))
}

refuse_no_input <- function() {
  bad_input("x", "is missing. Give a formula and data, or `x` and `y`.")
}

# Which argument holds the formula and the data, or x and y. The formula may come
# second, after piped data.
input_roles <- function(frame, given) {
  present <- given[given %in% c("formula", "x", "y", "data")]
  is_formula <- vapply(present, function(name) {
    inherits(blaming(name, frame[[name]]), "formula")
  }, NA)
  # A custom model needs nothing but data.
  if (identical(present, "data") && !is_formula && !"subset" %in% given) {
    return(c(data = "data"))
  }
  if (any(is_formula)) {
    if (sum(is_formula) > 1 || sum(!is_formula) > 1) {
      bad_input("formula", "goes with one `data`. Name any other argument.")
    }
    return(c(
      formula = present[is_formula], data = present[!is_formula]
    ))
  }
  matrix_roles(given)
}

matrix_roles <- function(given) {
  if ("formula" %in% given) bad_input("formula", "must be a formula, as in y ~ x.")
  misplaced <- formula_arguments[formula_arguments %in% given]
  if (length(misplaced) > 0) {
    bad_input(misplaced[[1]], "needs a formula, as in y ~ x.")
  }
  c(x = "x", y = if ("y" %in% given) "y")
}

read_data <- function(frame, name) {
  data <- frame[[name]]
  if (is.function(data) && name == "y" || inherits(data, "family")) {
    bad_input("data", "must be a data frame. The order is formula, data, family.")
  }
  if (is.matrix(data)) data <- as.data.frame(data)
  if (!is.list(data) && !is.environment(data) && !is.null(data)) {
    bad_input("data", "must be a data frame, not ", type_of(data), ".")
  }
  data
}

# Models with their own idea of data, such as a nonlinear formula, have methods.
read_rows <- function(model, input) UseMethod("read_rows")

#' @export
read_rows.default <- function(model, input) {
  if (is.null(input$formula)) matrix_rows(input) else formula_rows(input)
}

# `offsets` are those of a formula, which add to the argument.
new_rows <- function(predictors, y, values, offsets = NULL) {
  n <- nrow(predictors)
  if (n == 0) bad_input("x", "has no rows.")
  rows <- c(list(predictors = predictors, y = read_column(y, "y")), values)
  for (name in names(rows)[-1]) {
    if (is.null(rows[[name]])) next
    check_rows(rows[[name]], n, name)
    if (name %in% label_arguments) {
      rows[[name]] <- read_labels(rows[[name]], name)
      note_labels(rows[[name]], name)
    }
  }
  if (!is.null(rows[["offset"]])) offsets <- c(offsets, rows["offset"])
  if (length(offsets) > 0) {
    rows$time_unit <- first_time_unit(c(rows["y"], offsets))
    rows$offset <- sum_offsets(offsets, rows$time_unit)
  }
  rows
}

# The same rows of everything that has one value or line for each.
take_rows <- function(rows, at) {
  for (name in c("predictors", "x", "y", "trials", "copy", row_arguments)) {
    if (!is.null(rows[[name]])) rows[[name]] <- take_lines(rows[[name]], at)
  }
  rows
}

take_lines <- function(value, at) {
  if (length(dim(value)) == 2) value[at, , drop = FALSE] else value[at]
}
