#' Uncertainty in the coefficients
#'
#' Both take the strength as given, and ignore the noise in choosing it. There
#' are no p-values, because a penalized estimate is biased by design.
#'
#' @param object A `"lambdastar"` fit.
#' @param type `"bayes"` is the dispersion times the inverse Hessian of the whole
#'   objective: the posterior covariance, if the penalty is read as a prior. It
#'   allows for the shrinkage, so use it for intervals. `"sandwich"` is the
#'   sampling variance of the shrunken estimate about its own mean, whether the
#'   model is true or not. Its intervals miss the truth too often.
#' @param parm Which coefficients, by name or position. By default all.
#' @param level The coverage of the interval.
#' @param complete Ignored, since no coefficient is ever `NA`. Other packages pass it.
#' @param ... Not used, so that a misspelt argument is an error.
#' @return `vcov()` gives a covariance matrix, and `confint()` the normal
#'   intervals that follow from it.
#' @examples
#' fit <- nic_alpha(mpg ~ wt + hp + qsec, data = mtcars)
#' vcov(fit)
#' confint(fit, "wt")
#' @export
vcov.lambdastar <- function(object, type = c("bayes", "sandwich"), ..., complete = TRUE) {
  check_no_dots(...)
  fit <- upgrade_fit(object)
  names <- coefficient_names(fit)
  check_side(length(names), "The covariance matrix")
  within_memory({
    parts <- covariance_parts(fit, coefficient_vectors(fit, seq_along(names)), type)
    covariance <- long_product(parts$left, parts$right, crossprod)
    dimnames(covariance) <- list(names, names)
    (covariance + t(covariance)) / 2
  })
}

#' @rdname vcov.lambdastar
#' @export
confint.lambdastar <- function(object, parm, level = 0.95,
                               type = c("bayes", "sandwich"), ...) {
  check_no_dots(...)
  fit <- upgrade_fit(object)
  names <- coefficient_names(fit)
  at <- if (missing(parm)) seq_along(names) else coefficient_positions(parm, names)
  inside <- function(x) x > 0 & x < 1
  level <- check_numbers(level, "level", "one number between 0 and 1", inside, 1)
  tails <- c(1 - level, 1 + level) / 2
  limits <- as.vector(fit$coefficients)[at] +
    outer(coefficient_errors(fit, at, type), qnorm(tails))
  dimnames(limits) <- list(names[at], paste(signif(100 * tails, 4), "%"))
  limits
}

coefficient_names <- function(fit) rownames(model_map(fit$problem$model, fit$theta))

coefficient_positions <- function(parm, names) {
  at <- blaming("parm", if (is.character(parm)) match(parm, names) else seq_along(names)[parm])
  if (anyNA(at)) bad_input("parm", "has ", quoted(parm[is.na(at)]), ", which is no coefficient.")
  at
}

# The gradients in theta of the coefficients at these positions.
coefficient_vectors <- function(fit, at) {
  count <- length(fit$coefficients)
  units <- matrix(0, count, length(at))
  units[cbind(at, seq_along(at))] <- 1
  model_map_dual(fit$problem$model, units)
}

coefficient_errors <- function(fit, at, type = "bayes") {
  entries <- as.double(length(fit$coefficients)) * length(at)
  check_side(ceiling(sqrt(entries)), "This many standard errors")
  unlist(errors_in_batches(fit, length(at), 1, function(fit, batch) {
    standard_errors(fit, coefficient_vectors(fit, at[batch]), type)
  }))
}

# A list of errors(fit, batch), for `count` items that each take `width` gradients.
errors_in_batches <- function(fit, count, width, errors) {
  m <- length(fit$theta)
  size <- batch_entries / (as.double(m) * width)
  if (count <= size) {
    return(list(within_memory(errors(fit, seq_len(count)))))
  }
  check_has_errors(fit)
  # This spares each batch the factoring of H.
  if (is.null(fit$root) && m^2 <= batch_entries) fit$inverse <- solve_hessian(fit, diag(m))
  # Without either, each item is a solve of its own: batches save memory, but not time.
  if (is.null(fit$root) && is.null(fit$inverse)) check_entries(count * width, m)
  within_memory(lapply(batches(count, size), errors, fit = fit))
}

