#' Three or more classes
#'
#' With `family = "multinomial"`, each class has its own coefficients, and the
#' classes' probabilities are proportional to the exponentials of their linear
#' predictors. Every class is penalized alike, so none is a reference.
#'
#' The response is a factor, a character vector or whole numbers, or a matrix of
#' counts with a column for each class. An `offset` has a column for each class.
#'
#' The fit is \pkg{glmnet}'s at `lambda / sum(weights)`. With two classes and a
#' ridge, it is logistic regression at half the strength.
#'
#' @section What the methods give:
#' | method | result |
#' |---|---|
#' | `coef()` | a column for each class; under a ridge each row sums to zero |
#' | `predict(type = "link")` | the linear predictors, less their mean in each row |
#' | `predict(type = "response")`, `fitted()` | probabilities, a column for each class |
#' | `predict(type = "class")` | the most probable class |
#' | `vcov()`, `confint()`, `summary()` | entries named `class:column` |
#' | `residuals()` | one unsigned deviance residual a row; other types, a column for each class |
#'
#' @section Size:
#' With \eqn{K} classes the Hessian has \eqn{K - 1} times as many rows as with two,
#' and the time grows with \eqn{K^2} or faster. The limit of 15,000 in
#' [nic_alpha()] applies to that number.
#' @examples
#' fit <- nic_alpha(Species ~ ., iris, family = "multinomial")
#' fit
#' coef(fit)
#' round(predict(fit, iris[c(1, 51, 120), ], type = "response"), 3)
#' @name family_multinomial
NULL

# Half the multinomial deviance. The response is a matrix of each row's shares of
# the classes. eta has a column for each output, and the loss's `basis`, classes
# by outputs, turns it into the classes' scores.

#' @export
part_label.lambdastar_multinomial <- function(part) "the multinomial family"

#' @export
named_family.lambdastar_multinomial <- function(asked) new_part("multinomial", "loss")

#' @export
part_capabilities.lambdastar_multinomial <- function(part) list(lacks = "one_output")

#' @export
read_response.lambdastar_multinomial <- function(loss, rows) {
  refuse_survival(rows)
  if (NCOL(rows$y) == 1) rows <- with_class_labels(rows)
  loss <- with_levels(loss, rows$y)
  rows <- if (NCOL(rows$y) > 1) class_counts(rows) else class_labels(rows)
  loss$classes <- colnames(rows$y)
  if (length(loss$classes) == 1) refuse_one_class(rows$response, loss$classes)
  list(loss = loss, rows = rows)
}

class_labels <- function(rows) {
  y <- rows$y
  check_complete(y, rows$response)
  if (is.numeric(y) && !all(is.finite(y) & y == round(y))) {
    bad_input(rows$response, "must hold classes, but has numbers that are not whole.")
  }
  classes <- seen_classes(rows)
  check_entries(length(y), length(classes)^2)
  rows$y <- diag(length(classes))[match(as.character(y), classes), , drop = FALSE]
  colnames(rows$y) <- classes
  rows
}

class_counts <- function(rows) {
  rows <- read_counts(rows)
  classes <- make.unique(fill_names(colnames(rows$y), paste(seq_len(ncol(rows$y)))))
  rows$y <- matrix(rows$y, nrow(rows$y), dimnames = list(NULL, classes))
  rows
}

# Only differences between scores matter, and a ridge on every class makes the
# scores sum to zero. So K - 1 orthonormal contrasts give the same fit, with a
# regular Hessian. A penalty with kinks needs the classes themselves.
#' @export
adapt_problem.lambdastar_multinomial <- function(loss, problem) {
  count <- length(loss$classes)
  kinked <- lacks_capability(problem$penalty, "smooth")
  basis <- if (kinked) diag(count) else helmert_basis(count)
  check_entries(row_count(problem), length(basis))
  dimnames(basis) <- list(loss$classes, NULL)
  problem$loss$basis <- basis
  problem$model <- specialize_linear(problem$model, "stacked")
  problem
}

#' @export
check_offset.lambdastar_multinomial <- function(loss, offset) {
  count <- length(loss$classes)
  if (NCOL(offset) != count) {
    bad_input("offset", "must have a column for each of the ", count, " classes.")
  }
}

#' @export
loss_offset.lambdastar_multinomial <- function(loss, offset) {
  if (setequal(colnames(offset), loss$classes)) offset <- offset[, loss$classes, drop = FALSE]
  offset %*% loss$basis
}

#' @export
loss_spec.lambdastar_multinomial <- function(loss, rows) {
  new_loss_spec(
    "multinomial", rows,
    classes = nrow(loss$basis), outputs = ncol(loss$basis), is_deviance = TRUE,
    events = sum(rows$weights), categorical = is_unanimous(rows$y)
  )
}

