#' A smooth curve for each column
#'
#' An additive model: the linear predictor is a sum of one function of each column. It is the
#' usual ridge on a fixed basis, so it works with every family, criterion and fitter.
#'
#' @section The basis:
#' A numeric column \eqn{x} is put in robust standard units \eqn{t}, about its median, and gives
#' the softly clipped line \eqn{t / \sqrt{1 + (t / 3)^2}}{t / sqrt(1 + (t / 3)^2)}. It also gives
#' four waves \eqn{\sqrt{2} \cos(\pi k F(x)) / k}{sqrt(2) cos(pi k F(x)) / k}, where \eqn{F} joins
#' 17 of its quantiles. So a curve bends most freely where the data are dense, and levels off far
#' from them. A column with two values, and each level of a factor, gives only the line.
#'
#' The basis is learned from the predictors alone, and `standardize` has no effect on it. The
#' `factor` and `groups` of [penalty_ridge()] apply to a column's whole curve, so
#' `groups = "terms"` gives each curve its own smoothness. Other penalties are refused, as is a
#' sparse `x`.
#' @return A model, for the `model` argument of [nic_alpha()] and the other fitters. The fit's
#'   coefficients are those of the basis, and `predict(type = "terms")` gives the curves.
#' @seealso [model_kernel()] for interactions, and [nic_blend()] to weigh both against lines.
#' @examples
#' air <- na.omit(airquality)
#' fit <- nic_alpha(log(Ozone) ~ Solar.R + Wind + Temp, air, model = model_additive())
#' fit
#' plot(air$Wind, predict(fit, type = "terms")[, "Wind"])
#' @export
model_additive <- function() new_part(c("additive", "expanded"), "model")

#' @export
part_label.lambdastar_additive <- function(part) "an additive model"

# The row of a shape that counts its waves, as in src/design/additive.h.
waves_row <- 3

#' @export
learn_basis.lambdastar_additive <- function(model, inputs, problem) {
  model$source <- rep(model$inputs$source, 1 + model$shapes[waves_row, ])
  owners <- column_owners(problem$blueprint)[model$source]
  within <- integer(length(owners))
  within[order(owners)] <- sequence(tabulate(owners))
  model$names <- sprintf("s(%s).%d", owner_names(problem$blueprint, owners), within)
  model
}

#' @export
evaluate_basis.lambdastar_additive <- function(model, inputs) {
  native_additive(inputs, model$shapes, waves = TRUE)
}
