# R's terms take time and memory in the square of the number of variables. So where "." brings
# in many columns, most stay `bare`: outside the terms, after their variables in the model frame,
# and numbered after them in a blueprint's `assign`. The first of each run of such columns stays
# in the terms, and marks the place of the rest in the design.

# Up to this many, R's terms cost little.
few_variables <- 100

most_variables <- 10000

check_variable_count <- function(count) {
  if (count > most_variables) {
    abort(
      "too_large", "R's terms are limited to ", with_commas(most_variables), " variables, and ",
      "these would have ", with_commas(count), ". Use a plain y ~ ., or give `x` as a matrix."
    )
  }
}

# `dot` names the columns that "." stands for. The terms' attribute `bare` has the `names` and
# `labels` of the bare columns, and the label of the term that each comes `after`.
narrow_terms <- function(formula, data, dot, intercept) {
  if (!is.list(data) || !"." %in% all.vars(formula)) {
    return(terms(formula, data = data))
  }
  columns <- .subset(data, names(data) %in% dot)
  plain <- if (length(columns) > few_variables) is_main_effect(formula, columns, intercept)
  is_bare <- if (is.null(plain)) FALSE else plain & c(FALSE, plain[-length(plain)])
  check_variable_count(length(columns) - sum(is_bare))
  terms <- terms(formula, data = structure(columns[!is_bare], class = "data.frame"))
  if (any(is_bare)) {
    labels <- vapply(names(columns)[plain], \(name) deparse(as.name(name), backtick = TRUE), "")
    follows <- is_bare[plain]
    attr(terms, "bare") <- list(
      names = names(labels)[follows], labels = unname(labels[follows]),
      after = unname(labels[!follows][cumsum(!follows)][follows])
    )
  }
  terms
}

# Whether each column is a vector that enters only through "." and only by itself. With no
# intercept, a factor's coding depends on the other terms.
is_main_effect <- function(formula, columns, intercept) {
  terms <- terms(formula, allowDotAsName = TRUE)
  if (sum(all.names(formula) == ".") > 1 || !"." %in% attr(terms, "term.labels") ||
    sum(attr(terms, "factors")[".", ]) > 1) {
    return(NULL)
  }
  names <- names(columns)
  types <- c("integer", "double", "logical", "character")
  plain <- vapply(columns, \(column) is.null(dim(column)) && any(typeof(column) == types), NA)
  if (!intercept || attr(terms, "intercept") == 0) {
    plain <- plain & !vapply(columns, is_categorical, NA)
  }
  plain & nzchar(names) & !names %in% c(all.vars(formula), names[duplicated(names)], NA)
}

with_bare_columns <- function(frame, data) {
  names <- attr(attr(frame, "terms"), "bare")$names
  if (is.null(names)) {
    return(frame)
  }
  columns <- .subset(data, names)
  for (name in names[vapply(columns, NROW, 1) != nrow(frame)]) {
    check_rows(columns[[name]], nrow(frame), name)
  }
  set_columns(frame, names, columns)
}

# The labels of all the terms, as `assign` numbers them.
all_term_labels <- function(terms) c(attr(terms, "term.labels"), attr(terms, "bare")$labels)

bare_term_numbers <- function(terms) {
  names <- attr(terms, "bare")$names
  setNames(length(attr(terms, "term.labels")) + seq_along(names), names)
}

# The place that each term has in the formula.
term_places <- function(terms) {
  labels <- attr(terms, "term.labels")
  order(order(c(seq_along(labels), match(attr(terms, "bare")$after, labels))))
}

# The next three give what lm() would have, for users and other packages.

whole_assign <- function(blueprint) term_places(blueprint$terms)[blueprint$assign]

whole_terms <- function(terms) {
  bare <- attr(terms, "bare")
  if (is.null(bare)) {
    return(terms)
  }
  check_variable_count(length(all_term_labels(terms)))
  runs <- split(lapply(bare$names, as.name), bare$after)
  heads <- lapply(names(runs), str2lang)
  sums <- Map(\(head, run) Reduce(\(a, b) call("+", a, b), run, head), heads, runs)
  names(sums) <- vapply(heads, as.character, "")
  whole <- terms(as.formula(do.call(substitute, list(formula(terms), sums)), environment(terms)))
  predvars <- attr(whole, "variables")
  predvars[1 + match(variable_names(terms), variable_names(whole))] <-
    as.list(attr(terms, "predvars"))[-1]
  structure(whole, predvars = predvars, intercept = attr(terms, "intercept"))
}

variable_names <- function(terms) vapply(as.list(attr(terms, "variables"))[-1], deparse1, "")

whole_frame <- function(frame) {
  if (is.null(attr(attr(frame, "terms"), "bare"))) {
    return(frame)
  }
  terms <- whole_terms(attr(frame, "terms"))
  whole <- frame[order(match(names(frame), variable_names(terms)))]
  structure(whole, terms = terms, na.action = attr(frame, "na.action"))
}