row_errors <- function(fit, rows, eta, type) {
  n <- nrow(rows$x)
  parts <- errors_in_batches(fit, n, length(eta) / max(n, 1), function(fit, batch) {
    if (length(batch) < n) {
      rows <- take_rows(rows, batch)
      eta <- take_lines(if (NROW(eta) > n) matrix(eta, n) else eta, batch)
    }
    prediction_errors(fit$problem$loss, fit, rows, eta, type)
  })
  do.call(if (is.matrix(parts[[1]])) rbind else c, parts)
}

eta_errors <- function(fit, rows, eta) {
  model <- fit$problem$model
  errors <- if (is.null(fit$root) || shares_rows(fit$problem)) {
    gradients <- model_gradients(model, fit, rows)
    standard_errors(fit, replace(gradients, is.na(gradients), 0))
  } else {
    check_has_errors(fit)
    moves <- eta_moves(model, fit, rows, fit$root)
    sqrt((fit_dispersion(fit) %||% 1) * drop(moves^2 %*% rep(1, ncol(moves))))
  }
  replace(eta, !is.na(eta), errors[!is.na(eta)])
}

check_has_errors <- function(fit) {
  check_request(fit$problem, "a standard error", "smooth")
  if (residual_df(fit) < 1e-8) {
    abort("no_fit", "The fit interpolates its data, so it has no standard errors.")
  }
}

standard_errors <- function(fit, vectors, type = "bayes") {
  parts <- covariance_parts(fit, vectors, type)
  unname(sqrt(pmax(colSums(parts$left * parts$right), 0)))
}

# The covariance of the quantities with these gradients is t(left) %*% right.
covariance_parts <- function(fit, vectors, type) {
  type <- check_choice(type, c("bayes", "sandwich"), "type")
  problem <- fit$problem
  check_has_errors(fit)
  solved <- solve_hessian(fit, vectors)
  if (type == "bayes" && !shares_rows(problem)) {
    return(list(left = vectors, right = (fit_dispersion(fit) %||% 1) * solved))
  }
  scores <- unit_scores(problem$unit, t(row_scores(fit)), problem)
  if (ncol(solved) > nrow(solved)) {
    meat <- long_product(scores, scores, crossprod)
    return(list(left = solved, right = long_product(meat, solved)))
  }
  moves <- long_product(scores, solved)
  list(left = moves, right = moves)
}

# A fit keeps a root of H^-1 when that is small; otherwise H is factored again.
solve_hessian <- function(fit, vectors) {
  if (!is.null(fit$root)) {
    return(long_product(fit$root, long_product(fit$root, vectors, crossprod)))
  }
  if (ncol(vectors) > nrow(vectors) || !is.null(fit[["inverse"]])) {
    return(long_product(fit[["inverse"]] %||% solve_hessian(fit, diag(nrow(vectors))), vectors))
  }
  spec <- problem_spec(fit$problem, start = fit$theta)
  native_solve(spec, fit$strengths, fit$theta, vectors)
}

# The gradient in theta of each row's loss, and of its part in the penalty, as columns.
row_scores <- function(fit) {
  problem <- fit$problem
  loss_scores(problem$loss, fit, model_gradients(problem$model, fit, problem)) + penalty_scores(fit)
}

# Whether the penalty is a mean over the fitted rows, and so is as noisy as they are.
shares_rows <- function(problem) lacks_capability(problem$penalty, "fixed_penalty")

# Each row's gradient in such a penalty, as columns; 0 for any other.
penalty_scores <- function(fit) {
  if (!shares_rows(fit$problem)) {
    return(0)
  }
  spec <- problem_spec(fit$problem, start = fit$theta)
  t(native_penalty_scores(spec, fit$strengths, fit$theta))
}
