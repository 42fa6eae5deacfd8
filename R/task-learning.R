# Fitting tasks with a shape, and learning one where the tasks are too small to be
# fitted alone.

# Tunes the strength of a shape, or takes it as given.
fit_shape <- function(problem, shape, rule = tuned_rule()) {
  scope <- if (rule$kind == "given") "none" else "multiple"
  run_posed(pose_shape(problem, shape, rule[["lambda"]] %||% 1), rule, scope)
}

# The shape that the penalty asks to have learned.
shared_shape <- function(penalty, problem, rule) {
  # Many fits will start from these.
  if (problem$intercept) problem$model$intercepts <- task_intercepts(problem$model, problem)
  learning <- function(work) counting_steps(problem$control, "Sharing tasks: step", work)
  if (penalty$share == "uniform") {
    return(learning(\(tick) fit_uniform(problem, rule, tick))$problem$model$shape)
  }
  learn <- if (problem$model$wide) learn_shape_despite_noise else learn_shape
  learning(\(tick) learn(c(problem, tick = tick)))
}

# NULL if the shape has to be learned.
fixed_shape <- function(penalty, model) {
  count <- task_count(model)
  check_side(count, "This many tasks")
  if (!is.null(penalty$cov)) {
    covariance_shape(match_tasks(penalty$cov, model$levels, "cov"))
  } else if (penalty$share == "none" || count == 1 || slope_count(model) == 0) {
    separate_shape(count)
  }
}

# The common correlation is sought on the logit scale: a coarse scan, and then a
# closer look beside the best.
fit_uniform <- function(problem, rule, tick) {
  best <- NULL
  score <- function(logit) {
    tick()
    fit <- fit_shape(problem, uniform_shape(task_count(problem$model), plogis(logit)), rule)
    if (is.null(best) || fit$criterion < best$criterion) best <<- fit
    min(fit$criterion, .Machine$double.xmax)
  }
  at <- which.min(vapply(c(-Inf, -1, 2, 5, 9), score, 0))
  optimize(score, c(-5, -5, -1, 2, 5, 9, 9)[at + c(0, 2)], tol = 0.5)
  best
}

# The plugin, with Theta'Theta replaced by its posterior mean under the last shape:
# an EM step. It starts from uniform sharing, and stops well short of the maximum
# likelihood, which would overfit. Each feature is one draw from the covariance,
# so the features for each task set how far it goes.
learn_shape <- function(problem) {
  draws <- slope_count(problem$model) / task_count(problem$model)
  pilot <- uniform_pilot(problem)
  shape <- if (draws >= 4) {
    learn_whole(problem, pilot, min(draws %/% 2, 12))
  } else {
    learn_axes(problem, pilot)
  }
  unit_shape(shape)
}

learn_whole <- function(problem, state, rounds) {
  for (round in seq_len(rounds)) {
    if (is.null(state$covariance)) break
    shape <- covariance_shape(state$covariance)
    state <- if (round < rounds) task_posterior(problem, shape) else list(shape = shape)
  }
  state$shape
}

# With few features for each task, most of an estimated covariance is noise. So
# each step adds one axis, for as long as the log evidence grows by clearly more
# than the half for each new parameter that noise alone would give.
learn_axes <- function(problem, state) {
  count <- task_count(problem$model)
  for (axes in seq_len(min(count - 2, slope_count(problem$model)))) {
    if (is.null(state$covariance)) break
    wider <- task_posterior(problem, spiked_shape(state$covariance, axes))
    if (!isTRUE(wider$evidence - state$evidence > 0.75 * (count - axes))) break
    state <- wider
  }
  state$shape
}

# The posterior mean of Theta'Theta, over the dispersion, is `squares` + `spread`,
# and gives the next `covariance`. Only the `shape` is returned if the fit fails or
# leaves nothing to explain. With no `strength`, it is rescaled to a typical one.
task_posterior <- function(problem, shape, strength = 1) {
  problem$model <- with_shape(problem$model, shape)
  # The posterior does not depend on what the criterion will leave out.
  problem$cluster <- NULL
  spec <- problem_spec(problem)
  found <- native_task_moment(spec, strength)
  if (!is.null(problem[["tick"]])) problem$tick()
  if (found$status != "ok" || !is_positive(found$lambda) || all(found$squares == 0)) {
    return(list(shape = shape))
  }
  noise <- task_noise(problem, spec, found$objective)
  squares <- found$squares / noise$dispersion
  list(
    shape = new_shape(shape$vectors, shape$values / found$lambda),
    squares = squares, spread = found$spread, evidence = -noise$misfit - found$occam,
    covariance = (squares + found$spread) / slope_count(problem$model)
  )
}

# The dispersion, and the data's part of the negative log evidence, up to a constant.
# Scaling all the weights changes no comparison.
task_noise <- function(problem, spec, objective) {
  if (spec$loss$dispersion == "fixed") {
    unit <- unit_weight(problem)
    return(list(dispersion = unit, misfit = objective / unit))
  }
  df <- length(spec$loss$w) - problem$intercept * task_count(problem$model)
  list(dispersion = 2 * objective / df, misfit = df * log(objective) / 2)
}

# The variances of the tasks' mean and of their deviations from it, by MacKay's
# updates: each is a sum of squares over the degrees of freedom that it has used.
uniform_pilot <- function(problem) {
  count <- task_count(problem$model)
  sizes <- slope_count(problem$model) * c(1, count - 1)
  parts <- function(square) sum(square) / count * c(1, -1) + c(0, sum(diag(square)))
  state <- task_posterior(problem, uniform_shape(count, 0.5), NULL)
  for (step in seq_len(10)) {
    if (is.null(state$squares)) break
    old <- state$shape$values[1:2]
    squares <- parts(state$squares)
    used <- pmax(sizes - parts(state$spread) / old, 1e-8)
    new <- squares / used
    if (new[[1]] < new[[2]]) new[] <- sum(squares) / sum(used)
    new[[2]] <- max(new[[2]], 1e-4 * new[[1]] / count)
    if (max(abs(log(new / old))) < 0.1) break
    state <- task_posterior(problem, new_shape(state$shape$vectors, rep(new, c(1, count - 1))))
  }
  state
}

# Keeps the variances of the tasks' mean and of the leading deviations from it, and
# levels the rest.
spiked_shape <- function(covariance, axes) {
  count <- nrow(covariance)
  basis <- uniform_shape(count, 0)$vectors[, -1, drop = FALSE]
  deviations <- covariance_shape(crossprod(basis, covariance %*% basis))
  rest <- mean(deviations$values[-seq_len(axes)])
  new_shape(
    cbind(1 / sqrt(count), basis %*% deviations$vectors),
    c(max(sum(covariance) / count, rest), replace(deviations$values, -seq_len(axes), rest))
  )
}
