#' Scores and bread for the sandwich package
#'
#' With these, `sandwich::sandwich()`, `vcovHC()`, `vcovCL()` and `vcovHAC()` work
#' on a fit with a smooth penalty. They take the strength as given.
#'
#' The penalty is in the bread, and not in the scores. A row's score is minus the
#' gradient of its own weighted loss, so the scores sum to the gradient of the
#' penalty, and not to zero. They are left uncentred. That errs towards larger
#' variances, and keeps each score a residual times a row of the design, which
#' `vcovHC()` relies on. Neither part holds the dispersion.
#'
#' A Cox model, a generative penalty, a predictor that is not linear, and several
#' classes or tasks have scores of another form, so `vcovHC()` refuses them, as it
#' does a sparse `x`. A generative penalty is a mean over the rows, and each row's
#' score has its share.
#'
#' For its types HC2 and HC3, `vcovCL()` takes the leverages of a fit with no penalty, so
#' it needs more rows than columns. It also warns that the fit is not from [glm()].
#'
#' `sandwich::sandwich(fit)` equals `vcov(fit, type = "sandwich")` for a fit
#' without `cluster`; give clusters to `vcovCL()`. Like it, these covariances
#' describe the noise in the shrunken estimate, and ignore its bias. For intervals and
#' tests, [confint.lambdastar()] is robust too, and undoes the bias.
#'
#' @param x A `"lambdastar"` fit.
#' @param ... Not used.
#' @return `estfun()` gives a matrix with a line for each row and a column for each
#'   coefficient. `bread()` gives the number of rows times the inverse Hessian of
#'   the penalized objective.
#' @examplesIf requireNamespace("sandwich", quietly = TRUE)
#' fit <- nic_alpha(weight ~ Time + Diet, data = ChickWeight)
#' sqrt(diag(sandwich::vcovCL(fit, cluster = ChickWeight$Chick)))
#' @name lambdastar-sandwich
#' @exportS3Method sandwich::estfun
estfun.lambdastar <- function(x, ...) {
  fit <- upgrade_fit(x, "x")
  problem <- fit$problem
  check_request(problem, "a matrix of scores", "smooth")
  check_entries(row_count(problem), length(fit$coefficients))
  scores <- -coefficient_scores(fit)
  for_each_row(fit, fit$eta, function(rows, eta) {
    if (is.null(rows[["at"]])) scores else scores[rep(1, length(rows$at)), , drop = FALSE] * 0
  })
}

# What makes a row's score a residual times its line of the design.
residual_form <- c(
  "linear", "design_matrix", "one_output", "row_sum",
  "fixed_penalty"
)

# vcovHC() divides scores by the design, so where it applies they are exact multiples.
coefficient_scores <- function(fit) {
  problem <- fit$problem
  if (any(vapply(problem_parts(problem), lacks_capability, NA, residual_form))) {
    # Tasks that share have parameters that their coefficients do not determine.
    if (!is.null(problem$model[["shape"]])) fit <- with_plain_coding(fit)
    return(row_scores(fit) %*% model_map_inverse(fit$problem$model))
  }
  l1 <- native_loss(loss_spec(problem$loss, problem), fit$eta, 1L)$l1
  scores <- l1 * cbind(if (problem$intercept) 1, as.matrix(problem$x))
  colnames(scores) <- coefficient_names(fit)
  scores
}

row_scores <- function(fit) {
  spec <- problem_spec(fit$problem, start = fit$theta)
  rows <- sampling_units(fit$problem, spec, seq_len(row_count(fit$problem)))
  rows$counts[] <- 1
  native_scores(spec, fit$strengths, rows)
}

#' @rdname lambdastar-sandwich
#' @exportS3Method sandwich::bread
bread.lambdastar <- function(x, ...) {
  fit <- upgrade_fit(x, "x")
  check_has_errors(fit)
  names <- coefficient_names(fit)
  vectors <- coefficient_vectors(fit, seq_along(names))
  spec <- problem_spec(fit$problem, start = fit$theta)
  inverse <- crossprod(vectors, native_solve(spec, fit$strengths, fit$theta, vectors))
  dimnames(inverse) <- list(names, names)
  complete_row_count(fit$problem) * inverse
}

#' @exportS3Method sandwich::vcovHC
vcovHC.lambdastar <- function(x, ...) {
  check_request(upgrade_fit(x, "x")$problem, "vcovHC()", c(residual_form, "dense"))
  NextMethod()
}
