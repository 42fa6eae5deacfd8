# Readers of a response that several losses share.

numeric_response <- function(rows) {
  y <- rows$y
  if (is_text(y)) {
    advice <- if (length(unique(y)) == 2) " For two classes use family = binomial()."
    refuse_as_numbers(y, rows$response, NULL, advice)
  }
  if (NCOL(y) != 1) {
    bad_input(rows$response, "has ", NCOL(y), " columns; this family takes one.")
  }
  as.vector(finite_response(rows))
}

finite_response <- function(rows) {
  check_finite(as_doubles(rows$y, rows$response), rows$response)
}

# Those of the rows that have any weight. A part is told those of all the parts.
seen_classes <- function(rows) {
  rows[["classes"]] %||% levels(factor(rows$y[rows$weights > 0 | all(rows$weights == 0)]))
}

# The rows with their response read as labels.
with_class_labels <- function(rows) {
  rows$y <- read_labels(rows$y, rows$response)
  note_labels(rows$y, rows$response)
  rows
}

# Predicted classes are a factor like the response, so that the two can be compared.
with_levels <- function(loss, y) {
  if (is.factor(y)) loss[c("levels", "ordered")] <- list(levels(y), is.ordered(y))
  loss
}

predicted_classes <- function(loss, at) {
  factor(loss$classes[at], loss[["levels"]] %||% loss$classes, ordered = isTRUE(loss[["ordered"]]))
}

two_classes <- function(rows) {
  classes <- seen_classes(rows)
  if (length(classes) < 2) refuse_one_class(rows$response, classes)
  if (length(classes) > 2) {
    bad_input(
      rows$response, "has ", length(classes), " classes (", quoted(classes),
      "), but the binomial family takes two."
    )
  }
  classes
}

refuse_one_class <- function(response, class) {
  bad_input(
    response, "has only one class, ", quoted(class),
    ", so there is nothing to tell apart."
  )
}

# From a matrix with a count for each class, `y` as shares of each row's `trials`.
read_counts <- function(rows) {
  counts <- finite_response(rows)
  if (any(counts < 0)) bad_input(rows$response, "has a negative count.")
  rows$trials <- as.vector(rowSums(counts))
  rows$weights <- rows$weights * rows$trials
  rows$y <- counts / replace(rows$trials, rows$trials == 0, 1)
  rows
}

# Whether these shares are all 0 or 1.
is_unanimous <- function(y) all(y == y^2)

# For the families that would misread its columns.
refuse_survival <- function(rows) {
  if (inherits(rows$y, "Surv")) {
    bad_input(rows$response, "holds survival times. Use family = \"cox\".")
  }
}
