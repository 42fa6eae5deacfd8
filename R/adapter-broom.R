#' Tidy tables from a fit
#'
#' Methods for the `tidy()`, `glance()` and `augment()` of broom and generics.
#'
#' @param x A `"lambdastar"` fit.
#' @param conf.int,conf.level Whether to add the intervals of
#'   [confint.lambdastar()], and their coverage.
#' @param type The kind of error and interval, as in [confint.lambdastar()].
#' @param exponentiate Whether to exponentiate the estimates and intervals, as for
#'   odds ratios. Standard errors stay on the scale of the link.
#' @param data The data that was fitted, with or without its incomplete rows. By
#'   default the model frame, or the matrix of predictors unless it is sparse.
#' @param newdata New rows to predict, in place of `data`.
#' @param type.predict,type.residuals The `type` for [predict.lambdastar()] and for
#'   [residuals.lambdastar()].
#' @param se_fit Whether to add the predictions' standard errors.
#' @param ... `augment()` passes these to `predict()`. The others ignore them.
#' @return A tibble.
#'
#' * `tidy()` has a row for each coefficient: its `term`, its `class` or `task` if
#'   there are several, and its penalized `estimate`. The `std.error`, `statistic`,
#'   `df`, `p.value` and interval belong to the `debiased` estimate, as in
#'   [summary.lambdastar()]. The other types give only an error and an interval.
#' * `glance()` has one row. Its `lambda` is `NA` if there are several strengths.
#' * `augment()` adds `.fitted` to the data, and for the fitted rows `.resid` and
#'   `.hat`. New rows that hold the response get `.resid` too, at a weight of 1, except in a Cox
#'   model. Several values for a row get a column each, as in `.fitted_setosa`.
#' @examplesIf requireNamespace("generics", quietly = TRUE)
#' fit <- nic_alpha(mpg ~ wt + hp + factor(cyl), data = mtcars)
#' generics::tidy(fit, conf.int = TRUE)
#' generics::glance(fit)
#' head(generics::augment(fit))
#' @name lambdastar-broom
#' @exportS3Method generics::tidy
tidy.lambdastar <- function(x, conf.int = FALSE, conf.level = 0.95, exponentiate = FALSE, ...,
                            type = c("debiased", "bayes", "sandwich")) {
  fit <- upgrade_fit(x, "x")
  type <- check_choice(type, interval_types, "type")
  scale <- if (check_flag(exponentiate, "exponentiate")) exp else identity
  inference <- if (check_flag(conf.int, "conf.int")) {
    conf.level <- check_level(conf.level, "conf.level")
    coefficient_inference(fit, seq_along(fit$coefficients), type)
  } else {
    summary_inference(fit, type)
  }
  table <- data.frame(coefficient_labels(fit), estimate = scale(as.vector(fit$coefficients)))
  if (type == "debiased") table$debiased <- scale(inference$centre)
  table$std.error <- inference$error
  if (type == "debiased") {
    table$statistic <- inference$centre / inference$error
    table$df <- inference$df
    table$p.value <- p_values(inference)
  }
  if (conf.int) table[c("conf.low", "conf.high")] <- scale(interval_limits(inference, conf.level))
  as_tidy_table(table)
}

#' @exportS3Method generics::tidy
tidy.lambdastar_blend <- function(x, ...) as_tidy_table(member_table(upgrade_fit(x, "x")))

coefficient_labels <- function(fit) {
  beta <- fit$coefficients
  if (!is.matrix(beta)) {
    return(list(term = as.character(names(beta))))
  }
  column <- if ("class" %in% loss_types(fit$problem$loss)) "class" else "task"
  setNames(list(rownames(beta)[row(beta)], colnames(beta)[col(beta)]), c("term", column))
}

# A tibble is a data frame with this class and no row names.
as_tidy_table <- function(table) {
  rownames(table) <- NULL
  class(table) <- c("tbl_df", "tbl", "data.frame")
  table
}

#' @rdname lambdastar-broom
#' @exportS3Method generics::glance
glance.lambdastar <- function(x, ...) {
  fit <- upgrade_fit(x, "x")
  likelihood <- logLik(fit)
  as_tidy_table(data.frame(
    lambda = if (length(fit$lambda) == 1) as.vector(fit$lambda) else NA_real_,
    edf = fit$edf, loo.loss = fit$loo_loss, logLik = as.vector(likelihood),
    AIC = AIC(likelihood), BIC = BIC(likelihood), deviance = deviance(fit),
    df.residual = df.residual(fit), nobs = nobs(fit)
  ))
}

#' @rdname lambdastar-broom
#' @exportS3Method generics::augment
augment.lambdastar <- function(x, data = NULL, newdata = NULL, type.predict = "link",
                               type.residuals = "deviance", se_fit = FALSE, ...) {
  fit <- upgrade_fit(x, "x")
  table <- plain_table(newdata %||% data %||% fit$problem[["frame"]] %||% fitted_columns(fit))
  if (!is.null(fit$na.action)) {
    class(fit$na.action) <- if (nrow(table) > complete_row_count(fit$problem)) "exclude" else "omit"
  }
  added <- predict(fit, newdata, type.predict, check_flag(se_fit, "se_fit"), ...)
  added <- if (se_fit) setNames(added, c(".fitted", ".se.fit")) else list(.fitted = added)
  if (is.null(newdata)) {
    check_rows(table, NROW(added$.fitted), "data")
    added$.resid <- tryCatch(residuals(fit, type.residuals), lambdastar_unsupported = \(e) NULL)
    added$.hat <- hatvalues(fit)
  } else {
    added$.resid <- new_residuals(fit, newdata, type.residuals, list(...))
  }
  for (name in names(added)) table <- add_columns(table, name, added[[name]])
  as_tidy_table(table)
}

# NULL unless the new rows hold the response, and a row's residual is its own affair.
new_residuals <- function(fit, newdata, type, given) {
  problem <- fit$problem
  y <- if (!lacks_capability(problem$loss, "row_sum")) new_response(problem, newdata)
  if (is.null(y)) {
    return(NULL)
  }
  type <- check_choice(type, c("deviance", "pearson", "working", "response"), "type.residuals")
  rows <- new_data_rows(fit, newdata, list(offset = given[["offset"]], task = given[["task"]]))
  eta <- row_eta(fit, rows)
  known <- which(complete.cases(y, eta))
  if (length(known) == 0) {
    return(rep(NA_real_, NROW(y)))
  }
  rows <- coded_response(problem, take_lines(y, known))
  residuals <- loss_residuals(problem$loss, rows, take_lines(eta, known), type)
  take_lines(residuals, match(seq_len(NROW(y)), known))
}

fitted_columns <- function(fit) {
  problem <- fit$problem
  x <- with_weightless(problem$x, problem$weightless$x, problem$weightless$at)
  if (is.matrix(x)) colnames(x) <- problem$blueprint$names
  x
}

# Row names that say something become a column. A sparse matrix gives no others.
plain_table <- function(data) {
  if (isS4(data)) data <- data[, 0, drop = FALSE]
  table <- as.data.frame(if (is.list(data)) data else as.matrix(data))
  table <- structure(table, terms = NULL, na.action = NULL)
  if (identical(rownames(table), as.character(seq_len(nrow(table))))) {
    return(table)
  }
  cbind(.rownames = rownames(table), table)
}

add_columns <- function(table, name, values) {
  if (is.matrix(values)) name <- paste(name, colnames(values), sep = "_")
  table[name] <- data.frame(unname(values))
  table
}
