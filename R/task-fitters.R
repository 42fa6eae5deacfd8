# What the three fitters do with penalty_tasks().

#' @export
pose_strengths.lambdastar_tasks <- function(penalty, problem, lambda, rule) {
  if (is.matrix(lambda)) {
    precision <- read_precision(lambda, problem$model$levels)
    return(pose_precision(problem, precision, intercept_strength(lambda, precision, problem)))
  }
  wanted <- "one number that is not negative, or a matrix with a row for each task"
  strength <- check_numbers(lambda %||% 1, "lambda", wanted, \(x) x >= 0, 1)
  shape <- fixed_shape(penalty, problem$model)
  learns <- if (is.null(shape)) is_positive(strength) else is.null(lambda)
  # Learning and fitting start from the same intercepts.
  if (problem$intercept) problem$model$intercepts <- own_intercepts(problem$model, problem)
  if (learns) shape <- learn_shape(penalty, problem, shape)
  pose_shape(problem, shape %||% separate_shape(task_count(problem$model)), strength)
}

pose_shape <- function(problem, shape, strength = 1) {
  problem$model <- lay_out(problem$model, shape)
  list(problem = problem, spec = problem_spec(problem), strengths = strength)
}

# NULL if the slopes' shape has to be learned.
fixed_shape <- function(penalty, model) {
  count <- task_count(model)
  check_side(count, "This many tasks")
  if (!is.null(penalty$cov)) {
    covariance_shape(match_tasks(penalty$cov, model$levels, "cov"))
  } else if (penalty$share == "none" || count == 1 || slope_count(model) == 0) {
    separate_shape(count)
  }
}

# Learns the slopes' shape unless it is `known`, and the intercepts' variance beside it.
learn_shape <- function(penalty, problem, known) {
  model <- problem$model
  shape <- known %||% separate_shape(task_count(model))
  if (shrinks_intercepts(penalty, problem)) shape$intercepts <- 1
  if (!is.null(known) && (is.infinite(shape$intercepts) || slope_count(model) == 0)) {
    return(shape)
  }
  share <- if (is.null(known)) penalty$share else "known"
  learned <- native_task_shape(pose_shape(problem, shape)$spec, share, shape, unit_weight(problem))
  unit <- mean(learned$values) / mean(shape$values)
  new_shape(learned$vectors, learned$values / unit, learned$intercepts / unit)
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

# `pull` is the strength of the intercepts.
pose_precision <- function(problem, precision, pull) {
  shape <- precision_shape(precision)
  strength <- 1
  # Where every slope is free, or every one is pinned, so may the intercepts be.
  if ((pull == 0 && all(shape$values == Inf)) || (pull %in% c(0, Inf) && all(shape$values == 0))) {
    strength <- 1 / shape$values[[1]]
    shape <- separate_shape(nrow(precision))
  }
  shape$intercepts <- if (is.finite(pull)) 1 / pull else 1
  pose_shape(problem, shape, strength)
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
