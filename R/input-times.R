# Dates, date-times and time differences, whose numbers depend on a unit.

# Plain data that says what a column's numbers count. NULL if it holds no times.
time_type <- function(column) {
  if (!is.object(column)) {
    NULL
  } else if (inherits(column, "Date")) {
    list(kind = "dates", unit = "days")
  } else if (inherits(column, "POSIXt")) {
    list(kind = "date-times", unit = "secs", zone = c(attr(column, "tzone"), "")[[1]])
  } else if (inherits(column, "difftime")) {
    list(kind = "time differences", unit = units(column))
  }
}

time_types <- function(columns) {
  types <- lapply(.subset(columns, is_classed(columns)), time_type)
  types[lengths(types) > 0]
}

# A column of new data as the fitted `type`. Plain numbers are taken to be in its unit.
as_time_type <- function(column, type, name) {
  own <- time_type(column)
  if (is.null(type) || identical(own, type) || is.null(own) && !has_text(column)) {
    return(column)
  }
  is_span <- c(own$kind, type$kind) == "time differences"
  if (is.null(own) || is_span[[1]] != is_span[[2]]) {
    bad_input(
      "newdata", "must have ", type$kind, in_column(name), ", as the fitted data had, not ",
      own$kind %||% paste("text such as", quoted(column[[which.min(is.na(column))]])), "."
    )
  }
  convert_time(column, own, type)
}

convert_time <- function(column, from, to) {
  switch(to$kind,
    "dates" = as.Date(as.POSIXlt(column)),
    "date-times" = .POSIXct(
      if (from$kind == "dates") as.POSIXct(format(column), to$zone, "%F") else column, to$zone
    ),
    "time differences" = `units<-`(.difftime(as.double(column), from$unit), to$unit)
  )
}

unit_seconds <- c(secs = 1, mins = 60, hours = 3600, days = 86400, weeks = 604800)

# That of the first of these columns that holds times, if any does.
first_time_unit <- function(columns) unlist(lapply(time_types(columns), `[[`, "unit"))[1]

# Plain numbers, which count this `unit` if the column holds times.
in_unit <- function(column, unit, argument) {
  column <- read_column(column, argument)
  own <- time_type(column)$unit
  ratio <- if (is.null(own) || is.null(unit)) 1 else unit_seconds[[own]] / unit_seconds[[unit]]
  drop_column(as_doubles(column, argument)) * ratio
}

sum_offsets <- function(offsets, unit) {
  if (length(offsets) > 0) blaming("offset", Reduce(`+`, lapply(offsets, in_unit, unit, "offset")))
}
