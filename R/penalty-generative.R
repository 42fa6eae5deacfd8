#' A generative model as the penalty
#'
#' Blends logistic regression with a model of the predictors and the class
#' together. The penalty is that model's mean of \eqn{-\log p(x, y)}, so
#' `lambda = 0` is logistic regression and `lambda = Inf` is naive Bayes or linear
#' discriminant analysis, fitted by maximum likelihood. In between, `lambda` counts
#' in rows: at the sample size, the two models have equal say.
#'
#' If the generative model is true, it gives the same class probabilities as
#' logistic regression with less noise. If it is wrong, it gives them with a bias.
#' In [asymptotic_risk()], `A` measures that misspecification and `N` the extra
#' information, and the best strength is `N / A`.
#'
#' Neither end shrinks the coefficients, so with few rows for each column both overfit. Then
#' add a ridge, as in `penalty = list(penalty_generative("lda"), penalty_ridge())`.
#'
#' It needs `family = binomial()` with the logit link, an intercept and no offset.
#'
#' @section The two models:
#' * `"naive_bayes"` takes the columns as independent within each class. A column
#'   with two values is Bernoulli, and any other is normal, with one variance for
#'   both classes. The columns of a factor stay together, as one categorical
#'   variable. If one of a variable's values occurs in a single class, each of its
#'   values gains one average row, split between the classes as the sample is, so
#'   that the odds are finite.
#' * `"lda"` takes the columns as jointly normal within each class, with one
#'   covariance matrix. It needs at least two more rows than columns.
#'
#' @section Left-out rows and standard errors:
#' The penalty is made of the same rows as the loss. A row that is left out leaves
#' both, and the criteria allow for it. For the same reason it is no prior:
#' `criterion = "reml"` is refused, and `vcov()` is always the sandwich's,
#' with each row's part in the penalty included.
#'
#' `fit$edf` sums how far each fitted probability follows its own row's class,
#' through the loss and the penalty alike, so it does not fall to 0. The `edf` in
#' `fit$path` is the part that comes through the loss.
#'
#' @param type The generative model.
#' @inherit penalty_ridge return
#' @references Liang, P., Bach, F., Bouchard, G. and Jordan, M. I. (2009).
#'   Asymptotically optimal regularization in smooth parametric models. *Advances in
#'   Neural Information Processing Systems* 22.
#' @seealso [penalty_entropy()]
#' @examples
#' flowers <- droplevels(iris[iris$Species != "setosa", ])
#' fit <- nic_alpha(Species ~ ., flowers, binomial(), penalty = penalty_generative("lda"))
#' fit
#'
#' # The four measurements are far from independent, so naive Bayes is more wrong
#' asymptotic_risk(fit, penalty = penalty_generative("lda"))
#' asymptotic_risk(fit, penalty = penalty_generative("naive_bayes"))
#' @export
penalty_generative <- function(type = c("naive_bayes", "lda")) {
  new_part("generative", "penalty", type = check_choice(type, c("naive_bayes", "lda"), "type"))
}

#' @export
part_label.lambdastar_generative <- function(part) {
  c(naive_bayes = "a naive Bayes penalty", lda = "an LDA penalty")[[part$type]]
}

#' @export
part_capabilities.lambdastar_generative <- function(part) {
  list(
    needs = c(
      "rows", "linear", "one_output", "dense",
      "row_sum", "single_rows"
    ),
    lacks = c("evidence", "fixed_penalty", "one_step")
  )
}

#' @export
penalty_coding.lambdastar_generative <- function(penalty, blueprint) "orthonormal"

#' @export
penalty_specs.lambdastar_generative <- function(penalty, problem) {
  require_logistic(penalty, problem)
  if (!problem$intercept) refuse_setting(penalty, "intercept = FALSE", "an intercept")
  if (any(problem$offset != 0)) refuse_setting(penalty, "an offset", "log odds from x alone")
  coordinates <- problem$model$coordinates
  x <- recode_columns(coordinates$recoding, problem$x)
  features <- lapply(feature_columns(penalty, problem), function(at) {
    columns <- x[, coordinates$columns[at], drop = FALSE]
    level <- if (penalty$type == "naive_bayes") row_levels(columns)
    if (is.null(level)) check_classes_overlap(columns, penalty, problem)
    list(width = length(at), level = level)
  })
  list(list(kind = "generative", features = features))
}

# The coordinates of each feature, in order. Features are independent in a class.
feature_columns <- function(penalty, problem) {
  blueprint <- problem$blueprint
  source <- problem$model$coordinates$source
  feature <- if (penalty$type == "lda") 0 * source else seq_along(source)
  if (penalty$type == "naive_bayes" && length(blueprint$factors) > 0) {
    term <- blueprint$assign[source]
    feature <- ifelse(term %in% blueprint$factor_terms, match(term, term), feature)
  }
  unname(split(seq_along(source), feature))
}

# Each row's level, if the columns code a variable with one more level than they
# number; otherwise NULL.
row_levels <- function(columns) {
  width <- ncol(columns)
  level <- rep(1L, nrow(columns))
  for (j in seq_len(width)) {
    # Recoding can leave equal values a rounding apart.
    values <- columns[, j] - columns[[1, j]]
    values <- round(values / max(abs(values)) * pi, 9)
    level <- group_codes(level + (width + 1) * group_codes(values))
    if (max(level) > width + 1) {
      return(NULL)
    }
  }
  # A level with no rows can leave a column constant.
  if (qr(scale(columns[!duplicated(level), , drop = FALSE], scale = FALSE))$rank == width) level
}

# Normal classes with no spread in some direction have an unbounded likelihood.
check_classes_overlap <- function(columns, penalty, problem) {
  y <- problem$y - mean(problem$y)
  centred <- columns - rep(colMeans(columns), each = nrow(columns))
  if (sum(.lm.fit(centred, y)$residuals^2) < 1e-12 * sum(y^2)) {
    abort(
      "no_fit", "There is no fit with ", part_label(penalty), ": ",
      if (ncol(columns) > 1) "some combination of the columns" else "a column",
      " is constant within each class",
      if (ncol(columns) > nrow(columns) - 2) ", since there are too few rows. Try naive Bayes",
      "."
    )
  }
}
