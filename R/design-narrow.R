# A blueprint for some of a design's columns, which asks new data for no more than they need.

# Of the columns that it has `coded`, the narrow blueprint keeps those at `positions`.
narrow_blueprint <- function(blueprint, columns) {
  if (length(columns) == length(blueprint$names)) {
    return(blueprint)
  }
  coded <- seq_along(blueprint$names)
  if (!is.null(blueprint$terms)) {
    terms <- needed_terms(blueprint, blueprint$assign[columns])
    coded <- order(blueprint$assign)
    coded <- coded[blueprint$assign[coded] %in% terms]
    blueprint <- keep_blueprint_terms(blueprint, terms)
  }
  blueprint$names <- blueprint$names[columns]
  blueprint$ranges <- narrow_ranges(blueprint[["ranges"]], columns)
  blueprint[c("assign", "factor_terms")] <- NULL
  c(blueprint, list(coded = length(coded), positions = match(columns, coded)))
}

narrow_ranges <- function(ranges, columns) {
  each <- c("least", "greatest", "margin")
  if (!is.null(ranges)) replace(ranges, each, lapply(ranges[each], `[`, columns))
}

# With no intercept the first factor takes its place, and the others are coded against it.
needed_terms <- function(blueprint, terms) {
  with_factor <- blueprint$factor_terms
  if (attr(blueprint$terms, "intercept") == 0 && any(terms %in% with_factor)) {
    names <- names(attr(blueprint$terms, "dataClasses"))
    codings <- term_codings(blueprint$terms, names, blueprint$factors)
    terms <- c(terms, which(colSums(codings != attr(blueprint$terms, "factors")) > 0))
  }
  sort(unique(terms))
}

# Each term keeps its coding, and the bare columns come after the others. Variables that are
# in no term are not evaluated for new data.
keep_blueprint_terms <- function(blueprint, numbers) {
  terms <- blueprint$terms
  count <- length(attr(terms, "term.labels"))
  written <- numbers[numbers <= count]
  bare <- lapply(attr(terms, "bare"), `[`, numbers[numbers > count] - count)
  uses <- if (length(written) > 0) attr(terms, "factors")[, written, drop = FALSE] else integer()
  terms <- structure(
    terms,
    factors = uses,
    term.labels = attr(terms, "term.labels")[written], order = attr(terms, "order")[written],
    bare = if (length(bare$names) > 0) replace(bare, "after", list(bare$after[NA]))
  )
  variables <- c(names(attr(terms, "dataClasses"))[which(is_predictor(terms))], bare$names)
  used <- c(all.vars(attr(terms, "variables")), bare$names)
  attr(terms, "columns") <- intersect(attr(terms, "columns"), used)
  blueprint$terms <- terms
  for (name in c("factors", "widths")) {
    blueprint[[name]] <- blueprint[[name]][names(blueprint[[name]]) %in% variables]
  }
  blueprint
}

# Of a matrix or a data frame that has all the fitted columns, but not by name.
take_positions <- function(blueprint, newdata) {
  if (is.null(blueprint[["positions"]])) {
    return(newdata)
  }
  is_one_row <- is.atomic(newdata) & is.null(dim(newdata)) & length(newdata) == blueprint$coded
  if (is_one_row) newdata <- t(newdata)
  if (has_own_names(blueprint, colnames(newdata)) || NCOL(newdata) != blueprint$coded) {
    return(newdata)
  }
  if (is.data.frame(newdata)) newdata <- as.data.frame(newdata)
  newdata[, blueprint$positions, drop = FALSE]
}

has_own_names <- function(blueprint, present) {
  !is.null(present) &&
    (blueprint$by_name || (!anyDuplicated(present) && all(blueprint$names %in% present)))
}

# The columns that new data must have.
needed_columns <- function(blueprint) {
  if (is.null(blueprint$terms)) {
    return(blueprint[["variables"]] %||% blueprint$names)
  }
  frame_columns(predictor_terms(blueprint$terms))
}
