# The one file that calls C. A `spec` is what problem_spec() writes; theta and
# vectors are in the model's internal coordinates.

criteria <- c("loo", "nic", "murata", "bias", "reml")
choices <- c("stable", "min", "1se")
scopes <- c("none", "multiple", "each")
reasons <- c("at_minimum", "before_minimum", "within_one_se", "plugin_stands", "no_fit")
trial_fields <- c(
  "value", "misfit", "se", "edf", "optimism", "penalty", "divergence", "strength", "hyperprior",
  "is_plugin"
)
shares <- c("known", "uniform", "plugin")
goals <- c("risk", "stein", "bias")
statuses <- c(
  "ok", "not_finite", "not_converged", "diverges", "indefinite", "singular", "too_large"
)

with_status <- function(result) {
  result$status <- statuses[[result$status + 1L]]
  result
}

# Tunes within the `scope`, from these strengths, and describes the fit that it chose. `path` has a
# row for each trial: the strengths, the criterion, its standard error, the edf, the rule's cost
# and a lasso's size. An `idle` fit stays at the start.
native_fit <- function(spec, scope, strengths, criterion = "loo", choice = "min", idle = FALSE) {
  progress <- new_progress(spec$control)
  on.exit(progress$close())
  result <- with_status(.Call(C_fit, spec, list(
    scope = match(scope, scopes) - 1L, strengths = as.double(strengths),
    criterion = match(criterion, criteria) - 1L, choice = match(choice, choices) - 1L,
    idle = idle, progress = progress$show
  )))
  result$reason <- reasons[[result$reason + 1L]]
  if (result$status == "ok") names(result$trial) <- trial_fields
  result
}

# Which of the `trials`, a column of `trial_fields` each, the rule takes, and why.
# src/r/record.c has the order of the rule's fields.
native_choose <- function(rule, trials) {
  choice <- .Call(C_choose, rule, trials)
  list(at = choice$at, reason = reasons[[choice$reason + 1L]])
}

# Fits at each column of `lambdas`, in order. Gives `path` if they are `scored`, and `theta` with
# a column for each fit, NA where it failed.
native_profile <- function(spec, lambdas, criterion, choice = "min", scored = TRUE) {
  progress <- new_progress(spec$control)
  on.exit(progress$close())
  .Call(C_profile, spec, list(
    lambdas = lambdas, scored = scored, criterion = match(criterion, criteria) - 1L,
    choice = match(choice, choices) - 1L, progress = progress$show
  ))
}

# H^-1 times each column of `vectors`.
native_solve <- function(spec, lambda, theta, vectors) {
  .Call(C_solve, spec, list(lambda = lambda, theta = theta, vectors = vectors))
}

# The next three work at the spec's start, which is the fit, with `units` from sampling_units().

# The `product` of theta's covariance with `vectors`, and the `null` space of H. The `reading`
# says whether the penalty is a `prior`, and then whether it was `tuned`, and to what `edf`;
# the `dispersion`; a `widening` of the result;
# and, if the data's part is to come from scores, their `eta`.
native_covariance <- function(spec, lambda, vectors, reading, units) {
  .Call(C_covariance, spec, c(list(lambda = lambda, vectors = vectors), reading, units))
}

# Each unit's gradient in theta, as a line.
native_scores <- function(spec, lambda, units) {
  .Call(C_scores, spec, c(list(lambda = lambda), units))
}

# `theta` with the penalty's shift undone, or NULL if that fails; for each of the `vectors` the
# variances of src/theory/jackknife.h; and the `null` space of the loss's Hessian.
native_intervals <- function(spec, vectors, shifted, dispersion, units) {
  job <- list(vectors = vectors, shifted = shifted, dispersion = dispersion)
  .Call(C_intervals, spec, c(job, units))
}

# The moments at theta, the strengths for the goal, and the terms of the risk.
# With `noise`, also the risk that estimating those strengths adds.
native_theory <- function(spec, theta, probability, goal, noise = FALSE) {
  if (!is.null(spec[["predictor"]])) check_side(length(theta), "The theory")
  with_status(.Call(C_theory, spec, list(
    theta = theta, probability = probability,
    goal = match(goal, goals) - 1L, noise = noise
  )))
}

# The `theta` that solves the adjusted score; src/r/entry_debias.c describes `moments`.
# With `search`, the best of Firth's roots.
native_debias <- function(spec, moments, search) {
  with_status(.Call(C_debias, spec, list(moments = moments, search = search)))
}

# A predictor's `eta`, and if asked its `jacobian`. Given `v`, `l1` and `l2`, also
# the products `push`, `pull` and `hessian_times` of src/model/predictor.h.
native_predictor <- function(predictor_spec, theta, jacobian = FALSE, ...) {
  .Call(C_predictor, predictor_spec, list(theta = theta, jacobian = jacobian, ...))
}

# The fields of ls_task_layout (src/model/predictor_tasks.h).
native_task_layout <- function(shape, slopes, intercept, same_rows) {
  .Call(C_task_layout, shape, list(slopes = slopes, intercept = intercept, same_rows = same_rows))
}

