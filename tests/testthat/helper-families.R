# Every family and link of stats, with a level and spread of eta that keep the
# mean well inside its range.
family_cases <- function() {
  case <- function(family, level, signal) list(family = family, level = level, signal = signal)
  cases <- list(
    case(gaussian("log"), 1, 0.2), case(gaussian("inverse"), 1, 0.1),
    case(binomial(), 0.3, 1), case(binomial("probit"), 0.2, 0.6),
    case(binomial("cauchit"), 0.2, 0.6), case(binomial("cloglog"), -0.3, 0.5),
    case(binomial("log"), -1.3, 0.1), case(quasibinomial(), 0.3, 1),
    case(poisson(), 1, 0.4), case(poisson("identity"), 12, 1.5), case(poisson("sqrt"), 3, 0.4),
    case(quasipoisson(), 1, 0.4),
    case(Gamma(), 1, 0.12), case(Gamma("log"), 1, 0.4), case(Gamma("identity"), 8, 1),
    case(inverse.gaussian(), 1, 0.1), case(inverse.gaussian("inverse"), 1, 0.1),
    case(inverse.gaussian("log"), 1, 0.3), case(inverse.gaussian("identity"), 8, 1),
    case(quasi(power(1 / 3), "mu"), 2, 0.2), case(quasi("log", "mu^2"), 1, 0.3),
    case(MASS::negative.binomial(3), 1.5, 0.4), case(MASS::negative.binomial(3, "sqrt"), 3, 0.3)
  )
  names(cases) <- vapply(cases, \(x) paste(x$family$family, x$family$link), "")
  cases
}

case_data <- function(case, n = 120, p = 4) {
  simulate_glm(n, p, case$family, signal = case$signal, level = case$level)
}

# Half the deviance at eta, from the family's own functions.
half_deviance <- function(family, y, eta, w = rep(1, length(y))) {
  sum(family$dev.resids(y, family$linkinv(eta), w)) / 2
}

# The criterion at each of many strengths, strongest first.
criterion_on_grid <- function(fit, lambda) {
  native_profile(problem_spec(upgrade_fit(fit)$problem), t(lambda), names(fit$criterion))$path[, 2]
}

# What the stable choice minimises there.
cost_on_grid <- function(fit, lambda) {
  spec <- problem_spec(upgrade_fit(fit)$problem)
  native_profile(spec, t(c(Inf, lambda)), "loo", "stable")$path[-1, 5]
}

# The form in which C holds the fit's Hessian.
hessian_form <- function(fit) {
  native_fit(problem_spec(upgrade_fit(fit)$problem), "none", fit$strengths)$form
}
