#' A neural network
#'
#' A multilayer perceptron with tanh hidden units, to give as `model` to
#' [nic_alpha()], which chooses its weight decay, or to [fit_penalized()]. Its
#' output is the linear predictor of the `family`: it does regression, two classes
#' and counts, and with `"multinomial"` it has an output for each class.
#'
#' @section Weight decay:
#' The columns are standardized, and the penalty is half the sum of the squares of
#' all weights and biases but the output's bias. Where the output has units, as with
#' the identity link, the hidden layers' weights are multiplied by the response's
#' spread first. So, as in ridge regression, `lambda` does not depend on the units
#' of the columns or of the response.
#'
#' `penalty_ridge(factor = )` multiplies the decay on the weights that leave each
#' column. A network takes no other penalty.
#'
#' @section How the decay is chosen:
#' The criteria use each row's Jacobian and the Gauss-Newton matrix. They do not see
#' that a row helped to choose the hidden features, so they are too hopeful, and
#' under weak decay they keep falling while the test loss rises. Every `choice`
#' therefore trusts a fit only while lambda times the sum of squared weights is at
#' least 1.5 times what those weights add to the left-out loss's excess over the training loss.
#' That is a little on the strong side of MacKay's (1992) most probable decay.
#' `fit$path` and `plot()` show the other fits too. `lambda = Inf` means that no
#' network beat a constant.
#'
#' Use [nic()] to compare sizes. The loss that `print()` shows is from real refits.
#'
#' @section The same fit on every run:
#' Every fit starts from the same weights, which are computed from the data and use
#' none of R's random numbers. `fit_penalized()` at `fit$lambda` gives the same
#' network. Reordering rows or columns does too, except for reordering the columns of
#' exactly symmetric data, or under decay so weak that rounding decides between
#' minima. The minimum found is a local one, and with no decay there is often none.
#'
#' @section Limits:
#' Time grows with the rows times the square of the number of weights, so this suits
#' networks of up to a few thousand weights. The weights are not identified without
#' decay: [plugin_ridge()], the theory functions and the criteria `"bias"` and
#' `"reml"` refuse a network. Standard errors are those of the network linearized at
#' its fit, and mean more for predictions than for weights.
#'
#' @param hidden The number of units in each hidden layer.
#' @param per_layer Whether each layer has its own decay. `lambda` is then named
#'   `h1`, `h2`, ..., `out`.
#' @return A model, for the argument `model`. A fit's coefficients are on the
#'   data's scale: `h1.2:wt` is the weight from `wt` to the second unit of the first
#'   hidden layer, and `out:h1.2` that from this unit to the output, or with
#'   several classes, say, `setosa:h1.2`.
#' @references
#' MacKay, D. J. C. (1992). A practical Bayesian framework for backpropagation
#' networks. *Neural Computation* 4, 448-472.
#'
#' Murata, N., Yoshizawa, S. and Amari, S. (1994). Network information criterion:
#' determining the number of hidden units for an artificial neural network model.
#' *IEEE Transactions on Neural Networks* 5, 865-872.
#' @examples
#' fit <- nic_alpha(Ozone ~ Solar.R + Wind + Temp, airquality, model = model_mlp(4))
#' fit
#' plot(fit)
#' predict(fit, data.frame(Solar.R = 200, Wind = 5, Temp = 90), se.fit = TRUE)
#'
#' # Compare sizes.
#' nic(one = update(fit, model = model_mlp(1)), four = fit)
#'
#' # Two classes, two hidden layers, and a decay for each layer.
#' deep <- model_mlp(c(4, 2), per_layer = TRUE)
#' nic_alpha(Species == "versicolor" ~ ., iris, binomial(), model = deep)$lambda
#' @export
model_mlp <- function(hidden = 5, per_layer = FALSE) {
  is_width <- function(x) x >= 1 & x <= largest_side & x == round(x)
  wanted <- paste("whole numbers from 1 to", with_commas(largest_side))
  new_part(
    "mlp", "model",
    hidden = as.vector(check_numbers(hidden, "hidden", wanted, is_width)),
    per_layer = check_flag(per_layer, "per_layer")
  )
}

#' @export
part_label.lambdastar_mlp <- function(part) {
  units <- if (identical(part$hidden, 1)) "hidden unit" else "hidden units"
  paste("a network of", paste(part$hidden, collapse = " + "), units)
}

