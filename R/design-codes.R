# A factor with many levels, held as codes. Its design is a dgCMatrix in the user's contrasts, and
# C gets the codes themselves. Its coordinates are those of the dense recoding, by running sums.

# A dense fit takes a multiple of rows * levels^2 in time. Below this, it is over before the Matrix
# package would have loaded.
least_held_work <- 1e8

# With fewer levels, a fit's time goes to passes over the rows, however they are held.
fewest_held_levels <- 30

# Contrasts in which each level but one has an indicator: the `count` of levels, and the
# `reference` level, which has the same `value` in every column. NULL for any others.
sparse_contrasts <- function(factor) {
  count <- length(factor$levels)
  given <- factor$contrasts
  if (is.character(given)) {
    return(switch(given,
      contr.treatment = list(count = count, reference = 1L, value = 0),
      contr.SAS = list(count = count, reference = count, value = 0),
      contr.sum = list(count = count, reference = count, value = -1)
    ))
  }
  reference <- if (is.matrix(given) && ncol(given) == count - 1) which(rowSums(given) != 1)
  if (length(reference) == 1 && all(given[-reference, ] == diag(count - 1))) {
    value <- unique(given[reference, ])
    coding <- list(count = count, reference = unname(reference), value = value)
    if (isTRUE(value %in% c(0, -1))) coding
  }
}

# The number of the only term that has this variable, if it is alone there. `at` is its place
# among the frame's `names`.
lone_term <- function(terms, names, at) {
  bare <- bare_term_numbers(terms)
  if (names[[at]] %in% names(bare)) {
    return(bare[[names[[at]]]])
  }
  uses <- attr(terms, "factors")
  term <- which(uses[at, ] > 0)
  if (length(term) == 1 && sum(uses[, term] > 0) == 1) unname(term)
}

# Gives the largest factor that can be `held` its sparse_contrasts() under that name, if it pays.
# That needs an intercept, and fewer other columns than rows.
hold_factor <- function(blueprint, frame) {
  counts <- level_counts(blueprint$factors)
  pays <- counts >= fewest_held_levels & nrow(frame) * counts^2 >= least_held_work
  if (!any(pays) || attr(blueprint$terms, "intercept") == 0) {
    return(blueprint)
  }
  for (name in names(sort(counts[pays], decreasing = TRUE))) {
    is_lone <- !is.null(lone_term(blueprint$terms, names(frame), match(name, names(frame))))
    coding <- if (is_lone) sparse_contrasts(blueprint$factors[[name]])
    if (is.null(coding)) next
    held <- blueprint
    held$factors[[name]]$held <- coding
    serves <- dense_width(held, frame) < nrow(frame) && requireNamespace("Matrix", quietly = TRUE)
    return(if (serves) held else blueprint)
  }
  blueprint
}

level_counts <- function(factors) lengths(lapply(factors, `[[`, "levels"))

held_name <- function(blueprint) {
  names(which(lengths(lapply(blueprint[["factors"]], `[[`, "held")) > 0))
}

holds_factor <- function(blueprint) length(held_name(blueprint)) > 0

# From a dense design, in which the factor's `term` is one column of codes, to the whole. A missing
# code has NA in the first column, and code 0 stands for the average level.
expand_codes <- function(x, term, factor) {
  coding <- factor$held
  assign <- attr(x, "assign")
  at <- match(term, assign)
  columns <- rep(seq_along(assign), replace(rep(1L, length(assign)), at, coding$count - 1L))
  names <- colnames(x)[columns]
  names[columns == at] <- paste0(colnames(x)[[at]], contrast_names(factor))
  dimnames <- list(rownames(x), names)
  dimnames(x) <- NULL
  loadNamespace("Matrix")
  before <- filled_columns(x, seq_len(at - 1))
  after <- filled_columns(x, seq_along(assign)[-seq_len(at)])
  slots <- Map(c, before, contrast_columns(as.integer(x[, at]), coding), after)
  whole <- methods::new("dgCMatrix")
  attributes(whole)[c("i", "p", "x", "Dim", "Dimnames", "assign")] <- list(
    slots$rows - 1L, c(0L, cumsum(slots$sizes)), slots$values, c(nrow(x), length(columns)),
    dimnames, assign[columns]
  )
  whole
}

contrast_names <- function(factor) {
  named <- if (factor$held$value == 0) factor$levels[-factor$held$reference]
  if (!is.character(factor$contrasts)) named <- colnames(factor$contrasts)
  named %||% seq_len(factor$held$count - 1)
}

# The next two give columns' entries in order: their `rows` and `values`, and the columns' `sizes`.

filled_columns <- function(x, at) {
  rows <- lapply(at, \(j) which(x[, j] != 0 | is.na(x[, j])))
  values <- Map(\(rows, j) x[rows + (j - 1) * nrow(x)], rows, at)
  list(rows = unlist(rows), values = unlist(values), sizes = lengths(rows))
}

contrast_columns <- function(codes, coding) {
  width <- coding$count - 1L
  own <- which(is.na(codes) | (codes != coding$reference & codes != 0))
  # A row that is not one indicator has the same value in every column.
  shared <- c((1 + coding$value) / coding$count, coding$value)[match(codes, c(0, coding$reference))]
  filled <- which(shared != 0)
  check_entries(length(filled), width)
  rows <- c(own, rep(filled, width))
  column <- replace(codes - (codes > coding$reference), is.na(codes), 1L)
  columns <- c(column[own], rep(seq_len(width), each = length(filled)))
  values <- c(ifelse(is.na(codes[own]), NA, 1), rep(shared[filled], width))
  sorted <- order(columns, rows)
  list(rows = rows[sorted], values = as.double(values[sorted]), sizes = tabulate(columns, width))
}

# The codes again, from a design in which the held `block` has its columns.
held_codes <- function(block, x) {
  codes <- as.vector(x[, block$from, drop = FALSE] %*% seq_len(block$count)[-block$reference])
  as.integer(replace(codes, codes <= 0, block$reference))
}

settle_storage <- function(problem) {
  if (holds_factor(problem$blueprint) && !takes_codes(problem)) without_codes(problem) else problem
}

# The same problem with a dense design.
without_codes <- function(problem) {
  name <- held_name(problem$blueprint)
  if (length(name) == 0) {
    return(problem)
  }
  check_factor_side(problem$blueprint$factors[[name]]$held$count, name)
  problem$blueprint$factors[[name]]$held <- NULL
  problem$x <- as_dense(problem$x)
  if (!is.null(problem$weightless)) problem$weightless$x <- as_dense(problem$weightless$x)
  problem
}

# A plain linear model does, under a penalty for which no level is special.
takes_codes <- function(problem) {
  needs <- unlist(lapply(problem_parts(problem), \(part) part_capabilities(part)$needs))
  is_plain_linear(problem$model) && problem$intercept && !"dense" %in% needs &&
    penalty_coding(problem$penalty, problem$blueprint) != "given"
}

is_plain_linear <- function(model) class(model)[[1]] == "lambdastar_linear"

as_dense <- function(x) {
  check_entries(nrow(x), ncol(x))
  as.matrix(x)
}
