# Calling and checking the functions that users write.

check_function <- function(f, argument, arguments, optional = FALSE) {
  if (!is.function(f) && !(optional && is.null(f))) {
    bad_input(argument, "must be a function of (", arguments, ").")
  }
  f
}

# Evaluates `code`, a call of the user's, to `columns` numbers for each of n rows.
# Searches stray outside a function's domain, so its warnings are dropped.
per_row <- function(code, n, argument, columns = 1) {
  values <- blaming(argument, suppressWarnings(code))
  is_number <- is.numeric(values) || (is.logical(values) && all(is.na(values)))
  is_turned <- n > 1 && columns > 1 && NROW(values) != n
  if (!is_number || length(values) != n * columns || is_turned) {
    bad_input(
      argument, "must give ", counted(columns, "number"), " for each row, but for ",
      counted(n, "row"), " it gave ", describe_values(values), "."
    )
  }
  as.double(values)
}

describe_values <- function(values) {
  if (!is.numeric(values)) {
    return(paste("an object of type", type_of(values)))
  }
  if (is.matrix(values)) {
    paste("a", nrow(values), "x", ncol(values), "matrix")
  } else {
    counted(length(values), "number")
  }
}

check_defined <- function(values, argument, where) {
  if (!all(is.finite(values))) {
    at <- which(!is.finite(values))[[1]]
    bad_input(
      argument, "gives ", format(values[[at]]), " for row ", (at - 1) %% NROW(values) + 1,
      " ", where, "."
    )
  }
  values
}

# `found` is what adaptive_slopes() makes of the function `of`, whose values are `centre`.
check_derivative <- function(given, found, centre, argument, of) {
  rounding <- 1e-12 * max(abs(centre)) / found$step
  gaps <- abs(given - found$first)
  if (isTRUE(max(gaps) > 1e-4 * max(abs(found$first)) + rounding)) {
    at <- which.max(gaps)
    bad_input(
      argument, "is not the derivative of ", of, ": for row ", at, " it gives ",
      format(given[[at]], digits = 4), " where differences give ",
      format(found$first[[at]], digits = 4), "."
    )
  }
}

# The same along each parameter: `given` has a column for each, and `of` a phrase.
check_gradients <- function(given, f, theta, argument, of) {
  centre <- f(theta)
  found <- axis_slopes(f, theta, centre)
  for (j in seq_along(theta)) check_derivative(given[, j], found[[j]], centre, argument, of[[j]])
}

# A point near `x` where f is finite. Mistakes can hide at a round number such as 0.
probe_point <- function(f, x, span) {
  move <- span * sin(1.7 * seq_along(x))
  for (halving in 1:60) {
    if (all(is.finite(f(x + 2 * move)))) {
      return(x + move)
    }
    move <- move / 2
  }
  x
}
