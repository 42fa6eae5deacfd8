# What a loss must supply.

# From the `family` argument.
read_loss <- function(family) {
  if (is.character(family) && length(family) == 1 && !is.na(family)) {
    family <- named_family(new_part(family, "name", name = family))
  }
  if (is.function(family)) family <- blaming("family", family())
  if (inherits(family, "lambdastar_loss")) {
    return(family)
  }
  if (!inherits(family, "family")) {
    bad_input("family", "must be a family, such as binomial(), or its name.")
  }
  family_loss(family)
}

# A loss that users ask for by name has a method. Any other name is a function's.
named_family <- function(asked) UseMethod("named_family")

#' @export
named_family.default <- function(asked) {
  find <- function(home) if (nzchar(asked$name)) get0(asked$name, home, mode = "function")
  find(globalenv()) %||% find(asNamespace("stats")) %||%
    bad_input("family", "is ", quoted(asked$name), ", which names no family.")
}

# Makes `rows$y` numeric and checks its range; it may change the weights too.
# Returns the `rows`, and the `loss` with whatever it learned, such as classes.
read_response <- function(loss, rows) UseMethod("read_response")

# The problem, once the loss has settled what depends on the rows as a whole or on
# the other parts: a scale, or with several outputs a `basis` of classes by outputs.
adapt_problem <- function(loss, problem) UseMethod("adapt_problem")

#' @export
adapt_problem.default <- function(loss, problem) problem

# Refuses an offset with the wrong number of columns.
check_offset <- function(loss, offset) UseMethod("check_offset")

#' @export
check_offset.default <- function(loss, offset) {
  if (NCOL(offset) != 1) bad_input("offset", "has ", NCOL(offset), " columns, but must have one.")
}

# The user's offset, shaped like eta.
loss_offset <- function(loss, offset) UseMethod("loss_offset")

#' @export
loss_offset.default <- function(loss, offset) offset

# The list that the loss's reader in src/r/parts_loss.c takes, for rows with `y` and
# `weights`. Build it with new_loss_spec(), whose declarations are those of src/model/loss.h.
loss_spec <- function(loss, rows) UseMethod("loss_spec")

new_loss_spec <- function(kind, rows, ..., dispersion = "fixed", known = 1, is_deviance = FALSE,
                          events = 0, categorical = FALSE) {
  list(
    kind = kind, y = rows$y, w = rows$weights, dispersion = dispersion, known_dispersion = known,
    is_deviance = is_deviance, events = events, categorical = categorical, ...
  )
}

# A good constant eta, as `intercept`, and whether eta = 0 has a finite loss, as
# `zero_is_valid`. Refuses a response that cannot be fitted, such as one class.
loss_start <- function(loss, problem) UseMethod("loss_start")

# A result from C, with its values for each row in the shape of the response.
shape_result <- function(loss, result, problem) UseMethod("shape_result")

#' @export
shape_result.default <- function(loss, result, problem) result

# The same rows, or problem, with one response in each row. Its `loss` decides.
stack_responses <- function(rows) UseMethod("stack_responses", rows$loss)

#' @export
stack_responses.default <- function(rows) rows

# The types that predict() offers, the default first, and eta as one of them.
loss_types <- function(loss) UseMethod("loss_types")

#' @export
loss_types.default <- function(loss) c("link", "response")

loss_predict <- function(loss, eta, type) UseMethod("loss_predict")

#' @export
loss_predict.default <- function(loss, eta, type) eta

# The function of rows and their eta that predict() applies, for a loss with a type
# that needs more than eta. `asked` holds predict()'s other arguments.
row_predictor <- function(loss, fit, type, asked) UseMethod("row_predictor")

#' @export
row_predictor.default <- function(loss, fit, type, asked) {
  if (!is.null(c(asked$times, asked$strata))) {
    bad_input("type", "must be \"survival\" for `times` or `strata`.")
  }
  function(rows, eta) loss_predict(loss, eta, type)
}

# Standard errors of that prediction, from those of eta.
loss_errors <- function(loss, eta, errors, type) UseMethod("loss_errors")

#' @export
loss_errors.default <- function(loss, eta, errors, type) errors

# The same from the fit, for a loss whose predictions mix several entries of eta.
prediction_errors <- function(loss, fit, rows, eta, type) UseMethod("prediction_errors")

#' @export
prediction_errors.default <- function(loss, fit, rows, eta, type) {
  loss_errors(loss, eta, eta_errors(fit, rows, eta), type)
}

# The chain rule: weighs each column by its slope, and sums over each row's outputs.
chain_outputs <- function(gradients, slopes, n) {
  terms <- gradients * rep(as.vector(slopes), each = nrow(gradients))
  rowSums(array(terms, c(nrow(terms), n, length(slopes) / n)), dims = 2)
}

loss_residuals <- function(loss, rows, eta, type) UseMethod("loss_residuals")

# The factor between H^-1 and a covariance, or NULL if it is fixed at 1.
loss_dispersion <- function(loss, fit) UseMethod("loss_dispersion")

#' @export
loss_dispersion.default <- function(loss, fit) NULL

# The log-likelihood as `value`, NA if there is none, and the number of
# parameters that it has beyond the coefficients as `extra`.
loss_likelihood <- function(loss, fit) UseMethod("loss_likelihood")

#' @export
loss_likelihood.default <- function(loss, fit) list(value = NA_real_, extra = 0)

# The rows of a population in which the model is true at this eta, with the
# `probability` of each.
loss_population <- function(loss, problem, eta, dispersion) {
  UseMethod("loss_population")
}

# What is modelled, in words, for print().
loss_outcome <- function(loss, response) UseMethod("loss_outcome")

#' @export
loss_outcome.default <- function(loss, response) response
