# A sparse `x`. It stays a dgCMatrix in R, and C centres it implicitly.

#' Sparse predictors
#'
#' The fitters take any sparse matrix from the Matrix package as `x`, and
#' `predict()` takes one as `newdata`. It is centred and scaled without being
#' made dense, so the model is the same as for `as.matrix(x)`.
#'
#' @section Factors with many levels:
#' A formula holds its largest factor as a code for each row, where that saves time and the
#' Matrix package is installed. A ridge's time and memory then grow only with the rows plus the
#' levels, and its results are exactly those of a dense design. A lasso gets sparse indicators,
#' and so is approximated as any large sparse one is.
#' Coefficients keep the factor's contrasts, and [model.matrix()] is still a plain matrix.
#'
#' The factor must interact with nothing, beside an intercept, and have treatment, SAS or sum
#' contrasts. Other factors have dense columns. So does this one with several classes, Cox's
#' model, tasks, a blend, a model that is not linear, or a penalty that singles out its levels.
#' Debiased intervals and the theory factor a matrix with a side for each level.
#'
#' @section Large problems:
#' While the rows or the columns number at most `control$factor_limit`, 2,000 by
#' default, the Hessian is factored and the results are those of a dense `x`.
#' Beyond that, a ridge is fitted by conjugate gradients, and so is a lasso once
#' it keeps that many coefficients. The coefficients at a given strength are still
#' exact, but the leverages are estimated from fixed probe vectors. So the
#' criterion, the chosen strength, `fit$edf` and `hatvalues()` are approximate.
#' They are the same on every run, and change a little if the rows or columns are
#' reordered.
#'
#' With clusters, classes or Cox's model, the units are then dealt into 24 fixed folds,
#' and one Newton step leaves out a whole fold. With `k` classes this begins sooner: once
#' the coefficients, and the rows times `(2 * k - 1)^(1/3)`, are both beyond the limit.
#'
#' Conjugate gradients need a ridge, in one group or several, and a loss that is known to be
#' convex. Other problems, the ordinal model among them, factor a matrix with a
#' side for each coefficient, and are refused if that is too large. The criteria
#' `"reml"` and `"bias"` and the closed-form plugin need a factored Hessian: raise
#' `factor_limit` to use them.
#'
#' `predict(se.fit = TRUE)` holds a dense gradient for each row that it is asked about,
#' and `confint()` a dense Hessian. Networks, tasks, several responses,
#' `sandwich::vcovHC()`, and the quadratic, generative and entropy penalties
#' need a dense `x`. With no intercept, so does a link that cannot start from zero.
#'
#' @examplesIf requireNamespace("Matrix", quietly = TRUE)
#' x <- Matrix::sparse.model.matrix(~ Plant + factor(conc), CO2)[, -1]
#' fit <- nic_alpha(x, CO2$uptake)
#' predict(fit, x[1:3, ])
#' @name sparse_x
NULL

#' @export
as_predictors.Matrix <- function(x, argument = "x") {
  if (!inherits(x, "sparseMatrix")) {
    return(as_predictors(as.matrix(x), argument))
  }
  # C trusts the indices.
  blaming(argument, methods::validObject(x))
  Reduce(methods::as, c("dMatrix", "generalMatrix", "CsparseMatrix"), x)
}

is_sparse <- function(x) isS4(x) && inherits(x, "dgCMatrix")

# A design that is sparse for the sake of a held factor can do all that a dense one can.
is_given_sparse <- function(problem) is_sparse(problem[["x"]]) && !holds_factor(problem$blueprint)

# How `x` is stored has capabilities, as the other parts do.
storage_part <- function(problem) {
  if (is_parted(problem)) {
    return(new_part("parted", "storage"))
  }
  if (!is_given_sparse(problem)) {
    return(new_part("dense", "storage"))
  }
  new_part("sparse", "storage", large = min(dim(problem$x)) > problem$control$factor_limit)
}

#' @export
part_label.lambdastar_sparse <- function(part) {
  paste0("a sparse `x`", if (part$large) " beyond `control$factor_limit`")
}

#' @export
part_capabilities.lambdastar_sparse <- function(part) {
  factored <- c("evidence", "unpenalized_hessian", "theory")
  list(lacks = c("dense", if (part$large) factored))
}
