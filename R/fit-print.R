#' Print or summarize a fit
#'
#' `print()` says what was chosen, by what rule, and how the left-out loss
#' compares with that of a model with no predictors. `summary()` adds the
#' coefficients, and the intervals of [confint.lambdastar()].
#'
#' `Estimate` is the penalized coefficient, which is the one to predict with. `Debiased` has
#' the penalty's shift undone, and the standard error, degrees of freedom, 95% interval and
#' p-value all belong to it. The other types of interval are about `Estimate`, and have no
#' p-values.
#'
#' @param object,x A `"lambdastar"` fit, or its summary.
#' @param type The kind of interval, as in [confint.lambdastar()].
#' @param bias Whether to add each coefficient's estimated bias, in two parts that
#'   sum to it: that of the unpenalized estimator ([estimator_bias()]), and how far
#'   the penalty has moved it from there. An unpenalized fit must exist.
#' @param digits Significant digits to show.
#' @param most The most coefficients to print. A lasso prints only those that it kept. All are in
#'   `coef(summary(fit))`, with their degrees of freedom.
#' @param ... Not used.
#' @return `summary()` gives a list with the table of `coefficients`, `lambda`,
#'   `criterion`, `edf` and `dispersion`. Intervals are `NA` beyond
#'   2,000 coefficients; [confint()] gives them for those that you name.
#' @examples
#' fit <- nic_alpha(mpg ~ ., data = mtcars)
#' summary(fit)
#' @export
summary.lambdastar <- function(object, ..., type = c("debiased", "bayes", "sandwich"),
                               bias = FALSE) {
  check_no_dots(...)
  fit <- upgrade_fit(object, parted = TRUE)
  type <- check_choice(type, interval_types, "type")
  bias <- if (check_flag(bias, "bias")) bias_columns(fit)
  table <- cbind(
    Estimate = as.vector(fit$coefficients), interval_columns(summary_inference(fit, type), type),
    bias
  )
  rownames(table) <- coefficient_names(fit)
  structure(
    list(
      coefficients = table, lambda = fit$lambda, criterion = fit$criterion,
      edf = fit$edf, dispersion = if (!is_parted(fit$problem)) fit_dispersion(fit),
      type = type, fit = store_fit(fit)
    ),
    class = "summary.lambdastar"
  )
}

# A table of coefficients is still wanted where the fit has no errors, or too many.
summary_inference <- function(fit, type) {
  count <- length(fit$coefficients)
  if (is_parted(fit$problem)) {
    return(no_inference(count))
  }
  if (count > 2000) {
    inform("Intervals are left out beyond 2,000 coefficients. confint() gives those you name.")
    return(no_inference(count))
  }
  tryCatch(coefficient_inference(fit, seq_len(count), type), lambdastar_error = function(error) {
    inform(conditionMessage(error))
    no_inference(count)
  })
}

interval_columns <- function(inference, type) {
  limits <- interval_limits(inference, 0.95)
  if (type != "debiased") {
    return(cbind("Std. Error" = inference$error, limits))
  }
  cbind(
    Debiased = inference$centre, "Std. Error" = inference$error, df = inference$df, limits,
    "Pr(>|t|)" = p_values(inference)
  )
}

interval_notes <- c(
  debiased = "Errors, intervals and p-values are those of the debiased estimates.",
  bayes = "Errors and intervals read the penalty as a prior.",
  sandwich = "Errors and intervals are the sandwich's, and ignore the shrinkage."
)

# Without the columns that are all NA, or the df, which would make most tables wrap.
print_coefficients <- function(table, digits) {
  known <- colnames(table)[colSums(!is.na(table)) > 0]
  table <- table[, setdiff(c("Estimate", known), "df"), drop = FALSE]
  shown <- array("", dim(table), dimnames(table))
  for (name in colnames(table)) {
    values <- table[, name]
    is_p <- name == "Pr(>|t|)"
    shown[, name] <- if (is_p) format.pval(values, 2) else format(values, digits = digits)
  }
  print(shown, quote = FALSE, right = TRUE)
}

#' @rdname summary.lambdastar
#' @export
print.summary.lambdastar <- function(x, digits = 4, most = 50, ...) {
  most <- check_numbers(most, "most", "one number, 0 or more", \(x) x >= 0, 1)
  print(x$fit, digits = digits)
  cat("\n")
  is_lasso <- inherits(upgrade_fit(x$fit, parted = TRUE)$problem$penalty, "lambdastar_lasso")
  dropped <- is_lasso & x$coefficients[, "Estimate"] == 0
  table <- x$coefficients[!dropped, , drop = FALSE]
  print_coefficients(utils::head(table, most), digits)
  if (nrow(table) > most) cat("... and", with_commas(nrow(table) - most), "more\n")
  if (any(dropped)) cat("All other coefficients are 0.\n")
  if (!is.null(x$type) && !all(is.na(table[, "Std. Error"]))) {
    is_sandwich <- x$type == "bayes" && shares_rows(upgrade_fit(x$fit)$problem)
    cat("\n", interval_notes[[if (is_sandwich) "sandwich" else x$type]], "\n", sep = "")
  }
  if (isTRUE(is.finite(x$dispersion))) {
    cat("Dispersion: ", format(x$dispersion, digits = digits), "\n", sep = "")
  }
  invisible(x)
}

#' @rdname summary.lambdastar
#' @export
print.lambdastar <- function(x, digits = 4, ...) {
  fit <- upgrade_fit(x, "x", parted = TRUE)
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
    outcome, ", by ", toString(c(model, part_label(problem$loss))),
    if (!inherits(problem$model, "lambdastar_blended")) paste(" with", part_label(problem$penalty))
  )
}

describe_data <- function(problem) {
  if (is_parted(problem)) {
    return(describe_parts(problem))
  }
  dropped <- c(
    "for missing values" = length(problem$na.action),
    "for zero weight" = length(problem$weightless$at)
  )
  dropped <- dropped[dropped > 0]
  paste0(
    describe_rows(problem$loss, problem), ", ", counted(ncol(problem$x), "column"),
    sprintf("; %s", describe_units(problem)),
    if (length(dropped) > 0) {
      paste0("; ", vapply(dropped, counted, "", "row"), " dropped ", names(dropped), collapse = "")
    }
  )
}

describe_rows <- function(loss, rows) {
  events <- if ("survival" %in% loss_types(loss)) counted(event_count(rows), "event")
  toString(c(counted(row_count(rows), "row"), events))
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
  edf <- paste(number(round(fit$edf, 2)), "effective degrees of freedom")
  if (inherits(fit$problem$penalty, "lambdastar_lasso")) {
    return(paste0(describe_selection(fit), ", with ", edf))
  }
  paste(edf, "in", counted(length(fit$coefficients), "coefficient"))
}
