# The one route from a rule to a fit. A rule is a list that says how the strength is set: its `kind`
# is "given", "tuned", "plugin", "debiased" or "blend", and the rest are its fitter's own arguments.

given_rule <- function(lambda) list(kind = "given", lambda = lambda)

tuned_rule <- function(criterion = "loo", choice = "stable") {
  list(kind = "tuned", criterion = criterion, choice = choice)
}

# For a fit that the user asked for.
fit_by_rule <- function(rule, problem) {
  fit <- within_memory(apply_rule(rule, problem))
  if (fit$hessian != fit$problem$control$hessian) {
    inform("BFGS does not suit this problem, so the exact Hessian was used.")
  }
  note_unanimous_tasks(fit$problem)
  fit$rule <- rule
  fit$call <- problem$call
  store_fit(fit)
}

apply_rule <- function(rule, problem) {
  switch(rule$kind,
    given = run_fit(problem, rule, "none", rule$lambda),
    tuned = if (is.null(rule$member)) run_fit(problem, rule, "each") else as_member(rule, problem),
    blend = blended_fit(rule, problem),
    plugin = choose_plugin(rule, problem),
    debiased = debiased_fit(rule, problem)
  )
}

# `scope` is what is tuned: "none", a "multiple" of `lambda`, or "each" strength.
run_fit <- function(problem, rule, scope, lambda = NULL) {
  run_posed(pose_strengths(problem$penalty, problem, lambda, rule), rule, scope)
}

run_posed <- function(posed, rule, scope, idle = FALSE) {
  criterion <- rule[["criterion"]] %||% "loo"
  strengths <- if (scope == "multiple") as_proportions(posed$strengths) else posed$strengths
  result <- native_fit(posed$spec, scope, strengths, criterion, rule[["choice"]] %||% "min", idle)
  if (result$status != "ok") {
    abort("no_fit", "There is no fit: ", failures[[result$status]])
  }
  fit <- new_fit(posed$problem, posed$spec, result, criterion)
  fit$chosen_by <- if (scope == "none") "as given" else explain_choice(fit, rule, result$reason)
  if (rule$kind == "tuned") fit$alpha <- fit$lambda
  if (rule$kind == "plugin") attr(fit, "record") <- result[c("trial", "rule")]
  fit
}

# With none to go by, all strengths are alike.
as_proportions <- function(strengths) {
  usable <- is_positive(strengths)
  if (any(usable)) strengths / max(strengths[usable]) else rep(1, length(strengths))
}

# The unpenalized fit's description, at a theta that was found some other way.
fit_at <- function(problem, theta) {
  spec <- problem_spec(problem, start = theta)
  posed <- list(problem = problem, spec = spec, strengths = numeric(length(spec$penalties)))
  posed$problem$control$hessian <- "exact"
  run_posed(posed, given_rule(0), "none", idle = TRUE)
}

explain_choice <- function(fit, rule, reason) {
  how <- if (reason == "within_one_se") {
    "the strongest within one standard error of its minimum"
  } else if (reason == "before_minimum") {
    "stable: its lower values at weaker strengths are not to be trusted"
  } else if (rule$choice == "stable") {
    "stable: near its minimum"
  } else {
    "at its minimum"
  }
  paste0("chosen by ", criterion_label(names(fit$criterion), fit$problem), " (", how, ")")
}

failures <- c(
  not_finite = paste(
    "the loss is not finite at the starting values. An offset or a missing",
    "intercept may put the mean outside the family's range."
  ),
  not_converged = paste(
    "the solver did not converge. The best fit may lie on the edge of the",
    "family's range, or `control$max_steps` may be too low."
  ),
  diverges = paste(
    "the classes or zero counts are separated, so the coefficients that are",
    "not penalized grow without bound."
  ),
  indefinite = paste(
    "the Hessian is not positive definite, as happens when `lambda` is too",
    "negative."
  ),
  singular = "the predictors are collinear, so the Hessian is singular.",
  too_large = "the lasso keeps too many coefficients to factor their Hessian."
)
