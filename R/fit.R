# The fit object, and running a problem to get one.

# A rule says how the strength is chosen. Each fitter has one, and a method for this.
apply_rule <- function(rule, problem) UseMethod("apply_rule")

fit_by_rule <- function(rule, problem) {
  fit <- within_memory(apply_rule(rule, problem))
  if (fit$hessian != fit$problem$control$hessian) {
    inform("BFGS does not suit this problem, so the exact Hessian was used.")
  }
  fit$rule <- rule
  fit$call <- problem$call
  store_fit(fit)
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

# Tunes along `shape`, or with the tuner "nothing" takes it as the strengths.
run_fit <- function(problem, spec, tuner, shape, criterion = "loo") {
  result <- native_fit(spec, tuner, shape, criterion)
  if (result$status != "ok") {
    abort("no_fit", "There is no fit: ", failures[[result$status]])
  }
  new_fit(problem, spec, result, criterion, searched = tuner != "nothing")
}

# The unpenalized fit's description, at a theta that was found some other way.
fit_at <- function(problem, theta) {
  problem$control$hessian <- "exact"
  spec <- problem_spec(problem, start = theta)
  spec$plan[c("solver", "curvature", "rotate")] <- list("idle", "dense", FALSE)
  run_fit(problem, spec, "nothing", numeric(length(spec$penalties)))
}

new_fit <- function(problem, spec, result, criterion, searched) {
  result <- shape_result(problem$loss, result, problem)
  path <- result$path
  if (!searched) path <- path[nrow(path), , drop = FALSE]
  loo_eta <- result$loo_eta
  if (anyNA(loo_eta)) loo_eta[is.na(loo_eta)] <- NA
  # BFGS only estimates H, and an infinite strength has a finite stand-in there.
  hessian <- if (spec$plan$curvature == "bfgs") "bfgs" else "exact"
  is_exact <- hessian == "exact" && all(is.finite(result$lambda))
  fit <- list(
    coefficients = model_coefficients(problem$model, result$theta),
    lambda = show_strengths(problem$penalty, result$lambda, spec),
    criterion = setNames(result$criterion, criterion), edf = sum(result$hat),
    path = path_frame(path, spec), loss = result$loss,
    loo_loss = result$loo_loss, trace = result$trace, eta = result$eta,
    loo_eta = loo_eta, hat = result$hat, theta = result$theta, root = if (is_exact) result$root,
    strengths = result$lambda, problem = problem, na.action = problem$na.action,
    hessian = hessian, format_version = format_version
  )
  class(fit) <- "lambdastar"
  fit
}

# With one strength the rows are in its order, and otherwise in the search's.
path_frame <- function(path, spec) {
  count <- ncol(path) - 2L
  if (count == 1 && nrow(path) > 1) path <- path[sort.list(path[, 1], method = "shell"), ]
  lambda <- path[, seq_len(count), drop = count == 1]
  if (count > 1) colnames(lambda) <- names(spec$penalties)
  frame <- list(
    lambda = lambda, criterion = path[, count + 1L], edf = path[, count + 2L]
  )
  attributes(frame) <- list(
    names = names(frame), class = "data.frame", row.names = c(NA, -nrow(path))
  )
  frame
}

residual_df <- function(fit) length(fit$eta) - fit$edf

fit_dispersion <- function(fit) {
  if (!is.null(fit$rule$sigma)) {
    return(fit$rule$sigma^2)
  }
  loss_dispersion(fit$problem$loss, fit)
}
