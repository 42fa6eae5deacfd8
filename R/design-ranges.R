# How far new rows may lie from the fitted ones before predict() says so.

# A value is far if it passes a column's range by this many widths, over the share of the
# range that lies between the mean and the nearer end. That is 4 widths for a symmetric
# column, and more for a skewed one, where new records are to be expected.
far_widths <- 2

# A range says little if it comes from fewer entries that are not zero.
fewest_entries <- 10

# The `least` and `greatest` value of each numeric column, and the `margin` beyond them.
usual_ranges <- function(x) {
  names <- if (is.data.frame(x)) names(Filter(is_plain_number, x))
  with_margins(native_ranges(numeric_part(x, names)), names)
}

with_margins <- function(found, names = NULL) {
  width <- found$greatest - found$least
  share <- pmin.int(found$mean - found$least, found$greatest - found$mean) / width
  margin <- far_widths * width / abs(share)
  margin[found$entries < fewest_entries] <- Inf
  list(names = names, least = found$least, greatest = found$greatest, margin = margin)
}

# Models with no design matrix hold their variables as a data frame.
numeric_part <- function(x, names) {
  if (is.data.frame(x)) as_doubles(data.matrix(x[names]), "data") else x
}

note_far_rows <- function(x, blueprint) {
  usual <- blueprint[["ranges"]]
  if (is.null(usual)) {
    return()
  }
  names <- if (is.data.frame(x)) usual$names else blueprint$names
  x <- numeric_part(x, names)
  new <- native_ranges(x)
  above <- new$greatest > usual$greatest + usual$margin
  far <- which(above | new$least < usual$least - usual$margin)
  if (length(far) > 0) {
    j <- far[[1]]
    row <- if (isTRUE(above[[j]])) which.max(x[, j]) else which.min(x[, j])
    shown <- vapply(c(x[row, j], usual$least[[j]], usual$greatest[[j]]), format, "", digits = 4)
    inform(
      "Row ", row, " of `newdata` lies far outside the fitted data: it has ", shown[[1]],
      in_column(names[[j]]), ", which ran from ", shown[[2]], " to ", shown[[3]], ".",
      if (length(far) > 1) paste0(" There are far values in ", quoted(names[far[-1]], 3), " too."),
      " Check for other units, or a code for a missing value."
    )
  }
}
