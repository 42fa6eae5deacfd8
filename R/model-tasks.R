# A linear predictor for each task, on coordinates that all tasks share.
#
# The model is `wide` if its tasks are the columns of a matrix response. Its
# `layout` of theta is that of src/model/predictor_tasks.h: whether the tasks have `own` slopes,
# the `axes` along which they share, and whether their intercepts have a common level. A `shape`
# (task-shape.R) sets it.

with_tasks <- function(model, loss, rows) {
  wide <- inherits(loss, "lambdastar_responses")
  if (!wide && is.null(rows[["task"]])) {
    return(model)
  }
  if (!inherits(model, "lambdastar_linear")) {
    abort("unsupported", "Cannot combine tasks with ", part_label(model), ".")
  }
  new_part("multitask", "model", wide = wide)
}

#' @export
part_label.lambdastar_multitask <- function(part) {
  if (is.null(part$levels)) "tasks" else counted(length(part$levels), "linear task")
}

#' @export
part_capabilities.lambdastar_multitask <- function(part) {
  list(
    needs = c(
      "one_output", "row_sum", "dense",
      if (part$wide) "single_rows"
    ),
    lacks = "one_output"
  )
}

#' @export
default_penalty.lambdastar_multitask <- function(model) penalty_tasks()

#' @export
prepare_model.lambdastar_multitask <- function(model, problem) {
  model$levels <- if (model$wide) colnames(problem$y) else task_levels(problem$task)
  model$coordinates <- prepare_model(read_model(NULL), problem)$coordinates
  model$intercepts <- NULL
  lay_out(model, NULL)
}

# Numbers name the same task whether they are stored as integers or not.
task_labels <- function(task) {
  task <- read_labels(task, "task")
  if (is.numeric(task)) as.double(task) else task
}

task_levels <- function(task) levels(factor(check_complete(task_labels(task), "task")))

task_count <- function(model) length(model$levels)

slope_count <- function(model) length(model$coordinates$columns)

# The `row` of x and the `task` behind each entry of eta. A row of weight zero may
# belong to a task that was not fitted.
task_cells <- function(model, rows) {
  row <- seq_len(nrow(rows$x))
  if (is.null(rows[["task"]])) {
    tasks <- seq_along(model$levels)
    return(list(row = rep(row, length(tasks)), task = rep(tasks, each = length(row))))
  }
  labels <- as.character(task_labels(rows$task))
  task <- match(labels, model$levels)
  unseen <- is.na(task) & !is.na(labels)
  if (any(unseen) && is.null(rows[["at"]])) {
    bad_input("task", "has ", quoted(unique(labels[unseen])), ", which the fit has not seen.")
  }
  list(row = row, task = task)
}

#' @export
predictor_spec.lambdastar_multitask <- function(model, problem) {
  task <- task_cells(model, problem)$task
  rows <- order(task)
  x <- if (model$wide) problem$x else problem$x[rows, , drop = FALSE]
  list(
    kind = "tasks", design = replace(design_spec(model$coordinates, x), "intercept", FALSE),
    rows = rows, sizes = as.double(tabulate(task)), same_rows = model$wide,
    intercept = problem$intercept, own = model$layout$own, axes = model$layout$axes,
    has_level = model$layout$has_level
  )
}

#' @export
model_start.lambdastar_multitask <- function(model, problem) {
  start <- numeric(length(model$layout$diagonal))
  if (problem$intercept) {
    intercepts <- model[["intercepts"]] %||% own_intercepts(model, problem)
    level <- model$layout$has_level * mean(intercepts)
    start[[length(start)]] <- level
    start[seq(1, by = own_width(model), along.with = intercepts)] <- intercepts - level
  } else if (!loss_start(problem$loss, stack_responses(problem))$zero_is_valid) {
    abort("no_fit", "There is no fit: ", failures[["not_finite"]])
  }
  start
}

# Shrinking the intercepts is no gain from the predictors.
#' @export
model_baseline.lambdastar_multitask <- function(model, problem) {
  baseline <- NextMethod()
  if (model$layout$has_level) prepare_problem(baseline, penalty_tasks()) else baseline
}

