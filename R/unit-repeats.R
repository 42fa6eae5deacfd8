# What repeated rows and whole-number weights stand for. Where rows' predictors could well coincide
# by chance, as in a table of factors, each repeat and each unit of weight is an observation.
# Otherwise they are copies of one.

# Chance is ruled out where it accounts for less than this share of the coincidences. The bar is
# low, because the chance is worked out as if the terms were independent.
by_chance_share <- 1e-3

# Fewer repeats than this share of the rows cannot sway a choice, and are taken for accidents.
fewest_copies <- 0.05

# Sets `copy`, which is the same for rows with the same predictors, or else `is_table`; or neither.
note_repeats <- function(problem) {
  n <- row_count(problem)
  pattern <- if (is.matrix(problem$x) || is_sparse(problem$x)) native_patterns(problem$x)
  if (is.null(pattern) || max(pattern) > (1 - fewest_copies) * n) {
    return(problem)
  }
  if (coincide_by_chance(problem, pattern)) {
    problem$is_table <- if (has_counts(problem)) TRUE
  } else {
    copy <- with_values(pattern, problem[["task"]])
    if (max(copy) > 1 && max(copy) <= (1 - fewest_copies) * n) problem$copy <- copy
  }
  problem
}

# Weights can count observations only of a response that itself repeats. A mean or a proportion
# with its size is one observation.
has_counts <- function(problem) {
  w <- problem$weights
  y <- problem[["y"]]
  is_whole <- \(values) length(values) > 0 && all(values == round(values))
  all(max(w) > 1, is.null(problem[["trials"]])) && is_whole(w) && is_whole(y) &&
    max(with_values(1, y)) <= length(w) / 2
}

# The codes, split further by the rows of these values.
with_values <- function(codes, values) {
  if (is.null(values)) {
    return(codes)
  }
  native_patterns(cbind(as.double(codes), if (is.numeric(values)) values else group_codes(values)))
}

# The chance that two rows, drawn with replacement, have the same code.
coincidence <- function(codes) sum((tabulate(codes) / length(codes))^2)

coincide_by_chance <- function(problem, pattern) {
  x <- problem$x
  least <- by_chance_share * (coincidence(pattern) - 1 / nrow(x))
  terms <- main_effect_columns(problem$blueprint, ncol(x))
  # A column that is mostly one value needs no look of its own.
  lone <- as.integer(terms[lengths(terms) == 1])
  share <- native_columns(x, rep(1, nrow(x)))$share[lone]
  chance <- prod((1 - share)^2 + share^2)
  for (columns in c(terms[lengths(terms) > 1], lone[share == 0])) {
    if (chance < least) break
    chance <- chance * coincidence(native_patterns(x[, columns, drop = FALSE]))
  }
  !isTRUE(chance < least)
}

# An interaction adds nothing to what its margins tell apart.
main_effect_columns <- function(blueprint, count) {
  if (is.null(blueprint[["assign"]])) {
    return(as.list(seq_len(count)))
  }
  terms <- split(seq_len(count), blueprint$assign)
  unname(terms[!names(terms) %in% which(attr(blueprint$terms, "order") > 1)])
}
