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
#' Where [weights count observations][clusters], drawn folds share out those observations. A
#' row's prediction is then their mean, and `folds` has an entry for each of them.
#'
#' The measures are those of [assess()], on the held-out predictions of all folds and repeats
#' together. Their intervals take those predictions as given, so they leave out the noise of
#' refitting. `loss` can be compared with the left-out loss that the fit prints.
#'
#' @inheritParams assess
#' @param folds A number of folds, or the fold of each row. A number draws them at
#'   random, so use [set.seed()] to repeat them. Drawn folds keep clusters whole,
#'   and share out each class, each task and a survival model's events and times
#'   evenly. With fewer rows or clusters than folds, each is left out in turn.
#' @param repeats How many times to draw the folds. More make the result depend less on the draw.
#' @return A list of class `"lambdastar_cv"`, with the `measures` and `metrics` of [assess()] and:
#' \describe{
#'   \item{`predictions`, `folds`}{Each row's held-out prediction, on the scale of
#'     the response, and its fold. They line up with `fitted(fit)`. With `repeats`, the
#'     prediction is the mean, and the folds have a column for each.}
#'   \item{`lambda`, `fold_loss`}{For each fold, the strength chosen without it, in
#'     a list, and its share of the loss. For a Cox model that is instead its term in the
#'     cross-validated partial likelihood of Verweij and van Houwelingen (1993), negated.}
#' }
#' @references Verweij, P. J. M. and van Houwelingen, H. C. (1993). Cross-validation in
#'   survival analysis. *Statistics in Medicine* 12, 2305-2314.
#' @seealso [plot.lambdastar_assessment()] for calibration plots.
#' @examples
#' fit <- nic_alpha(case ~ age + parity + spontaneous + induced, infert, binomial())
#' set.seed(1)
#' cv <- cross_validate(fit, folds = 10)
#' cv
#' plot(cv)
#' @export
cross_validate <- function(fit, folds = 10, repeats = 1, times = NULL) {
  fit <- upgrade_fit(if (!missing(fit)) fit, "fit")
  times <- read_times(times, fit$problem)
  if (length(folds) == 1 && unit_kind(fit$problem) == "counts") {
    return(cross_validate_table(fit, folds, repeats, times))
  }
  problem <- fit$problem
  draws <- draw_repeats(folds, check_count(repeats, "repeats"), problem)
  results <- run_folds(fit, fold_rows(draws), times)
  each <- function(name) lapply(results, `[[`, name)
  n <- row_count(problem)
  places <- Map(`+`, each("at"), n * (rep(seq_along(draws), fold_counts(draws)) - 1))
  held <- list(eta = join_folds(each("eta"), places), times = times)
  if (length(times) > 0) held$risk <- join_folds(each("risk"), places)
  found <- new_assessment(fit, problem, held, repeats)
  predicted <- loss_predict(problem$loss, held$eta, "response")
  mean <- rowsum(predicted, rep(seq_len(n), repeats)) / repeats
  structure(
    c(found, list(
      predictions = spread_over_rows(fit, if (is.matrix(predicted)) mean else as.vector(mean)),
      folds = spread_over_rows(fit, if (repeats > 1) do.call(cbind, draws) else draws[[1]]),
      lambda = each("lambda"), fold_loss = unlist(each("loss")), fit = store_fit(fit)
    )),
    class = c("lambdastar_cv", class(found))
  )
}

# A table's folds hold observations, not cells, so it is written out.
cross_validate_table <- function(fit, folds, repeats, times) {
  counts <- fit$problem$weights
  check_entries(sum(counts), max(ncol(fit$problem$x), 10))
  row <- rep(seq_along(counts), counts)
  long <- fit
  long$na.action <- NULL
  long$problem <- take_rows(fit$problem, row)
  long$problem[c("is_table", "weightless", "na.action")] <- NULL
  long$problem$weights[] <- 1
  long$problem$unit <- read_unit(long$problem)
  found <- cross_validate(long, folds, repeats, times)
  mean <- rowsum(found$predictions, row) / counts
  found$predictions <- spread_over_rows(fit, if (ncol(mean) > 1) mean else as.vector(mean))
  found$folds <- unname(found$folds)
  found$fit <- store_fit(fit)
  found
}

draw_repeats <- function(folds, repeats, problem) {
  if (repeats > 1 && length(folds) != 1) {
    bad_input("repeats", "draws the folds afresh, so `folds` must be a count.")
  }
  check_entries(repeats, length(problem$y))
  lapply(seq_len(repeats), \(draw) read_folds(folds, problem))
}

fold_counts <- function(draws) lengths(lapply(draws, unique))

# The rows of each fold, one repeat after another.
fold_rows <- function(draws) {
  held <- lapply(draws, \(folds) split(seq_along(folds), folds, drop = TRUE))
  if (length(held) > 1) names(held) <- seq_along(held)
  do.call(c, held)
}

run_folds <- function(fit, held, times) {
  progress <- new_progress(fit$problem$control, "Cross-validating: fold")
  on.exit(progress$close())
  results <- lapply(seq_along(held), function(k) {
    if (!is.null(progress$show)) progress$show(k)
    in_fold(names(held)[[k]], hold_out(fit, held[[k]], times))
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

# Beside its `problem`, this and row_eta() are all that cross-validation asks of a fit.
refit_without <- function(fit, at) {
  training <- take_rows(fit$problem, -at)
  training$control$progress <- FALSE
  upgrade_fit(fit_by_rule(fit$rule, prepare_problem(training)))
}

hold_out <- function(fit, at, times) {
  trained <- refit_without(fit, at)
  rows <- take_rows(fit$problem, at)
  eta <- row_eta(trained, rows)
  list(
    at = at, eta = eta, risk = event_risk(trained, rows, eta, times),
    loss = held_out_loss(trained, rows, fit$problem), lambda = trained$lambda
  )
}

# Every fold is scored by the whole fit's loss, whatever scale it estimated for itself. A loss that
# is no sum over rows is charged with what the held rows add to it.
held_out_loss <- function(trained, held, all) {
  loss <- all$loss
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