# The parameters that each task has to itself.
own_width <- function(model) {
  model$coordinates$intercept + model$layout$own * slope_count(model)
}

#' @export
per_parameter.lambdastar_multitask <- function(model, values) rep(values, task_count(model))

# From columns of theta to each task's internal coefficients, as a column for each
# task and column of theta.
spread_over_tasks <- function(model, theta) {
  theta <- as.matrix(theta)
  axes <- model$layout$axes
  d <- slope_count(model)
  owned <- own_width(model) * task_count(model)
  internal <- matrix(0, coordinate_count(model$coordinates), task_count(model) * ncol(theta))
  internal[seq_len(own_width(model)), ] <- theta[seq_len(owned), ]
  slopes <- model$coordinates$intercept + seq_len(d)
  shared <- theta[owned + seq_len(d * ncol(axes)), , drop = FALSE]
  internal[slopes, ] <- internal[slopes, ] + as.vector(mix_blocks(shared, axes, d))
  if (model$layout$has_level) {
    internal[1, ] <- internal[1, ] + rep(theta[nrow(theta), ], each = task_count(model))
  }
  internal
}

# The transpose of spread_over_tasks().
gather_from_tasks <- function(model, internal) {
  columns <- ncol(internal) / task_count(model)
  slopes <- matrix(slope_rows(model$coordinates, internal), ncol = columns)
  rbind(
    matrix(internal[seq_len(own_width(model)), ], ncol = columns),
    mix_blocks(slopes, t(model$layout$axes), slope_count(model)),
    if (model$layout$has_level) colSums(matrix(internal[1, ], ncol = columns))
  )
}

task_coefficient_names <- function(model) block_names(model$levels, model$coordinates$names)

#' @export
model_coefficients.lambdastar_multitask <- function(model, theta) {
  beta <- to_data_scale(model$coordinates, spread_over_tasks(model, theta))
  dimnames(beta) <- list(model$coordinates$names, model$levels)
  beta
}

#' @export
model_map.lambdastar_multitask <- function(model, theta) {
  beta <- to_data_scale(model$coordinates, spread_over_tasks(model, theta))
  matrix(beta, ncol = NCOL(theta), dimnames = list(task_coefficient_names(model), NULL))
}

#' @export
model_map_dual.lambdastar_multitask <- function(model, values) {
  by_task <- matrix(values, length(model$coordinates$names))
  gather_from_tasks(model, to_internal_dual(model$coordinates, by_task))
}

#' @export
model_map_inverse.lambdastar_multitask <- function(model) {
  each <- model_map_inverse.lambdastar_linear(model)
  inverse <- gather_from_tasks(model, matrix(diag(task_count(model)) %x% each, nrow(each)))
  # Where tasks have their own slopes, those alone can give any coefficients.
  if (model$layout$own) inverse[-seq_len(own_width(model) * task_count(model)), ] <- 0
  if (model$layout$has_level) inverse[nrow(inverse), ] <- 0
  colnames(inverse) <- task_coefficient_names(model)
  inverse
}

#' @export
model_eta.lambdastar_multitask <- function(model, fit, rows) {
  intercept <- model$coordinates$intercept
  if (is.null(rows[["task"]])) {
    return(linear_eta(fit$coefficients, rows$x, intercept))
  }
  eta <- rep(NA_real_, nrow(rows$x))
  members <- split(seq_along(eta), task_cells(model, rows)$task)
  for (k in names(members)) {
    x <- rows$x[members[[k]], , drop = FALSE]
    eta[members[[k]]] <- linear_eta(fit$coefficients[, as.integer(k)], x, intercept)
  }
  eta
}

#' @export
model_gradients.lambdastar_multitask <- function(model, fit, rows) {
  cells <- task_cells(model, rows)
  count <- task_count(model)
  check_entries(length(cells$row), length(fit$coefficients))
  features <- model_gradients.lambdastar_linear(model, fit, rows)
  internal <- matrix(0, nrow(features), count * length(cells$row))
  known <- which(!is.na(cells$task))
  internal[, count * (known - 1) + cells$task[known]] <- features[, cells$row[known]]
  gather_from_tasks(model, internal)
}
