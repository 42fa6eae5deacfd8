#' Interactions of every order
#'
#' Kernel ridge regression, for any family: rows that are near each other get like predictions. It
#' is the usual ridge on a fixed basis, so it works with every criterion and fitter.
#'
#' @section The basis:
#' The columns are standardized and softly clipped as in [model_additive()], so predictions stay
#' bounded far from the data. The kernel is Matern's with smoothness 3/2,
#' \eqn{(1 + r) e^{-r}}{(1 + r) exp(-r)}, where \eqn{r} is the distance between two rows over
#' `length_scale` times its root mean square.
#'
#' The basis has a function for each centre. Up to 1,000 distinct rows, all are centres, and the
#' fit is exact kernel ridge regression. Beyond that the centres are an even sample of the rows,
#' which depends on no seed and not on their order. There are 1,000 of them up to 20,000 rows, and
#' fewer down to 200 at 100,000, so time and memory grow no faster than the rows.
#'
#' **The centres are rows of your data**, in clipped units. Predictions need them, so even a
#' [slim()] fit holds them.
#'
#' The penalty is a plain [penalty_ridge()], `standardize` has no effect, and `x` must be dense.
#' @param length_scale In root mean square distances between rows. Larger
#'   values give smoother functions.
#' @return A model, for the `model` argument of [nic_alpha()] and the other fitters. The fit's
#'   coefficients are those of the basis.
#' @seealso [nic_blend()], which also learns how much each column should count in the distance.
#' @examples
#' surface <- nic_alpha(depth ~ lat + long, quakes[1:300, ], model = model_kernel())
#' plane <- update(surface, model = NULL)
#' nic(surface, plane)
#' @export
model_kernel <- function(length_scale = 0.8) {
  is_usable <- function(x) x >= 0.01 & x <= 100
  wanted <- "one number from 0.01 to 100"
  length_scale <- check_numbers(length_scale, "length_scale", wanted, is_usable, 1)
  new_part(c("kernel", "expanded"), "model", length_scale = unname(length_scale))
}

#' @export
part_label.lambdastar_kernel <- function(part) "a kernel model"

#' @export
model_penalty.lambdastar_kernel <- function(model, penalty) {
  penalty <- NextMethod()
  if (length(penalty$factor) > 1 || !is.null(c(names(penalty$factor), penalty$groups))) {
    refuse_setting(model, "a ridge that tells columns apart", "one penalty for all")
  }
  penalty
}

# The basis stays within 20 million entries while it can.
centre_count <- function(n) round(min(max(2e7 / n, 200), 1000))

# A blend gives the model a `relevance` for each column of the design.
#' @export
learn_basis.lambdastar_kernel <- function(model, inputs, problem) {
  clipped <- native_additive(inputs, model$shapes, waves = FALSE)
  relevance <- model[["relevance"]][model$inputs$source] %||% rep(1, ncol(inputs))
  mean_square <- 2 * sum(relevance * native_columns(clipped, problem$weights)$spread^2)
  model$scales <- sqrt(relevance / mean_square) / model$length_scale
  at <- spaced_rows(clipped, centre_count(nrow(inputs)))
  model$centres <- clipped[at, , drop = FALSE] * rep(model$scales, each = length(at))
  model$names <- sprintf("kernel.%d", seq_along(at))
  model$source <- rep(1L, length(at))
  model
}

# Up to `most` distinct rows, evenly spaced along a fixed direction that favours no column.
spaced_rows <- function(x, most) {
  if (ncol(x) == 0) {
    return(integer())
  }
  along <- rowSums(x * rep(1 + native_uniforms(1, ncol(x)), each = nrow(x)))
  sorted <- order(along)
  sorted <- sorted[!duplicated(along[sorted])]
  count <- min(most, length(sorted))
  sorted[ceiling((seq_len(count) - 0.5) * length(sorted) / count)]
}

kernel_inputs <- function(model, inputs) {
  native_additive(inputs, model$shapes, waves = FALSE) * rep(model$scales, each = nrow(inputs))
}

#' @export
evaluate_basis.lambdastar_kernel <- function(model, inputs) {
  native_kernel(kernel_inputs(model, inputs), model$centres)
}