#' @export
loss_start.lambdastar_multinomial <- function(loss, problem) {
  totals <- class_totals(loss, problem)
  level <- drop((log(totals) - mean(log(totals))) %*% loss$basis)
  if (!is.null(problem$offset)) level <- level - colMeans(loss_offset(loss, problem$offset))
  list(intercept = level, zero_is_valid = TRUE)
}

class_totals <- function(loss, problem) {
  totals <- drop(problem$weights %*% problem$y)
  if (any(totals == 0)) {
    bad_input(problem$response, "has no rows of the class ", quoted(loss$classes[totals == 0]), ".")
  }
  totals
}

# Each row's scores sum to zero, whatever the basis.
class_scores <- function(loss, eta) {
  scores <- tcrossprod(matrix(eta, ncol = ncol(loss$basis)), loss$basis)
  scores - rowMeans(scores)
}

log_probabilities <- function(loss, eta) UseMethod("log_probabilities")

#' @export
log_probabilities.lambdastar_multinomial <- function(loss, eta) {
  scores <- class_scores(loss, eta)
  scores <- scores - scores[cbind(seq_len(nrow(scores)), max.col(scores, "first"))]
  scores - log(rowSums(exp(scores)))
}

#' @export
loss_types.lambdastar_multinomial <- function(loss) c("link", "response", "class")

#' @export
loss_predict.lambdastar_multinomial <- function(loss, eta, type) {
  switch(type,
    link = class_scores(loss, eta),
    response = exp(log_probabilities(loss, eta)),
    class = predicted_classes(loss, max.col(class_scores(loss, eta), "first"))
  )
}

# A class's prediction depends on every output, so their covariances count.
#' @export
prediction_errors.lambdastar_multinomial <- function(loss, fit, rows, eta, type) {
  p <- exp(log_probabilities(loss, eta))
  gradients <- model_gradients(fit$problem$model, fit, rows)
  mean_code <- p %*% loss$basis
  by_class <- lapply(seq_len(ncol(p)), function(k) {
    slopes <- rep(loss$basis[k, ], each = nrow(p))
    if (type == "response") slopes <- p[, k] * (slopes - mean_code)
    chain_outputs(gradients, slopes, nrow(p))
  })
  errors <- standard_errors(fit, do.call(cbind, by_class))
  replace(p, !is.na(p), errors[!is.na(p)])
}

#' @export
loss_residuals.lambdastar_multinomial <- function(loss, rows, eta, type) {
  log_p <- log_probabilities(loss, eta)
  p <- exp(log_p)
  y <- rows$y
  switch(type,
    deviance = sqrt(pmax(2 * rows$weights * rowSums(y * (log(y + (y == 0)) - log_p)), 0)),
    pearson = (y - p) * sqrt(rows$weights / p),
    working = (y - p) / p,
    response = y - p
  ) |> with_classes(loss)
}

with_classes <- function(values, loss) {
  if (is.matrix(values)) colnames(values) <- loss$classes
  values
}

#' @export
loss_likelihood.lambdastar_multinomial <- function(loss, fit) {
  problem <- fit$problem
  trials <- problem$trials %||% 1
  orderings <- (lgamma(trials + 1) - rowSums(lgamma(problem$y * trials + 1))) / trials
  by_row <- rowSums(problem$y * log_probabilities(loss, fit$eta)) + orderings
  list(value = sum(problem$weights * by_row), extra = 0)
}

#' @export
loss_outcome.lambdastar_multinomial <- function(loss, response) {
  paste0(response, " (", length(loss$classes), " classes: ", quoted(loss$classes), ")")
}

# A copy of each row for each class. A weight is a number of trials, so the shares
# are drawn in towards their mean until they have the variance of that many.
#' @export
loss_population.lambdastar_multinomial <- function(loss, problem, eta, dispersion) {
  p <- exp(log_probabilities(loss, eta))
  population <- take_rows(problem, as.vector(row(p)))
  mean <- p[as.vector(row(p)), , drop = FALSE]
  drawn <- diag(ncol(p))[as.vector(col(p)), , drop = FALSE]
  population$y <- mean + (drawn - mean) * sqrt(dispersion / population$weights)
  population$probability <- as.vector(p) / nrow(p)
  population
}

#' @export
fold_classes.lambdastar_multinomial <- function(loss, problem) max.col(problem$y, "first")

#' @export
prediction_measures.lambdastar_multinomial <- function(loss, rows, held) {
  class_measures(loss, rows, rows$y, held$predicted)
}
