#' The covariance of the penalized coefficients
#'
#' This goes with `coef()`, and gives the standard errors of [predict.lambdastar()], of emmeans
#' and of marginaleffects. For tests and intervals on single coefficients, use
#' [confint.lambdastar()], which first undoes the shrinkage.
#'
#' Let \eqn{H} be the Hessian of the whole objective. It holds the observed information, so
#' with a link that is not canonical the errors differ a little from those of [glm()], which
#' uses the expected.
#'
#' `"bayes"` reads the penalty as a prior, and is the dispersion times \eqn{H^{-1}}{H^-1}. Its
#' intervals cover on average over the coefficients or predictions, and less often where one
#' effect is much larger than the rest. It allows for three more things.
#'
#' * **The uncertainty in a strength** that was chosen from the data, or is infinite. The prior
#'   variance, 1 / `lambda`, is raised by its standard error, and further if the marginal
#'   likelihood asks for more. The distance that the fit would then move counts as error too.
#' * **[Clusters][clusters].** The data's part of the covariance comes from leaving each out.
#' * **The dispersion**, with a chosen strength or with clusters. It is raised to what the
#'   left-out rows show, if that is more. And since it is estimated, the covariance is widened so
#'   that a normal 95% interval is as long as Student's.
#'
#' `"sandwich"` is the sampling variance of the shrunken estimate about its own mean, at a given
#' strength, whether the model is true or not. It ignores the shrinkage, so its intervals miss
#' the truth too often. A generative penalty is not a prior, and always gets this type.
#'
#' @param object A `"lambdastar"` fit with a smooth penalty.
#' @param type `"bayes"` or `"sandwich"`.
#' @param complete Ignored, since no coefficient is ever `NA`. Other packages pass it.
#' @param ... Not used, so that a misspelt argument is an error.
#' @return A matrix. It has `NA` for a coefficient that neither the data nor the penalty
#'   determines, as with collinear columns at `lambda = 0`. A constant column's coefficient is
#'   held at zero, and has no variance.
#' @references Gilmour, A. R., Thompson, R. and Cullis, B. R. (1995). Average information REML.
#'   *Biometrics* 51, 1440-1450.
#' @examples
#' fit <- nic_alpha(mpg ~ wt + hp + qsec, data = mtcars)
#' vcov(fit)
#' @export
vcov.lambdastar <- function(object, type = c("bayes", "sandwich"), ..., complete = TRUE) {
  check_no_dots(...)
  type <- check_choice(type, c("bayes", "sandwich"), "type")
  found <- coefficient_covariance(upgrade_fit(object), type)
  replace(found$covariance, !outer(found$known, found$known, `&`), NA)
}

# The `covariance`, by a generalized inverse where H has a `null` space; and which coefficients
# are `known` all the same.
coefficient_covariance <- function(fit, type) {
  names <- coefficient_names(fit)
  check_side(length(names), "The covariance matrix")
  within_memory({
    vectors <- coefficient_vectors(fit, seq_along(names))
    found <- covariance_product(fit, vectors, type)
    covariance <- long_product(vectors, found$product, crossprod)
    dimnames(covariance) <- list(names, names)
    list(
      covariance = (covariance + t(covariance)) / 2, null = found$null,
      known = is_estimable(vectors, found$null)
    )
  })
}

coefficient_names <- function(fit) rownames(model_map(fit$problem$model, fit$theta))

# The gradients in theta of the coefficients at these positions.
coefficient_vectors <- function(fit, at) {
  units <- matrix(0, length(fit$coefficients), length(at))
  units[cbind(at, seq_along(at))] <- 1
  model_map_dual(fit$problem$model, units)
}

# Whether each gradient is at right angles to the directions that nothing determines.
is_estimable <- function(vectors, null) {
  if (ncol(null) == 0) {
    return(rep(TRUE, ncol(vectors)))
  }
  colSums(long_product(null, vectors, crossprod)^2) <= 1e-12 * colSums(vectors^2)
}

# A list of errors(fit, batch), for `count` items that each take `width` gradients.
errors_in_batches <- function(fit, count, width, type, errors) {
  m <- length(fit$theta)
  size <- batch_entries / (as.double(m) * width)
  if (count <= size) {
    return(list(within_memory(errors(fit, seq_len(count)))))
  }
  # This spares each batch the factoring of H. Without it, batches save memory but not time.
  if (m^2 <= batch_entries) {
    fit$whole_covariance <- covariance_product(fit, diag(m), type)
  } else {
    check_entries(count * width, m)
  }
  within_memory(lapply(batches(count, size), errors, fit = fit))
}

coefficient_errors <- function(fit, at, type) {
  check_error_count(fit, at)
  unlist(errors_in_batches(fit, length(at), 1, type, function(fit, batch) {
    vectors <- coefficient_vectors(fit, at[batch])
    replace(standard_errors(fit, vectors, type), is_held(vectors), NA)
  }))
}

check_error_count <- function(fit, at) {
  entries <- as.double(length(fit$coefficients)) * length(at)
  check_side(ceiling(sqrt(entries)), "This many standard errors")
}

# A constant column is dropped, and its coefficient held at zero.
is_held <- function(vectors) colSums(vectors != 0) == 0

