# The one reader of columns, for every argument, in fitting and in predicting.

#' How columns are read
#'
#' The predictors, the response, `weights`, `offset`, `task`, `cluster` and strata are
#' all read in one way, by the fitters and by [predict.lambdastar()].
#'
#' | a column of | is read as |
#' |---|---|
#' | text, logicals or a factor | a factor; a level `NA`, from [addNA()], is a level |
#' | `integer64` | numbers; as a label, it keeps every digit |
#' | dates, date-times | days, or seconds, since 1970 |
#' | time differences | numbers, in the units that the fitted column had |
#' | labelled numbers, from \pkg{haven} | numbers, with SPSS's missing codes as `NA` |
#'
#' An offset of times is put in the response's unit.
#' New data may have date-times for dates, or the reverse. A date-time stands for the
#' day that it shows, and a date for midnight in the fitted time zone. Text keeps its
#' bytes, so read the fitted and the new data with the same encoding.
#'
#' @section Messages:
#' A column is never changed on a guess. A message of class `"lambdastar_message"`
#' names it, and the fit goes on, if it:
#'
#' * holds numbers or dates as text, or has a different label in most rows;
#' * has one label in several spellings, or a level that looks like a missing value;
#' * has a value label for each of three or more numbers, which may be mere codes;
#' * numbers the rows, under a name such as `X` or `id`, and no formula names it;
#' * has the most missing values, when over half of the rows are dropped for them.
#'
#' Write `factor(column)` in the formula to say that its levels are meant. A variable
#' that the formula takes away, as in `y ~ . - notes`, costs no rows. A column with
#' over 2,000 labels, and a different one in most rows, is refused as an ID.
#'
#' `predict()` names a numeric column in which a new row lies several times the fitted
#' range outside that range, or further still along a long tail.
#'
#' @section Terms that use other rows:
#' New rows get the fitted data's [scale()], [poly()] and spline bases, and its
#' `mean()`, `median()`, `sd()`, `quantile()`, `max()` and like summaries, as in
#' `I(x - mean(x))`. A term such as `rank(x)` can only be computed from the new rows,
#' and `predict()` says so.
#' @examples
#' trips <- data.frame(fare = cars$dist, wait = as.difftime(cars$speed, units = "mins"))
#' fit <- nic_alpha(fare ~ wait, trips)
#' predict(fit, data.frame(wait = as.difftime(0.25, units = "hours")))
#' predict(fit, data.frame(wait = as.difftime(15, units = "mins")))
#' @name columns
NULL

# Mends the classes whose storage would mislead R's own functions. Labels and times stay,
# since a formula may need them, as in weekdays(date).
read_variable <- function(column, name) {
  if (inherits(column, "integer64")) {
    read_integer64(column, name)
  } else if (inherits(column, "haven_labelled_spss")) {
    read_missing_codes(column)
  } else if (inherits(column, "POSIXlt")) {
    as.POSIXct(column)
  } else {
    column
  }
}

# Longer numbers stay as they are until their use is known: as doubles, IDs would merge.
read_integer64 <- function(column, name) {
  blaming(name, loadNamespace("bit64"))
  values <- integer64_values(column)
  if (any(abs(values) >= 1e15, na.rm = TRUE)) column else values
}

integer64_values <- function(column) with_shape_of(suppressWarnings(as.double(column)), column)

read_missing_codes <- function(column) {
  values <- unclass(column)
  range <- attr(column, "na_range")
  is_code <- values %in% attr(column, "na_values")
  if (!is.null(range)) is_code <- is_code | values >= range[[1]] & values <= range[[2]]
  values[which(is_code)] <- NA
  structure(values, class = class(column))
}

# A column as a model takes it, once any formula has run.
read_column <- function(column, name) {
  if (!is.object(column)) {
    return(column)
  }
  column <- read_variable(column, name)
  if (inherits(column, "haven_labelled")) {
    with_shape_of(unclass(column), column)
  } else if (inherits(column, "Timespan")) {
    .difftime(as.double(column), "secs")
  } else {
    column
  }
}

