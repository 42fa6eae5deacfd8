#' A quadratic penalty
#'
#' \deqn{r(\beta) = \beta^\top S \beta / 2,}{r(beta) = beta' S beta / 2,}
#' for any symmetric matrix \eqn{S} with no negative eigenvalue. It may be
#' singular: squared differences between neighbours, for example, ask for smooth
#' coefficients, and an infinite strength then fits within the null space.
#'
#' The matrix is on the data's scale, whatever `standardize` is, and leaves out
#' the intercept. With several classes or tasks it applies to each.
#'
#' In a [list][several_strengths] whose other penalties share columns with it,
#' an infinite strength is approximated by a very large one, and a constant
#' column has the coefficient 0 instead of following its neighbours.
#'
#' @param matrix \eqn{S}, with a row and a column for each column of the design.
#'   If it has column names, they are matched to the design's, and the columns
#'   that it does not name are not penalized.
#' @inherit penalty_ridge return
#' @examples
#' # A level for each year, with small second differences
#' years <- diag(length(Nile))
#' rough <- crossprod(diff(years, differences = 2))
#' fit <- nic_alpha(years, as.vector(Nile), penalty = penalty_quadratic(rough), criterion = "reml")
#' plot(Nile)
#' lines(as.vector(time(Nile)), fitted(fit), lwd = 2)
#' @export
penalty_quadratic <- function(matrix) {
  if (missing(matrix)) bad_input("matrix", "is missing.")
  check_side(NROW(matrix), "This quadratic penalty")
  matrix <- check_numbers(blaming("matrix", as.matrix(matrix)), "matrix")
  size <- sqrt(abs(diag(matrix)))
  if (nrow(matrix) != ncol(matrix) || any(abs(matrix - t(matrix)) > 1e-8 * outer(size, size))) {
    bad_input("matrix", "must be square and symmetric.")
  }
  names <- check_unique(colnames(matrix), "matrix")
  at <- unname(which(rowSums(matrix != 0) > 0))
  if (length(at) == 0) bad_input("matrix", "is all zero.")
  new_part(
    "quadratic", "penalty",
    names = names, width = ncol(matrix), at = at,
    axes = quadratic_axes(matrix[at, at, drop = FALSE])
  )
}

# S = U V diag(values) V' U. The diagonal U takes out the units, so that they do
# not decide which eigenvalues are zero. A diagonal S needs no `vectors`.
quadratic_axes <- function(matrix) {
  refuse <- function() bad_input("matrix", "must have no negative eigenvalue.")
  if (any(diag(matrix) <= 0)) refuse()
  units <- sqrt(unname(diag(matrix)))
  if (sum(matrix != 0) == nrow(matrix)) {
    return(list(units = units))
  }
  axes <- eigen(matrix / outer(units, units), symmetric = TRUE)
  values <- axes$values / axes$values[[1]]
  if (min(values) < -1e-8) refuse()
  null <- values <= max(50 * .Machine$double.eps, -2 * min(values))
  list(units = units, vectors = axes$vectors, values = replace(axes$values, null, 0))
}

#' @export
part_label.lambdastar_quadratic <- function(part) "a quadratic penalty"

#' @export
part_capabilities.lambdastar_quadratic <- function(part) {
  list(needs = c("linear", "dense"))
}

#' @export
penalty_columns.lambdastar_quadratic <- function(penalty, blueprint) {
  columns <- blueprint$names
  if (is.null(penalty$names) || identical(penalty$names, columns)) {
    if (penalty$width != length(columns)) {
      bad_input(
        "matrix", "has ", counted(penalty$width, "column"), ", but the design has ",
        length(columns), " without the intercept. Give one each, or name them."
      )
    }
    return(penalty$at)
  }
  at <- match(gsub("`", "", penalty$names), gsub("`", "", columns))
  if (anyNA(at)) {
    bad_input("matrix", "names ", quoted(penalty$names[is.na(at)]), ", which is no column.")
  }
  at[penalty$at]
}

# On its own axes the penalty is a ridge, and has all of a ridge's machinery.
#' @export
penalty_blocks.lambdastar_quadratic <- function(penalty, problem, taken) {
  from <- penalty_columns(penalty, problem$blueprint)
  axes <- penalty$axes
  if (is.null(axes$vectors) || any(from %in% taken)) {
    return(list())
  }
  map <- axes$vectors / axes$units
  null <- axes$values == 0
  free <- split_null_space(map[, null, drop = FALSE], problem$x[, from, drop = FALSE], problem)
  map <- cbind(map[, !null, drop = FALSE], free$seen)
  map <- map - free$unseen %*% crossprod(free$unseen, map)
  list(list(from = from, map = map, source = rep(from[[1]], ncol(map))))
}

# Directions that neither the penalty nor the data see must go, or their rounding
# would be fitted. The sum of a B-spline basis beside an intercept is one.
split_null_space <- function(null, x, problem) {
  if (ncol(null) == 0 || !all(is.finite(x))) {
    return(list(seen = null, unseen = null[, 0, drop = FALSE]))
  }
  sizes <- sqrt(colSums((abs(x) %*% abs(null))^2))
  null <- sweep(null, 2, replace(sizes, sizes == 0, 1), "/")
  centred <- is_centred(problem$model, problem)
  parts <- svd(scale(x %*% null, centred, FALSE), nu = 0, nv = ncol(null))
  seen <- seq_len(ncol(null)) <= sum(parts$d > 1e-9)
  turned <- null %*% parts$v
  list(
    seen = turned[, seen, drop = FALSE] * sqrt(sum(sizes^2)),
    unseen = qr.Q(qr(turned[, !seen, drop = FALSE]))
  )
}

#' @export
penalty_specs.lambdastar_quadratic <- function(penalty, problem) {
  from <- penalty_columns(penalty, problem$blueprint)
  model <- problem$model
  coordinates <- model$coordinates
  axes <- penalty$axes
  if (is_on_axes(axes, from, coordinates$recoding)) {
    return(list(list(kind = "ridge", diagonal = quadratic_diagonal(axes, from, model))))
  }
  count <- coordinate_count(coordinates)
  later <- later_thresholds(model)
  outputs <- (length(per_parameter(model, numeric(count))) - later) / max(count, 1)
  check_side(count * outputs)
  slopes <- slope_rows(coordinates, to_data_scale(coordinates, diag(count)))
  root <- slopes[from, , drop = FALSE] * axes$units
  if (!is.null(axes$vectors)) {
    root <- (sqrt(axes$values) * crossprod(axes$vectors, root))[axes$values > 0, , drop = FALSE]
  }
  root <- diag(outputs) %x% root
  list(list(kind = "quadratic", root = cbind(root, matrix(0, nrow(root), later))))
}

is_on_axes <- function(axes, from, recoding) {
  if (is.null(axes$vectors)) {
    return(!any(from %in% recoded_from(recoding)))
  }
  any(vapply(recoding, \(block) !is.null(block$source) && identical(block$from, from), NA))
}

# The penalty's curvature in each parameter, where these are its axes.
quadratic_diagonal <- function(axes, from, model) {
  coordinates <- model$coordinates
  diagonal <- numeric(length(coordinates$source))
  inside <- which(coordinates$source %in% from)
  diagonal[inside] <- if (is.null(axes$vectors)) {
    axes$units[match(coordinates$source[inside], from)]^2
  } else {
    axes$values[seq_along(inside)]
  }
  per_parameter(model, c(if (coordinates$intercept) 0, diagonal / coordinates$scale^2))
}
