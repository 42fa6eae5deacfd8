#' The entropy penalty, for unlabelled rows
#'
#' Semi-supervised logistic regression. The penalty is the mean entropy of the
#' predicted class over rows that have predictors but no class. A positive strength
#' makes those predictions surer, and so moves the boundary between the classes
#' towards where few rows lie.
#'
#' It needs `family = binomial()` with the logit link. The unlabelled rows should be
#' other rows than those that are fitted: the criteria and the theory take them as
#' fixed.
#'
#' @section What to expect:
#' Logistic regression is already too sure of itself in small samples. So the best
#' strength for the log loss, which [oracle_lambda()] gives, is often negative, and
#' [nic_alpha()], which searches from 0 up, then returns 0. [fit_penalized()] takes a
#' negative strength.
#'
#' The penalty is not convex. The fit is the minimum that is reached by descending
#' from the fit without it, which must exist: the labelled classes must overlap.
#' At strengths well above the number of labelled rows it has many minima. A refit
#' without one row can then land in another, which `"loo"` does not foresee.
#' There is no fit at `lambda = Inf`, and no `criterion = "reml"`.
#'
#' @param unlabelled The rows, as [predict()][predict.lambdastar] takes its
#'   `newdata`: a data frame or a matrix. Rows with a missing predictor are dropped.
#' @inherit penalty_ridge return
#' @references Grandvalet, Y. and Bengio, Y. (2004). Semi-supervised learning by
#'   entropy minimization. *Advances in Neural Information Processing Systems* 17.
#' @seealso [penalty_generative()]
#' @examples
#' flowers <- droplevels(iris[iris$Species != "setosa", ])
#' known <- seq(1, 100, by = 2)
#' entropy <- penalty_entropy(flowers[-known, ])
#' fit <- fit_penalized(
#'   Species ~ Sepal.Length + Petal.Width, flowers[known, ],
#'   lambda = 5, family = binomial(), penalty = entropy
#' )
#' cbind(entropy = coef(fit), none = coef(update(fit, lambda = 0)))
#' oracle_lambda(fit)
#' @export
penalty_entropy <- function(unlabelled) {
  if (missing(unlabelled)) bad_input("unlabelled", "is missing. Give rows that have no class.")
  if (is.function(unlabelled) || NROW(unlabelled) == 0) {
    bad_input("unlabelled", "must be a data frame or a matrix with at least one row.")
  }
  new_part("entropy", "penalty", unlabelled = unlabelled)
}

#' @export
part_label.lambdastar_entropy <- function(part) "an entropy penalty"

#' @export
part_capabilities.lambdastar_entropy <- function(part) {
  list(
    needs = c(
      "rows", "linear", "one_output", "dense"
    ),
    lacks = c("evidence", "one_step")
  )
}

#' @export
penalty_specs.lambdastar_entropy <- function(penalty, problem) {
  require_logistic(penalty, problem)
  rows <- unlabelled_rows(penalty$unlabelled, problem)
  problem$x <- rows$x
  list(list(
    kind = "entropy", predictor = predictor_spec(problem$model, problem), offset = rows$offset
  ))
}

#' @export
read_strengths.lambdastar_entropy <- function(penalty, lambda, spec) {
  check_numbers(lambda, "lambda", "one finite number, since entropy has no minimum", lengths = 1)
  NextMethod()
}

# The complete rows, coded as new data is.
unlabelled_rows <- function(unlabelled, problem) {
  rows <- tryCatch(
    new_data_rows(list(problem = problem), unlabelled, list(offset = NULL)),
    lambdastar_bad_input = function(error) {
      abort("bad_input", sub("`newdata`", "`unlabelled`", conditionMessage(error), fixed = TRUE))
    }
  )
  rows$x <- as.matrix(rows$x)
  complete <- which(complete.cases(rows$x, rows$offset))
  if (length(complete) == 0) bad_input("unlabelled", "has no complete rows.")
  values <- cbind(rows$x, rows$offset)
  check_finite(replace(values, is.na(values), 0), "unlabelled")
  take_rows(rows, complete)
}
