# Which C machinery solves a problem. Each part has its say by part_plan(), and this
# file has the steps that several of them share.

# Names the machinery, and the `side` of the largest matrix that it factors. `ray`
# is the tuner for one common multiple of the strengths; `tuner`, if set, tunes
# them apart, against a `tension`. The default suits any smooth problem; each part
# may improve on it.
problem_plan <- function(problem, spec) {
  plan <- list(
    solver = "newton", curvature = "dense", leave_out = "rows", ray = "ray",
    tension = 0, rotate = FALSE, side = length(spec$start)
  )
  problem$spec <- spec
  for (part in problem_parts(problem)[c("model", "loss", "unit", "penalty", "storage")]) {
    plan <- part_plan(part, plan, problem)
  }
  if (problem$control$hessian == "bfgs") plan <- plan_bfgs(plan)
  if (length(spec$penalties) > 1) plan <- plan_several(plan, problem)
  if (suits_forecasts(plan, problem)) plan$ray <- "guided"
  plan
}

# BFGS learns from the steps of a solver that follows the gradient.
plan_bfgs <- function(plan) {
  follows_gradient <- plan$solver %in% c("newton", "two_starts")
  if (follows_gradient && plan$curvature == "dense") plan$curvature <- "bfgs"
  plan
}

# A forecast (src/tune/tuner_forecast.h) needs a convex objective that is nearly
# quadratic, and enough rows to make the criterion smooth.
suits_forecasts <- function(plan, problem) {
  spec <- problem$spec
  row_count(problem) >= 500 && all(
    plan$ray == "ray", plan$curvature == "dense", is.null(plan[["cluster"]]),
    !is.null(one_output(spec$predictor)$center), penalty_kinds(spec) == "ridge"
  )
}

penalty_kinds <- function(spec) vapply(spec$penalties, `[[`, "", "kind")

# The predictor that a stacked one repeats for each output; any other as it is.
one_output <- function(predictor) predictor[["each"]] %||% predictor

# One ridge on a dense design can be rotated onto its principal axes, which
# shrinks a wide problem to n columns and solves a squared loss outright.
plan_rotation <- function(plan, problem) {
  spec <- problem$spec
  if (one_output(spec$predictor)$kind != "linear" || length(spec$penalties) > 1) {
    return(plan)
  }
  n <- row_count(problem)
  columns <- coordinate_count(problem$model$coordinates)
  spectral <- spec$loss$kind == "squared" && plan$leave_out == "rows"
  if (spectral) plan$solver <- plan$curvature <- "spectral"
  plan$rotate <- spectral || columns > n
  if (columns > n) {
    plan$side <- max(plan$side / columns * n, sum(spec$penalties[[1]]$diagonal == 0))
  }
  plan
}

# A loss with a leave-out of its own keeps it.
plan_blocks <- function(plan) {
  if (plan$leave_out == "rows") plan$leave_out <- "blocks"
  plan
}

plan_several <- function(plan, problem) {
  spec <- problem$spec
  kinds <- penalty_kinds(spec)
  exact <- is_plain_glm(plan, problem) && all(kinds %in% c("ridge", "quadratic"))
  plan$tuner <- plan$tuner %||% if (exact) "gradient" else "differences"
  plan$tension <- strength_tension(problem, length(kinds))
  if (exact && all(kinds == "ridge")) plan <- plan_wide(plan, spec, row_count(problem))
  plan_group_rotation(plan, problem)
}

# The prior precision of each log strength about the common one. It is 0 with 25 rows or
# clusters for each ratio of strengths, and 1 with half as many. inst/bench/groups.R
# measures what it gains.
strength_tension <- function(problem, count) {
  min(max(25 * (count - 1) / max(unit_codes(problem)) - 1, 0), 1)
}

# Whether H is X' diag(l2) X plus the penalties', and rows are left out singly.
is_plain_glm <- function(plan, problem) {
  problem$spec$predictor$kind == "linear" && plan$leave_out == "rows" &&
    plan$curvature == "dense" && !lacks_capability(problem$loss, "row_sum")
}

plan_wide <- function(plan, spec, n) {
  if (length(spec$start) > n && is_convex(spec$loss)) {
    penalized <- Reduce(`+`, lapply(spec$penalties, `[[`, "diagonal")) > 0
    plan$curvature <- "wide"
    plan$side <- max(n, sum(!penalized))
  }
  plan
}

# Whether H is J' W J plus a diagonal, with one weight for each row and none negative.
suits_row_forms <- function(plan, spec) {
  diagonal <- penalty_kinds(spec) %in% c("ridge", "lasso")
  plan$leave_out == "rows" && spec$predictor$kind %in% c("linear", "sparse") &&
    all(diagonal) && is_convex(spec$loss)
}

# Whether no row's loss ever curves downwards in eta.
is_convex <- function(loss_spec) {
  loss_spec$kind %in% c("squared", "logistic", "poisson") ||
    any(paste(loss_spec$variance, loss_spec$link) %in% convex_families)
}

convex_families <- c("mu(1-mu) probit", "mu(1-mu) cloglog", "mu^2 log", "mu+mu^2/theta log")
