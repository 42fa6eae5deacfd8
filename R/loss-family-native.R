# Finds the C loss that equals a family object, or differentiates it in R.

# Three responses, each at two means.
probe_y <- c(0.3, 0.9, 0.5, 0.3, 0.9, 0.5)
probe_mu <- c(0.2, 0.6, 0.85, 0.85, 0.4, 0.2)

variance_functions <- list(
  "constant" = function(mu, size) 1,
  "mu(1-mu)" = function(mu, size) mu * (1 - mu),
  "mu" = function(mu, size) mu,
  "mu^2" = function(mu, size) mu^2,
  "mu^3" = function(mu, size) mu^3,
  "mu+mu^2/theta" = function(mu, size) mu + mu^2 / size
)

canonical_kinds <- c(
  "constant identity" = "squared", "mu(1-mu) logit" = "logistic",
  "mu log" = "poisson"
)

agree <- function(a, b) isTRUE(all(abs(a - b) <= 1e-9 * abs(b)))

# A name can lie, since users edit family objects. So a guess stands only if C
# then gives the family's own deviance and slope. NULL if none does.
native_family <- function(family) {
  guess <- suppressWarnings(c(guess_link(family), guess_variance(family)))
  if (length(guess) < 4) {
    return(NULL)
  }
  kind <- canonical_kinds[paste(guess$variance, guess$link)]
  guess <- c(kind = if (is.na(kind)) "glm" else kind[[1]], guess)
  if (is_default_family(family) || is_same_loss(guess, family)) guess
}

# It needs no trial, which a small fit would notice.
is_default_family <- function(family) {
  default <- stats_family("gaussian", "identity")
  identical(family, default, ignore.environment = TRUE, ignore.srcref = FALSE)
}

# MASS's negative binomial deviance is right only for whole counts, so the values are
# compared through a difference in mu, where its error cancels.
is_same_loss <- function(guess, family) {
  eta <- family$linkfun(probe_mu)
  rows <- list(y = probe_y, weights = rep(1, 6))
  ours <- native_loss(c(new_loss_spec(guess$kind, rows, convex = FALSE), guess[-1]), eta, 1L)
  theirs <- family$dev.resids(probe_y, probe_mu, rows$weights)
  agree(2 * (ours$value[1:3] - ours$value[4:6]), theirs[1:3] - theirs[4:6]) &&
    agree(ours$l1, family_slope(family, probe_y, eta))
}

guess_link <- function(family) {
  named <- c("identity", "log", "logit", "probit", "cloglog", "cauchit")
  if (any(family$link == named)) {
    return(list(link = family$link, power = 1))
  }
  power <- -log2(family$linkfun(0.5))
  if (is.finite(power) && power != 0) {
    list(link = "power", power = signif(power, 15))
  }
}

guess_variance <- function(family) {
  variance <- family$variance(probe_mu)
  size <- 1e12 / (family$variance(1e6) - 1e6)
  for (name in names(variance_functions)) {
    if (agree(variance, variance_functions[[name]](probe_mu, size))) {
      return(if (name != "mu+mu^2/theta" || size > 0) list(variance = name, size = size))
    }
  }
}

family_slope <- function(family, y, eta) {
  mu <- family$linkinv(eta)
  (mu - y) * family$mu.eta(eta) / family$variance(mu)
}

# The function that src/r/loss_callback.c calls.
family_derivatives <- function(family, y) {
  function(eta, order) {
    if (anyNA(eta) || !is_valid_eta(family, eta)) {
      return(matrix(Inf, length(y), order + 1))
    }
    slope <- function(eta) family_slope(family, y, eta)
    blaming("family", suppressWarnings(cbind(
      family$dev.resids(y, family$linkinv(eta), rep(1, length(y))) / 2,
      if (order >= 1) slope(eta),
      if (order >= 2) do.call(cbind, slopes(slope, eta, eta_step(family, eta))[seq_len(order - 1)])
    )))
  }
}

# A step that is small for the link: it moves the mean by a small share of itself.
eta_step <- function(family, eta) {
  natural <- abs(family$linkinv(eta) / family$mu.eta(eta))
  typical <- mean(abs(eta)) + 1e-8
  2e-3 * pmax(pmin(natural, pmax(abs(eta), typical)), 1e-3 * typical)
}