with_shape_of <- function(values, column) {
  shape <- attributes(column)
  attributes(values) <- shape[names(shape) %in% c("dim", "dimnames", "names")]
  values
}

read_classes <- c("integer64", "haven_labelled", "Date", "POSIXt", "difftime", "Timespan")

# Which members of a list need reading.
is_classed <- function(columns) {
  classed <- vapply(unclass(columns), is.object, NA)
  for (j in seq_along(classed)[classed]) {
    classed[[j]] <- inherits(.subset2(columns, j), read_classes)
  }
  classed
}

# Reads each member of a list or data frame. New data is given the fitted `times`.
read_columns <- function(columns, times = NULL, read = read_column) {
  at <- which(is_classed(columns) | names(columns) %in% names(times))
  if (length(at) == 0) {
    return(columns)
  }
  names <- names(columns)[at]
  types <- as.list(times)[match(names, names(times))]
  set_columns(columns, at, Map(as_time_type, Map(read, .subset(columns, at), names), types, names))
}

# Without the checks and the copies of a data frame's own methods.
set_columns <- function(columns, at, values) {
  class <- oldClass(columns)
  columns <- unclass(columns)
  columns[at] <- values
  oldClass(columns) <- if ("data.frame" %in% class) "data.frame"
  columns
}

# The variables with these names that exist, in `data` or else in the environment `home`.
find_variables <- function(names, data, home) {
  if (is.environment(data)) {
    return(find_variables(names, NULL, data))
  }
  inside <- names %in% names(data)
  if (all(inside)) {
    return(.subset(data, names))
  }
  outside <- lapply(setNames(nm = names[!inside]), get0, home)
  c(.subset(data, names[inside]), outside[!vapply(outside, is.null, NA)])
}

# Something to evaluate code in: `data`, with these of its variables read.
with_read_variables <- function(data, variables, times = NULL) {
  variables <- variables[is_classed(variables) | names(variables) %in% names(times)]
  if (length(variables) == 0) {
    return(data)
  }
  variables <- read_columns(variables, times, read_variable)
  if (is.environment(data)) {
    return(list2env(variables, parent = data))
  }
  set_columns(data %||% list(), names(variables), variables)
}

# The value of an argument such as `weights`, from its code.
evaluate_in <- function(code, data, home, times = NULL) {
  eval(code, with_read_variables(data, find_variables(all.vars(code), data, home), times), home)
}

# Plain numbers, in the shape of `values`.
as_doubles <- function(values, argument) {
  if (is.object(values) && !is.factor(values)) {
    values <- read_column(values, argument)
    if (inherits(values, "integer64")) values <- integer64_values(values)
    if (is.atomic(values)) values <- with_shape_of(unclass(values), values)
  }
  if (!is.numeric(values) && !is.logical(values)) refuse_as_numbers(values, argument)
  if (!is.double(values)) storage.mode(values) <- "double"
  values
}

# `column` is named, if the argument has several.
refuse_as_numbers <- function(values, argument, column = NULL, advice = NULL) {
  if (!has_text(values)) {
    bad_input(argument, "must be numeric", in_column(column), ", not ", type_of(values), ".")
  }
  at <- telling_text(values)
  place <- arrayInd(at, c(NROW(values), NCOL(values)))
  bad_input(
    argument, "must be numeric", in_column(column %||% colnames(values)[place[[2]]]),
    ", but row ", place[[1]], " has the text ", quoted(values[at]), ".", advice
  )
}

in_column <- function(name) if (!is.null(name)) paste(" in column", quoted(name))

# The class, task, cluster or stratum of each row. A factor's level NA is a label too.
read_labels <- function(labels, name) {
  labels <- check_labels(read_column(labels, name), name)
  if (inherits(labels, "integer64")) labels <- as.character(labels)
  if (anyNA(levels(labels))) levels(labels)[is.na(levels(labels))] <- "<NA>"
  labels
}
