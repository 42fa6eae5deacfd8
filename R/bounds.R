# `lower` and `upper`. Bounds are corners, so they refine the ridge or the lasso that they go with.

with_bounds <- function(penalty, lower, upper) {
  lower <- check_numbers(lower %||% -Inf, "lower", "numbers, none above 0", \(x) x <= 0)
  upper <- check_numbers(upper %||% Inf, "upper", "numbers, none below 0", \(x) x >= 0)
  if (all(is.infinite(c(lower, upper)))) {
    return(penalty)
  }
  penalty <- read_penalty(penalty %||% penalty_ridge())
  is_plain <- inherits(penalty, c("lambdastar_ridge", "lambdastar_lasso")) &&
    is.null(penalty[["groups"]]) && all(c(penalty[["target"]], penalty[["relax"]]) == 0)
  if (!is_plain) {
    abort(
      "unsupported", "Cannot combine `lower` or `upper` with ", part_label(penalty),
      ": they need a ridge or a lasso with no `groups`, `target` or `relax`."
    )
  }
  penalty[c("lower", "upper")] <- list(lower, upper)
  class(penalty) <- c("lambdastar_bounded", class(penalty))
  penalty
}

column_bounds <- function(penalty, blueprint) {
  list(
    lower = per_column(penalty$lower, blueprint, "lower", -Inf),
    upper = per_column(penalty$upper, blueprint, "upper", Inf)
  )
}

#' @export
part_label.lambdastar_bounded <- function(part) paste(NextMethod(), "and bounds")

#' @export
part_capabilities.lambdastar_bounded <- function(part) {
  list(needs = "linear", lacks = c(lacked_by_corners, "theory"))
}

# A bound speaks of the design's own column.
#' @export
penalty_coding.lambdastar_bounded <- function(penalty, blueprint) {
  bounds <- column_bounds(penalty, blueprint)
  is_bounded <- is.finite(bounds$lower) | is.finite(bounds$upper)
  if (any(blueprint$assign[is_bounded] %in% blueprint$factor_terms)) "given" else NextMethod()
}

#' @export
penalty_specs.lambdastar_bounded <- function(penalty, problem) {
  coordinates <- problem$model$coordinates
  inside <- function(bounds, free) {
    bounds <- bounds[coordinates$source]
    scaled <- bounds * coordinates$scale
    # Rounding must not carry a coefficient past its bound on the way back.
    scaled <- scaled * (1 - .Machine$double.eps * (abs(scaled / coordinates$scale) > abs(bounds)))
    c(free, scaled)[internal_columns(problem$model) + 1]
  }
  list(c(NextMethod()[[1]], Map(inside, column_bounds(penalty, problem$blueprint), c(-Inf, Inf))))
}

#' @export
read_strengths.lambdastar_bounded <- function(penalty, lambda, spec) {
  as.vector(check_numbers(lambda, "lambda", "one number, 0 or more with bounds", \(x) x >= 0, 1))
}

# The theory is of a truth inside the bounds, which large samples never meet.
#' @export
closed_form.lambdastar_bounded <- function(penalty, problem, rule) {
  class(penalty) <- class(penalty)[-1]
  closed_form(penalty, prepare_problem(problem, penalty), rule)
}
