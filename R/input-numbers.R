# Points out numeric predictors that may not be the measurements that a model takes them for.

# `columns` is a matrix or a data frame, and `named` are those that the user asked for by name.
note_row_numbers <- function(columns, named = NULL) {
  names <- if (is.list(columns)) names(columns) else dimnames(columns)[[2]]
  for (j in seq_along(names)[names %in% row_number_names]) {
    column <- if (is.list(columns)) columns[[j]] else columns[, j]
    if (!names[[j]] %in% named && is_row_number(column, rownames(columns))) {
      inform(
        "Column ", quoted(names[[j]]), " is used as a predictor, but seems to number the rows (",
        toString(utils::head(column, 3)), ", ...). If so, drop it."
      )
    }
  }
}

# What read.csv(), readr and fread() call a file's unnamed first column, and the usual IDs.
row_number_names <- c(
  "X", "X.1", "...1", "V1", "Unnamed: 0", "Unnamed..0", "rownames", "rowname", "rowid", "row",
  "id", "Id", "ID", "index"
)

# Rows may have been sampled since they were numbered.
is_row_number <- function(column, row_names) {
  is_plain_number(column) && length(column) >= 10 &&
    isTRUE(all(column >= 0 & column == round(column))) && !anyDuplicated(column) &&
    (!is.unsorted(column) || max(column) <= 2 * length(column) || all(column == row_names %||% -1))
}

note_value_labels <- function(columns) {
  coded <- Filter(is_fully_labelled, .subset(columns, is_classed(columns)))
  if (length(coded) > 0) {
    labels <- attr(coded[[1]], "labels")
    inform(
      "Every value has a label in ", quoted(names(coded)), ", such as ", labels[[1]], " for ",
      quoted(names(labels)[[1]]), ", but the numbers are used. ",
      "If they are only codes, use haven::as_factor()."
    )
  }
}

# Two values give the same model either way.
is_fully_labelled <- function(column) {
  values <- if (inherits(column, "haven_labelled")) unique(unclass(read_variable(column)))
  values <- values[!is.na(values)]
  is.numeric(values) && length(values) > 2 && all(values %in% attr(column, "labels"))
}