# The shape that the spec's tasks learn: what they `share`, or only the scale of a `known` one; and
# the variance of their intercepts, if those have a level.
native_task_shape <- function(spec, share, known, unit_weight) {
  progress <- new_progress(spec$control, "Sharing tasks: step")
  on.exit(progress$close())
  .Call(C_task_shape, spec, list(
    share = match(share, shares) - 1L, known = known, unit_weight = unit_weight,
    choice = match("stable", choices) - 1L, progress = progress$show
  ))
}

# The weighted `median`, and a robust `spread` about it.
native_median <- function(x, weights) {
  setNames(.Call(C_median, as.double(x), as.double(weights)), c("median", "spread"))
}

# The scale at which Huber's loss settles, from the one that the spec has.
native_scale <- function(spec, scope, strengths) {
  .Call(C_scale, spec, list(
    scope = match(scope, scopes) - 1L, strengths = as.double(strengths),
    choice = match("stable", choices) - 1L
  ))
}

# The weighted loss of each row, with `order` derivatives, and their `total`.
native_loss <- function(loss_spec, eta, order = 0L) {
  .Call(C_loss, loss_spec, list(eta = eta, order = order))
}

# For each event of a Cox model, in order of stratum and time: the log of its jump in the hazard,
# its `weight`, and the `means` of the columns of `x` over those at risk.
native_cox <- function(loss_spec, eta, x = matrix(0, length(eta), 0)) {
  .Call(C_cox, loss_spec, list(eta = eta, x = x))
}

# The columns `pairs` and `lead` of src/assess/concordance.h, for a Cox model's rows.
native_pairs <- function(loss_spec, rank) .Call(C_pairs, loss_spec, list(rank = rank))

# The fields of ls_column_summary (src/design/dense.h), for each column.
native_columns <- function(x, weights) .Call(C_columns, x, weights)

# Each column's `least` and `greatest` value, passing over NA, its plain `mean`, and the number
# of its `entries` that are not zero.
native_ranges <- function(x) .Call(C_ranges, x, NULL)

# The number of each row among the distinct ones, in order of appearance.
native_patterns <- function(x) .Call(C_patterns, x, NULL)

# A part's answer to a `pass`, with a column for each probe; src/assess/sums.h has both layouts.
native_part_sums <- function(spec, pass) .Call(C_part_sums, spec, pass)

totals_count <- 10

# Its share of the moments, as in src/theory/moments_parts.h.
native_part_moments <- function(spec, job) .Call(C_part_moments, spec, job)

tally_fields <- c("least", "greatest", "at_least", "between", "weight", "log", "log_squares")

# The fields of src/design/tally.h, for each column.
native_tallies <- function(x, weights) {
  tallies <- .Call(C_tallies, x, weights)
  lapply(setNames(seq_along(tally_fields), tally_fields), \(field) tallies[field, ])
}

# Of `count` rows, in any order. Each of the `columns` holds doubles or text.
native_checksum <- function(columns, count) .Call(C_checksum, columns, count)

# A reference to the environment `value` that lasts as long as `key`, and is not saved; or, given
# such a reference alone, its value.
native_weak <- function(key, value = NULL) .Call(C_weak, key, value)

# The dispersion that fits this summed loss best; given some `free` coefficients, without bias.
native_dispersion <- function(loss_spec, total, free) {
  .Call(C_dispersion, loss_spec, list(total = total, free = free))
}

# The negative binomial's most likely theta: see src/model/loss.h.
native_size <- function(loss_spec, eta) .Call(C_size, loss_spec, list(eta = eta))

# Part of a sequence that passes for uniform on (0, 1), and is the same on every run.
native_uniforms <- function(first, count) .Call(C_uniforms, first, count)

# The shape of src/design/additive.h for each column; and the clipped columns, with their `waves`.
native_shapes <- function(x) .Call(C_shapes, x, NULL)

native_additive <- function(x, shapes, waves) {
  .Call(C_additive, x, list(shapes = shapes, waves = waves))
}

# The basis of src/design/kernel.h or, given `theta`, its slopes.
native_kernel <- function(x, centres, theta = NULL) {
  .Call(C_kernel, x, list(centres = centres, theta = theta))
}

# The two steps of src/tune/relevance.h, for a `ridge` from ridge_description().
native_relevance <- function(ridge, groups) .Call(C_relevance, ridge, c(ridge, groups = groups))

native_unlearn <- function(ridge, moves, slopes) {
  .Call(C_unlearn, ridge, c(ridge, list(moves = moves, slopes = slopes)))
}

# The `weights` and the left-out `eta` of src/tune/blend.h, with `units` from leaving_units().
native_blend <- function(loss_spec, etas, optimism, units, temperature) {
  job <- list(etas = etas, optimism = optimism, temperature = temperature)
  .Call(C_blend, loss_spec, c(job, units))
}
