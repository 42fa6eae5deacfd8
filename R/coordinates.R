# The coordinates that C works in. The design is recoded, its constant columns
# are dropped, and the rest are centred and scaled, so that the default ridge is
# the identity. Internal coefficients have the intercept first, as the data's do.

new_coordinates <- function(problem, coding) {
  blueprint <- problem$blueprint
  centred <- is_centred(problem$model, problem)
  recoding <- find_recoding(blueprint, coding, centred)
  recoding <- c(recoding, penalty_blocks(problem$penalty, problem, recoded_from(recoding)))
  recoding <- c(recoding, held_block(blueprint, coding))
  moments <- if (is_parted(problem)) {
    summarize_parts(problem, recoding)
  } else {
    recoded_moments(recoding, problem$x, problem$weights)
  }
  if (!all(is.finite(moments$spread))) refuse_values(problem)
  center <- moments$mean * centred
  source <- column_sources(recoding, blueprint)
  spread <- column_scales(problem, moments, source, centred)
  columns <- which(spread > 0)
  list(
    names = c(if (problem$intercept) "(Intercept)", blueprint$names),
    intercept = problem$intercept, recoding = recoding, width = length(spread),
    columns = columns, source = source[columns], center = center[columns],
    scale = if (isFALSE(problem$standardize)) rep(1, length(columns)) else spread[columns]
  )
}

refuse_values <- function(problem) {
  argument <- if (is.null(problem$blueprint$terms)) "x" else "data"
  spread <- native_columns(problem$x, problem$weights)$spread
  for (j in which(!is.finite(spread))) {
    check_finite(problem$x[, j], argument, problem$blueprint$names[[j]])
  }
  bad_input(argument, "has values too large to add up.")
}

# For each recoded column, the design's column whose settings it takes: itself,
# or the first of its term.
column_sources <- function(recoding, blueprint) {
  plain <- seq_along(blueprint$names)
  if (length(recoding) == 0) {
    return(plain)
  }
  terms <- unlist(lapply(recoding, `[[`, "term"))
  c(
    plain[-recoded_from(recoding)], if (length(terms) > 0) term_sources(terms, blueprint),
    unlist(lapply(recoding, `[[`, "source"))
  )
}

term_sources <- function(terms, blueprint) {
  pooled <- terms %in% blueprint$factor_terms
  within_term <- seq_along(terms) - match(terms, terms)
  match(terms, blueprint$assign) + within_term * !pooled
}

coordinate_count <- function(coordinates) {
  length(coordinates$columns) + coordinates$intercept
}

slope_rows <- function(coordinates, values) {
  if (coordinates$intercept) values[-1, , drop = FALSE] else values
}

design_width <- function(coordinates) {
  length(coordinates$names) - coordinates$intercept
}

# The next three take a vector, or a matrix of columns, and return a matrix.

to_data_scale <- function(coordinates, theta) {
  theta <- as.matrix(theta)
  slopes <- slope_rows(coordinates, theta) / coordinates$scale
  recoded <- matrix(0, coordinates$width, ncol(theta))
  recoded[coordinates$columns, ] <- slopes
  rbind(
    if (coordinates$intercept) theta[1, ] - crossprod(coordinates$center, slopes),
    across_recoding(
      coordinates$recoding, recoded, design_width(coordinates), FALSE, map_times
    )
  )
}

# The transpose of to_data_scale(): it takes rows of the design, or gradients.
to_internal_dual <- function(coordinates, values) {
  values <- as.matrix(values)
  slopes <- recoded_slopes(coordinates, values, map_crossprod)
  if (!coordinates$intercept) {
    return(slopes / coordinates$scale)
  }
  centred <- slopes - outer(coordinates$center, values[1, ])
  rbind(values[1, ], centred / coordinates$scale, deparse.level = 0)
}

# The inverse of to_data_scale(), for coefficients that it can give.
to_internal_scale <- function(coordinates, beta) {
  beta <- as.matrix(beta)
  slopes <- recoded_slopes(coordinates, beta, map_solve)
  rbind(
    if (coordinates$intercept) beta[1, ] + crossprod(coordinates$center, slopes),
    slopes * coordinates$scale
  )
}

recoded_slopes <- function(coordinates, values, move) {
  across_recoding(
    coordinates$recoding, slope_rows(coordinates, values),
    design_width(coordinates), TRUE, move
  )[coordinates$columns, , drop = FALSE]
}

# What ls_read_design() takes.
design_spec <- function(coordinates, x) {
  list(
    x = recode_columns(coordinates$recoding, x), columns = coordinates$columns,
    center = coordinates$center, scale = coordinates$scale,
    intercept = coordinates$intercept
  )
}

# For parameters that are already as C wants them.
plain_coordinates <- function(names) {
  at <- seq_along(names)
  list(
    names = names, intercept = FALSE, recoding = list(), width = length(at),
    columns = at, source = at, center = numeric(length(at)), scale = rep(1, length(at))
  )
}
