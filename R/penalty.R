# What a penalty must supply.

read_penalty <- function(penalty) {
  if (is.function(penalty)) penalty <- blaming("penalty", penalty())
  if (is_plain_list(penalty)) penalty <- penalty_list(penalty)
  if (!inherits(penalty, "lambdastar_penalty")) {
    bad_input("penalty", "must come from a penalty_*(), such as penalty_ridge().")
  }
  penalty
}

# For each strength, the list that its reader in src/r/parts_penalty.c takes, in the
# model's internal coordinates. Several are named.
penalty_specs <- function(penalty, problem) UseMethod("penalty_specs")

# How factors are coded inside: "orthonormal" or "indicator", as in recoding.R, or
# "given" if the penalty speaks of the design's own columns.
penalty_coding <- function(penalty, blueprint) UseMethod("penalty_coding")

#' @export
penalty_coding.default <- function(penalty, blueprint) "given"

# Refuses a penalty that has no gradient at theta or, with no theta, at any.
check_expandable <- function(penalty, problem, theta = NULL) UseMethod("check_expandable")

#' @export
check_expandable.default <- function(penalty, problem, theta = NULL) invisible()

# The positions of the design's columns whose coefficients are penalized.
penalty_columns <- function(penalty, blueprint) UseMethod("penalty_columns")

#' @export
penalty_columns.default <- function(penalty, blueprint) seq_along(blueprint$names)

# More blocks for the recoding, in which the penalty is simpler. They leave the
# `taken` columns alone, and have a `source` for each new column in place of `term`.
penalty_blocks <- function(penalty, problem, taken) UseMethod("penalty_blocks")

#' @export
penalty_blocks.default <- function(penalty, problem, taken) list()

# What C is to fit: the `problem`, its `spec`, and the `strengths` that the user's `lambda` stands
# for. With no `lambda`, they are proportions from which to tune by the `rule`.
pose_strengths <- function(penalty, problem, lambda, rule) UseMethod("pose_strengths")

#' @export
pose_strengths.default <- function(penalty, problem, lambda, rule) {
  spec <- problem_spec(problem)
  strengths <- rep(1, length(spec$penalties))
  if (!is.null(lambda)) strengths <- read_strengths(penalty, lambda, spec)
  list(problem = problem, spec = spec, strengths = strengths)
}

# Strengths as users see them, from the vector that C uses; and back.
show_strengths <- function(penalty, strengths, spec) UseMethod("show_strengths")

#' @export
show_strengths.default <- function(penalty, strengths, spec) {
  setNames(strengths, names(spec$penalties))
}

read_strengths <- function(penalty, lambda, spec) UseMethod("read_strengths")

#' @export
read_strengths.default <- function(penalty, lambda, spec) {
  count <- length(spec$penalties)
  wanted <- if (count == 1) "one number" else paste("1 or", count, "numbers")
  lambda <- check_numbers(lambda, "lambda", wanted, \(x) x > -Inf, c(1, count))
  expected <- names(spec$penalties)
  if (count > 1 && !is.null(names(lambda))) {
    if (!setequal(names(lambda), expected)) {
      bad_input("lambda", "must have the names ", quoted(expected), ", or none.")
    }
    lambda <- lambda[expected]
  }
  rep_len(as.vector(lambda), count)
}

# One value for each column of the design, from one for all, one for each, or
# some named by term or column.
per_column <- function(values, blueprint, argument, otherwise) {
  columns <- blueprint$names
  if (is.null(names(values)) || identical(names(values), columns)) {
    if (!length(values) %in% c(1, length(columns))) {
      bad_input(
        argument, "has ", counted(length(values), "value"), " for ",
        counted(length(columns), "column"), ". Give one each, or name them."
      )
    }
    return(rep_len(unname(values), length(columns)))
  }
  labels <- list(columns, term_labels(blueprint))
  names <- check_unique(as_labelled(names(values), unique(unlist(rev(labels))), argument), argument)
  at <- Reduce(\(a, b) ifelse(is.na(a), b, a), lapply(labels, match, names))
  replace(unname(values)[at], is.na(at), otherwise)
}

# The `labels` that these names stand for. Spaces and backticks matter only between look-alikes.
as_labelled <- function(names, labels, argument) {
  for (ignored in c("`", "[`[:space:]]")) {
    loose <- which(!names %in% labels)
    if (length(loose) == 0) break
    keys <- gsub(ignored, "", labels, useBytes = TRUE)
    keys[keys %in% keys[duplicated(keys)]] <- NA
    at <- match(gsub(ignored, "", names[loose], useBytes = TRUE), keys, incomparables = NA)
    names[loose[!is.na(at)]] <- labels[at[!is.na(at)]]
  }
  unknown <- setdiff(names, labels)
  if (length(unknown) > 0) {
    nearest <- labels[order(utils::adist(unknown[[1]], labels, useBytes = TRUE))]
    bad_input(
      argument, "names ", quoted(unknown), ", which is no term or column. ",
      "The model has ", if (length(labels) > 0) quoted(nearest, 10) else "none", "."
    )
  }
  names
}

# Whether a per-column setting tells apart the columns of a term with a factor.
splits_a_factor <- function(values, blueprint) {
  assign <- blueprint$assign
  any(values != values[match(assign, assign)] & assign %in% blueprint$factor_terms)
}

# A value for each parameter, from one for each column; the intercept's is 0.
per_coordinate <- function(values, model) {
  coordinates <- model$coordinates
  per_parameter(model, c(if (coordinates$intercept) 0, values[coordinates$source]))
}

# Each parameter's internal column, or 0 for an intercept.
internal_columns <- function(model) {
  per_parameter(model, c(if (model$coordinates$intercept) 0, seq_along(model$coordinates$source)))
}

require_logistic <- function(penalty, problem) {
  if (!identical(problem$loss[["native"]]$kind, "logistic")) {
    refuse_setting(penalty, part_label(problem$loss), "two classes with the logit link")
  }
}
