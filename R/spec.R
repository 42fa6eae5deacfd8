# A problem as the C core reads it (src/r/parts.h).

problem_spec <- function(problem, start = model_start(problem$model, problem)) {
  spec <- list(
    predictor = predictor_spec(problem$model, problem),
    loss = loss_spec(problem$loss, rows_to_fit(problem$model, problem)),
    penalties = penalty_specs(problem$penalty, problem),
    offset = if (!is.null(problem$offset)) loss_offset(problem$loss, problem$offset),
    start = start, control = problem$control
  )
  spec$plan <- problem_plan(problem, spec)
  check_side(spec$plan$side)
  spec
}
