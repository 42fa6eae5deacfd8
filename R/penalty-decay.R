# Weight decay: what penalty_ridge() means for a network. Only the output's biases
# go free, and `factor` applies to the weights that leave each column.

#' @export
model_penalty.lambdastar_mlp <- function(model, penalty) {
  if (inherits(penalty, "lambdastar_decay")) {
    return(penalty)
  }
  plain <- inherits(penalty, "lambdastar_ridge") && all(penalty$target == 0) &&
    is.null(penalty[["groups"]])
  if (!plain) {
    label <- if (inherits(penalty, "lambdastar_ridge")) "a ridge's target or groups"
    check_support(list(new_request(label %||% part_label(penalty), "linear"), model))
  }
  if (any(penalty$factor == 0)) {
    bad_input("factor", "must be positive for a network: weights with no decay grow without bound.")
  }
  new_part("decay", "penalty", factor = penalty$factor)
}

#' @export
part_label.lambdastar_decay <- function(part) "weight decay"

#' @export
read_strengths.lambdastar_decay <- function(penalty, lambda, spec) {
  lambda <- NextMethod()
  if (any(lambda < 0)) bad_input("lambda", "cannot be negative for a network.")
  lambda
}

#' @export
penalty_coding.lambdastar_decay <- function(penalty, blueprint) {
  penalty_coding(penalty_ridge(factor = penalty$factor), blueprint)
}

#' @export
penalty_specs.lambdastar_decay <- function(penalty, problem) {
  model <- problem$model
  factor <- per_column(penalty$factor, problem$blueprint, "factor", 1)[model$coordinates$source]
  layer_of <- rep(seq_along(model$units), layer_sizes(model))
  # What each unit of a layer has: its bias, then its weights.
  each_unit <- c(list(c(1, factor)), lapply(model$hidden, \(inputs) rep(1, inputs + 1)))
  each_unit[[length(each_unit)]][[1]] <- 0
  diagonal <- unlist(Map(rep, each_unit, model$units))
  if (!model$per_layer) {
    return(list(list(kind = "ridge", diagonal = diagonal)))
  }
  layers <- setNames(seq_along(model$units), c(paste0("h", seq_along(model$hidden)), "out"))
  lapply(layers, \(layer) list(kind = "ridge", diagonal = diagonal * (layer_of == layer)))
}
