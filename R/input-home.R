# Gives a problem's formula and row arguments a home of their own, in place of the
# caller's environment, with just what new rows need.

leave_caller <- function(problem, input) {
  terms <- attr(problem[["frame"]], "terms")
  if (!is.null(terms)) {
    names <- formula_names(terms, problem[["formula"]])
    per_row <- row_variables(terms, nrow(problem$frame), input$data)
    problem$variables <- source_variables(names$variables, per_row, problem, input)
    home <- needed_home(names, c(per_row, names(problem$model[["start"]])), environment(terms))
    problem <- with_home(problem, hide_data(home, per_row, input), names)
  }
  problem$blueprint$argument_home <- argument_home(problem$blueprint, input$caller)
  problem
}

argument_home <- function(blueprint, env) {
  replayed <- blueprint$expressions[names(blueprint$expressions) %in% c("offset", "task")]
  if (length(replayed) > 0) {
    needed_home(free_names(as.expression(replayed)), unlist(blueprint$argument_columns), env)
  }
}

# A wide formula is mostly bare variables, which need no reading.
formula_names <- function(terms, formula) {
  code <- as.list(attr(terms, "variables"))[-1]
  is_bare <- vapply(code, is.name, NA)
  calls <- c(code[!is_bare], as.list(attr(terms, "predvars"))[-1][!is_bare], as.list(formula)[-1])
  names <- free_names(as.expression(unique(calls)))
  names$variables <- c(names$variables, as.character(code[is_bare]))
  names
}

# The names that stand for a value in each row, which new rows bring with them.
row_variables <- function(terms, n, data) {
  columns <- c(names(data), attr(terms, "columns"))
  response <- if (attr(terms, "response") > 0) all.vars(terms[[2]])
  for (name in response[!response %in% columns]) {
    if (NROW(get0(name, environment(terms))) >= n) columns <- c(columns, name)
  }
  columns
}

# For code whose `given` variables come with the data.
needed_home <- function(names, given, env) {
  names$variables <- names$variables[!names$variables %in% given]
  names$members <- names$members[!names(names$members) %in% given]
  needed_environment(names, env %||% globalenv())
}

# Other packages look for the call's data in the formula's home, and must not find a
# namesake in the workspace instead.
hide_data <- function(home, per_row, input) {
  for (name in all.vars(input$call$data)) {
    if (!name %in% per_row && is_local(name, input$caller) && !is_local(name, home)) {
      home <- list2env(setNames(list(NULL), name), parent = home)
    }
  }
  home
}

# The fitted rows of the variables that the frame holds only transformed, as x in log(x).
source_variables <- function(used, per_row, problem, input) {
  frame <- problem$frame
  terms <- attr(frame, "terms")
  used <- c(used, unlist(problem$blueprint$argument_columns, use.names = FALSE))
  used <- unique(used[used %in% per_row & !used %in% names(frame)])
  if (length(used) == 0) {
    return(NULL)
  }
  values <- lapply(used, \(name) input$data[[name]] %||% get0(name, environment(terms)))
  names(values) <- used
  values <- read_columns(values, NULL, read_variable)
  values <- values[vapply(values, is.atomic, NA) & lengths(values) > 0]
  n <- unique(vapply(values, NROW, 1L))
  if (length(n) != 1) {
    return(NULL)
  }
  if (is.null(input$values$subset) && n == nrow(frame)) {
    return(values)
  }
  lapply(values, take_lines, fitted_positions(n, frame, input))
}

fitted_positions <- function(n, frame, input) {
  rows <- data.frame(at = seq_len(n), row.names = rownames(input$data))
  at <- take_subset(rows, input$values$subset)$at
  dropped <- attr(frame, "na.action")
  if (is.null(dropped)) at else at[-dropped]
}

with_home <- function(problem, home, names) {
  has_source <- any(names$functions %in% c("function", "{"))
  move <- function(formula) {
    if (has_source) {
      formula <- without_source(formula)
      for (name in c("variables", "predvars")) {
        attr(formula, name) <- without_source(attr(formula, name))
      }
    }
    `environment<-`(formula, home)
  }
  attr(problem$frame, "terms") <- move(attr(problem$frame, "terms"))
  terms <- problem$blueprint[["terms"]]
  if (!is.null(terms)) problem$blueprint$terms <- move(terms)
  if (!is.null(problem[["formula"]])) problem$formula <- move(problem$formula)
  problem
}
