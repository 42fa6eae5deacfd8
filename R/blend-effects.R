# What each variable does to a blend's link, on average over an even sample of the fitted rows.

sample_size <- 100

# Beyond this many variables, only those with the largest linear or additive parts are ranked.
most_ranked <- 50

sample_rows <- function(problem) {
  n <- row_count(problem)
  # Rows are taken in proportion to their weights, in an order that scatters any sorting.
  scattered <- order(native_uniforms(1, n))
  marks <- (seq_len(sample_size) - 0.5) / sample_size * sum(problem$weights)
  at <- scattered[findInterval(marks, cumsum(problem$weights[scattered])) + 1]
  as.matrix(problem$x[at, , drop = FALSE])
}

# The design's columns for each variable, by name.
variable_columns <- function(blueprint) {
  labels <- term_labels(blueprint)
  labels[is.na(labels)] <- blueprint$names[is.na(labels)]
  split(seq_along(labels), factor(labels, unique(labels)))
}

blend_link <- function(blend, x) {
  member_link(blend, model_eta(blend$problem$model, blend, list(x = x)))
}

# The root mean square change of the link when a row takes another's value of the variable, over
# sqrt(2). For an additive part that is its standard deviation.
variable_importance <- function(blend) {
  x <- sample_rows(blend$problem)
  variables <- leading_variables(blend, x)
  donors <- x[c(seq_len(nrow(x))[-seq_len(nrow(x) / 2)], seq_len(nrow(x) / 2)), , drop = FALSE]
  link <- blend_link(blend, x)
  sizes <- vapply(variables, function(columns) {
    x[, columns] <- donors[, columns]
    sqrt(mean((blend_link(blend, x) - link)^2) / 2)
  }, 1)
  sort(sizes, decreasing = TRUE)
}

leading_variables <- function(blend, x) {
  variables <- variable_columns(blend$problem$blueprint)
  members <- Filter(\(fit) member_form(fit) != "joint", lapply(blend$members, upgrade_fit))
  if (length(variables) <= most_ranked || length(members) == 0) {
    return(variables)
  }
  group <- rep(seq_along(variables), lengths(variables))[order(unlist(variables))]
  sizes <- numeric(length(variables))
  for (name in names(members)) {
    own <- member_rows(name, blend, t(group))$x
    for (parts in group_parts(members[[name]], member_rows(name, blend, x)$x, c(own))) {
      at <- seq_len(ncol(parts))
      sizes[at] <- sizes[at] + blend$weights[[name]] * native_columns(parts, rep(1, nrow(x)))$spread
    }
  }
  variables[order(sizes, decreasing = TRUE)[seq_len(most_ranked)]]
}

# The values at which to show a variable: its `columns` for each, their position `at` on the axis,
# and that of each fitted row as a `rug`. A factor has `labels`. NULL if it has no one axis.
effect_grid <- function(problem, name, columns) {
  x <- as.matrix(problem$x[, columns, drop = FALSE])
  levels <- problem$blueprint$factors[[gsub("^`|`$", "", name)]]
  if (!is.null(levels) && is.matrix(coding <- level_coding(levels)) && ncol(coding) == ncol(x)) {
    return(list(columns = coding, at = seq_len(nrow(coding)), labels = levels$levels))
  }
  if (ncol(x) > 1) {
    return(NULL)
  }
  at <- unique(c(x))
  if (length(at) > 2) at <- c(stats::quantile(x, 0:12 / 12), seq(min(x), max(x), length.out = 13))
  at <- sort(unique(unname(at)))
  labels <- if (length(at) < 3) format(at, digits = 3)
  list(columns = cbind(at), at = at, rug = c(x), labels = labels)
}

level_coding <- function(levels) {
  if (length(levels$levels) > 1) contrasts(code_factor(character(), levels))
}

# The partial dependence at each point of the `grid`, about its mean over the points, with a column
# for each class. Its `error` is that of Buckland, Burnham and Augustin (1997), which adds the
# members' disagreement to their own errors. A lasso is taken to be as uncertain as the others.
variable_effect <- function(blend, columns, grid) {
  sample <- sample_rows(blend$problem)
  point <- rep(seq_along(grid$at), each = nrow(sample))
  x <- sample[rep(seq_len(nrow(sample)), length(grid$at)), , drop = FALSE]
  x[, columns] <- grid$columns[point, ]
  centred <- function(values) {
    means <- rowsum(values, point) / nrow(sample)
    sweep(means, 2, colMeans(means))
  }
  weights <- blend$weights[blend$weights > 1e-3]
  weights <- weights / sum(weights)
  effects <- lapply(names(weights), \(name) centred(member_link(blend, member_eta(name, blend, x))))
  errors <- lapply(names(weights), \(name) effect_errors(name, blend, x, point))
  known <- lengths(errors) > 0
  usual <- if (any(known)) weighted_sum(errors[known], proportions(weights[known])) else NA
  errors[!known] <- list(usual)
  effect <- weighted_sum(effects, weights)
  spreads <- Map(\(own, error) sqrt(error^2 + (own - effect)^2), effects, errors)
  found <- list(effect = effect, error = weighted_sum(spreads, weights))
  # The outputs of proportional odds all move alike.
  if (is.null(blend$problem$loss[["basis"]])) lapply(found, \(each) cbind(each[, 1])) else found
}

# NULL for a member that has no standard errors.
effect_errors <- function(name, blend, x, point) {
  fit <- upgrade_fit(blend$members[[name]])
  problem <- fit$problem
  if (lacks_capability(problem$penalty, "smooth") || residual_df(fit) < 1e-8) {
    return(NULL)
  }
  basis <- problem$loss[["basis"]] %||% diag(length(fit$eta) / row_count(problem))
  # For each point, the mean gradient of each class's link.
  gradients <- lapply(split(seq_along(point), point), function(at) {
    rows <- member_rows(name, blend, x[at, , drop = FALSE])
    averaging <- kronecker(t(basis), rep(1 / length(at), length(at)))
    model_gradients(problem$model, fit, rows) %*% averaging
  })
  mean <- Reduce(`+`, gradients) / length(gradients)
  errors <- standard_errors(fit, do.call(cbind, lapply(gradients, `-`, mean)))
  matrix(errors, ncol = nrow(basis), byrow = TRUE)
}
