# Ridges on separate columns can each be rotated onto their own principal axes
# (src/solve/rotation.h), which shrinks a wide group to n columns whatever the loss.
plan_group_rotation <- function(plan, problem) {
  spec <- problem$spec
  ridges <- spec$penalties
  alike <- function(ridge) ridge$kind == "ridge" && identical(ridge$target, ridges[[1]]$target)
  is_linear <- one_output(spec$predictor)$kind == "linear"
  if (!is_linear || plan$curvature == "wide" || !all(vapply(ridges, alike, NA))) {
    return(plan)
  }
  columns <- coordinate_count(problem$model$coordinates)
  groups <- lapply(ridges, \(ridge) which(ridge$diagonal[seq_len(columns)] > 0))
  saved <- sum(pmax(lengths(groups) - row_count(problem), 0))
  if (saved > 0 && !anyDuplicated(unlist(groups))) {
    plan[c("rotate", "side")] <- list(TRUE, plan$side / columns * (columns - saved))
  }
  plan
}
