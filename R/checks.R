# Checks of single arguments, which return the value cleaned, and their small helpers.

check_no_dots <- function(...) {
  if (...length() == 0) {
    return(invisible())
  }
  name <- setdiff(...names(), c("", NA))
  if (length(name) == 0) {
    bad_input("...", "has an argument with no name. Name each option.")
  }
  refuse_glmnet_words(name)
  bad_input(name[[1]], "is not an argument here. Is it misspelt?")
}

check_flag <- function(value, argument) {
  if (!isTRUE(value) && !isFALSE(value)) {
    bad_input(argument, "must be TRUE or FALSE.")
  }
  value
}

check_choice <- function(value, choices, argument) {
  if (identical(value, choices)) {
    return(choices[[1]])
  }
  at <- if (is.character(value) && length(value) == 1) pmatch(value, choices)
  if (!isTRUE(at > 0)) {
    bad_input(argument, "must be one of ", quoted(choices, Inf), ".")
  }
  choices[[at]]
}

# `ok` takes the numbers and `wanted` says in words what it accepts.
check_numbers <- function(value, argument, wanted = "finite numbers",
                          ok = is.finite, lengths = NULL) {
  value <- read_column(value, argument)
  fits <- if (is.null(lengths)) length(value) > 0 else length(value) == lengths
  if (!is.numeric(value) || !any(fits) || !isTRUE(all(ok(value)))) {
    bad_input(argument, "must be ", wanted, ".")
  }
  storage.mode(value) <- "double"
  value
}

is_positive <- function(x) is.finite(x) & x > 0

check_positive <- function(value, argument) {
  check_numbers(value, argument, "one positive number", is_positive, 1)
}

check_count <- function(value, argument, least = 1) {
  is_count <- function(x) x >= least & x < 2^31 & x == round(x)
  wanted <- paste("a whole number, at least", least)
  as.integer(check_numbers(value, argument, wanted, is_count, 1))
}

check_rows <- function(value, n, argument) {
  if (NROW(value) != n) {
    bad_input(
      argument, "has length ", NROW(value), ", but the predictors have ",
      counted(n, "row"), "."
    )
  }
  value
}

# Names the first value that is not finite, and where it is.
check_finite <- function(values, argument, column = NULL) {
  if (all(is.finite(values))) {
    return(values)
  }
  at <- which(!is.finite(values))[[1]]
  row <- (at - 1) %% NROW(values) + 1
  bad_input(
    argument, "has ", format(unclass(values)[[at]]),
    in_column(column),
    ", row ", rownames(as.matrix(values))[row] %||% row, ".",
    if (is.na(values[at]) && !is.nan(values[at])) {
      " Remove missing values, or let a formula's `na.action` do so."
    }
  )
}

# Unlike drop(), this keeps a matrix of one row.
drop_column <- function(values) if (NCOL(values) == 1) drop(values) else values

type_of <- function(value) {
  if (is.object(value)) class(value)[[1]] else typeof(value)
}

check_weights <- function(weights) {
  weights <- check_finite(as.vector(as_doubles(weights, "weights")), "weights")
  if (any(weights < 0)) {
    bad_input("weights", "is negative in row ", which(weights < 0)[[1]], ".")
  }
  weights
}

# A name for each of several things: the `given` one, or else its `fallback`.
fill_names <- function(given, fallback) {
  if (is.null(given)) {
    return(fallback)
  }
  blank <- is.na(given) | !nzchar(given)
  replace(given, blank, fallback[blank])
}

check_labels <- function(labels, argument) {
  if (!is.atomic(labels) || NCOL(labels) != 1) {
    bad_input(argument, "must be a vector with a label for each row, not ", type_of(labels), ".")
  }
  labels
}

check_complete <- function(values, argument) {
  if (anyNA(values)) bad_input(argument, "is missing in row ", which(is.na(values))[[1]], ".")
  values
}

check_unique <- function(names, argument) {
  if (anyDuplicated(names)) {
    bad_input(argument, "names ", quoted(unique(names[duplicated(names)])), " twice.")
  }
  names
}

# Returns the names.
check_named_list <- function(value, argument) {
  if (length(value) > 0 && (!is.list(value) || is.null(names(value)))) {
    bad_input(argument, "must be a list with names.")
  }
  check_unique(names(value), argument)
}
