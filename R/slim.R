#' A model to ship
#'
#' `slim()` keeps what [predict()][predict.lambdastar] needs for new data, and no row of
#' the fitted data. The predictions are those of the whole fit.
#'
#' A linear model keeps only the columns with a coefficient other than 0. So for a lasso,
#' `newdata` may lack the others, and an `NA` or an unseen level in them changes nothing.
#' A matrix without names must have all the fitted columns, or just those that were
#' kept, in order.
#'
#' The levels of factors, the knots of splines, each column's range and the objects that
#' a formula names remain: see [lambdastar-format]. A Cox model also keeps its baseline
#' hazard, and with it the times at which events happened. An additive model keeps 17 quantiles
#' of each column. **A kernel needs its centres, which are rows of the data** in clipped units, so
#' [model_kernel()] keeps them, and so does a [nic_blend()] with `"kernel"` among its members.
#' A blend needs all its columns.
#'
#' @param fit A `"lambdastar"` fit.
#' @return A fit of class `"lambdastar_slim"`, for [predict()] with `newdata`, [print()]
#'   and [coef()], which gives the intercept and the kept columns. Anything else, standard
#'   errors included, is an error of class `"lambdastar_unsupported"`.
#' @examples
#' fit <- nic_alpha(mpg ~ ., mtcars, penalty = penalty_lasso())
#' model <- slim(fit)
#' model
#' predict(model, mtcars[1:3, names(coef(model))[-1]])
#' @export
slim <- function(fit) {
  fit <- upgrade_fit(if (!missing(fit)) fit, "fit", slim = TRUE)
  if (!is_slim(fit)) {
    fit <- if (is_blend(fit)) slim_blend(fit) else without_zero_columns(without_rows(fit))
  }
  fit$problem <- with_least_homes(fit$problem)
  fit$problem <- store_parts(fit$problem)
  fit
}

is_slim <- function(fit) inherits(fit, "lambdastar_slim")

refuse_slim <- function(argument) {
  abort(
    "unsupported", "`", argument, "` is a slim fit, which only predicts `newdata`, without ",
    "standard errors. Use the fit that slim() was given."
  )
}

without_rows <- function(fit) {
  problem <- fit$problem
  kept <- list(
    coefficients = fit$coefficients, theta = fit$theta, lambda = fit$lambda,
    baseline = if ("survival" %in% loss_types(problem$loss)) baseline_hazard(fit),
    description = describe_model(problem),
    problem = problem[c("blueprint", "loss", "model", "intercept")],
    format_version = format_version
  )
  # A user's loss has no part in a prediction.
  kept$problem$loss$given <- NULL
  structure(kept, class = c("lambdastar_slim", "lambdastar"))
}

# Linear models predict from their coefficients, with a line for each column of the design.
without_zero_columns <- function(fit) {
  problem <- fit$problem
  beta <- as.matrix(fit$coefficients)
  levels <- problem$intercept + later_thresholds(problem$model)
  is_linear <- inherits(problem$model, c("lambdastar_linear", "lambdastar_multitask"))
  if (!is_linear || nrow(beta) != levels + length(problem$blueprint$names)) {
    return(fit)
  }
  is_level <- seq_len(nrow(beta)) <= levels
  kept <- unname(rowSums(beta != 0) > 0) | is_level
  columns <- which(kept[!is_level])
  fit$coefficients <- take_lines(fit$coefficients, kept)
  fit$theta <- NULL
  fit$problem$model$coordinates <- list(intercept = problem$intercept)
  fit$problem$model$means <- problem$model[["means"]][columns]
  fit$problem$blueprint <- narrow_blueprint(problem$blueprint, columns)
  fit
}

# A whole fit's formula also keeps what fitting needs, such as the data behind its knots.
with_least_homes <- function(problem) {
  blueprint <- problem$blueprint
  problem$blueprint$argument_home <- argument_home(blueprint, blueprint[["argument_home"]])
  terms <- blueprint[["terms"]]
  if (!is.null(terms)) {
    code <- as.list(attr(delete.response(terms), "predvars"))[-1]
    given <- attr(terms, "columns")
    environment(problem$blueprint$terms) <-
      needed_home(free_names(as.expression(Filter(is.call, code))), given, environment(terms))
  }
  formula <- problem$model[["formula"]]
  if (!is.null(formula)) {
    environment(problem$model$formula) <-
      needed_home(free_names(formula[[3]]), all.vars(formula), environment(formula))
  }
  problem
}

#' @export
print.lambdastar_slim <- function(x, ...) {
  blueprint <- upgrade_fit(x, "x", slim = TRUE)$problem$blueprint
  needs <- unique(c(needed_columns(blueprint), unlist(blueprint$argument_columns)))
  print_fields(c(
    Model = x$description,
    Slim = describe_kept(x[["members"]] %||% list(x)),
    Needs = if (length(needs) > 0) quoted(needs, 10) else "no columns"
  ))
  invisible(x)
}

describe_kept <- function(fits) {
  centres <- max(vapply(fits, \(fit) NROW(fit$problem$model[["centres"]]), 1))
  rows <- if (centres > 0) paste(counted(centres, "row"), "as a kernel's centres") else "no rows"
  count <- sum(lengths(lapply(fits, `[[`, "coefficients")))
  paste0(counted(count, "coefficient"), " and ", rows, ", for predict()")
}
