# Points out text that may not be the categories that a model takes it for.

is_text <- function(column) is.character(column) || is.factor(column)

has_text <- function(column) is_text(column) && !all(is.na(column))

# Valid for patterns, whatever the encoding, and with its spaces tidied.
tidy_text <- function(text) {
  text <- iconv(enc2utf8(text), "UTF-8", "UTF-8", sub = "byte")
  text <- gsub("[\u00ad\u200b\ufeff]", "", text, perl = TRUE)
  gsub("^ | $", "", gsub("[\\s\u00a0\u202f]+", " ", text, perl = TRUE), perl = TRUE)
}

# With any separators, sign, currency, percent sign or short unit.
number_pattern <- paste0(
  "^[-+\u2212(<>']? ?(\\p{Sc}|[A-Z]{3} )? ?-?[.,]?\\d[\\d.,'\u2019 ]*([eE][-+]?\\d+)?",
  "(%|\\p{Sc}| ?(?:[kmc]?[gml]|[kM])| \\p{L}{1,3})?[-)]?$"
)

# Such as 2021-03-04, 4/3/21, 4 Mar 2021, March 4, 2021 and 12:30.
date_pattern <- paste0(
  "^(\\d{1,4}[-/.]\\d\\d?[-/.]\\d{1,4}|\\d\\d?[-. ]+\\p{L}{3,9}[-. ]+\\d{2,4}|",
  "\\p{L}{3,9}\\.? \\d\\d?, \\d{4})($|[ T]\\d)|^\\d+:\\d\\d"
)

missing_pattern <- "^([-?.\u2013\u2014]?|--|n[/.]?a\\.?|nan|null|#.*[!?]|#n/a)$"

is_numeral <- function(text) grepl(number_pattern, text, perl = TRUE)

is_plain_numeral <- function(text) !is.na(suppressWarnings(as.double(text)))

# The position of the value that best shows why this text is not numbers.
telling_text <- function(values) {
  values <- as.character(values)
  at <- which(!duplicated(values) & !is.na(values))
  text <- tidy_text(values[at])
  numeral <- is_plain_numeral(text)
  at[[which.min(numeral + (numeral | is_numeral(text) | !nzchar(text)))]]
}

# For each of a model's categorical `columns`, whose `levels` are those that occur. A column
# that the formula computes, as with factor(), is `meant` to be as it is.
note_categories <- function(columns, levels, meant) {
  doubts <- unlist(Map(category_doubt, columns, levels, meant))
  for (at in seq_len(min(length(doubts), most_doubts))) {
    inform("Column ", quoted(names(doubts)[[at]]), " is used as a factor with ", doubts[[at]])
  }
  if (length(doubts) > most_doubts) {
    inform("Check the labels in ", quoted(names(doubts)[-seq_len(most_doubts)]), " too.")
  }
}

# A file that is misread has the same fault in every column.
most_doubts <- 3

category_doubt <- function(column, levels, meant) {
  levels <- levels[!is.na(levels)]
  if (meant || is.logical(column)) {
    return(id_doubt(column, levels))
  }
  quantity_doubt(column, levels) %||% id_doubt(column, levels) %||% label_ambiguity(levels)
}

# The same for classes, tasks, clusters and strata, which may well be numbers, dates or IDs.
note_labels <- function(labels, name) {
  ambiguity <- if (is_text(labels)) label_ambiguity(as.character(unique(labels[!is.na(labels)])))
  if (!is.null(ambiguity)) inform("`", name, "` has ", ambiguity)
}

# Adds to an error from a formula, since R's own do not name the variable.
point_to_text <- function(error, variables) {
  text <- Filter(has_text, variables)
  if (length(text) > 0) {
    shares <- vapply(text, \(x) mean(is_numeral(tidy_text(as.character(unique(x))))), 1)
    suspect <- text[[which.max(shares)]]
    extend_error(
      error, "Note that ", quoted(names(which.max(shares))), " holds text, such as ",
      quoted(suspect[[telling_text(suspect)]]), ", not numbers."
    )
  }
}

# Fewer numbers than this, such as doses, serve well as levels. A factor is more often meant.
fewest_quantities <- c(text = 10, factor = 30)

quantity_doubt <- function(column, levels) {
  if (length(levels) < fewest_quantities[[1 + is.factor(column)]] || is.ordered(column) ||
    mean(grepl("[0-9]", levels, useBytes = TRUE)) <= 0.75) {
    return(NULL)
  }
  text <- tidy_text(levels)
  # No reader of files makes a factor of plain numbers.
  kind <- if (mean(grepl(date_pattern, text, perl = TRUE)) > 0.75) {
    "dates"
  } else if (mean(is_numeral(text)) > 0.75 && !(is.factor(column) && all(is_plain_numeral(text)))) {
    "numbers"
  }
  if (!is.null(kind)) {
    paste0(
      length(levels), " levels, but looks like ", kind, " read as text, and has ",
      quoted(levels[[telling_text(levels)]]), ". Convert it, or write factor() in the formula."
    )
  }
}

is_id <- function(column, levels) length(levels) >= 10 && length(levels) > 0.5 * length(column)

id_doubt <- function(column, levels) {
  if (is_id(column, levels)) paste0(describe_id(column, levels), ". If it is an ID, drop it.")
}

describe_id <- function(column, levels) {
  paste0(
    counted(length(levels), "level"), " in ", counted(length(column), "row"),
    " (", quoted(levels, 3), ")"
  )
}

# Text as people type it makes levels that nobody meant.
label_ambiguity <- function(levels) {
  # Most columns are cleared by their letters and digits alone, which is quick.
  rough <- tolower(gsub("[^0-9A-Za-z]", "", levels, perl = TRUE, useBytes = TRUE))
  may_mark <- rough %in% c("", "na", "nan", "null") | startsWith(levels, "#")
  if (!anyDuplicated(rough) && !any(may_mark)) {
    return(NULL)
  }
  text <- tidy_text(levels)
  is_mark <- grepl(missing_pattern, text, ignore.case = TRUE, perl = TRUE)
  # Among words, "-" and "NA" may be meant.
  if (all(is_mark) || !all(is_numeral(text[!is_mark]))) is_mark <- !nzchar(text)
  key <- spelling_key(text)
  alike <- levels[key == key[anyDuplicated(key)]]
  if (any(is_mark)) {
    paste0("the level ", quoted(levels[is_mark]), ". If that marks a missing value, make it NA.")
  } else if (length(alike) > 0) {
    paste0("the separate levels ", quoted(alike, 4), ". If they mean the same, spell them alike.")
  }
}

# What the spellings of one label share.
spelling_key <- function(text) {
  text <- gsub("\\.$|(?<=\\p{L})[-_ ](?=\\p{L})", "", text, perl = TRUE)
  lower <- tolower(text)
  # In short codes, such as the genotypes Aa and aa, case has a meaning, but not in initials.
  if (all(nchar(text) <= 2) && !all(lower %in% c("m", "f", "y", "n"))) text else lower
}
