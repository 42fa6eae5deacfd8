#' The lasso and the elastic net
#'
#' A penalty that sets coefficients to exactly zero:
#' \deqn{r(\theta) = \sum_j f_j \{m s_j |\theta_j| + (1 - m) s_j^2 \theta_j^2 / 2\},}{
#'   r(theta) = sum_j f_j (m s_j |theta_j| + (1 - m) s_j^2 theta_j^2 / 2),}
#' with \eqn{m} the `mix`, \eqn{f} the `factor`, and \eqn{s_j} the standard
#' deviation of column \eqn{j}, or 1 if the fit has `standardize = FALSE`. It
#' goes with any loss on a linear predictor, with more columns than rows, and
#' with a [sparse matrix][sparse_x].
#'
#' @section Choosing the strength:
#' A row that is left out may have helped to choose the coefficients that are kept. So each row or
#' cluster leaves the lasso itself, and coefficients may then enter and leave. This is the refit
#' for squared loss, and otherwise the refit of the loss's quadratic model. Only the coefficients
#' nearest to entering are watched. A row of little leverage in a tall problem takes one Newton
#' step on the kept coefficients, which is as good there.
#'
#' [nic_alpha()] walks down from the strength at which the first coefficient enters, and stops once
#' the criterion has clearly turned.
#'
#' The criteria `"reml"` and `"bias"`, `vcov()`, `se.fit` and negative strengths
#' are not available. `summary()` and `confint()` give debiased intervals.
#'
#' @section Factors and ties:
#' In a formula, each level of a factor with three or more levels is penalized
#' as a column of its own, so predictions do not depend on which level is the
#' reference. `coef()` still gives contrasts with the reference: levels that the
#' lasso has merged have equal coefficients. Duplicated columns share their
#' coefficient equally. Where `print()` says how many columns are kept, it counts
#' the penalized ones, with every level of such a factor.
#'
#' @section Theory:
#' Away from zero the penalty has the gradient \eqn{s_j} `sign(theta)`, from which
#' [estimator_shift()] and [oracle_lambda()] give Murata's results. They refuse
#' coefficients that are zero, and factors with three or more levels, whose
#' middle level always is. So is the middle class of a multinomial fit.
#'
#' @section Comparing with glmnet:
#' `mix` is glmnet's `alpha`, and glmnet's lambda is `lambda / sum(weights)`.
#' As with glmnet's `family = "gaussian"`, the ridge part of an elastic net is divided by the
#' response's standard deviation, so that `mix` does not depend on its units. The same holds for
#' any link that gives the linear predictor units, and for [loss_huber()].
#'
#' @param mix The lasso's share of the penalty, from 0 to 1. With 0 the result
#'   is [penalty_ridge()].
#' @param factor How much each column is penalized, as in [penalty_ridge()].
#' @inherit penalty_ridge return
#' @references Tibshirani, R. (1996). Regression shrinkage and selection via the
#'   lasso. *Journal of the Royal Statistical Society B* 58, 267-288.
#' @examples
#' fit <- nic_alpha(mpg ~ ., data = mtcars, penalty = penalty_lasso())
#' coef(fit)
#'
#' # An elastic net that always keeps weight
#' net <- penalty_lasso(mix = 0.5, factor = c(wt = 0))
#' nic_alpha(mpg ~ ., data = mtcars, penalty = net)
#' @export
penalty_lasso <- function(mix = 1, factor = 1) {
  mix <- check_numbers(mix, "mix", "one number from 0 to 1", \(x) x >= 0 & x <= 1, 1)
  ridge <- penalty_ridge(factor = factor)
  if (mix == 0) ridge else new_part("lasso", "penalty", mix = unname(mix), factor = ridge$factor)
}

#' @export
part_label.lambdastar_lasso <- function(part) {
  if (part$mix == 1) "a lasso penalty" else paste("an elastic net of mix", format(part$mix))
}

#' @export
part_capabilities.lambdastar_lasso <- function(part) {
  list(
    needs = "linear",
    lacks = c("smooth", "evidence", "unpenalized_hessian")
  )
}

#' @export
penalty_coding.lambdastar_lasso <- function(penalty, blueprint) {
  factor <- per_column(penalty$factor, blueprint, "factor", 1)
  if (splits_a_factor(factor, blueprint)) "given" else "indicator"
}

#' @export
penalty_specs.lambdastar_lasso <- function(penalty, problem) {
  factor <- per_column(penalty$factor, problem$blueprint, "factor", 1)
  factor <- per_coordinate(factor, problem$model)
  # The two parts differ by one power of the coefficients' units.
  ridge <- (1 - penalty$mix) / if (penalty$mix < 1) coefficient_unit(problem) else 1
  list(list(kind = "lasso", kink = penalty$mix * factor, diagonal = ridge * factor))
}

coefficient_unit <- function(problem) {
  if (!inherits(problem$loss, c("lambdastar_family", "lambdastar_huber"))) {
    return(1)
  }
  problem[names(problem[["parted"]]$like_rows)] <- problem[["parted"]]$like_rows
  eta_scale(stack_responses(problem[names(problem) != "x"]))
}

#' @export
pose_strengths.lambdastar_lasso <- function(penalty, problem, lambda, rule) {
  if (!is.null(lambda)) {
    lambda <- check_numbers(lambda, "lambda", "one number, 0 or more for a lasso", \(x) x >= 0, 1)
  }
  posed <- NextMethod()
  # With no strength there is no support to keep small, and the ridge's forms cope.
  if (isTRUE(lambda == 0)) {
    posed$spec$penalties <- penalty_specs(penalty_ridge(factor = penalty$factor), problem)
  }
  posed
}

#' @export
describe_strengths.lambdastar_lasso <- function(penalty, fit, number) {
  kink <- penalty_specs(penalty, fit$problem)[[1]]$kink
  kept <- with_commas(sum(fit$theta[kink > 0] != 0))
  paste0(NextMethod(), " (keeps ", kept, " of ", with_commas(sum(kink > 0)), ")")
}

#' @export
check_expandable.lambdastar_lasso <- function(penalty, problem, theta = NULL) {
  if (problem$model$coordinates$width > length(problem$blueprint$names)) {
    no_pilot(
      "the lasso always holds one level of a factor at zero, where it has no gradient. ",
      "Give the factor's columns as a matrix."
    )
  }
  if (!is.null(problem$model[["basis"]])) {
    no_pilot("the lasso can always hold one of the classes at zero, where it has no gradient.")
  }
  if (is.null(theta)) {
    return(invisible())
  }
  kink <- penalty_specs(penalty, problem)[[1]]$kink
  at <- which(kink > 0 & abs(theta) <= 1e-12 * max(abs(theta[kink > 0]), 0))
  if (length(at) > 0) {
    moved <- model_map(problem$model, replace(0 * theta, at[[1]], 1))
    abort(
      "no_pilot", "The lasso has no gradient at zero, so the theory does not cover the zero ",
      "coefficient ", quoted(rownames(moved)[[max(which(moved != 0))]]), "."
    )
  }
}
