# The tasks' intercepts: shrunk towards a common level, or else free.

# The columns of a matrix response are different things, with no level in common.
shrinks_intercepts <- function(penalty, problem) {
  isTRUE(penalty$shrink_intercepts) && problem$intercept && !problem$model$wide &&
    task_count(problem$model) > 1
}

# What a matrix of strengths carries for them.
intercept_strength <- function(lambda, precision, problem) {
  pull <- attr(lambda, "intercepts") %||% 0
  pins_slopes <- all(diag(precision) == Inf)
  is_valid <- \(x) x >= 0 & (x < Inf | pins_slopes) & (x == 0 | !problem$model$wide)
  wanted <- "one finite number that is not negative, and 0 for a matrix response"
  check_numbers(pull, "attr(lambda, \"intercepts\")", wanted, is_valid, 1)
}

# Where a fit starts.
own_intercepts <- function(model, problem) {
  # This refuses a response that never varies.
  loss_start(problem$loss, stack_responses(problem[names(problem) != "x"]))
  rows <- stack_responses(with_half_observations(problem[names(problem) != "x"]))
  members <- split(seq_along(rows$weights), task_cells(model, problem)$task)
  unname(vapply(members, \(at) loss_start(problem$loss, take_rows(rows, at))$intercept, 0))
}

# The weight of one observation.
unit_weight <- function(rows) {
  sum(rows$weights / (rows[["trials"]] %||% 1)) / observation_count(rows)
}

# For each row, its task's total weight if that task's response is all at one end
# of the family's range, and otherwise 0.
unanimous_weight <- function(loss, rows) {
  if (!rows$intercept || is.null(rows[["task"]]) || is.null(loss[["family"]]) ||
    identical(loss$native$variance, "constant")) {
    return(0)
  }
  task <- group_codes(rows$task)
  sums <- rowsum(cbind(rows$weights, rows$weights * rows$y), task)
  at_end <- sums[, 2] == 0 | (is_binary(loss) & sums[, 2] == sums[, 1])
  (sums[, 1] * at_end)[task]
}

note_unanimous_tasks <- function(problem) {
  tasks <- unique(problem[["task"]][unanimous_weight(problem$loss, problem) > 0])
  if (length(tasks) > 0 && !problem$model$layout$has_level) {
    inform(
      "The response is ", if (is_binary(problem$loss)) "all of one class" else "all zero",
      " in task ", quoted(tasks),
      ". Half an observation of another kind keeps each such intercept finite."
    )
  }
}

#' @export
rows_to_fit.lambdastar_multitask <- function(model, problem) {
  if (model$layout$has_level) problem else with_half_observations(problem)
}

# Jeffreys's prior keeps the free intercept of such a task finite.
with_half_observations <- function(problem) {
  total <- unanimous_weight(problem$loss, problem)
  at <- which(total > 0)
  if (length(at) > 0) {
    unit <- unit_weight(problem)
    problem$observed <- problem$y
    problem$y[at] <- (total[at] * problem$y[at] + unit / 2) / (total[at] + unit)
  }
  problem
}
