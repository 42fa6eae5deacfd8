# The fold of each fitted row, drawn or as given.

read_folds <- function(folds, problem) {
  folds <- if (length(folds) == 1) {
    draw_folds(check_count(folds, "folds", 2), problem)
  } else {
    given_folds(folds, problem)
  }
  if (length(unique(folds)) < 2) {
    bad_input("folds", "puts every row in one fold, which leaves none to fit.")
  }
  folds
}

# Deals the units out like cards, one stratum after another. A cluster counts in
# the rarest stratum that it has a row in.
draw_folds <- function(count, problem) {
  unit <- unit_codes(problem)
  stratum <- fold_strata(problem)
  rarest_first <- order(tabulate(stratum)[stratum])
  leader <- rarest_first[match(seq_len(max(unit)), unit[rarest_first])]
  dealt <- order(stratum[leader], sample.int(length(leader)))
  ((order(dealt) - 1L) %% count + 1L)[unit]
}

# Numbered so that the strata of one task are neighbours, and are dealt in a run.
fold_strata <- function(problem) {
  class <- as.integer(factor(fold_classes(problem$loss, problem)))
  task <- group_codes(problem[["task"]] %||% 1)
  as.integer(factor(task * max(class) + class))
}

# The kind of response in each row, where folds should share the kinds evenly.
fold_classes <- function(loss, problem) UseMethod("fold_classes")

#' @export
fold_classes.default <- function(loss, problem) rep(1, row_count(problem))

#' @export
fold_classes.lambdastar_family <- function(loss, problem) {
  if (is_binary(loss)) problem$y > 0.5 else NextMethod()
}

given_folds <- function(folds, problem) {
  if (!is.atomic(folds) || NCOL(folds) != 1) {
    bad_input("folds", "must be a count, or a vector with the fold of each row.")
  }
  n <- complete_row_count(problem)
  missing <- problem$na.action
  if (length(missing) > 0 && length(folds) == n + length(missing)) folds <- folds[-missing]
  folds <- check_rows(folds, n, "folds")[setdiff(seq_len(n), problem$weightless$at)]
  if (anyNA(folds)) bad_input("folds", "has NA for a row that was fitted.")
  check_whole_clusters(folds, problem[["cluster"]])
  unname(folds)
}

check_whole_clusters <- function(folds, cluster) {
  split <- which(folds[seq_along(cluster)] != folds[match(cluster, cluster)])
  if (length(split) > 0) {
    bad_input("folds", "splits a cluster, at row ", split[[1]], ". Keep each in one fold.")
  }
}
