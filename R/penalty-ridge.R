#' The ridge penalty
#'
#' The default penalty:
#' \deqn{r(\theta) = \sum_j f_j s_j^2 (\theta_j - t_j)^2 / 2,}{
#'   r(theta) = sum_j f_j s_j^2 (theta_j - t_j)^2 / 2,}
#' with \eqn{t} the `target`, \eqn{f} the `factor`, and \eqn{s_j} the standard
#' deviation of column \eqn{j}, or 1 if the fit has `standardize = FALSE`. The
#' intercept is never penalized.
#'
#' @section Factors:
#' In a formula, the levels of a factor are shrunk towards their mean, so
#' predictions do not depend on which level is the reference. This holds for
#' interactions too. A factor with \eqn{L} levels and effects \eqn{\beta_l} has
#' the penalty \eqn{s^2 \frac{L}{L - 1} \sum_l (\beta_l - \bar\beta)^2 / 2}{
#' s^2 L / (L - 1) sum_l (beta_l - mean(beta))^2 / 2}, with one scale \eqn{s}
#' for the term. With two levels that is the penalty of a 0/1 column.
#'
#' Giving the columns of one factor different `factor` or `groups` singles out
#' its levels, so the columns are then penalized as they are coded.
#'
#' @section Unlike terms:
#' One strength suits terms that are alike. So where a fitter is given a formula and no `penalty`,
#' two kinds of term get strengths of their own, and `fit$lambda` is a named vector:
#'
#' * A factor, or an interaction of factors, with ten or more columns. If there are more than five,
#'   they share the strength `factors`.
#' * The curvature of bases from [poly()], [splines::ns()] and [splines::bs()], as `curves`. Each
#'   basis's straight line is penalized as a plain column is, so the basis shrinks towards its line.
#'
#' The rest have the strength `other`. `penalty = penalty_ridge()` gives one strength to all.
#'
#' @section Groups:
#' With `groups`, each group of columns has its own strength, and `fit$lambda`
#' is a vector named by group. See [several_strengths] for how they are tuned.
#'
#' @param target What the coefficients are shrunk towards, on the data's scale
#'   and without the intercept.
#' @param factor How much each column is penalized, relative to the others. Use
#'   0 to leave one unpenalized.
#'
#'   Both take one value for all columns, one for each, or values named by term
#'   or column. Columns that are not named keep the default.
#' @param groups The group of each column: one label for each, or labels named
#'   by term or column. Columns that are not named form the group `"other"`.
#'   `groups = "terms"` makes a group of each term of the formula.
#' @return A penalty, for the `penalty` argument of [nic_alpha()] and the other
#'   fitting and theory functions.
#' @examples
#' # Leave weight unpenalized, and shrink horsepower towards an earlier estimate
#' penalty <- penalty_ridge(target = c(hp = -0.03), factor = c(wt = 0))
#' coef(nic_alpha(mpg ~ wt + hp + qsec, data = mtcars, penalty = penalty))
#'
#' # One strength for the car's size, one for its engine, and one for the rest
#' groups <- c(wt = "size", disp = "size", hp = "engine", cyl = "engine", carb = "engine")
#' nic_alpha(mpg ~ ., data = mtcars, penalty = penalty_ridge(groups = groups))$lambda
#' @export
penalty_ridge <- function(target = 0, factor = 1, groups = NULL) {
  new_part(
    "ridge", "penalty",
    target = check_numbers(target, "target"),
    factor = check_numbers(
      factor, "factor", "finite numbers, none negative", \(x) is.finite(x) & x >= 0
    ),
    groups = if (!is.null(groups)) check_groups(groups)
  )
}

check_groups <- function(groups) {
  is_labels <- is_categorical(groups) || is.numeric(groups)
  if (!is_labels || length(groups) == 0 || anyNA(groups) || any(groups == "")) {
    bad_input("groups", "must be a vector of labels, none missing or empty.")
  }
  groups
}

# The group of each column, as a factor. Text keeps the order that it came in.
column_groups <- function(groups, blueprint) {
  if (identical(groups, "terms")) groups <- term_labels(blueprint)
  order <- as.character(unique(if (is.character(groups)) groups else sort(groups)))
  labels <- per_column(setNames(as.character(groups), names(groups)), blueprint, "groups", "other")
  factor(labels, intersect(c(order, "other"), labels))
}

#' @export
part_label.lambdastar_ridge <- function(part) {
  if (is.null(part$groups)) "a ridge penalty" else "a ridge penalty in groups"
}

# A target shared by all classes would cancel out of their probabilities.
#' @export
part_capabilities.lambdastar_ridge <- function(part) {
  list(needs = if (any(part$target != 0)) "one_output")
}

#' @export
penalty_coding.lambdastar_ridge <- function(penalty, blueprint) {
  factor <- per_column(penalty$factor, blueprint, "factor", 1)
  groups <- if (!is.null(penalty$groups)) column_groups(penalty$groups, blueprint)
  split <- splits_a_factor(factor, blueprint) || splits_a_factor(groups, blueprint)
  if (split) "given" else "orthonormal"
}

#' @export
penalty_columns.lambdastar_ridge <- function(penalty, blueprint) {
  which(per_column(penalty$factor, blueprint, "factor", 1) > 0)
}

#' @export
penalty_specs.lambdastar_ridge <- function(penalty, problem) {
  factor <- per_column(penalty$factor, problem$blueprint, "factor", 1)
  target <- internal_target(penalty$target, problem)
  ridge_on <- function(columns) {
    diagonal <- per_coordinate(factor * columns, problem$model)
    list(kind = "ridge", diagonal = diagonal, target = target)
  }
  if (is.null(penalty$groups) || length(factor) == 0) {
    return(list(ridge_on(TRUE)))
  }
  groups <- column_groups(penalty$groups, problem$blueprint)
  check_side(nlevels(groups), "A strength for each of these groups")
  check_entries(nlevels(groups), length(groups))
  lapply(setNames(seq_len(nlevels(groups)), levels(groups)), \(at) ridge_on(unclass(groups) == at))
}

internal_target <- function(target, problem) {
  if (identical(target, 0)) {
    return(NULL)
  }
  coordinates <- problem$model$coordinates
  slopes <- per_column(target, problem$blueprint, "target", 0)
  theta <- to_internal_scale(coordinates, c(if (coordinates$intercept) 0, slopes))
  if (coordinates$intercept) theta[[1]] <- 0
  per_parameter(problem$model, as.vector(theta))
}
