# The passes that C asks for. The whole problem's spec has functions that run them, and each part
# answers from a spec of its own.

whole_spec <- function(problem) {
  loss <- loss_spec(problem$loss, problem)
  parted <- problem$parted
  is_classes <- inherits(problem$loss, "lambdastar_multinomial") || is_binary(problem$loss)
  list(
    summed = parted[c("rows", "units", "weight")],
    loss = list(events = loss$events, categorical = is_classes && parted$is_unanimous)
  )
}

as_part_of <- function(whole, spec) {
  spec$loss[names(whole$loss)] <- whole$loss
  replace(spec, c("summed", "observations"), list(whole$summed, whole$summed$rows))
}

with_passes <- function(spec, problem) {
  link <- problem$parted$link
  asked <- asked_of_parts(problem, spec$penalties)
  spec <- as_part_of(asked$whole, spec)
  spec$summed$start <- carry_sums(start_sums(problem), problem$model$coordinates)
  spec$summed$pass <- function(assesses, pass) {
    run_pass(link, sum_part, merge_sums, c(asked, list(pass = pass)))
  }
  spec$summed$moments <- function(theta, tilt) {
    asked$moments <- list(theta = theta, tilt = tilt, optimum = spec$start)
    asked$believed <- problem$parted[["believed"]]
    asked$moments$whole <- run_pass(link, part_moments, `+`, asked)
    asked$moments$whole + run_pass(link, part_moments, `+`, asked)
  }
  spec
}

asked_of_parts <- function(problem, penalties = penalty_specs(problem$penalty, problem)) {
  list(
    model = problem$model, loss = problem$loss, penalties = penalties,
    control = problem$control, whole = whole_spec(problem)
  )
}

part_spec <- function(part, asked, start) {
  spec <- list(
    predictor = predictor_spec(asked$model, part), loss = loss_spec(asked$loss, part),
    penalties = asked$penalties, cluster = part[["cluster"]], start = start,
    offset = if (!is.null(part[["offset"]])) loss_offset(asked$loss, part$offset),
    control = asked$control, bfgs = FALSE, factor_limit = largest_side, largest_side = largest_side,
    refuse_side = \(side, ...) check_side(side)
  )
  as_part_of(asked$whole, spec)
}

sum_part <- function(part, asked) {
  check_side(length(asked$pass$baseline))
  native_part_sums(part_spec(part, asked, asked$pass$baseline), asked$pass)
}

merge_sums <- function(a, b) {
  sums <- a + b
  sums[1, ] <- pmax(a[1, ], b[1, ])
  sums
}

part_eta <- function(part, asked, theta) {
  fit <- list(coefficients = model_coefficients(asked$model, theta), problem = asked)
  row_eta(fit, part)
}

part_moments <- function(part, asked) {
  job <- asked$moments
  share <- length(part$weights) / asked$whole$summed$rows
  part$probability <- rep(1 / length(part$weights), length(part$weights))
  if (!is.null(asked[["believed"]])) {
    part <- loss_population(asked$loss, part, part_eta(part, asked, job$optimum), asked$believed)
  }
  job$probability <- share * part$probability
  native_part_moments(part_spec(part, asked, job$optimum), job)
}

# As likely_dispersion(). The gamma's would need all the weights at once.
parted_dispersion <- function(problem, theta) {
  if (has_fixed_dispersion(problem$loss)) {
    return(known_dispersion(problem$loss))
  }
  if (problem$loss$family$family == "Gamma") {
    refuse_unsummed("the gamma family's own dispersion", " Give `dispersion`.")
  }
  hold_parts(problem, environment())
  asked <- c(asked_of_parts(problem), list(theta = theta))
  run_pass(problem$parted$link, part_squares, `+`, asked) / row_count(problem)
}

part_squares <- function(part, asked) {
  residual_squares(asked$loss, part, part_eta(part, asked, asked$theta))
}
