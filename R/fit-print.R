#' Print or summarize a fit
#'
#' `print()` says what was chosen, by what rule, and how the left-out loss
#' compares with that of a model with no predictors. `summary()` adds the
#' coefficients and their standard errors ([vcov.lambdastar()]).
#'
#' @param object,x A `"lambdastar"` fit, or its summary.
#' @param bias Whether to add each coefficient's estimated bias, in two parts that
#'   sum to it: that of the unpenalized estimator ([estimator_bias()]), and how far
#'   the penalty has moved it from there. An unpenalized fit must exist.
#' @param digits Significant digits to show.
#' @param most The most coefficients to print. All are in `coef(summary(fit))`.
#' @param ... Not used.
#' @return `summary()` gives a list with the table of `coefficients`, `lambda`,
#'   `criterion`, `edf` and `dispersion`. Standard errors are left out beyond
#'   2,000 coefficients; [confint()] gives them for those that you name.
#' @examples
#' fit <- nic_alpha(mpg ~ ., data = mtcars)
#' summary(fit)
#' @export
summary.lambdastar <- function(object, ..., bias = FALSE) {
  check_no_dots(...)
  fit <- upgrade_fit(object)
  table <- cbind(
    Estimate = as.vector(fit$coefficients), "Std. Error" = summary_errors(fit),
    if (check_flag(bias, "bias")) bias_columns(fit)
  )
  rownames(table) <- coefficient_names(fit)
  structure(
    list(
      coefficients = table, lambda = fit$lambda, criterion = fit$criterion,
      edf = fit$edf, dispersion = fit_dispersion(fit), fit = store_fit(fit)
    ),
    class = "summary.lambdastar"
  )
}

# NULL where the fit has none, or too many to be wanted.
summary_errors <- function(fit) {
  count <- length(fit$coefficients)
  if (count > 2000) {
    return(NULL)
  }
  tryCatch(coefficient_errors(fit, seq_len(count)), lambdastar_error = \(e) NULL)
}

#' @rdname summary.lambdastar
#' @export
print.summary.lambdastar <- function(x, digits = 4, most = 50, ...) {
  most <- check_numbers(most, "most", "one number, 0 or more", \(x) x >= 0, 1)
  print(x$fit, digits = digits)
  cat("\n")
  table <- x$coefficients
  print(utils::head(table, most), digits = digits)
  if (nrow(table) > most) cat("... and", with_commas(nrow(table) - most), "more\n")
  if ("Std. Error" %in% colnames(table)) {
    kind <- if (shares_rows(upgrade_fit(x$fit)$problem)) "the sandwich's" else "Bayesian"
    cat("\nStandard errors are ", kind, ", and take lambda as given.\n", sep = "")
  }
  if (isTRUE(is.finite(x$dispersion))) {
    cat("Dispersion: ", format(x$dispersion, digits = digits), "\n", sep = "")
  }
  invisible(x)
}

#' @rdname summary.lambdastar
#' @export
print.lambdastar <- function(x, digits = 4, ...) {
  fit <- upgrade_fit(x, "x")
  number <- number_format(digits)
  lines <- c(
    Model = describe_model(fit$problem), Data = describe_data(fit$problem),
    Lambda = paste0(describe_strengths(fit$problem$penalty, fit, number), ", ", fit$chosen_by),
    Size = describe_size(fit, number), Loss = describe_loss(fit, number)
  )
  print_fields(lines)
  invisible(x)
}

number_format <- function(digits) {
  if (!is.null(digits)) check_numbers(digits, "digits", "from 1 to 22", \(x) x %in% 1:22, 1)
  function(value) format(unname(value), digits = digits, big.mark = ",")
}

# Each line beside its name.
print_fields <- function(lines) {
  indent <- max(nchar(names(lines))) + 3
  writeLines(formatDL(names(lines), lines, indent = indent, width = max(getOption("width"), 60)))
}

describe_model <- function(problem) {
  outcome <- loss_outcome(problem$loss, problem$response)
  model <- if (!inherits(problem$model, "lambdastar_linear")) part_label(problem$model)
  paste0(
    outcome, ", by ", toString(c(model, part_label(problem$loss))), " with ",
    part_label(problem$penalty)
  )
}

describe_data <- function(problem) {
  dropped <- c(
    "for missing values" = length(problem$na.action),
    "for zero weight" = length(problem$weightless$at)
  )
  dropped <- dropped[dropped > 0]
  paste0(
    counted(row_count(problem), "row"), ", ", counted(ncol(problem$x), "column"),
    if (length(dropped) > 0) {
      paste0("; ", vapply(dropped, counted, "", "row"), " dropped ", names(dropped), collapse = "")
    }
  )
}

describe_strengths <- function(penalty, fit, number) UseMethod("describe_strengths")

#' @export
describe_strengths.default <- function(penalty, fit, number) {
  lambda <- fit$lambda
  if (length(lambda) == 1) {
    return(number(lambda))
  }
  if (length(lambda) > 8) {
    return(paste(length(lambda), "strengths from", number(min(lambda)), "to", number(max(lambda))))
  }
  toString(paste(names(lambda), "=", vapply(lambda, number, "")))
}

describe_size <- function(fit, number) {
  paste(
    number(round(fit$edf, 2)), "effective degrees of freedom in",
    counted(length(fit$coefficients), "coefficient")
  )
}

describe_loss <- function(fit, number) {
  own <- paste(number(fit$loo_loss), "on left-out rows")
  baseline <- baseline_loss(fit$problem)
  if (!isTRUE(is_positive(baseline)) || !is.finite(fit$loo_loss)) {
    return(own)
  }
  change <- round(100 * (fit$loo_loss / baseline - 1))
  paste0(
    own, ", ",
    if (change != 0) abs(change), c("% below", "level with", "% above")[[sign(change) + 2]],
    " the ", number(baseline), " with no predictors"
  )
}

# NULL where no model without predictors can be fitted.
baseline_loss <- function(problem) {
  problem$control$progress <- FALSE
  tryCatch(
    {
      baseline <- model_baseline(problem$model, problem)
      if (!is.null(baseline)) given_fit(baseline$penalty, baseline, Inf)$loo_loss
    },
    lambdastar_error = function(error) NULL
  )
}
