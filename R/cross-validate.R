#' Cross-validate a whole fit
#'
#' Estimates how well a fit predicts new rows. Each fold is predicted from the
#' others, with the scaling and the choice of strength repeated on those alone. So
#' the estimate is free of the optimism that `fitted(fit, loo = TRUE)` has when
#' many strengths are tuned. It assesses the fit, and does not change it.
#'
#' A strength given to [fit_penalized()] stays as given. The formula is not read
#' again, so factor levels, and bases such as `poly()`, are those of all the rows.
#' Every task and class must have rows in at least two folds.
#'
#' @param fit A `"lambdastar"` fit.
#' @param folds A number of folds, or the fold of each row. A number draws them at
#'   random, so use [set.seed()] to repeat them. Drawn folds keep clusters whole,
#'   and share out each class, each task and a survival model's events evenly. With
#'   fewer rows or clusters than folds, each is left out in turn.
#' @return A list of class `"lambdastar_cv"`:
#' \describe{
#'   \item{`metrics`}{A named vector. `loss` is summed over the rows, so it can be
#'     compared with the left-out loss that the fit prints. For a Cox model it is
#'     instead the cross-validated partial likelihood of Verweij and van Houwelingen
#'     (1993), negated: compare that only between fits, on the same folds. A numeric
#'     response adds `rmse`. Two classes add the Brier score `brier`, the area under
#'     the ROC curve `auc`, and the `calibration_slope`, which is below 1 when the
#'     probabilities are too extreme and above 1 when they are too timid. More
#'     classes add `brier`, summed over the classes, and `accuracy`. A Cox model adds
#'     Harrell's `concordance`. All are weighted.}
#'   \item{`predictions`, `folds`}{Each row's held-out prediction, on the scale of
#'     the response, and its fold. They line up with `fitted(fit)`.}
#'   \item{`lambda`, `fold_loss`}{For each fold, the strength chosen without it, in
#'     a list, and its share of the loss.}
#' }
#' @references Verweij, P. J. M. and van Houwelingen, H. C. (1993). Cross-validation in
#'   survival analysis. *Statistics in Medicine* 12, 2305-2314.
#' @seealso [plot.lambdastar_cv()] for a calibration plot.
#' @examples
#' fit <- nic_alpha(case ~ age + parity + spontaneous + induced, infert, binomial())
#' set.seed(1)
#' cv <- cross_validate(fit, folds = 10)
#' cv
#' plot(cv)
#' @export
cross_validate <- function(fit, folds = 10) {
  fit <- upgrade_fit(if (!missing(fit)) fit, "fit")
  problem <- fit$problem
  folds <- read_folds(folds, problem)
  held <- split(seq_along(folds), folds, drop = TRUE)
  results <- run_folds(fit, held)
  predicted <- join_folds(lapply(results, `[[`, "predicted"), held)
  fold_loss <- vapply(results, `[[`, 1, "loss")
  structure(
    list(
      metrics = c(loss = sum(fold_loss), prediction_metrics(problem$loss, problem, predicted)),
      predictions = spread_over_rows(fit, predicted), folds = spread_over_rows(fit, folds),
      lambda = lapply(results, `[[`, "lambda"), fold_loss = fold_loss, fit = store_fit(fit)
    ),
    class = "lambdastar_cv"
  )
}

run_folds <- function(fit, held) {
  progress <- new_progress(fit$problem$control, "Cross-validating: fold")
  on.exit(progress$close())
  results <- lapply(seq_along(held), function(k) {
    if (!is.null(progress$show)) progress$show(k)
    in_fold(names(held)[[k]], hold_out(fit, held[[k]]))
  })
  setNames(results, names(held))
}

# Errors say which fold failed. Messages would only repeat those of the fit.
in_fold <- function(name, code) {
  withCallingHandlers(
    suppressMessages(code, "lambdastar_message"),
    lambdastar_error = function(error) {
      error$message <- paste0("Without fold ", name, ": ", conditionMessage(error))
      stop(error)
    }
  )
}

hold_out <- function(fit, at) {
  training <- take_rows(fit$problem, -at)
  training$control$progress <- FALSE
  trained <- upgrade_fit(fit_by_rule(fit$rule, prepare_problem(training)))
  rows <- take_rows(fit$problem, at)
  list(
    predicted = loss_predict(trained$problem$loss, row_eta(trained, rows), "response"),
    loss = held_out_loss(trained, rows, fit$problem), lambda = trained$lambda
  )
}

# A loss that is no sum over rows is charged with what the held rows add to it.
held_out_loss <- function(trained, held, all) {
  loss <- trained$problem$loss
  total <- function(rows) summed_loss(loss, rows, row_eta(trained, rows))
  if (lacks_capability(loss, "row_sum")) {
    total(all) - total(trained$problem)
  } else {
    total(held)
  }
}

# Values for each fold's rows, back in the order of the rows.
join_folds <- function(parts, held) {
  joined <- do.call(rbind, lapply(parts, as.matrix))[order(unlist(held)), , drop = FALSE]
  if (is.matrix(parts[[1]])) joined else as.vector(joined)
}

# Rows of weight zero are in no fold, and get NA.
spread_over_rows <- function(fit, values) {
  for_each_row(fit, fit$eta, function(rows, eta) {
    if (is.null(rows[["at"]])) {
      return(values)
    }
    take_lines(values, rep(NA_integer_, length(rows$at)))
  })
}
