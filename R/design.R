# The design matrix `x`, coded as lm() codes it but with no intercept column, and
# the `blueprint` that codes new data in the same way.

# With `hold`, a factor with many levels may be held as codes.
build_design <- function(predictors, contrasts, hold = FALSE) {
  if (is.data.frame(predictors)) {
    return(frame_design(predictors, contrasts, hold))
  }
  given <- colnames(predictors)
  names <- fill_names(given, sprintf("x%d", seq_len(ncol(predictors))))
  by_name <- identical(names, given) && !anyDuplicated(given)
  list(x = predictors, blueprint = list(names = names, by_name = by_name))
}

is_categorical <- function(column) {
  is.factor(column) || is.character(column) || is.logical(column)
}

frame_design <- function(frame, contrasts, hold) {
  terms <- attr(frame, "terms")
  uses <- attr(terms, "factors")
  used <- is_predictor(terms, length(frame))
  categorical <- used & vapply(frame, is_categorical, NA)
  unknown <- setdiff(check_named_list(contrasts, "contrasts"), names(frame)[categorical])
  if (length(unknown) > 0) {
    bad_input("contrasts", "names ", quoted(unknown), ", which is no factor.")
  }
  factors <- Map(
    read_factor, .subset(frame, categorical), names(frame)[categorical],
    MoreArgs = list(contrasts = contrasts)
  )
  blueprint <- list(
    terms = terms, factors = factors,
    widths = vapply(.subset(frame, used & !categorical), NCOL, 1L)
  )
  if (hold) blueprint <- hold_factor(blueprint, frame)
  check_design_size(blueprint, frame)
  if (any(categorical)) {
    computed <- which(vapply(attr(terms, "variables"), is.call, NA)[-1])
    levels <- lapply(factors, `[[`, "levels")
    note_categories(.subset(frame, categorical), levels, which(categorical) %in% computed)
  }
  x <- code_frame(blueprint, frame, "data")
  blueprint$names <- colnames(x) %||% character()
  blueprint$assign <- attr(x, "assign")
  blueprint$factor_terms <- if (any(categorical)) {
    bare <- bare_term_numbers(terms)
    written <- uses[categorical[seq_len(nrow(uses))], , drop = FALSE]
    c(which(colSums(written) > 0), bare[names(bare) %in% names(factors)])
  }
  list(x = x, blueprint = blueprint)
}

# The levels that occur, and their contrasts by name or as a matrix.
read_factor <- function(column, name, contrasts) {
  values <- distinct_values(column, name)
  own <- if (identical(levels(values), levels(column))) attr(column, "contrasts")
  wanted <- contrasts[[name]] %||% own
  coding <- if (nlevels(values) < 2) {
    matrix(0, dimnames = list(NULL, levels(values)))
  } else if (is.null(wanted)) {
    getOption("contrasts")[[1 + is.ordered(column)]]
  } else {
    width <- if (is.matrix(wanted)) ncol(wanted)
    if (is.function(wanted)) check_factor_side(nlevels(values), name)
    blaming("contrasts", attr(`contrasts<-`(values, width, wanted), "contrasts"))
  }
  list(levels = levels(values), contrasts = coding)
}

# An ID predicts nothing, and a large one is taken for a mistake.
most_id_levels <- 2000

# As a factor. They are counted first, since sorting many is slow.
distinct_values <- function(column, name) {
  if (is.logical(column)) {
    return(factor(c(FALSE, TRUE)))
  }
  values <- if (is.factor(column)) {
    levels(column)[tabulate(column, nlevels(column)) > 0]
  } else {
    unique(column[!is.na(column)])
  }
  if (length(values) > most_id_levels && is_id(column, values)) {
    abort(
      "too_large", "Column ", quoted(name), " has ", describe_id(column, values),
      ", too many to code. If it is an ID, drop it; if it holds numbers or dates, convert it."
    )
  }
  levels <- if (is.factor(column)) values else sort(values)
  structure(seq_along(levels), levels = levels, class = "factor")
}

