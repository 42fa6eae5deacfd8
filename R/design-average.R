# A level that the fit has not seen, coded as the mean of those that it has.

# A term's columns are products of one column from each variable, so their mean over a factor's
# levels is the product with that factor's mean coding.
average_unseen <- function(blueprint, frame) {
  x <- code_frame(blueprint, frame, "newdata", strict = FALSE, expand = FALSE)
  columns <- as.list(frame)
  factors <- blueprint$factors[names(blueprint$factors) %in% names(frame)]
  columns[names(factors)] <- Map(code_factor, columns[names(factors)], factors)
  unseen <- lapply(setNames(nm = names(factors)), function(name) {
    is.na(columns[[name]]) & !is.na(as.character(frame[[name]]))
  })
  terms <- attr(frame, "terms")
  codings <- term_codings(terms, names(frame), factors)
  bare <- attr(terms, "bare")$names
  held <- NULL
  for (term in unique(attr(x, "assign"))) {
    coding <- if (term <= ncol(codings)) {
      setNames(codings[, term], rownames(codings))
    } else {
      setNames(1, bare[[term - ncol(codings)]])
    }
    names <- names(coding)[coding > 0]
    rows <- which(Reduce(`|`, unseen[intersect(names, names(unseen))], FALSE))
    if (identical(names, held_name(blueprint))) {
      x[rows, attr(x, "assign") == term] <- 0
      held <- list(term = term, factor = factors[[names]])
    } else if (length(rows) > 0) {
      blocks <- lapply(names, function(name) {
        variable_block(take_lines(columns[[name]], rows), coding[[name]], unseen[[name]][rows])
      })
      x[rows, attr(x, "assign") == term] <- Reduce(row_products, blocks)
    }
  }
  if (is.null(held)) x else expand_codes(x, held$term, held$factor)
}

# For each variable and term: 0 if it is absent, 1 for contrasts, 2 for a column for each level.
# With no intercept, model.matrix() gives the first factor all its levels.
term_codings <- function(terms, names, factors) {
  codings <- attr(terms, "factors")
  if (length(codings) == 0) {
    return(matrix(0, 0, 0))
  }
  rownames(codings) <- names[seq_len(nrow(codings))]
  if (attr(terms, "intercept") == 0) {
    varying <- names(Filter(\(factor) length(factor$levels) > 1, factors))
    codings[utils::head(which(codings == 1 & rownames(codings) %in% varying), 1)] <- 2L
  }
  codings
}

variable_block <- function(column, coding, unseen) {
  if (!is.factor(column)) {
    return(as.matrix(column))
  }
  lines <- if (coding == 1) as.matrix(contrasts(column)) else diag(nlevels(column))
  at <- replace(as.integer(column), unseen, nrow(lines) + 1)
  rbind(lines, colMeans(lines))[at, , drop = FALSE]
}

# Every column of `a` times every column of `b`, with those of `a` varying fastest.
row_products <- function(a, b) {
  a[, rep(seq_len(ncol(a)), ncol(b)), drop = FALSE] *
    b[, rep(seq_len(ncol(b)), each = ncol(a)), drop = FALSE]
}
