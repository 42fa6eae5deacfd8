# Members that learn from a first ridge how much each variable matters: see src/tune/relevance.h.

# A ridge fit as C takes it. `variables` are the owners of the columns that it has.
ridge_description <- function(fit, variables) {
  problem <- fit$problem
  model <- problem$model
  predictor <- predictor_spec(model, problem)
  shape <- c(coordinate_count(model$coordinates), ncol(output_basis(model)))
  theta <- array(fit$theta[seq_len(prod(shape))], shape)
  ridge <- list(
    predictor = predictor[["each"]] %||% predictor, loss = loss_spec(problem$loss, problem),
    penalty = penalty_specs(problem$penalty, problem)[[1]]$diagonal[seq_len(nrow(theta))],
    lambda = fit$strengths, theta = theta, eta = fit$eta, loo_eta = fit$loo_eta, hat = fit$hat,
    outputs = length(fit$eta) / row_count(problem),
    centred = is_centred(model[["inner"]] %||% model, problem),
    group = match(source_owners(model$coordinates, problem), variables, nomatch = 1L)
  )
  c(ridge, leaving_units(problem))
}

# As ls_sampling in src/tune/blend.h.
leaving_units <- function(problem) {
  list(unit = unit_codes(problem), counts = row_counts(problem) %||% rep(1, row_count(problem)))
}

source_owners <- function(coordinates, problem) column_owners(problem$blueprint)[coordinates$source]

# Whether the fit is a dense ridge that responds to its columns.
is_smoother <- function(fit) {
  is.finite(fit$strengths) && is.finite(fit$loo_loss) && !is_sparse(fit$problem$x)
}

# The prior variance of each column of the design, and the `moves` of those of the `variables`.
# NULL where the fit has nothing to tell them apart.
learn_relevance <- function(fit) {
  problem <- fit$problem
  variables <- unique(source_owners(problem$model$coordinates, problem))
  if (length(variables) < 2 || !is_smoother(fit)) {
    return(NULL)
  }
  found <- native_relevance(ridge_description(fit, variables), length(variables))
  if (!all(is_positive(found$variances))) {
    return(NULL)
  }
  by_column <- found$variances[match(column_owners(problem$blueprint), variables)]
  by_column[is.na(by_column)] <- 1
  list(columns = by_column, variables = variables, moves = found$moves)
}

# The fit, with left-out values that leave each row out of the relevance too.
unlearn_relevance <- function(fit, relevance) {
  if (is.null(relevance) || !is_smoother(fit)) {
    return(fit)
  }
  problem <- fit$problem
  variables <- relevance$variables
  slopes <- if (inherits(problem$model, "lambdastar_kernel")) kernel_slopes(fit, variables)
  fit$loo_eta[] <- native_unlearn(ridge_description(fit, variables), relevance$moves, slopes)
  fit$loo_loss <- summed_loss(problem$loss, problem, fit$loo_eta)
  fit
}

kernel_slopes <- function(fit, variables) {
  model <- fit$problem$model
  inputs <- kernel_inputs(model, basis_inputs(model, fit$problem$x))
  theta <- column_slopes(fit) %*% output_basis(model)
  group <- match(source_owners(model$inputs, fit$problem), variables)
  do.call(cbind, lapply(seq_len(ncol(theta)), function(k) {
    sum_columns(native_kernel(inputs, model$centres, theta[, k]), group, length(variables))
  }))
}

# The sum of the columns in each of `count` groups, which may be empty.
sum_columns <- function(x, group, count) {
  known <- !is.na(group)
  sums <- matrix(0, nrow(x), count)
  sums[, sort(unique(group[known]))] <- t(rowsum(t(x[, known, drop = FALSE]), group[known]))
  sums
}