row_errors <- function(fit, rows, eta, type) {
  n <- nrow(rows$x)
  parts <- errors_in_batches(fit, n, length(eta) / max(n, 1), "bayes", function(fit, batch) {
    if (length(batch) < n) {
      rows <- take_rows(rows, batch)
      eta <- take_lines(if (NROW(eta) > n) matrix(eta, n) else eta, batch)
    }
    prediction_errors(fit$problem$loss, fit, rows, eta, type)
  })
  errors <- do.call(if (is.matrix(parts[[1]])) rbind else c, parts)
  if (all(fit$strengths == 0)) errors[varies_held_column(fit$problem, rows)] <- NA
  errors
}

# Whether each row has another value in a column that was constant, and so was dropped.
varies_held_column <- function(problem, rows) {
  if (lacks_capability(problem$model, "linear")) {
    return(FALSE)
  }
  moments <- native_columns(problem$x, problem$weights)
  first <- problem$x[1, ]
  held <- which(moments$spread == 0 & (first == 0 | is_centred(problem$model, problem)))
  colSums(t(as.matrix(rows$x[, held, drop = FALSE])) != first[held], na.rm = TRUE) > 0
}

eta_errors <- function(fit, rows, eta) {
  errors <- standard_errors(fit, model_gradients(fit$problem$model, fit, rows))
  replace(eta, !is.na(eta), errors[!is.na(eta)])
}

check_has_errors <- function(fit) {
  check_request(fit$problem, "a standard error", "smooth")
  if (residual_df(fit) < 1e-8) {
    abort("no_fit", "The fit interpolates its data, so it has no standard errors.")
  }
}

# Of the quantities with these gradients in theta.
standard_errors <- function(fit, vectors, type = "bayes") {
  if (anyNA(vectors)) vectors[is.na(vectors)] <- 0
  found <- covariance_product(fit, vectors, type)
  errors <- unname(sqrt(pmax(colSums(vectors * found$product), 0)))
  replace(errors, !is_estimable(vectors, found$null), NA)
}

# The `product` of theta's covariance with these vectors, and the `null` space of H.
covariance_product <- function(fit, vectors, type) {
  whole <- fit[["whole_covariance"]]
  if (is.null(whole) && ncol(vectors) > nrow(vectors)) {
    whole <- covariance_product(fit, diag(nrow(vectors)), type)
  }
  if (!is.null(whole)) {
    return(list(product = long_product(whole$product, vectors), null = whole$null))
  }
  check_has_errors(fit)
  if (any(fit$strengths == 0)) check_side(length(fit$theta), "A standard error with no penalty")
  spec <- problem_spec(fit$problem, start = fit$theta)
  units <- sampling_units(fit$problem, spec)
  reading <- if (type == "sandwich" || shares_rows(fit$problem)) {
    list(prior = FALSE, dispersion = 0, eta = fit$eta, widening = 1)
  } else {
    posterior_reading(fit, spec, units)
  }
  native_covariance(spec, fit$strengths, vectors, reading, units)
}

# Whether the penalty is a mean over the fitted rows, and so is as noisy as they are.
shares_rows <- function(problem) lacks_capability(problem$penalty, "fixed_penalty")

is_tuned <- function(fit) any(fit$rule$kind == c("tuned", "plugin"))

is_clustered <- function(problem) anyDuplicated(unit_codes(problem)) > 0

# Whether the user has stated the whole model: its strength, and that its rows are independent.
is_as_stated <- function(fit) !is_tuned(fit) && !is_clustered(fit$problem)

posterior_reading <- function(fit, spec, units) {
  has_evidence <- !any(vapply(fit$problem[c("model", "penalty")], lacks_capability, NA, "evidence"))
  reading <- list(
    prior = TRUE, tuned = is_tuned(fit), edf = has_evidence * fit$edf,
    dispersion = fit_dispersion(fit) %||% 1, widening = 1
  )
  if (is_as_stated(fit)) {
    return(reading)
  }
  left_out <- replace(fit$loo_eta, !is.finite(fit$loo_eta), fit$eta[!is.finite(fit$loo_eta)])
  # A unit's score times its move when it is left out is, on average, the dispersion times its
  # leverage.
  l1 <- native_loss(spec$loss, as.vector(fit$eta), 1L)$l1
  seen <- if (fit$edf > 0) sum(l1 * (left_out - fit$eta)) / fit$edf
  reading$dispersion <- max(reading$dispersion, seen)
  reading$widening <- (qt(0.975, dispersion_df(fit, units)) / qnorm(0.975))^2
  reading$eta <- if (is_clustered(fit$problem)) left_out
  reading
}

# Units count by their leverage, so a few large clusters count as few.
dispersion_df <- function(fit, units) {
  rows <- seq_along(fit$hat)
  squares <- rowsum(fit$hat / sqrt(units$counts[rows]), units$unit[rows], reorder = FALSE)^2
  max(min(residual_df(fit), fit$edf^2 / sum(squares) - 1, na.rm = TRUE), 1)
}

# For each row that C sees, its independent `unit` and the `counts` of observations in it. A
# matrix response has such a row for each of its entries.
sampling_units <- function(problem, spec, unit = unit_codes(problem)) {
  size <- length(spec$loss$w)
  list(unit = rep_len(unit, size), counts = rep_len(pmax(row_counts(problem) %||% 1, 1), size))
}
