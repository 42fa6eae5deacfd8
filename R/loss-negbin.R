#' Over-dispersed counts
#'
#' `family = "negbin"` fits the negative binomial with the log link, whose variance is
#' \eqn{\mu + \mu^2 / \theta}{mu + mu^2 / theta}, and estimates \eqn{\theta}. With no penalty the
#' fit is that of [MASS::glm.nb()]. For a known \eqn{\theta}, use [MASS::negative.binomial()].
#'
#' \eqn{\theta} is estimated before the strength is chosen, and is then held fixed, by the
#' standard errors and the theory too. It is the most likely value, iterated with the fit. With
#' five rows or more for each coefficient, that is the unpenalized fit. With fewer, or if that fit
#' does not exist, the means are the left-out ones of a tuned ridge, or of the lasso if that is the
#' penalty. `family(fit)$theta` gives it. It is `Inf`, and the fit is Poisson's, where the counts
#' are not over-dispersed.
#' @examplesIf requireNamespace("MASS", quietly = TRUE)
#' fit <- nic_alpha(Days ~ ., MASS::quine, "negbin")
#' fit
#' family(fit)$theta
#' @name family_negbin
NULL

# A family's loss, whose theta is settled on the rows.

#' @export
named_family.lambdastar_negbin <- function(asked) {
  with_size(new_part(c("negbin", "family"), "loss"), Inf)
}

#' @export
part_label.lambdastar_negbin <- function(part) {
  theta <- paste0(" (theta ", format(part$family$theta, digits = 4), ")")
  paste0("the negative binomial", if (!is.null(part$rows_seen)) theta)
}

#' @export
part_capabilities.lambdastar_negbin <- function(part) list(lacks = "stated")

with_size <- function(loss, theta) {
  loss$family <- negbin_family(theta)
  loss$native <- if (theta == Inf) {
    list(kind = "poisson", link = "log", power = 1, variance = "mu", size = Inf)
  } else {
    list(kind = "glm", link = "log", power = 1, variance = "mu+mu^2/theta", size = theta)
  }
  loss
}

negbin_family <- function(theta) {
  family <- stats_family("poisson", "log")
  family[c("family", "theta")] <- list("Negative Binomial", theta)
  if (theta < Inf) {
    family$variance <- function(mu) mu + mu^2 / theta
    family$dev.resids <- function(y, mu, wt) {
      2 * wt * (y * log((y + (y == 0)) / mu) - (y + theta) * log1p((y - mu) / (mu + theta)))
    }
    family$aic <- function(y, n, mu, wt, dev) -2 * sum(wt * dnbinom(y, theta, mu = mu, log = TRUE))
    family$simulate <- NULL
  }
  structure(family, class = c("lambdastar_negbin_family", "family"))
}

# theta is kept while the rows are, so that losses compare across models.
#' @export
adapt_problem.lambdastar_negbin <- function(loss, problem) {
  rows <- c(row_count(problem), sum(problem$weights))
  if (!identical(loss$rows_seen, rows)) {
    problem$loss$rows_seen <- rows
    problem$loss <- with_size(problem$loss, estimate_size(problem))
  }
  problem
}

estimate_size <- function(problem) {
  level <- loss_start(problem$loss, problem)$intercept + (problem$offset %||% 0)
  first <- native_size(loss_spec(problem$loss, problem), rep_len(level, row_count(problem)))
  problem$control$progress <- FALSE
  own_penalty <- problem$penalty
  # A blend's members share the theta of a linear fit.
  if (inherits(problem$model, "lambdastar_blended")) problem$model <- read_model(NULL)
  problem <- prepare_problem(problem, default_penalty(problem$model))
  size <- if (is_roomy(problem)) settle_size(problem, first, given_rule(0), "eta", 1e-7, 40)
  if (is.null(size)) {
    # A ridge would take a sparse signal for noise.
    if (lacks_capability(own_penalty, "smooth")) problem <- prepare_problem(problem, own_penalty)
    size <- settle_size(problem, first, tuned_rule(), "loo_eta", 0.1, 8)
  }
  size %||% first
}

# NULL if there is no fit.
settle_size <- function(problem, size, rule, field, tolerance, rounds) {
  for (round in seq_len(rounds)) {
    problem$loss <- with_size(problem$loss, size)
    eta <- tryCatch(apply_rule(rule, problem)[[field]], lambdastar_no_fit = \(error) NULL)
    before <- size
    size <- if (!is.null(eta)) native_size(loss_spec(problem$loss, problem), eta)
    if (!isTRUE(size > 0)) {
      return(NULL)
    }
    if (size == before || abs(log(size / before)) < tolerance) break
  }
  size
}

#' @export
loss_likelihood.lambdastar_negbin <- function(loss, fit) {
  list(value = NextMethod()$value, extra = 1)
}
