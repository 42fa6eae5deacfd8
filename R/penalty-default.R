# The fitters' default penalty for a formula: a ridge, in which terms that are not like the others
# have strengths of their own.

# A term of factors with this many columns can outvote the rest in a common strength.
many_levels <- 10

# Each strength takes time to tune, so beyond this many such terms share one.
most_factor_strengths <- 5

# How much more a basis's curvature is penalized than its line: as a second harmonic beside a first.
curvature_factor <- 4

# NULL where the plain default serves.
ridge_for_terms <- function(problem) {
  blueprint <- problem$blueprint
  assign <- blueprint[["assign"]]
  if (!inherits(problem$model, "lambdastar_linear") || is.null(assign)) {
    return(NULL)
  }
  has_level <- problem$intercept || lacks_capability(problem$loss, "row_sum")
  lines <- if (has_level && !isFALSE(problem$standardize)) basis_lines(blueprint)
  curved <- assign %in% names(lines) & duplicated(assign)
  large <- blueprint$factor_terms[tabulate(assign)[blueprint$factor_terms] >= many_levels]
  is_large <- assign %in% large
  if (!any(curved, is_large)) {
    return(NULL)
  }
  groups <- replace(rep("other", length(assign)), curved, "curves")
  few <- length(large) <= most_factor_strengths
  groups[is_large] <- if (few) term_labels(blueprint)[is_large] else "factors"
  penalty <- penalty_ridge(factor = ifelse(curved, curvature_factor, 1), groups = groups)
  penalty$lines <- lines
  if (any(curved) || any(groups != groups[[1]])) penalty
}

# For each spline or polynomial basis that interacts with nothing, the coefficients that give a
# straight line in its variable; named by the term's number.
basis_lines <- function(blueprint) {
  wide <- names(blueprint$widths)[blueprint$widths > 1]
  if (length(wide) == 0) {
    return(NULL)
  }
  terms <- blueprint$terms
  uses <- variable_uses(blueprint)
  lines <- list()
  for (at in which(rownames(uses) %in% wide & rowSums(uses) == 1)) {
    term <- which(uses[at, ])
    if (sum(uses[, term]) > 1) next
    call <- attr(terms, "predvars")[[at + 1]]
    lines[[paste(term)]] <- basis_line(call, blueprint$widths[[rownames(uses)[[at]]]], terms)
  }
  lines
}

# NULL for any other matrix.
basis_line <- function(call, width, terms) {
  if (!is.call(call)) {
    return(NULL)
  }
  if (deparse1(call[[1]]) %in% c("poly", "stats::poly")) {
    return(if (length(all.vars(call)) == 1) diag(width)[, 1])
  }
  ends <- call[["Boundary.knots"]]
  if (!is.numeric(ends) || is.null(call[["knots"]])) {
    return(NULL)
  }
  knots <- sort(c(ends, call$knots))
  call[[2]] <- stats::approx(knots, n = 4 * width)$y
  line <- lm.fit(cbind(1, eval(call, environment(terms))), call[[2]])$coefficients[-1]
  unname(replace(line, is.na(line), 0))
}

# Recodes each basis as its line, and then uncorrelated departures from that.
#' @export
penalty_blocks.lambdastar_ridge <- function(penalty, problem, taken) {
  blocks <- lapply(names(penalty[["lines"]]), function(term) {
    from <- which(problem$blueprint$assign == term)
    x <- as.matrix(problem$x[, from, drop = FALSE])
    if (any(from %in% taken) || !all(is.finite(x))) {
      return(NULL)
    }
    covariance <- if (is_parted(problem)) {
      parted_covariance(problem)[from, from]
    } else {
      stats::cov.wt(x, problem$weights)$cov
    }
    map <- line_and_departures(covariance, penalty$lines[[term]])
    list(from = from, map = map, source = from[seq_len(ncol(map))])
  })
  blocks[lengths(blocks) > 0]
}

line_and_departures <- function(covariance, line) {
  units <- sqrt(replace(diag(covariance), !is_positive(diag(covariance)), 1))
  axes <- eigen(replace(covariance, is.na(covariance), 0) / outer(units, units), symmetric = TRUE)
  kept <- axes$values > 1e-14 * max(axes$values[[1]], 1)
  if (!any(kept)) {
    return(diag(length(line)))
  }
  root <- sqrt(axes$values[kept])
  vectors <- axes$vectors[, kept, drop = FALSE]
  turn <- qr.Q(qr(root * crossprod(vectors, units * line)), complete = TRUE)
  (vectors / units) %*% (turn / root)
}
