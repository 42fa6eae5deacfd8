#' A penalty of your own
#'
#' Any smooth function of the coefficients. It should be lowest where an
#' infinite strength is to take them, and for a unique fit it should be convex.
#'
#' Each function takes the named vector of coefficients, on the data's scale
#' whatever `standardize` is, and without intercepts. Derivatives that are left
#' out are found by differences, which is slow for many coefficients. Those that
#' are given are checked against differences before fitting.
#'
#' A factor's coefficients are its contrasts, so here the fit depends on which level is
#' the reference.
#'
#' `"loo"` takes one Newton step away from each row, which is accurate unless
#' the penalty has a near kink. `"reml"` is not available, since the penalty
#' need not be a normal prior. An infinite strength is approximated by a very
#' large one.
#'
#' @param value A function that returns the penalty: one number, or `Inf` for
#'   coefficients that are not allowed.
#' @param gradient,hessian Functions that return its first derivatives as a
#'   vector, and its second derivatives as a matrix.
#' @inherit penalty_ridge return
#' @examples
#' # Like a ridge for small coefficients, and like a lasso for large ones
#' soft <- penalty_custom(
#'   value = function(beta) sum(sqrt(1 + beta^2)),
#'   gradient = function(beta) beta / sqrt(1 + beta^2)
#' )
#' nic_alpha(scale(mtcars[-1]), mtcars$mpg, penalty = soft)
#' @export
penalty_custom <- function(value, gradient = NULL, hessian = NULL) {
  new_part(
    "custom_penalty", "penalty",
    value = check_function(if (!missing(value)) value, "value", "beta"),
    gradient = check_function(gradient, "gradient", "beta", optional = TRUE),
    hessian = check_function(hessian, "hessian", "beta", optional = TRUE)
  )
}

#' @export
part_label.lambdastar_custom_penalty <- function(part) "a custom penalty"

#' @export
part_capabilities.lambdastar_custom_penalty <- function(part) list(lacks = "evidence")

#' @export
penalty_specs.lambdastar_custom_penalty <- function(penalty, problem) {
  map <- slope_map(problem)
  on_slopes <- penalty_derivatives(penalty, rownames(map))
  derivative <- function(theta, order) {
    answer <- on_slopes[[order + 1]](drop(map %*% theta))
    switch(order + 1,
      as.matrix(answer),
      crossprod(map, answer),
      crossprod(map, answer %*% map)
    )
  }
  probe <- plausible_theta(problem, ncol(map), derivative)
  check_penalty_derivatives(penalty, on_slopes, drop(map %*% probe))
  list(list(kind = "callback", derivative = derivative, typical = typical_size(derivative, probe)))
}

# The matrix that takes theta to the coefficients other than intercepts.
slope_map <- function(problem) {
  model <- problem$model
  count <- if (is.null(problem$loss)) {
    coordinate_count(model$coordinates)
  } else {
    length(model_start(model, problem))
  }
  check_side(count)
  map <- model_map(model, diag(count))
  is_level <- grepl("(Intercept)", rownames(map), fixed = TRUE) |
    seq_len(nrow(map)) <= length(model[["thresholds"]])
  map[!is_level, , drop = FALSE]
}

# The value, gradient and Hessian, as checked functions of the coefficients.
penalty_derivatives <- function(penalty, names) {
  count <- length(names)
  checked <- function(name, length, otherwise = NULL) {
    function(beta) {
      if (count == 0) {
        return(numeric(length))
      }
      if (is.null(penalty[[name]])) {
        return(check_differences(otherwise(beta)))
      }
      check_answer(blaming(name, penalty[[name]](setNames(beta, names))), name, length)
    }
  }
  value <- checked("value", 1)
  gradient <- checked("gradient", count, \(beta) row_gradients(value, beta))
  entries <- checked("hessian", count^2, function(beta) {
    if (is.null(penalty$gradient)) row_hessians(value, beta) else row_gradients(gradient, beta)
  })
  hessian <- function(beta) {
    square <- matrix(entries(beta), count)
    (square + t(square)) / 2
  }
  list(value = value, gradient = gradient, hessian = hessian)
}

check_answer <- function(answer, name, length) {
  allowed <- function(x) is.finite(x) | (name == "value" & x %in% Inf)
  if (!is.numeric(answer) || length(answer) != length || !all(allowed(answer))) {
    bad_input(name, "of the penalty must return ", counted(length, "finite number"), ".")
  }
  as.double(answer)
}

check_differences <- function(differences) {
  if (!all(is.finite(differences))) {
    bad_input("value", "is not finite near the coefficients. Give its derivatives too.")
  }
  as.double(differences)
}

# Coefficients of a plausible size, at which the penalty is finite.
plausible_theta <- function(problem, count, derivative) {
  start <- if (is.null(problem$loss)) numeric(count) else model_start(problem$model, problem)
  if (!is.finite(derivative(start, 0))) {
    bad_input("value", "of the penalty must be finite at the starting coefficients.")
  }
  squared <- !is.null(problem$loss) && loss_spec(problem$loss, problem)$kind == "squared"
  size <- if (squared && is_positive(sd(problem$y))) sd(problem$y) else 1
  probe_point(\(theta) derivative(theta, 0), start, size / sqrt(count))
}

check_penalty_derivatives <- function(penalty, derivatives, beta) {
  below <- c(gradient = "value", hessian = "gradient")
  for (name in names(below)[lengths(penalty[names(below)]) > 0]) {
    given <- matrix(derivatives[[name]](beta), ncol = length(beta))
    of <- paste0("`", below[[name]], "` in coefficient ", seq_along(beta))
    check_gradients(given, derivatives[[below[[name]]]], beta, name, of)
  }
}

# The curvature at the probe, or that of a ridge with the same gradient there.
typical_size <- function(derivative, probe) {
  pmax(abs(diag(derivative(probe, 2))), abs(drop(derivative(probe, 1)) / probe), na.rm = TRUE)
}
