# A population is what the theory reasons about: a prepared problem whose rows
# have a `probability`, at its unpenalized optimum `theta`. Normal means have no
# rows, and a `variance` in their place.

no_pilot <- function(...) {
  abort("no_pilot", "There is no unpenalized fit to plug in: ", ...)
}

# With `interpolating`, as many coefficients as rows will do: the noise is known.
fit_pilot <- function(problem, spec, interpolating = FALSE) {
  m <- length(spec$start)
  n <- spec[["summed"]]$rows %||% length(spec$loss$w)
  if (m > n || (m == n && !interpolating)) {
    no_pilot("there are ", counted(m, "coefficient"), " and only ", counted(n, "row"), ".")
  }
  check_expandable(problem$penalty, problem)
  pilot <- native_fit(spec, "none", numeric(length(spec$penalties)))
  if (pilot$status != "ok") no_pilot(failures[[pilot$status]])
  if (pilot$rank < m) no_pilot(failures[["singular"]])
  pilot
}

sample_population <- function(problem, theta) {
  n <- row_count(problem)
  if (!is_parted(problem)) problem$probability <- rep(1 / n, n)
  list(problem = stack_responses(problem), theta = theta)
}

model_population <- function(problem, theta, eta, dispersion) {
  check_request(problem, "the model's moments", "distribution")
  if (is_parted(problem)) {
    problem$parted$believed <- dispersion
    return(list(problem = problem, theta = theta))
  }
  list(
    problem = loss_population(problem$loss, problem, eta, dispersion),
    theta = theta
  )
}

# The population in which a sample's fitted model is true.
believed_population <- function(population, dispersion = NULL) {
  problem <- population$problem
  if (is_parted(problem)) {
    dispersion <- dispersion %||% parted_dispersion(problem, population$theta)
  }
  eta <- if (!is_parted(problem)) fit_at(problem, population$theta)$eta
  dispersion <- dispersion %||% likely_dispersion(problem, eta)
  if (dispersion == 0) {
    return(population)
  }
  model_population(problem, population$theta, eta, dispersion)
}

# A source becomes a population once the penalty, and with it the coordinates, are known.
source_population <- function(source, penalty = NULL) {
  problem <- source$problem
  penalty <- penalty %||% problem$penalty %||% default_penalty(problem$model)
  if (!is.null(source$variance)) {
    problem$penalty <- read_penalty(penalty)
    check_support(list(
      problem$penalty, problem$model, new_request("normal means", lacks = "rows")
    ))
    return(list(problem = problem, theta = c(source$beta), variance = source$variance))
  }
  hold_parts(problem, environment())
  problem <- within_memory(prepare_problem(problem, penalty))
  check_request(problem, "this function", "theory")
  if (is.null(source$beta)) {
    sample_population(problem, within_memory(fit_pilot(problem, problem_spec(problem)))$theta)
  } else {
    true_population(problem, source$beta, source$dispersion)
  }
}

true_population <- function(problem, beta, dispersion) {
  coordinates <- problem$model$coordinates
  if (length(beta) != length(coordinates$names)) {
    bad_input(
      "object", "has ", counted(length(beta), "coefficient"), ", but the model has ",
      length(coordinates$names),
      if (problem$intercept) ", with the intercept first. For none, set intercept = FALSE",
      "."
    )
  }
  eta <- model_eta(problem$model, list(coefficients = beta), problem) + (problem$offset %||% 0)
  theta <- as.vector(to_internal_scale(coordinates, beta))
  if (coordinates$intercept) {
    # This takes in the coefficients of constant columns, which were dropped.
    theta[[1]] <- weighted.mean(eta - (problem$offset %||% 0), problem$weights)
  }
  model_population(problem, theta, eta, dispersion)
}

# What native_theory() returns, with the `spec` that it ran on and the risk's `N`.
population_theory <- function(population, goal, noise = FALSE) {
  problem <- population$problem
  check_expandable(problem$penalty, problem, population$theta)
  hold_parts(problem, environment())
  spec <- if (is.null(population$variance)) {
    check_side(length(population$theta), "The theory")
    problem_spec(problem, start = population$theta)
  } else {
    list(
      variance = population$variance,
      penalties = penalty_specs(problem$penalty, problem)
    )
  }
  theory <- within_memory(native_theory(spec, population$theta, problem$probability, goal, noise))
  if (theory$status != "ok") no_pilot(failures[[theory$status]])
  theory$spec <- spec
  theory$N <- theory$variance + 2 * theory$alignment - theory$shared
  theory
}

# L(lambda), from the `A` and `N` of a theory.
theory_risk <- function(theory, strengths) {
  sum(strengths * (theory$A %*% strengths / 2 - theory$N))
}
