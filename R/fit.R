# The fit object.

new_fit <- function(problem, spec, result, criterion) {
  result <- shape_result(problem$loss, result, problem)
  loo_eta <- result$loo_eta
  if (anyNA(loo_eta)) loo_eta[is.na(loo_eta)] <- NA
  hessian <- if (result$form == "bfgs") "bfgs" else "exact"
  fit <- list(
    coefficients = model_coefficients(problem$model, result$theta),
    lambda = show_strengths(problem$penalty, result$lambda, spec),
    criterion = setNames(result$trial[["value"]], criterion), edf = sum(result$hat),
    path = path_frame(result$path, spec), loss = result$loss,
    loo_loss = result$loo_loss, tuning_loss = result$tuning_loss,
    trace = result$trace, eta = result$eta,
    loo_eta = loo_eta, hat = result$hat, theta = result$theta,
    strengths = result$lambda, problem = problem, na.action = problem$na.action,
    hessian = hessian, format_version = format_version
  )
  if (!is.null(problem$model[["shape"]])) fit$task_cov <- task_covariance(fit)
  if (inherits(problem$penalty, "lambdastar_lasso")) fit <- with_chosen_form(fit, result)
  class(fit) <- "lambdastar"
  fit
}

# With one strength the rows are in its order, and otherwise in the search's.
path_frame <- function(path, spec) {
  count <- length(spec$penalties)
  if (count == 1 && nrow(path) > 1) path <- path[sort.list(path[, 1], method = "shell"), ]
  lambda <- path[, seq_len(count), drop = count == 1]
  if (count > 1) colnames(lambda) <- names(spec$penalties)
  frame <- list(
    lambda = lambda, criterion = path[, count + 1L], se = path[, count + 2L],
    edf = path[, count + 3L]
  )
  if (identical(spec$penalties[[1]]$kind, "lasso")) frame$size <- as.integer(path[, count + 5L])
  attributes(frame) <- list(
    names = names(frame), class = "data.frame", row.names = c(NA, -nrow(path))
  )
  frame
}

residual_df <- function(fit) {
  problem <- fit$problem
  length(fit$eta) * (if (unit_kind(problem) == "counts") mean(problem$weights) else 1) - fit$edf
}

fit_dispersion <- function(fit) {
  if (!is.null(fit$rule$sigma)) {
    return(fit$rule$sigma^2)
  }
  loss_dispersion(fit$problem$loss, fit)
}
