# The first pass, in which the parts agree on their columns, terms, levels and classes.

survey_part <- function(part, asked) {
  input <- part_input(part$data, part$job)
  rows <- part_rows(input)
  loss <- part$job$loss
  dropped <- length(rows$na.action) + length(rows$weights)
  is_labelled <- NCOL(rows$y) == 1 &&
    (inherits(loss, "lambdastar_multinomial") || is_text(rows$y) && is_binary(loss))
  if (is_labelled) {
    rows <- with_class_labels(rows)
    check_complete(rows$y, rows$response)
  } else {
    response <- read_response(loss, rows)
    check_summable(response$loss)
    rows <- response$rows
  }
  rows <- with_weight(rows)
  frame <- rows$predictors
  check_row_wise(frame, input)
  used <- is_predictor(attr(frame, "terms"), length(frame))
  categorical <- used & vapply(frame, is_categorical, NA)
  n <- length(rows$weights)
  list(
    first = list(
      label = part$label, place = part$place, columns = names(part$data),
      kinds = column_kinds(frame), code = fixed_code(frame), terms = attr(frame, "terms"),
      shapes = lapply(frame, column_shape), arguments = note_arguments(list(), input),
      rows = rows[intersect(c("intercept", "response", "time_unit"), names(rows))]
    ),
    levels = Map(part_levels, .subset(frame, categorical), names(frame)[categorical]),
    classes = if (is_labelled) class_weights(rows),
    learned = if (!is_labelled) response$loss[names(response$loss) %in% c("classes", "event")],
    y = if (!is_labelled) digest_values(rows$y, rows$weights),
    offset = if (!is.null(rows[["offset"]])) digest_values(rows$offset, rows$weights),
    spread = if (!is_labelled) response_spread(rows),
    counts = c(rows = n, units = max(unit_codes(rows)), dropped = dropped - n, parts = 1)
  )
}

# A value that depends on the other rows of its part would depend on how the rows are split.
check_row_wise <- function(frame, input) {
  terms <- attr(frame, "terms")
  for (name in setdiff(attr(terms, "columns"), names(input$data))) {
    bad_input("formula", "has ", quoted(name), ", which is no column of the parts.")
  }
  code <- c(setNames(list(terms[[2]]), names(frame)[[1]]), input$expressions)
  for (name in names(Filter(\(code) is.call(code) && !is_row_wise(code), code))) {
    home <- if (name == names(frame)[[1]]) environment(terms) else input$caller
    variables <- find_variables(all.vars(code[[name]]), input$data, home)
    value <- try_code(code[[name]], variables, home)
    if (uses_other_rows(code[[name]], value, variables, names(input$data), home)) refuse_term(name)
  }
  for (name in attr(terms, "relative")) refuse_term(name)
}

refuse_term <- function(name) {
  refuse_unsummed(
    quoted(name), " Write its constants out, as in poly(x, 2, raw = TRUE) or ",
    "ns(x, knots = 5, Boundary.knots = c(0, 10))."
  )
}

# How each variable would be computed for new rows, with whatever it took from these.
fixed_code <- function(frame) {
  code <- as.list(attr(attr(frame, "terms"), "predvars"))[-1]
  names(code) <- names(frame)[seq_along(code)]
  lapply(Filter(is.call, code), without_source)
}

column_kinds <- function(frame) {
  vapply(frame, function(column) {
    if (is_text(column)) {
      return("text")
    }
    kind <- if (is.logical(column)) "TRUE or FALSE" else "numbers"
    if (inherits(column, read_classes)) kind <- paste(c(type_of(column), attr(column, "units")))
    paste(c(kind, if (NCOL(column) > 1) c("in", NCOL(column), "columns")), collapse = " ")
  }, "")
}

# All of a column that a design depends on, but for its levels.
column_shape <- function(column) {
  list(
    width = NCOL(column), names = colnames(column), is_logical = is.logical(column),
    is_ordered = is.ordered(column), contrasts = attr(column, "contrasts")
  )
}

part_levels <- function(column, name) {
  list(
    seen = levels(distinct_values(column, name)), declared = levels(column),
    is_text = is.character(column)
  )
}

class_weights <- function(rows) {
  weights <- rowsum(rows$weights, as.character(rows$y))
  list(
    levels = part_levels(if (is.numeric(rows$y)) factor(rows$y) else rows$y, rows$response),
    weights = setNames(weights[, 1], rownames(weights))
  )
}

digest_values <- function(values, weights) {
  values <- as.matrix(values)
  list(
    weight = sum(weights), weighted = colSums(values * weights), plain = colSums(values),
    range = range(values), is_unanimous = is_unanimous(values)
  )
}

merge_digests <- function(a, b) {
  if (is.null(a)) {
    return(NULL)
  }
  sums <- c("weight", "weighted", "plain")
  c(Map(`+`, a[sums], b[sums]), list(
    range = range(a$range, b$range), is_unanimous = a$is_unanimous && b$is_unanimous
  ))
}

merge_surveys <- function(a, b) {
  check_alike(a$first, b$first)
  list(
    first = if (a$first$place < b$first$place) a$first else b$first,
    levels = Map(merge_levels, a$levels, b$levels[names(a$levels)]),
    classes = if (!is.null(a$classes)) merge_classes(a$classes, b$classes),
    learned = a$learned[intersect(names(a$learned), names(b$learned))],
    y = merge_digests(a$y, b$y), offset = merge_digests(a$offset, b$offset),
    spread = merge_spreads(a$spread, b$spread), counts = a$counts + b$counts
  )
}

check_alike <- function(a, b) {
  for (pair in list(list(a, b), list(b, a))) {
    only <- setdiff(pair[[1]]$columns, pair[[2]]$columns)
    if (length(only) > 0) {
      bad_input(
        "data", "has the column ", quoted(only), " in the source ", pair[[1]]$label,
        ", but not in the source ", pair[[2]]$label, "."
      )
    }
  }
  for (name in names(a$kinds)[a$kinds != b$kinds[names(a$kinds)]]) {
    bad_input(
      "data", "has ", a$kinds[[name]], " for ", quoted(name), " in the source ", a$label, ", but ",
      b$kinds[[name]], " in the source ", b$label, ". Give `read` the columns' types."
    )
  }
  fixed <- \(first) c(first$code, first$arguments$expressions)
  for (name in names(fixed(a))) {
    if (!identical(fixed(a)[[name]], fixed(b)[[name]])) refuse_term(name)
  }
}

# The longest list of levels that any part declares is kept, for its order.
merge_levels <- function(a, b) {
  key <- \(levels) paste(levels, collapse = "\n")
  lead <- length(a$declared) - length(b$declared)
  keeps_a <- lead > 0 || lead == 0 && key(a$declared) <= key(b$declared)
  list(
    seen = union(a$seen, b$seen), is_text = a$is_text && b$is_text,
    declared = if (keeps_a) a$declared else b$declared
  )
}

merge_classes <- function(a, b) {
  weights <- c(a$weights, b$weights)
  weights <- rowsum(weights, names(weights))
  list(
    levels = merge_levels(a$levels, b$levels), weights = setNames(weights[, 1], rownames(weights))
  )
}

# In the order that factor() would give all the rows.
agreed_levels <- function(levels) {
  seen <- levels$seen
  if (all(seen %in% levels$declared)) {
    return(levels$declared)
  }
  is_numbers <- !levels$is_text && all(is_plain_numeral(seen))
  if (is_numbers) seen[order(as.double(seen))] else sort(seen, na.last = TRUE)
}