# Without decay the weights are not identified, which the theory relies on.
#' @export
part_capabilities.lambdastar_mlp <- function(part) {
  list(
    needs = c("dense", "row_sum"),
    lacks = c(
      "linear", "theory", "unpenalized_hessian",
      "evidence", "tasks", "one_step"
    )
  )
}

# Adds the `units` of every layer, and the `gain` of src/model/predictor_mlp.c.
#' @export
prepare_model.lambdastar_mlp <- function(model, problem) {
  if (!problem$intercept) bad_input("intercept", "must be TRUE: a network's units have biases.")
  model$coordinates <- new_coordinates(problem, penalty_coding(problem$penalty, problem$blueprint))
  model$basis <- problem$loss[["basis"]]
  model$units <- c(model$hidden, ncol(output_basis(model)))
  model$gain <- eta_scale(problem)
  check_side(sum(layer_sizes(model)), "This network")
  check_entries(row_count(problem), 5 * sum(model$units))
  model
}

layer_sizes <- function(model) {
  c(coordinate_count(model$coordinates), model$hidden + 1) * model$units
}

# Carries the columns of `values` between theta and the coefficients. `map_inputs`
# does so for first units, which have this many `inputs`, and `mix` turns the
# outputs that `values` has into those wanted. theta has the gain in hidden layers.
map_layers <- function(model, values, inputs, map_inputs, mix, gain = model$gain) {
  values <- as.matrix(values)
  first <- seq_len(inputs * model$hidden[[1]])
  hidden <- seq_len(length(first) + sum(layer_sizes(model)[-c(1, length(model$units))]))
  mapped <- map_inputs(model$coordinates, matrix(values[first, ], inputs))
  rbind(
    rbind(matrix(mapped, ncol = ncol(values)), values[hidden[-first], , drop = FALSE]) / gain,
    map_blocks(values[-hidden, , drop = FALSE], mix, identity)
  )
}

# The loss's classes by the network's outputs, as in model-stacked.R.
output_basis <- function(model) model$basis %||% matrix(1, dimnames = list("out", NULL))

weight_names <- function(model) {
  hidden <- lapply(seq_along(model$hidden), \(l) paste0("h", l, ".", seq_len(model$hidden[[l]])))
  inputs <- c(list(model$coordinates$names), lapply(hidden, \(units) c("(Intercept)", units)))
  units <- c(hidden, list(rownames(output_basis(model))))
  unlist(Map(block_names, units, inputs))
}

#' @export
predictor_spec.lambdastar_mlp <- function(model, problem) {
  c(
    list(kind = "mlp", units = as.double(model$units), gain = model$gain),
    design_spec(model$coordinates, problem$x)
  )
}

#' @export
model_map.lambdastar_mlp <- function(model, theta) {
  inputs <- coordinate_count(model$coordinates)
  weights <- map_layers(model, theta, inputs, to_data_scale, output_basis(model))
  rownames(weights) <- weight_names(model)
  weights
}

#' @export
model_map_dual.lambdastar_mlp <- function(model, values) {
  inputs <- length(model$coordinates$names)
  map_layers(model, values, inputs, to_internal_dual, t(output_basis(model)))
}

#' @export
model_map_inverse.lambdastar_mlp <- function(model) {
  names <- weight_names(model)
  inverse <- map_layers(
    model, diag(length(names)), length(model$coordinates$names), to_internal_scale,
    t(output_basis(model)), 1 / model$gain
  )
  colnames(inverse) <- names
  inverse
}

#' @export
model_eta.lambdastar_mlp <- function(model, fit, rows) {
  eta <- native_predictor(predictor_spec(model, rows), fit$theta)$eta
  # A unit would saturate at an infinite input, and hide it.
  eta[!is.finite(rowSums(rows$x))] <- NA
  if (is.null(model$basis)) eta else matrix(eta, ncol = ncol(model$basis))
}

#' @export
model_gradients.lambdastar_mlp <- function(model, fit, rows) {
  check_entries(nrow(rows$x), ncol(output_basis(model)) * length(fit$theta))
  t(native_predictor(predictor_spec(model, rows), fit$theta, jacobian = TRUE)$jacobian)
}

#' @export
model_baseline.lambdastar_mlp <- function(model, problem) linear_baseline(problem)
