#' Predict from a fit
#'
#' Predicts new rows, or the fitted ones. As for [glm()],
#' the default is the scale of the link: ask for `type = "response"` to get
#' probabilities.
#'
#' @param object A `"lambdastar"` fit, or a [slim()] one.
#' @param newdata A data frame or a matrix. Columns are matched by name, or by
#'   position if either side has no names, and read as in [columns]. Only those in
#'   the model are needed. An unseen level is an error, and a row far outside the
#'   fitted data gets a message. By default, the fitted rows.
#' @param type `"link"` for the linear predictor, `"response"` for the mean, or
#'   for the binomial `"class"`, the more probable class. See
#'   [family_multinomial] and [family_cox] for theirs. For a linear or [additive][model_additive]
#'   fit, `"terms"` gives each term's part of the link about its mean, as for [lm()].
#' @param se.fit Whether to give standard errors too, from [vcov.lambdastar()]. They allow for
#'   the shrinkage, for a chosen strength and for clusters. With no penalty, a prediction that
#'   the data do not determine has `NA` for its error.
#' @param task For a multitask fit, the task of each new row, or one for all. It
#'   can be left out if the fit found `task` in its `data`. A fit to a matrix `y`
#'   predicts every task unless this is given.
#' @param offset The offset of the new rows, if the fit had an `offset` argument
#'   that was not a column of its data.
#' @param times,strata For a Cox model's `type = "survival"`: see [family_cox].
#' @param unseen With `"average"`, a level that the fit has not seen is coded as the
#'   unweighted mean of those that it has, so a linear model gives the mean of their links.
#'   Its standard error is that of this mean. An unseen task or stratum is always an error.
#' @param lambda A strength in place of the fit's own: see [coef_path()].
#' @param ... Not used, so that a misspelt argument is an error.
#' @return A value for each row, `NA` where a predictor is missing. With `se.fit`,
#'   a list of `fit` and `se.fit`.
#' @examples
#' fit <- nic_alpha(case ~ age + parity + spontaneous, infert, binomial())
#' predict(fit, infert[1:3, ], type = "response", se.fit = TRUE)
#' @export
predict.lambdastar <- function(object, newdata = NULL, type = "link",
                               se.fit = FALSE, ..., task = NULL, offset = NULL,
                               times = NULL, strata = NULL, unseen = c("error", "average"),
                               lambda = NULL) {
  check_no_dots(...)
  if (!is.logical(se.fit)) refuse_glmnet_words(typed_names(sys.call(), parent.frame()))
  fit <- upgrade_fit(object, slim = !is.null(newdata) && !isTRUE(se.fit))
  fit <- at_strength(fit, lambda)
  fit$problem$blueprint$unseen <- check_choice(unseen, c("error", "average"), "unseen")
  loss <- fit$problem$loss
  type <- check_choice(type, c(loss_types(loss), "terms"), "type")
  if (type == "terms") {
    return(predicted_terms(fit, newdata, se.fit))
  }
  over_rows <- if (is.null(newdata)) {
    if (!is.null(offset)) bad_input("offset", "is for new rows, so it needs `newdata`.")
    if (!is.null(task)) bad_input("task", "is for new rows, so it needs `newdata`.")
    function(value) for_each_row(fit, fit$eta, value)
  } else {
    if (!is.null(task) && lacks_capability(fit$problem$model, "tasks")) {
      bad_input("task", "is for fits that have tasks.")
    }
    rows <- new_data_rows(fit, newdata, list(offset = offset, task = task))
    eta <- check_predicted(row_eta(fit, rows), rows, fit)
    note_far_rows(rows$x, fit$problem$blueprint)
    function(value) name_rows(value(rows, eta), rows)
  }
  asked <- list(newdata = newdata, times = times, strata = strata)
  predicted <- over_rows(row_predictor(loss, fit, type, asked))
  if (!check_flag(se.fit, "se.fit")) {
    return(predicted)
  }
  if (type == "class") bad_input("se.fit", "has no meaning for a class.")
  errors <- function(rows, eta) row_errors(fit, rows, eta, type)
  if (type == "survival") errors <- survival_predictor(fit, asked, errors = TRUE)
  list(fit = predicted, se.fit = over_rows(errors))
}

new_data_rows <- function(fit, newdata, given) {
  blueprint <- fit$problem$blueprint
  rows <- model_newdata(fit$problem$model, blueprint, newdata)
  if (length(rows$in_formula) > 0 && !is.null(given$offset) && !"offset" %in% blueprint$arguments) {
    bad_input("offset", "is in the fit's formula, so it comes from `newdata`. Leave it out.")
  }
  for (name in names(given)) {
    rows[[name]] <- replay_argument(blueprint, name, given[[name]], newdata, nrow(rows$x))
  }
  offsets <- c(rows$in_formula, if (!is.null(rows[["offset"]])) rows["offset"])
  for (offset in offsets) check_offset(fit$problem$loss, offset)
  rows$offset <- sum_offsets(offsets, fit$problem[["time_unit"]])
  rows
}

# A missing predictor gives NA, and an infinite one an error.
check_predicted <- function(eta, rows, fit) {
  if (all(is.finite(eta))) {
    return(eta)
  }
  suspects <- which(!is.finite(rowSums(as.matrix(eta))))
  infinite <- is.infinite(as.matrix(rows$x[suspects, , drop = FALSE]))
  if (any(infinite)) {
    at <- which(infinite, arr.ind = TRUE)[1, ]
    bad_input(
      "newdata", "has Inf in column ", quoted(fit$problem$blueprint$names[at[[2]]]),
      ", row ", suspects[[at[[1]]]], "."
    )
  }
  replace(eta, is.na(eta), NA)
}
