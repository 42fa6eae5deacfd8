# Rows from `x` and `y`.

matrix_rows <- function(input) {
  if (is.null(input$x)) refuse_no_input()
  if (is.null(input$y)) bad_input("y", "is missing.")
  y <- if (is.data.frame(input$y)) simplify_frame(input$y) else input$y
  rows <- new_rows(as_predictors(input$x), y, input$values)
  if (dim(rows$predictors)[[2]] > 1) note_row_numbers(rows$predictors)
  rows$intercept <- input$intercept
  rows$response <- "y"
  rows
}

simplify_frame <- function(frame) {
  if (ncol(frame) == 1) {
    return(frame[[1]])
  }
  as.matrix(read_columns(frame, NULL, as_doubles))
}

is_plain_number <- function(column) {
  (is.numeric(column) || is.logical(column)) && is.null(dim(column)) &&
    !(is.object(column) && inherits(column, read_classes))
}

as_predictors <- function(x, argument = "x") UseMethod("as_predictors")

#' @export
as_predictors.default <- function(x, argument = "x") {
  if (length(dim(x)) > 2 || is.list(x) || isS4(x) || is.factor(x)) {
    bad_input(argument, "must be a matrix or a data frame, not ", type_of(x), ".")
  }
  check_entries(NROW(x), NCOL(x))
  x <- as_doubles(x, argument)
  if (is.matrix(x)) x else matrix(x, dimnames = list(names(x), NULL))
}

# Columns that need coding go the formula's way.
#' @export
as_predictors.data.frame <- function(x, argument = "x") {
  if (any(is_classed(x))) {
    note_value_labels(x)
    x <- read_columns(x)
  }
  if (all(vapply(x, is_plain_number, NA))) {
    return(as_predictors(as.matrix(x), argument))
  }
  model_frame(as.formula(quote(~.), baseenv()), x, argument)
}
