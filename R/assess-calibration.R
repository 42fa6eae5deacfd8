# Whether what is predicted comes true: in the mean, in a slope, along a curve and by groups.
# R/assess-measures.R describes a `target`.

calibration_measures <- function(target) {
  list(calibration_slope = calibration_slope(target), observed_expected = observed_ratio(target))
}

# Censoring hides no prediction, so the expected takes every row.
observed_ratio <- function(target) {
  observed <- mean_of(target$y, target)
  expected <- mean_of(target$predicted, target[["censoring"]] %||% target)
  ratio <- observed$estimate / expected$estimate
  influence <- (observed$influence - ratio * expected$influence) / expected$estimate
  new_measure(ratio, influence, target, "log")
}

target_family <- function(target) {
  stats_family(if (target$link == "log") "poisson" else "binomial", target$link)
}

# The predictions on the scale of the link, where rounding may have made them certain.
target_scores <- function(target, predicted = target$predicted) {
  most <- if (target$link == "log") .Machine$double.xmax else 1 - .Machine$double.eps
  make.link(target$link)$linkfun(pmin(pmax(predicted, .Machine$double.eps), most))
}

# The `coefficients` of the outcome on these columns, and each row's `influence` on them. NULL
# where there are none: a column is constant, or the columns separate the outcomes.
recalibrate <- function(target, columns) {
  design <- cbind(1, columns)
  if (qr(design[target$weights > 0, , drop = FALSE])$rank < ncol(design)) {
    return(NULL)
  }
  family <- target_family(target)
  beta <- tryCatch(
    coef(suppressMessages(fit_penalized(columns, target$y, 0, family, weights = target$weights))),
    lambdastar_error = function(error) NULL
  )
  if (is.null(beta)) {
    return(NULL)
  }
  at <- native_loss(loss_spec(family_loss(family), target), drop(design %*% beta), 2L)
  bread <- qr.coef(qr(crossprod(design, at$l2 * design), 1e-12), diag(ncol(design)))
  influence <- apply(-at$l1 * design %*% bread, 2, with_censoring, target)
  list(coefficients = unname(beta), influence = influence)
}

calibration_slope <- function(target) {
  line <- recalibrate(target, target_scores(target))
  if (is.null(line)) {
    return(no_measure)
  }
  new_measure(line$coefficients[[2]], line$influence[, 2], target)
}

# A restricted cubic spline in the score, with pointwise limits. It has Harrell's three knots, and
# is a line where the outcomes allow no more.
calibration_curve <- function(target) {
  scores <- target_scores(target)
  ends <- weighted_quantiles(target$predicted, target$weights, c(0.01, 0.99))
  grid <- seq(ends[[1]], ends[[2]], length.out = 200)
  for (probabilities in list(c(0.1, 0.5, 0.9), 0:1)) {
    knots <- unique(weighted_quantiles(scores, target$weights, probabilities))
    inner <- knots[-c(1, length(knots))]
    basis <- \(x) splines::ns(x, knots = inner, Boundary.knots = range(knots))[, , drop = FALSE]
    curve <- if (length(knots) == length(probabilities)) recalibrate(target, basis(scores))
    if (!is.null(curve)) {
      return(curve_limits(target, curve, grid, cbind(1, basis(target_scores(target, grid)))))
    }
  }
}

weighted_quantiles <- function(x, weights, probabilities) {
  sorted <- order(x)
  x[sorted[1 + findInterval(probabilities - 1e-9, cumsum(weights[sorted]) / sum(weights))]]
}

curve_limits <- function(target, curve, grid, design) {
  centre <- drop(design %*% curve$coefficients)
  covariance <- crossprod(unit_influence(curve$influence, target))
  half_width <- interval_quantile(target) * sqrt(pmax(rowSums(design %*% covariance * design), 0))
  inverse <- function(eta) where_known(make.link(target$link)$linkinv, eta)
  data.frame(
    predicted = grid, observed = inverse(centre),
    lower = inverse(centre - half_width), upper = inverse(centre + half_width)
  )
}

# Groups of about equal weight, in which equal predictions stay together. `size` is the number of
# independent rows that a group's weights are worth.
calibration_groups <- function(target, bins) {
  w <- target$weights
  predicted <- target$predicted
  sorted <- order(predicted)
  middle <- (cumsum(w[sorted]) - w[sorted] / 2) / sum(w)
  group <- pmax(ceiling(bins * middle), 1)[match(predicted, predicted[sorted])]
  cell <- group_codes(group + bins * as.double(target$unit))
  squares <- rowsum(rowsum(w / sqrt(target$counts), cell)^2, group[!duplicated(cell)])
  sums <- cbind(rowsum(w * cbind(1, predicted, target$y, target$y^2), group), squares)
  sums <- unname(sums[sums[, 1] > 0, , drop = FALSE])
  observed <- sums[, 3] / sums[, 1]
  size <- sums[, 1]^2 / sums[, 5]
  limits <- if (target$link == "log") {
    count_limits(observed, size, sums[, 4] / sums[, 1] - observed^2)
  } else {
    wilson_limits(observed, size)
  }
  data.frame(predicted = sums[, 2] / sums[, 1], observed, size, limits)
}

wilson_limits <- function(share, size) {
  pull <- qnorm(0.975)^2 / size
  centre <- (share + pull / 2) / (1 + pull)
  half_width <- sqrt(pull * share * pmax(1 - share, 0) + pull^2 / 4) / (1 + pull)
  list(lower = centre - half_width, upper = centre + half_width)
}

# The score interval, as Wilson's is, with the group's own over-dispersion.
count_limits <- function(mean, size, variance) {
  pull <- qnorm(0.975)^2 / size * pmax(variance / mean, 1, na.rm = TRUE)
  half_width <- sqrt(pull * mean + pull^2 / 4)
  list(lower = mean + pull / 2 - half_width, upper = mean + pull / 2 + half_width)
}
