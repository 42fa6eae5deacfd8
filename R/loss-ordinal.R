#' Ordered classes
#'
#' `family = "ordinal"` fits the proportional odds model,
#' \deqn{\mathrm{logit}\, P(Y \le k) = \zeta_k - x^\top \beta,}{logit P(Y <= k) = zeta_k - x' beta,}
#' so a positive coefficient favours the higher classes. The thresholds \eqn{\zeta} are not
#' penalized. With no penalty the fit is that of [MASS::polr()].
#'
#' The response is a factor, in the order of its levels; whole numbers; or a matrix of counts
#' with a column for each class. The time grows with the cube of the number of classes, so group
#' a scale that has more than a few dozen.
#'
#' A row that is left out narrows its own class. That step is taken in the log of the class's
#' width, so a class with a single row still has a finite left-out loss.
#'
#' @section What the methods give:
#' | method | result |
#' |---|---|
#' | `coef()` | the thresholds, named by the classes that they part, and then the slopes |
#' | `predict(type = "link")` | the log odds of being above each threshold, a column for each |
#' | `predict(type = "response")`, `fitted()` | probabilities, a column for each class |
#' | `predict(type = "class")` | the most probable class |
#' | `residuals()` | as for [family_multinomial] |
#' @examplesIf requireNamespace("MASS", quietly = TRUE)
#' fit <- nic_alpha(Sat ~ Infl + Type + Cont, MASS::housing, "ordinal", weights = Freq)
#' coef(fit)
#' predict(fit, MASS::housing[c(1, 70), ], type = "response")
#' @name family_ordinal
NULL

# The multinomial's deviance, of other probabilities. eta has a column for each threshold.

#' @export
part_label.lambdastar_ordinal <- function(part) "proportional odds"

#' @export
named_family.lambdastar_ordinal <- function(asked) new_part(c("ordinal", "multinomial"), "loss")

# The theory needs each row's own curvature, which src/model/loss_ordinal.c shares out.
#' @export
part_capabilities.lambdastar_ordinal <- function(part) {
  list(needs = "linear", lacks = c("one_output", "theory", "distribution"))
}

#' @export
read_response.lambdastar_ordinal <- function(loss, rows) {
  if (is.character(rows$y)) {
    bad_input(rows$response, "is text, which has no order. Make it a factor with levels in order.")
  }
  NextMethod()
}

#' @export
adapt_problem.lambdastar_ordinal <- function(loss, problem) {
  if (!problem$intercept) refuse_setting(loss, "intercept = FALSE", "its thresholds")
  check_entries(row_count(problem), length(loss$classes)^2)
  problem$model <- specialize_linear(problem$model, "thresholds")
  problem
}

threshold_names <- function(loss) {
  paste(utils::head(loss$classes, -1), loss$classes[-1], sep = "|")
}

#' @export
check_offset.lambdastar_ordinal <- function(loss, offset) check_offset.default(loss, offset)

#' @export
loss_offset.lambdastar_ordinal <- function(loss, offset) {
  matrix(offset, length(offset), length(loss$classes) - 1)
}

#' @export
loss_spec.lambdastar_ordinal <- function(loss, rows) {
  new_loss_spec(
    "ordinal", rows,
    classes = length(loss$classes), is_deviance = TRUE, events = sum(rows$weights),
    categorical = is_unanimous(rows$y)
  )
}

#' @export
loss_start.lambdastar_ordinal <- function(loss, problem) {
  totals <- class_totals(loss, problem)
  level <- log(rev(cumsum(rev(totals[-1])))) - log(cumsum(utils::head(totals, -1)))
  list(intercept = unname(level) - mean(problem$offset %||% 0), zero_is_valid = FALSE)
}

threshold_logits <- function(loss, eta) {
  matrix(eta, ncol = length(loss$classes) - 1, dimnames = list(NULL, threshold_names(loss)))
}

# In the three factors of src/model/loss_ordinal.c, none of which cancels.
#' @export
log_probabilities.lambdastar_ordinal <- function(loss, eta) {
  eta <- threshold_logits(loss, eta)
  edge <- rep(Inf, nrow(eta))
  from <- cbind(edge, eta)
  to <- cbind(eta, -edge)
  values <- plogis(from, log.p = TRUE) + plogis(-to, log.p = TRUE) + log(-expm1(to - from))
  matrix(values, nrow(eta), ncol(to), dimnames = list(NULL, loss$classes))
}

#' @export
loss_predict.lambdastar_ordinal <- function(loss, eta, type) {
  switch(type,
    link = threshold_logits(loss, eta),
    response = exp(log_probabilities(loss, eta)),
    class = predicted_classes(loss, max.col(log_probabilities(loss, eta), "first"))
  )
}

#' @export
prediction_errors.lambdastar_ordinal <- function(loss, fit, rows, eta, type) {
  eta <- threshold_logits(loss, eta)
  if (type == "link") {
    return(eta_errors(fit, rows, eta))
  }
  gradients <- model_gradients(fit$problem$model, fit, rows)
  by_class <- lapply(seq_along(loss$classes), function(k) {
    chain_outputs(gradients, dlogis(eta) * ((col(eta) == k - 1) - (col(eta) == k)), nrow(eta))
  })
  p <- exp(log_probabilities(loss, eta))
  replace(p, !is.na(p), standard_errors(fit, do.call(cbind, by_class))[!is.na(p)])
}

# A class is a time at which every row fails, so that a low class goes with a high risk.
#' @export
prediction_measures.lambdastar_ordinal <- function(loss, rows, held) {
  found <- NextMethod()
  trials <- single_trials(rows, rows$y)
  trials$y <- cbind(start = -Inf, stop = trials$class, status = 1, stratum = 1)
  mean_class <- drop(held$predicted %*% seq_along(loss$classes))
  found$measures$concordance <- concordance_measure(trials, -mean_class[trials$row])
  found
}
