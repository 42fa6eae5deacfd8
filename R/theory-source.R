# Reads the first arguments of a theory function into a source: a problem, its
# size `n`, and its true coefficients `beta` if they were given.

read_source <- function(object, ...) {
  if (missing(object)) sample_source(...) else as_source(object, ...)
}

as_source <- function(object, ...) UseMethod("as_source")

#' @export
as_source.default <- function(object, ...) {
  bad_input(
    "object", "must be coefficients, a fitted model or asymptotic_moments(), ",
    "not ", type_of(object), ". Give data by name, as `x` and `y`."
  )
}

#' @export
as_source.lambdastar_moments <- function(object, ...) {
  check_no_dots(...)
  replace(object$source, "problem", list(with_link(restore_parts(object$source$problem))))
}

#' @export
as_source.lambdastar <- function(object, ...) {
  check_no_dots(...)
  new_source(with_link(upgrade_fit(object, parted = TRUE)$problem))
}

#' @export
as_source.lm <- function(object, ..., standardize = TRUE) {
  check_no_dots(...)
  # Many fits, such as rlm's and gam's, inherit from lm but minimise something else.
  if (!type_of(object) %in% c("lm", "aov", "glm", "negbin", "brglmFit", "mlm")) {
    bad_input("object", "is a fit of class ", quoted(type_of(object)), ", not from lm() or glm().")
  }
  frame <- blaming("object", model.frame(object))
  variables <- seq_along(attr(terms(object), "variables")[-1])
  rows <- new_rows(keep_terms(frame, variables), frame[[1]], list(
    weights = model.weights(frame), offset = model.offset(frame)
  ))
  rows$intercept <- attr(terms(object), "intercept") == 1
  rows$response <- names(frame)[[1]]
  rows$source_call <- object$call
  rows$frame <- frame
  input <- c(recalled_input(object$call, frame), list(contrasts = object$contrasts))
  attr(attr(rows$frame, "terms"), "columns") <- input$columns
  loss <- read_loss(family(object))
  new_source(new_problem(rows, input, loss, read_model(NULL), standardize, NULL))
}

#' @export
as_source.numeric <- function(object, ..., x = NULL, family = gaussian(), sigma = 1) {
  theta <- check_numbers(object, "object")
  variance <- check_positive(sigma, "sigma")^2
  known <- known_dispersion(read_loss(family))
  if (missing(sigma) && !is.na(known)) variance <- known
  if (is.null(x) && missing(family)) {
    check_no_dots(...)
    return(means_source(theta, variance))
  }
  if (is.null(x)) {
    # Each mean has its own row, weighted so that one observation sees them all.
    d <- length(theta)
    check_side(d, "The theory")
    source <- within_memory(true_source(
      theta, structure(diag(d), dimnames = list(NULL, names(theta))), family,
      variance, ...,
      weights = rep(d, d), intercept = FALSE, standardize = FALSE
    ))
    return(replace(source, "n", 1))
  }
  true_source(theta, x, family, variance, ...)
}

new_source <- function(problem, ...) {
  list(problem = problem, n = row_count(problem), ...)
}

matrix_problem <- function(x, y, family, ..., weights = NULL, offset = NULL,
                           intercept = TRUE, standardize = TRUE, model = NULL) {
  check_no_dots(...)
  input <- list(
    x = x, y = y, values = list(weights = weights, offset = offset),
    intercept = check_flag(intercept, "intercept")
  )
  model <- read_model(model)
  new_problem(read_rows(model, input), input, read_loss(family), model, standardize, NULL)
}

sample_source <- function(..., x = NULL, y = NULL, family = gaussian()) {
  if (is.null(x)) {
    bad_input("object", "is missing. Give coefficients, a fit, or `x` and `y`.")
  }
  new_source(matrix_problem(x, y, family, ...))
}

true_source <- function(theta, x, family, variance, ...) {
  if ("y" %in% ...names()) {
    bad_input("y", "cannot go with true coefficients. Give one or the other.")
  }
  needs <- c("one_output", "row_sum", "stated")
  check_support(list(new_request("a truth given as coefficients", needs), read_loss(family)))
  # The response is a stand-in that every family takes; the truth replaces it.
  problem <- matrix_problem(x, rep(0.5, NROW(x)), family, ...)
  new_source(problem, beta = theta, dispersion = variance)
}

# Normal means need no rows: Q is the identity and the bias is zero.
means_source <- function(theta, variance) {
  if (length(dim(theta)) > 1) bad_input("object", "must be a vector.")
  d <- length(theta)
  names <- fill_names(names(theta), sprintf("theta%d", seq_len(d)))
  model <- read_model(NULL)
  model$coordinates <- plain_coordinates(names)
  list(
    problem = list(model = model, blueprint = list(names = names)), n = 1,
    beta = as.vector(theta), variance = variance
  )
}
