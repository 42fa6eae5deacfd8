# Half the deviance of a `family` object.

family_loss <- function(family) {
  if (inherits(family, "extended.family")) {
    bad_input(
      "family", "is an extended family of mgcv, whose own parameters only gam() can estimate. ",
      "Give one with them fixed, such as MASS::negative.binomial(theta), or a loss_custom()."
    )
  }
  needed <- c("linkfun", "linkinv", "mu.eta", "variance", "dev.resids")
  for (name in needed) {
    if (!is.function(family[[name]])) {
      bad_input("family", "lacks the function `", name, "`.")
    }
  }
  if (!is.character(family[["family"]])) bad_input("family", "lacks its name, `family`.")
  if (!is.null(family[["dispersion"]]) && !isTRUE(is.na(family$dispersion))) {
    check_numbers(family$dispersion, "family$dispersion", "NA or a positive number", is_positive, 1)
  }
  new_part(
    "family", "loss",
    family = family, native = blaming("family", native_family(family))
  )
}

#' @export
part_label.lambdastar_family <- function(part) {
  paste0("the ", part$family$family, " family (", part$family$link, " link)")
}

is_binary <- function(loss) {
  identical(loss$native$variance, "mu(1-mu)") ||
    any(loss$family$family == c("binomial", "quasibinomial"))
}

is_count <- function(loss) any(loss$native$variance == c("mu", "mu+mu^2/theta"))

# Beside the canonical ones, those whose loss never curves downwards in eta.
convex_families <- c("mu(1-mu) probit", "mu(1-mu) cloglog", "mu^2 log", "mu+mu^2/theta log")

# NA if it is to be estimated. Families from before R 4.3 do not say, so their names decide.
known_dispersion <- function(loss) {
  if (!inherits(loss, "lambdastar_family")) {
    return(1)
  }
  loss$family[["dispersion"]] %||% if (is_count_family(loss$family)) 1 else NA
}

has_fixed_dispersion <- function(loss) !is.na(known_dispersion(loss))

estimates_dispersion <- function(fit) {
  loss <- fit$problem$loss
  is_known <- inherits(loss, "lambdastar_family") && has_fixed_dispersion(loss)
  !is_known && !is.null(fit_dispersion(fit))
}

is_count_family <- function(family) {
  any(startsWith(family$family, c("binomial", "poisson", "Negative Bin")))
}

#' @export
loss_spec.lambdastar_family <- function(loss, rows) {
  known <- as.double(known_dispersion(loss))
  dispersion <- if (!is.na(known)) {
    "fixed"
  } else if (loss$family$family == "Gamma") {
    "gamma"
  } else {
    "normal"
  }
  c(
    new_loss_spec(
      loss$native$kind %||% "callback", rows,
      dispersion = dispersion, known = known, is_deviance = TRUE,
      events = event_weight(loss, rows),
      categorical = is_binary(loss) && is_unanimous(rows[["observed"]] %||% rows$y),
      convex = any(paste(loss$native$variance, loss$native$link) == convex_families)
    ),
    loss$native[-1] %||% list(derivatives = family_derivatives(loss$family, rows$y))
  )
}

event_weight <- function(loss, rows) {
  if (is_binary(loss)) {
    return(sum(rows$weights))
  }
  if (is_count(loss)) sum(rows$weights * rows$y) else 0
}

#' @export
named_family.lambdastar_mgaussian <- function(asked) {
  bad_input("family", "needs no \"mgaussian\": give a matrix `y` to the default, gaussian().")
}

#' @export
loss_start.lambdastar_family <- function(loss, problem) {
  check_response_varies(loss, problem)
  mean <- sum(problem$weights * problem$y) / sum(problem$weights)
  level <- suppressWarnings(loss$family$linkfun(mean))
  if (!is.finite(level)) {
    bad_input(
      problem$response, "has the mean ", format(mean), ", which the ",
      loss$family$link, " link cannot give."
    )
  }
  is_valid <- function(eta) is_valid_eta(loss$family, eta)
  offset <- problem$offset
  if (!is.null(offset)) {
    shifts <- c(weighted.mean(offset, problem$weights), range(offset))
    valid <- vapply(shifts, \(shift) is_valid(level - shift + offset), NA)
    level <- level - shifts[[which.max(valid)]]
  }
  list(
    intercept = level,
    zero_is_valid = problem$intercept || is_valid(offset %||% 0)
  )
}

is_valid_eta <- function(family, eta) {
  mu <- suppressWarnings(family$linkinv(eta))
  all(is.finite(mu)) && !isFALSE((family$valideta %||% is.numeric)(eta)) &&
    !isFALSE((family$validmu %||% is.numeric)(mu))
}