check_design_size <- function(blueprint, frame) {
  counts <- replace(level_counts(blueprint$factors), held_name(blueprint), 0)
  check_factor_side(max(counts, 0), names(which.max(counts)))
  columns <- dense_width(blueprint, frame)
  check_entries(nrow(frame), columns)
  check_side(min(nrow(frame), columns))
}

check_factor_side <- function(count, name) check_side(count - 1, paste("The factor", quoted(name)))

# The design's columns, of which a held factor has one.
dense_width <- function(blueprint, frame) {
  uses <- attr(blueprint$terms, "factors")
  if (length(uses) == 0) {
    return(0)
  }
  widths <- c(blueprint$widths, level_counts(blueprint$factors) - 1)
  widths[held_name(blueprint)] <- 1
  widths <- widths[match(names(frame), names(widths))]
  written <- seq_len(nrow(uses))
  wide <- which(widths[written] > 1)
  products <- exp(crossprod(uses[wide, , drop = FALSE] > 0, log(widths[wide])))
  round(sum(products, widths[-written]))
}

# With `strict = FALSE`, an unseen level is taken as missing.
code_factor <- function(column, factor, name, argument, strict = FALSE) {
  codes <- if (is.factor(column) && !anyNA(factor$levels)) {
    match(levels(column), factor$levels)[column]
  } else {
    match(as.character(column), factor$levels)
  }
  unseen <- if (strict && anyNA(codes)) is.na(codes) & !is.na(as.character(column))
  if (any(unseen)) {
    bad_input(
      argument, "has the level ", quoted(unique(column[unseen])), " in column ",
      quoted(name), ", which the fit has not seen.",
      if (!is.null(factor[["contrasts"]])) {
        " To predict it as the average level, give predict() `unseen = \"average\"`."
      }
    )
  }
  structure(
    codes,
    levels = factor$levels, class = "factor", contrasts = factor$contrasts
  )
}

code_number <- function(column, width, name, argument) {
  if (is_text(column) && all(is.na(column))) column <- rep(NA, length(column))
  if (is_text(column) || !is.atomic(column)) refuse_as_numbers(column, argument, name)
  if (NCOL(column) != width) {
    bad_input(
      argument, "must have ", counted(width, "column"), " of numbers in ", quoted(name),
      ", as the fitted data had."
    )
  }
  as_doubles(column, argument)
}

is_plain_vector <- function(column) is.numeric(column) && is.null(attributes(column))

# Without `expand`, a held factor is left as one column of codes.
code_frame <- function(blueprint, frame, argument, strict = TRUE, expand = TRUE) {
  terms <- attr(frame, "terms")
  columns <- unclass(frame)
  factor_at <- match(names(columns), names(blueprint$factors))
  widths <- blueprint$widths[match(names(columns), names(blueprint$widths))]
  for (j in which(!is.na(factor_at))) {
    columns[[j]] <- code_factor(
      columns[[j]], blueprint$factors[[factor_at[[j]]]], names(columns)[[j]],
      argument, strict
    )
  }
  plain <- vapply(columns, is_plain_vector, NA)
  for (j in which(!is.na(widths) & !(plain & widths == 1))) {
    columns[[j]] <-
      code_number(columns[[j]], widths[[j]], names(columns)[[j]], argument)
  }
  held <- which(names(columns) %in% held_name(blueprint))
  columns[held] <- lapply(columns[held], as.double)
  x <- blaming(argument, design_matrix(terms, columns, !is.na(factor_at) | !is.na(widths)))
  if (length(held) == 0 || !expand) {
    return(x)
  }
  expand_codes(x, lone_term(terms, names(columns), held), blueprint$factors[[factor_at[[held]]]])
}

term_labels <- function(blueprint) {
  if (is.null(blueprint$terms)) {
    return(blueprint$names)
  }
  all_term_labels(blueprint$terms)[blueprint$assign]
}
