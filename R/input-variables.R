# Rows that hold the user's variables as they stand, for models with no design matrix.

# Rows whose predictors are the variables with these names, as they stand, after
# `subset` and `na.action`. Those without a value for each row are `constants`.
variable_rows <- function(response, names, input) {
  home <- environment(input$formula)
  find <- function(code) blaming("formula", evaluate_in(code, input$data, home))
  values <- lapply(setNames(nm = names), \(name) find(as.name(name)))
  n <- NROW(if (is.null(response)) values[[which.max(lengths(values))]] else find(response))
  is_variable <- vapply(values, \(value) is.atomic(value) && NROW(value) == n, NA)
  sum <- Reduce(\(a, b) call("+", a, b), lapply(names[is_variable], as.name), 1)
  formula <- as.formula(as.call(c(quote(`~`), response, sum)), home)
  rows <- frame_rows(model_frame(formula, input$data, "formula"), input)
  rows$predictors <- check_no_infinity(rows$predictors[names[is_variable]], "data")
  rows$intercept <- FALSE
  c(rows, list(formula = input$formula, constants = values[!is_variable]))
}

# A plain data frame from any list whose members have a value or a line for each row.
as_variables <- function(data, argument) {
  if (is.matrix(data) || is.data.frame(data)) {
    return(read_columns(as.data.frame(data)))
  }
  counts <- if (is.list(data)) unique(vapply(data, NROW, 1L))
  if (length(counts) != 1 || is.null(names(data))) {
    bad_input(argument, "must be a data frame, or a named list of variables of one length.")
  }
  read_columns(structure(data, class = "data.frame", row.names = seq_len(counts)))
}

check_no_infinity <- function(x, argument) {
  for (name in names(x)) {
    if (is.numeric(x[[name]])) {
      check_finite(replace(x[[name]], is.na(x[[name]]), 0), argument, name)
    }
  }
  x
}
