# A formula's terms, made ready to code new rows.

# Whether each of a frame's `count` columns is in a term. Bare columns come last, and are.
is_predictor <- function(terms, count = length(attr(terms, "variables")) - 1) {
  uses <- attr(terms, "factors")
  used <- logical(length(attr(terms, "variables")) - 1)
  if (length(uses) > 0) used <- .rowSums(uses, nrow(uses), ncol(uses)) > 0
  c(used, rep(TRUE, count - length(used)))
}

is_needed <- function(terms) {
  replace(is_predictor(terms), c(attr(terms, "response"), attr(terms, "offset")), TRUE)
}

keep_variables <- function(terms, kept) {
  if (all(kept)) {
    return(terms)
  }
  for (name in c("variables", "predvars")) attr(terms, name) <- attr(terms, name)[c(TRUE, kept)]
  uses <- attr(terms, "factors")
  offset <- attr(terms, "offset")
  structure(
    terms,
    factors = if (length(uses) > 0) uses[kept, , drop = FALSE] else uses,
    offset = if (!is.null(offset)) cumsum(kept)[offset]
  )
}

# A variable that the formula takes away, as in y ~ . - id, is no part of the model.
without_removed <- function(frame) {
  terms <- attr(frame, "terms")
  kept <- is_needed(terms)
  if (all(kept)) {
    return(frame)
  }
  terms[[length(terms)]] <- terms(formula(terms), simplify = TRUE)[[length(terms)]]
  terms <- structure(keep_variables(terms, kept), dataClasses = attr(terms, "dataClasses")[kept])
  structure(frame[kept], terms = terms)
}

# Without the response, and the variables that give no column, such as strata.
predictor_terms <- function(terms) {
  terms <- delete.response(terms)
  keep_variables(terms, is_needed(terms))
}

# model.frame() fixes a basis for new rows only where it is a variable's outermost call.
# This fixes inner ones and summaries too, and lists the variables that are still `relative`
# to other rows.
fix_terms <- function(terms, frame, data) {
  home <- environment(terms)
  code <- as.list(attr(terms, "predvars"))[-1]
  for (j in which(vapply(code, is.call, NA))) {
    if (j == attr(terms, "response") || is_row_wise(attr(terms, "variables")[[j + 1]])) next
    fixed <- fix_summaries(code[[j]], data, home)
    attr(terms, "predvars")[[j + 1]] <- fixed
    variables <- find_variables(all.vars(fixed), data, home)
    if (uses_other_rows(fixed, frame[[j]], variables, attr(terms, "columns"), home)) {
      attr(terms, "relative") <- c(attr(terms, "relative"), names(frame)[[j]])
    }
  }
  terms
}

# The usual terms need no trial. The outermost call may be one that model.frame() fixes, or
# whose labels are matched.
is_row_wise <- function(code) {
  called <- all.names(code)[-1]
  called <- called[!called %in% all.vars(code)]
  outer <- c(row_wise_functions, basis_functions, "factor", "as.factor", "strata", "cluster")
  all(called %in% row_wise_functions) && all.names(code)[[1]] %in% outer
}

row_wise_functions <- c(
  "I", "(", "+", "-", "*", "/", "^", "<", ">", "<=", ">=", "==", "!=", "&", "|", "!",
  "log", "log2", "log10", "log1p", "exp", "sqrt", "abs", "sin", "cos", "offset"
)

summary_functions <- c(
  "mean", "weighted.mean", "median", "quantile", "min", "max", "range", "sum",
  "sd", "var", "mad", "IQR"
)
basis_functions <- c("scale", "poly", "ns", "bs")

# These give the names inside them another meaning.
scoping_functions <- c("function", "~", "quote", "with", "local", "{")

fix_summaries <- function(code, variables, home) {
  if (!any(all.names(code[-1]) %in% c(summary_functions, basis_functions)) ||
    called_function(code) %in% scoping_functions) {
    return(code)
  }
  for (k in which(vapply(code, is.call, NA)[-1]) + 1) {
    code[[k]] <- fix_call(code[[k]], variables, home)
  }
  code
}

fix_call <- function(code, variables, home) {
  name <- called_function(code)
  value <- if (name %in% c(summary_functions, basis_functions)) try_code(code, variables, home)
  if (is.null(value)) {
    fix_summaries(code, variables, home)
  } else if (name %in% summary_functions) {
    value
  } else {
    fix_summaries(makepredictcall(value, code), variables, home)
  }
}

called_function <- function(code) sub(".*::", "", deparse1(code[[1]]))

# NULL where a part of a formula does not run by itself. The whole has given its warnings.
try_code <- function(code, variables, home) {
  tryCatch(suppressWarnings(eval(code, variables, home)), error = \(error) NULL)
}

# Whether the row with the least or the greatest value gets another one by itself. The row
# is given twice, since some functions read a lone number as a setting.
uses_other_rows <- function(code, value, variables, columns, home) {
  if (!typeof(value) %in% c("logical", "integer", "double", "character")) {
    return(FALSE)
  }
  rank <- if (is.character(value)) match(value, value) else unclass(value)
  columns <- intersect(names(variables), columns)
  for (row in (c(which.min(rank), which.max(rank)) - 1) %% NROW(value) + 1) {
    twice <- lapply(variables[columns], take_lines, c(row, row))
    alone <- try_code(code, replace(variables, columns, twice), home)
    if (NROW(alone) == 2 && !is_same_value(take_lines(alone, 1), take_lines(value, row))) {
      return(TRUE)
    }
  }
  FALSE
}

is_same_value <- function(a, b) {
  plain <- function(value) {
    if (is_text(value)) as.character(value) else c(in_unit(value, "secs", "formula"))
  }
  isTRUE(all.equal(plain(a), plain(b), tolerance = 1e-6, check.attributes = FALSE))
}

note_relative_terms <- function(terms, names) {
  relative <- intersect(attr(terms, "relative"), names)
  if (length(relative) > 0) {
    inform(
      "A row's ", quoted(relative), " depends on the other rows, which are now those of ",
      "`newdata`. If it should not, compute it as a column before fitting."
    )
  }
}
