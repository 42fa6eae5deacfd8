# Each task's intercept, which no penalty keeps finite.

task_intercepts <- function(model, problem) {
  rows <- stack_responses(problem[names(problem) != "x"])
  # This refuses a response that never varies.
  loss_start(problem$loss, rows)
  rows <- rows_to_fit(model, rows)
  members <- split(seq_along(rows$weights), task_cells(model, problem)$task)
  unname(vapply(members, \(at) loss_start(problem$loss, take_rows(rows, at))$intercept, 0))
}

# The weight of one observation.
unit_weight <- function(rows) mean(rows$weights / (rows[["trials"]] %||% 1))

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

note_unanimous_tasks <- function(loss, rows) {
  task_levels(rows$task)
  tasks <- unique(rows$task[unanimous_weight(loss, rows) > 0])
  if (length(tasks) > 0 && any(rows$y != rows$y[[1]])) {
    inform(
      "The response is ", if (is_binary(loss)) "all of one class" else "all zero", " in task ",
      quoted(tasks), ". Half an observation of another kind keeps each such intercept finite."
    )
  }
}

# Jeffreys's prior for the intercept of such a task.
#' @export
rows_to_fit.lambdastar_multitask <- function(model, problem) {
  total <- unanimous_weight(problem$loss, problem)
  at <- which(total > 0)
  if (length(at) > 0) {
    unit <- unit_weight(problem)
    problem$observed <- problem$y
    problem$y[at] <- (total[at] * problem$y[at] + unit / 2) / (total[at] + unit)
  }
  problem
}