# The inverse link or its slope, keeping names and missing values.
where_known <- function(f, eta) {
  known <- !is.na(eta)
  if (any(known)) eta[known] <- f(eta[known])
  eta
}

#' @export
loss_types.lambdastar_family <- function(loss) {
  c("link", "response", if (is_binary(loss)) "class")
}

#' @export
loss_predict.lambdastar_family <- function(loss, eta, type) {
  if (type == "link") {
    return(eta)
  }
  mu <- where_known(loss$family$linkinv, eta)
  if (type == "response") {
    return(mu)
  }
  setNames(predicted_classes(loss, 1 + (mu > 0.5)), names(mu))
}

#' @export
loss_errors.lambdastar_family <- function(loss, eta, errors, type) {
  if (type == "link") {
    return(errors)
  }
  errors * abs(where_known(loss$family$mu.eta, eta))
}

#' @export
loss_residuals.lambdastar_family <- function(loss, rows, eta, type) {
  family <- loss$family
  mu <- where_known(family$linkinv, eta)
  gap <- rows$y - mu
  switch(type,
    deviance = sign(gap) * sqrt(pmax(family$dev.resids(rows$y, mu, rows$weights), 0)),
    pearson = gap * sqrt(rows$weights / family$variance(mu)),
    working = gap / where_known(family$mu.eta, eta),
    response = gap
  )
}

#' @export
loss_dispersion.lambdastar_family <- function(loss, fit) {
  if (has_fixed_dispersion(loss)) {
    return(if (known_dispersion(loss) != 1) known_dispersion(loss))
  }
  pearson <- loss_residuals(loss, fit$problem, fit$eta, "pearson")
  sum(pearson^2) / residual_df(fit)
}

# Those whose `aic` would estimate the dispersion. Weights count as they do there.
log_densities <- list(
  gaussian = function(y, mu, dispersion, w) dnorm(y, mu, sqrt(dispersion / w), log = TRUE),
  Gamma = function(y, mu, dispersion, w) {
    w * dgamma(y, 1 / dispersion, scale = mu * dispersion, log = TRUE)
  },
  inverse.gaussian = function(y, mu, dispersion, w) {
    -w / 2 * (log(2 * pi * dispersion * y^3) + (y - mu)^2 / (dispersion * y * mu^2))
  }
)

#' @export
loss_likelihood.lambdastar_family <- function(loss, fit) {
  problem <- fit$problem
  dispersion <- known_dispersion(loss)
  density <- log_densities[[loss$family$family[[1]]]]
  if (!is.na(dispersion) && !is.null(density)) {
    mu <- loss$family$linkinv(as.vector(fit$eta))
    return(list(value = sum(density(problem$y, mu, dispersion, problem$weights)), extra = 0))
  }
  # Otherwise the family's own likelihood holds, if its dispersion is what it assumes.
  assumed <- isTRUE(dispersion == 1) || is.na(dispersion) && !is_count_family(loss$family)
  if (!assumed || !is.function(loss$family$aic)) {
    return(NextMethod())
  }
  aic <- loss$family$aic(
    problem$y, problem$trials %||% rep(1, row_count(problem)),
    loss$family$linkinv(fit$eta), problem$weights, 2 * fit$loss
  )
  extra <- as.numeric(!has_fixed_dispersion(loss))
  list(value = extra - aic / 2, extra = extra)
}

#' @export
loss_outcome.lambdastar_family <- function(loss, response) {
  if (is.null(loss$event)) {
    return(response)
  }
  paste0("P(", response, if (loss$event != "TRUE") paste(" =", loss$event), ")")
}

# The loss's derivatives are linear in y, and the theory uses products of at most
# three. So two values of y with the right first three moments are exact.
#' @export
loss_population.lambdastar_family <- function(loss, problem, eta, dispersion) {
  family <- loss$family
  if (!is_valid_eta(family, eta)) {
    bad_input("object", "gives means outside the range of ", part_label(loss), ".")
  }
  mu <- family$linkinv(eta)
  scale <- dispersion / problem$weights
  variance <- family$variance(mu)
  skew <- scale * slopes(family$variance, mu, 1e-3 * pmax(abs(mu), 1e-8))$first
  gap <- sqrt(skew^2 + 4 * scale * variance)
  upper <- (1 - skew / gap) / 2
  population <- take_rows(problem, rep(seq_along(mu), 2))
  population$y <- c(mu + (skew - gap) / 2, mu + (skew + gap) / 2)
  population$probability <- c(1 - upper, upper) / length(mu)
  population
}
