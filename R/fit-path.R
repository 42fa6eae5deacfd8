#' Coefficients at other strengths
#'
#' `coef_path()` gives the coefficients along a range of strengths. For one strength, [coef()] and
#' [predict()][predict.lambdastar] take `lambda` too. Each is solved exactly from the fit's own
#' rows, not interpolated, and keeps a `mix` or `relax` that was tuned.
#'
#' @param fit A `"lambdastar"` fit.
#' @param lambda The strengths. By default there are 50 over the range that the search covers, and
#'   the fit's own. With [several strengths][several_strengths], they are multiples of the fit's.
#' @return A matrix with a row for each coefficient and a column for each strength, and the
#'   strengths as its attribute `"lambda"`. A column is `NA` where there is no fit.
#' @seealso `fit$path` has the criterion at the strengths that were tried, and for a lasso the
#'   `size`. `plot(fit)` draws the path.
#' @examples
#' fit <- nic_alpha(mpg ~ ., mtcars, penalty = penalty_lasso())
#' round(coef_path(fit, lambda = c(150, 50, 10)), 3)
#' coef(fit, lambda = 50)
#' predict(fit, mtcars[1:3, ], lambda = 50)
#' @export
coef_path <- function(fit, lambda = NULL) {
  fit <- upgrade_fit(if (!missing(fit)) fit, "fit")
  spec <- problem_spec(fit$problem)
  proportions <- strength_proportions(fit)
  lambda <- lambda %||% path_multiples(fit, spec, proportions)
  lambda <- as.vector(check_numbers(lambda, "lambda", "numbers, none negative", \(x) x >= 0))
  check_entries(length(lambda), length(fit$coefficients))
  falling <- order(lambda, decreasing = TRUE)
  strengths <- outer(proportions, lambda[falling], \(own, t) ifelse(is_positive(own), own * t, own))
  theta <- within_memory(native_profile(spec, strengths, "loo", scored = FALSE)$theta)
  beta <- vapply(
    order(falling), \(at) as.vector(model_coefficients(fit$problem$model, theta[, at])),
    numeric(length(fit$coefficients))
  )
  names <- list(coefficient_names(fit), as.character(signif(lambda, 4)))
  structure(matrix(beta, ncol = length(lambda), dimnames = names), lambda = lambda)
}

# A path is along multiples of these. With one strength, the multiple is the strength.
strength_proportions <- function(fit) {
  fit$strengths^(length(fit$strengths) > 1 && any(is_positive(fit$strengths)))
}

searched_multiples <- function(fit, spec, proportions) {
  if (length(proportions) == 1 && nrow(fit$path) > 1) {
    return(fit$path$lambda)
  }
  lead <- which(is_positive(proportions))[[1]]
  native_fit(spec, "multiple", proportions, names(fit$criterion))$path[, lead] / proportions[[lead]]
}

path_multiples <- function(fit, spec, proportions) {
  own <- if (length(proportions) > 1) 1 else fit$strengths
  known <- Filter(is_positive, c(searched_multiples(fit, spec, proportions), own))
  grid <- if (length(known) > 0) exp(seq(log(min(known)), log(max(known)), length.out = 50))
  sort(unique(c(grid, max(own, 0))), decreasing = TRUE)
}

# The fit, or the same model at another strength.
at_strength <- function(fit, lambda) {
  if (is.null(lambda)) {
    return(fit)
  }
  fit <- upgrade_fit(fit)
  if (is.character(lambda)) bad_input("lambda", "must be a number. ", glmnet_words[["s"]])
  if (length(lambda) > 1 && length(fit$strengths) == 1) {
    bad_input("lambda", "must be one number. For several, use coef_path().")
  }
  fit$problem$penalty$max_size <- NULL
  refit <- within_memory(apply_rule(given_rule(lambda), fit$problem))
  refit$rule <- given_rule(lambda)
  refit
}
