# A model that is linear in a basis of the design's columns. The problem keeps the design, and the
# model's `inner` linear predictor, which is fitted as any other, sees the basis.

# The model with what its basis needs from the `inputs`, and the `names` and the `source` in the
# design of each function of the basis.
learn_basis <- function(model, inputs, problem) UseMethod("learn_basis")

evaluate_basis <- function(model, inputs) UseMethod("evaluate_basis")

#' @export
part_capabilities.lambdastar_expanded <- function(part) {
  list(needs = "dense", lacks = c("tasks", "design_matrix"))
}

# Other penalties speak of the design's own coefficients, which such a model does not have.
#' @export
model_penalty.lambdastar_expanded <- function(model, penalty) {
  if (!inherits(penalty, "lambdastar_ridge") || any(penalty$target != 0)) {
    refuse_setting(model, part_label(penalty), "penalty_ridge() with no `target`")
  }
  penalty
}

# Each level of a factor is an input of its own, so that none is the reference.
#' @export
prepare_model.lambdastar_expanded <- function(model, problem) {
  plain <- replace(problem, "standardize", FALSE)
  model$inputs <- new_coordinates(plain, "indicator")[c("recoding", "columns", "source")]
  inputs <- basis_inputs(model, problem$x)
  varies <- native_columns(inputs, problem$weights)$spread > 0
  model$inputs[-1] <- lapply(model$inputs[-1], `[`, varies)
  if (!all(varies)) inputs <- inputs[, varies, drop = FALSE]
  model$shapes <- native_shapes(inputs)
  model <- learn_basis(model, inputs, problem)
  check_entries(nrow(inputs), length(model$names))
  plain[c("x", "blueprint", "model")] <-
    list(evaluate_basis(model, inputs), list(names = model$names), read_model(NULL))
  model$inner <- prepare_problem(plain, penalty_ridge())$model
  model$basis <- model$inner[["basis"]]
  model$coordinates <- model$inner$coordinates
  model$coordinates$source <- model$source[model$coordinates$columns]
  model
}

basis_inputs <- function(model, x) {
  x <- recode_with_ties(model$inputs$recoding, as.matrix(x))
  if (length(model$inputs$columns) < ncol(x)) x[, model$inputs$columns, drop = FALSE] else x
}

# A basis tells values apart however close they are, so the rounding of a recoding is removed.
recode_with_ties <- function(recoding, x) {
  recoded <- recode_columns(recoding, x)
  end <- ncol(x) - length(recoded_from(recoding))
  for (block in recoding) {
    at <- end + seq_len(ncol(block$map))
    end <- max(at)
    noise <- 1e-12 * abs(x[, block$from, drop = FALSE]) %*% abs(block$map)
    recoded[, at] <- signif(recoded[, at] * (abs(recoded[, at]) > noise), 12)
  }
  recoded
}

on_basis <- function(model, rows) {
  rows$x <- evaluate_basis(model, basis_inputs(model, rows$x))
  rows
}

#' @export
predictor_spec.lambdastar_expanded <- function(model, problem) {
  predictor_spec(model$inner, on_basis(model, problem))
}

#' @export
model_start.lambdastar_expanded <- function(model, problem) {
  model_start(model$inner, if (problem$intercept) problem else on_basis(model, problem))
}

# The basis of many rows is never held at once.
#' @export
model_eta.lambdastar_expanded <- function(model, fit, rows) {
  size <- batch_entries / max(length(model$names), 1)
  batches <- if (nrow(rows$x) > size) batches(nrow(rows$x), size) else list(seq_len(nrow(rows$x)))
  parts <- lapply(batches, function(at) {
    model_eta(model$inner, fit, on_basis(model, list(x = rows$x[at, , drop = FALSE])))
  })
  do.call(if (is.matrix(parts[[1]])) rbind else c, parts)
}

#' @export
model_gradients.lambdastar_expanded <- function(model, fit, rows) {
  model_gradients(model$inner, fit, on_basis(model, rows))
}

#' @export
standardized_paths.lambdastar_expanded <- function(model, problem, theta) {
  standardized_paths(model$inner, on_basis(model, problem), theta)
}

#' @export
model_baseline.lambdastar_expanded <- function(model, problem) linear_baseline(problem)

#' @export
per_parameter.lambdastar_expanded <- function(model, values) per_parameter(model$inner, values)

#' @export
model_coefficients.lambdastar_expanded <- function(model, theta) {
  model_coefficients(model$inner, theta)
}

#' @export
model_map.lambdastar_expanded <- function(model, theta) model_map(model$inner, theta)

#' @export
model_map_dual.lambdastar_expanded <- function(model, values) model_map_dual(model$inner, values)

#' @export
model_map_inverse.lambdastar_expanded <- function(model) model_map_inverse(model$inner)

# For each column of the design, the first of its variable: a factor's columns go together.
column_owners <- function(blueprint) {
  owners <- seq_along(blueprint$names)
  pooled <- which(blueprint$assign %in% blueprint$factor_terms)
  replace(owners, pooled, match(blueprint$assign[pooled], blueprint$assign))
}

owner_names <- function(blueprint, owners) {
  pooled <- owners %in% which(blueprint$assign %in% blueprint$factor_terms)
  ifelse(pooled, term_labels(blueprint)[owners], blueprint$names[owners])
}
