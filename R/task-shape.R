# A shape is the tasks' covariance at unit strength: its eigenvalues, and the vectors of the first.
# Those with no vector are equal. A value of 0 forbids a direction, and Inf leaves it unpenalized.
# `intercepts` is their variance about a common level.

new_shape <- function(vectors, values, intercepts = Inf) {
  list(vectors = vectors, values = values, intercepts = intercepts)
}

separate_shape <- function(count) new_shape(matrix(0, count, 0), rep(1, count))

# Eigenvalues that are negative, or lost in rounding, become 0.
covariance_shape <- function(covariance) {
  parts <- eigen(unname(covariance), symmetric = TRUE)
  values <- parts$values
  new_shape(parts$vectors, replace(values, values <= 1e-13 * max(abs(values)), 0))
}

# From a matrix of strengths. Inf on its diagonal takes a task's slopes away.
precision_shape <- function(precision) {
  free <- is.finite(diag(precision))
  shape <- new_shape(diag(length(free)), numeric(length(free)))
  if (any(free)) {
    inner <- covariance_shape(precision[free, free, drop = FALSE])
    shape$vectors[free, free] <- inner$vectors
    shape$values[free] <- 1 / inner$values
  }
  shape
}

# The matrix with the shape's eigenvectors and these eigenvalues, some maybe Inf.
shape_matrix <- function(shape, values, levels) {
  matrix <- spectral_sum(shape$vectors, replace(values, is.infinite(values), 0))
  if (any(is.infinite(values))) {
    span <- spectral_sum(shape$vectors, 1 * is.infinite(values))
    at <- which(abs(span) > 1e-10)
    matrix[at] <- Inf * span[at]
  }
  dimnames(matrix) <- list(levels, levels)
  matrix
}

# The values with no vector are a multiple of the identity.
spectral_sum <- function(vectors, values) {
  count <- length(values)
  rest <- if (ncol(vectors) < count) values[[count]] else 0
  excess <- values[seq_len(ncol(vectors))] - rest
  matrix <- tcrossprod(vectors * rep(excess, each = count), vectors)
  diagonal <- seq(1, by = count + 1, length.out = count)
  matrix[diagonal] <- matrix[diagonal] + rest
  matrix
}

# The eigenvalues of the strength matrix. The shape's own 0 and Inf prevail.
shape_strengths <- function(shape, strength) {
  ifelse(is_positive(shape$values), strength / shape$values, 1 / shape$values)
}

# With no shape, each task has its own coefficients and nothing else.
lay_out <- function(model, shape) {
  model$shape <- shape
  model$layout <- native_task_layout(
    shape %||% separate_shape(task_count(model)), slope_count(model),
    model$coordinates$intercept, model$wide && !is.null(shape)
  )
  model
}

# Checks a K x K argument, as far as that can be done without the tasks.
check_task_matrix <- function(value, argument, ok = is.finite) {
  wanted <- "a symmetric matrix of finite numbers"
  if (!is.matrix(value) || nrow(value) != ncol(value)) bad_input(argument, "must be ", wanted, ".")
  value <- check_numbers(value, argument, wanted, ok)
  if (!isSymmetric(unname(value), tol = 1e-8)) bad_input(argument, "must be symmetric.")
  check_side(nrow(value), paste0("`", argument, "`"))
  values <- eigen(replace(value, is.infinite(value), 0), TRUE, only.values = TRUE)$values
  if (min(values) < -1e-8 * max(abs(values))) {
    bad_input(argument, "has the eigenvalue ", format(min(values)), ". None may be negative.")
  }
  value
}

# In the order of the tasks: by name if it has names.
match_tasks <- function(value, levels, argument) {
  names <- rownames(value) %||% colnames(value)
  if (is.null(names) && nrow(value) != length(levels)) {
    bad_input(
      argument, "has ", counted(nrow(value), "row"), " for ", counted(length(levels), "task"), "."
    )
  }
  at <- match(levels, names %||% levels)
  if (anyNA(at)) bad_input(argument, "has no row for the task ", quoted(levels[is.na(at)]), ".")
  value[at, at, drop = FALSE]
}
