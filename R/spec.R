# A problem as the C core reads it (src/r/parts.h). C plans the machinery, and calls `refuse_side`
# if that would be too large.

problem_spec <- function(problem, start = model_start(problem$model, problem)) {
  loss <- loss_spec(problem$loss, rows_to_fit(problem$model, problem))
  control <- problem$control
  each <- length(loss$w) / row_count(problem)
  spec <- list(
    predictor = predictor_spec(problem$model, problem), loss = loss,
    penalties = penalty_specs(problem$penalty, problem),
    offset = if (!is.null(problem$offset)) loss_offset(problem$loss, problem$offset),
    cluster = cluster_codes(problem), counts = rep(row_counts(problem), each),
    observations = observation_count(problem) * each,
    start = start, control = control, bfgs = control$hessian == "bfgs",
    factor_limit = min(control$factor_limit, .Machine$integer.max - 1),
    largest_side = largest_side, refuse_side = \(side, ...) check_side(side)
  )
  if (is_parted(problem)) with_passes(spec, problem) else spec
}
