#' What an observation is: clusters, copies and counts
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
#'
#' @section Repeated rows, and weights that count:
#' Without `cluster`, one rule says what repeated rows and whole-number weights stand for.
#' `print()` says what they were taken for, and [cross_validate()] and the intervals follow it.
#'
#' * Where rows' predictors could well coincide by chance, as in a table of factors, each row is
#'   an observation. So is each unit of whole-number `weights`, if rows do coincide and the
#'   response is of classes or repeated whole numbers. The fit is that of the table written out.
#' * Otherwise, rows with the same predictors are copies, and leave together: a bootstrap sample,
#'   an oversampled class, or one subject's start-stop intervals. A row leaves with all its weight.
#'   Chance is ruled out where independent terms would give under a thousandth of the coincidences.
#'   Copies that are under 5% of the rows are ignored. For tasks, a generative penalty
#'   and a custom model, copies must have the same response too.
#'
#' `cluster` overrides this: `cluster = seq_len(nrow(data))` makes each row one observation, as
#' survey weights need. A subject whose predictors change between intervals needs `cluster`.
#' @examples
#' by_row <- nic_alpha(weight ~ poly(Time, 3) * Diet, ChickWeight)
#' by_chick <- update(by_row, cluster = Chick)
#' c(by_row$lambda, by_chick$lambda)
#' confint(by_chick, "Diet3")
#'
#' # A table, with its counts as weights
#' nic_alpha(Survived ~ ., as.data.frame(Titanic)[1:4], binomial(), weights = c(Titanic))
#' @name clusters
NULL

# The unit that a criterion leaves out. Its kinds are "rows"; the user's "clusters"; the "counts" of
# a table; "copies" of rows, which C takes out as one heavier row; and "repeats" of a row's
# predictors with other responses, which are clusters to C.

read_unit <- function(rows) {
  cluster <- rows[["cluster"]]
  if (is.null(cluster)) {
    return(new_part("rows", "unit"))
  }
  check_complete(check_labels(cluster, "cluster"), "cluster")
  new_part("clusters", "unit")
}

# Repeated rows are copies if all but this share of them have the same response.
stray_share <- 0.01

# From what note_repeats() found, once the other parts are known.
settle_unit <- function(problem) {
  if (!is.null(problem[["cluster"]])) {
    return(problem)
  }
  if (isTRUE(problem[["is_table"]])) problem$unit <- new_part("counts", "unit")
  if (!is.null(problem[["copy"]])) {
    exact <- Reduce(with_values, problem[c("y", "offset")], problem$copy)
    repeated <- row_count(problem) - length(unique(problem$copy))
    differing <- repeated - (row_count(problem) - max(exact))
    # Where responses differ, those that agree may do so by chance, and are then no copies.
    kind <- if (differing > 0 && leaves_blocks(problem)) {
      "repeats"
    } else if (differing < stray_share * repeated) {
      "copies"
    }
    problem$copy <- if (!is.null(kind)) if (kind == "copies") exact else problem$copy
    problem$unit <- new_part(kind %||% "rows", "unit")
  }
  problem
}

# Whether blocks of rows can be left out, and at no great cost.
leaves_blocks <- function(problem) {
  needs <- unlist(lapply(problem_parts(problem), \(part) part_capabilities(part)$needs))
  is.null(problem[["task"]]) && !"single_rows" %in% needs
}

unit_kind <- function(problem) sub("lambdastar_", "", class(problem$unit)[[1]], fixed = TRUE)

#' @export
part_label.lambdastar_unit <- function(part) "leave-one-out"

#' @export
part_label.lambdastar_clusters <- function(part) "leave-one-cluster-out"

# The theory and the marginal likelihood take rows to be independent.
#' @export
part_capabilities.lambdastar_clusters <- function(part) {
  list(lacks = c("single_rows", "theory", "evidence"))
}

# Each row's unit, numbered in order of appearance.
unit_codes <- function(rows) {
  labels <- as.vector(unclass(rows[["cluster"]])) %||% rows[["copy"]]
  if (is.null(labels)) seq_len(row_count(rows)) else group_codes(labels)
}

# For C; NULL if single rows are left out.
cluster_codes <- function(problem) {
  if (!any(unit_kind(problem) == c("clusters", "repeats"))) {
    return(NULL)
  }
  codes <- unit_codes(problem)
  if (max(codes) < 2) {
    bad_input("cluster", "has only one value, so leaving it out would leave nothing to fit.")
  }
  codes
}

# The observations that each row stands for; NULL if that is 1.
row_counts <- function(problem) {
  w <- problem$weights
  switch(unit_kind(problem),
    counts = w,
    copies = w / stats::ave(w, problem$copy, FUN = sum)
  )
}

observation_count <- function(problem) {
  if (unit_kind(problem) == "counts") {
    return(sum(problem$weights))
  }
  copy <- problem[["copy"]]
  if (is.null(copy)) row_count(problem) else max(with_values(copy, unit_codes(problem)))
}

# For print(); NULL for plain rows.
describe_units <- function(problem) {
  units <- \(noun) counted(max(unit_codes(problem)), noun)
  switch(unit_kind(problem),
    counts = paste("the weights count", counted(observation_count(problem), "observation")),
    copies = paste("the rows are copies of", units("observation")),
    repeats = paste("rows with the same predictors are one of", units("cluster")),
    clusters = units("cluster")
  )
}

group_codes <- function(values) match(values, unique(values))
