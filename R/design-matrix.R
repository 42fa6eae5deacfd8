# From a model frame of plain numbers and factors to the design, as model.matrix() codes it but
# with no intercept column.

# `columns` is the frame as a list, of which the terms need those that are `used`.
design_matrix <- function(terms, columns, used) {
  is_bare <- names(columns) %in% attr(terms, "bare")$names
  rows <- as.character(attr(columns, "row.names"))
  # Main effects are the usual case, and model.matrix() would cost a small fit much of its time.
  if (has_main_effects_only(terms)) {
    at <- c(row(attr(terms, "factors"))[attr(terms, "factors") > 0], which(is_bare))
    x <- code_main_effects(columns[at], all_term_labels(terms), seq_along(at), rows)
  } else {
    x <- code_terms(terms, columns, used, is_bare)
    if (any(is_bare)) {
      labels <- attr(terms, "bare")$labels
      bare <- code_main_effects(columns[is_bare], labels, unname(bare_term_numbers(terms)), rows)
      x <- structure(cbind(x, bare), assign = c(attr(x, "assign"), attr(bare, "assign")))
    }
  }
  if (any(is_bare)) take_design(x, order(term_places(terms)[attr(x, "assign")])) else x
}

# With no intercept a factor's coding depends on the other terms, and a term that repeats the
# response has to be dropped.
has_main_effects_only <- function(terms) {
  order <- attr(terms, "order")
  length(order) > 0 && all(order == 1) && attr(terms, "intercept") == 1 &&
    all(attr(terms, "factors")[attr(terms, "response"), ] == 0)
}

code_main_effects <- function(columns, labels, numbers, rows) {
  suffixes <- rep(list(""), length(columns))
  for (j in which(lengths(lapply(columns, attributes)) > 0)) {
    column <- columns[[j]]
    coding <- if (is.factor(column)) contrasts(column) else if (NCOL(column) > 1) column
    if (!is.null(coding)) suffixes[[j]] <- colnames(coding) %||% seq_len(ncol(coding))
    if (is.factor(column)) columns[[j]] <- unname(coding)[column, ]
  }
  widths <- lengths(suffixes)
  x <- as.double(unlist(columns, use.names = FALSE))
  attributes(x) <- list(
    dim = c(length(rows), sum(widths)), assign = rep(numbers, widths),
    dimnames = list(rows, paste0(rep(labels, widths), unlist(suffixes)))
  )
  x
}

code_terms <- function(terms, columns, used, is_bare) {
  # model.matrix() would try to code even the variables that no term uses.
  columns[!used] <- list(numeric(length(attr(columns, "row.names"))))
  columns[is_bare] <- NULL
  class(columns) <- "data.frame"
  x <- model.matrix(terms, columns)
  take_design(x, which(attr(x, "assign") > 0))
}

take_design <- function(x, at) {
  if (identical(at, seq_len(ncol(x)))) {
    return(x)
  }
  taken <- x[, at, drop = FALSE]
  attr(taken, "assign") <- attr(x, "assign")[at]
  taken
}
