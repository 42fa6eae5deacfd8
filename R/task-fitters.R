# What the three fitters do with penalty_tasks().

#' @export
pose_strengths.lambdastar_tasks <- function(penalty, problem, lambda, rule) {
  if (is.matrix(lambda)) {
    return(pose_precision(problem, read_precision(lambda, problem$model$levels)))
  }
  wanted <- "one number that is not negative, or a matrix with a row for each task"
  strength <- check_numbers(lambda %||% 1, "lambda", wanted, \(x) x >= 0, 1)
  shape <- fixed_shape(penalty, problem$model) %||% if (is_positive(strength)) {
    shared_shape(penalty, problem, if (is.null(lambda)) rule else tuned_rule())
  } else {
    separate_shape(task_count(problem$model))
  }
  pose_shape(problem, shape, strength)
}

pose_shape <- function(problem, shape, strength = 1) {
  problem$model <- with_shape(problem$model, shape)
  list(problem = problem, spec = problem_spec(problem), strengths = strength)
}

task_covariance <- function(fit) {
  model <- fit$problem$model
  shape_matrix(model$shape, 1 / shape_strengths(model$shape, fit$strengths), model$levels)
}

read_precision <- function(lambda, levels) {
  if (is.numeric(lambda) && any(is.infinite(lambda) & row(lambda) != col(lambda))) {
    bad_input(
      "lambda", "is infinite off its diagonal. For a singular task covariance, use ",
      "`penalty = penalty_tasks(cov = )` with `lambda = 1`."
    )
  }
  match_tasks(check_task_matrix(lambda, "lambda", \(x) x > -Inf), levels, "lambda")
}

pose_precision <- function(problem, precision) {
  check_side(nrow(precision), "This many tasks")
  shape <- precision_shape(precision)
  if (!any(is_positive(shape$values)) && length(unique(shape$values)) == 1) {
    strength <- 1 / shape$values[[1]]
    return(pose_shape(problem, separate_shape(nrow(precision)), strength))
  }
  pose_shape(problem, shape)
}

# The paper's strength matrix, with negative eigenvalues cut to 0.
#' @export
closed_form.lambdastar_tasks <- function(penalty, problem, rule) {
  check_task_pilots(problem, rule)
  check_closed_form(penalty, problem, rule)
  spec <- problem_spec(problem)
  precision <- show_strengths(penalty, plugin_strengths(problem, spec, rule), spec)
  if (!all(is.finite(precision))) no_pilot("its slopes are all zero.")
  shape <- covariance_shape(precision)
  if (rule$calibrate != "never" && any(shape$values == 0)) {
    abort("no_pilot", "The closed form leaves some combination of the tasks unpenalized.")
  }
  shape_matrix(shape, shape$values, problem$model$levels)
}

check_task_pilots <- function(problem, rule) {
  model <- problem$model
  sizes <- tabulate(task_cells(model, problem)$task)
  width <- coordinate_count(model$coordinates)
  if (min(sizes) < width + is.null(rule$sigma)) {
    no_pilot(
      "task ", quoted(model$levels[[which.min(sizes)]]), " has ", counted(width, "coefficient"),
      " and only ", counted(min(sizes), "row"), "."
    )
  }
}

# Unlike the fits, the theory holds a dense matrix over all the coefficients. It is
# not worth minutes of work unless it was asked for.
check_closed_form <- function(penalty, problem, rule) {
  count <- task_count(problem$model)
  d <- slope_count(problem$model)
  is_whole <- penalty$share == "plugin" && count > 1
  if (is_whole && d < count + 2 * rule$stein) {
    abort(
      "no_pilot", "The closed form for ", count, " tasks needs at least ", count + 2 * rule$stein,
      " features, not ", d, "."
    )
  }
  strengths <- if (is_whole) count * (count + 1) / 2 else 1
  work <- (length(problem$y) + strengths^2) * (as.double(d) * count)^2
  if (rule$calibrate != "never" && work > 1e10) {
    abort(
      "no_pilot", "The closed form is slow for ", counted(as.double(d) * count, "slope"),
      ", and is left to `calibrate = \"never\"`."
    )
  }
}
