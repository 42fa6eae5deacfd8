#' Repeated measures and other clusters
#'
#' Rows from one subject, site or family are alike, so a row that is left out alone
#' is predicted too well by the others, and the chosen penalty is too weak. With
#' `cluster`, the criterion leaves out all of a cluster's rows together, and judges
#' a fit by how it would predict a new cluster. This is exact for squared loss, and
#' one Newton step otherwise.
#'
#' In `y ~ .` the column of clusters is also a predictor, unless you take it away,
#' as in `y ~ . - id`.
#'
#' At a given `lambda`, clusters change no coefficient. They change `fitted(loo =
#' TRUE)`, the folds of [cross_validate()], and every standard error and interval, which
#' take the clusters as the independent units: see [confint.lambdastar()].
#'
#' A coefficient that is not penalized, and that one cluster alone determines, is
#' refitted to that cluster when it is left out.
#'
#' The asymptotic theory and the marginal likelihood take rows as independent, so
#' [plugin_ridge()] and `criterion = "reml"` refuse clusters.
#' @examples
#' by_row <- nic_alpha(weight ~ poly(Time, 3) * Diet, ChickWeight)
#' by_chick <- update(by_row, cluster = Chick)
#' c(by_row$lambda, by_chick$lambda)
#' confint(by_chick, "Diet3")
#' @name clusters
NULL

# The unit that a criterion leaves out: a row, or a cluster of rows.

read_unit <- function(rows) {
  cluster <- rows[["cluster"]]
  if (is.null(cluster)) {
    return(new_part("rows", "unit"))
  }
  check_complete(check_labels(cluster, "cluster"), "cluster")
  new_part("clusters", "unit")
}

#' @export
part_label.lambdastar_rows <- function(part) "leave-one-out"

#' @export
part_label.lambdastar_clusters <- function(part) "leave-one-cluster-out"

# The theory and the marginal likelihood take rows to be independent.
#' @export
part_capabilities.lambdastar_clusters <- function(part) {
  list(lacks = c("single_rows", "theory", "evidence"))
}

# NULL if single rows are left out.
cluster_codes <- function(problem) {
  if (is.null(problem[["cluster"]])) {
    return(NULL)
  }
  codes <- unit_codes(problem)
  if (max(codes) < 2) {
    bad_input("cluster", "has only one value, so leaving it out would leave nothing to fit.")
  }
  codes
}

observation_count <- function(problem) row_count(problem)

# Each row's unit, numbered in order of appearance.
unit_codes <- function(rows) {
  group_codes(as.vector(unclass(rows[["cluster"]])) %||% seq_len(row_count(rows)))
}

group_codes <- function(values) match(values, unique(values))
