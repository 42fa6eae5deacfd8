#' What a penalty gains, in theory
#'
#' With \eqn{n} rows, a penalty changes the expected loss on new data by
#' \eqn{L / n^2}: see [oracle_lambda()]. This gives \eqn{L} for the oracle, who
#' knows the truth, and for the plugin, which estimates the strength from the
#' same sample and pays for that. A negative value is a gain.
#'
#' A list of penalties is ranked here, and not added up as it is in fitting. To
#' rank a sum of penalties, make it an element of the list.
#'
#' The oracle's strengths may be negative, and the expansion holds for large
#' \eqn{n}: check a close ranking with [simulate_risk()].
#'
#' @inheritParams oracle_lambda
#' @param penalty A penalty, or a named list of them to rank.
#' @param lambda Strengths at which to give \eqn{L} as well.
#' @return A data frame of class `"lambdastar_risk"` with a row for each penalty,
#'   the oracle's best first:
#'   \describe{
#'     \item{`penalty`}{Its name, if a list was given.}
#'     \item{`lambda`}{The oracle strength, `N / A`.}
#'     \item{`A`}{The penalty's own squared bias.}
#'     \item{`N`}{Its benefit: `variance`, the variance that it removes, plus
#'       `bias`, the estimator's bias that it undoes, less any noise that a
#'       penalty made from the same rows shares with the loss.}
#'     \item{`oracle`, `plugin`, `stein`}{\eqn{L} for the oracle, the raw plugin,
#'       and the plugin with Stein's correction. The last two are `NA` where the
#'       oracle strength is infinite, since the expansion then fails.}
#'     \item{`risk`}{\eqn{L} at `lambda`, if that was given.}
#'   }
#'   For a penalty with several strengths, `lambda` to `bias` are `NA`. The
#'   attribute `"strengths"` has a data frame of them for each such penalty, with
#'   a row for each strength and `A` as a matrix.
#' @inherit lambdastar-package references
#' @examples
#' # Three normal means: the raw plugin loses, and the corrected one gains
#' risk <- asymptotic_risk(c(1, 2, 2))
#' risk
#' plot(risk)
#'
#' # Which regularizer suits coefficients that fade away?
#' ranking <- asymptotic_risk(3 * 0.7^(1:12) + c(0.1, -0.1), penalty = list(
#'   ridge = penalty_ridge(),
#'   halves = penalty_ridge(groups = rep(c("early", "late"), each = 6)),
#'   smooth = penalty_quadratic(crossprod(diff(diag(12))))
#' ))
#' ranking
#' plot(ranking)
#' @export
asymptotic_risk <- function(object, ..., penalty = NULL, lambda = NULL) {
  source <- read_source(object, ...)
  ranks <- is_plain_list(penalty)
  penalties <- if (ranks) read_members(penalty) else list(penalty)
  risks <- lapply(penalties, \(penalty) penalty_risk(source_population(source, penalty), lambda))
  table <- do.call(rbind, unname(lapply(risks, `[[`, "row")))
  if (ranks) table <- cbind(penalty = names(penalties), table)[order(table$oracle), ]
  strengths <- Filter(\(terms) nrow(terms) > 1, lapply(risks, `[[`, "terms"))
  structure(
    table,
    row.names = seq_len(nrow(table)), strengths = if (length(strengths) > 0) strengths,
    class = c("lambdastar_risk", "data.frame")
  )
}

# The penalty's `row` of the table, and the `terms` of each of its strengths.
penalty_risk <- function(population, lambda) {
  raw <- population_theory(population, "risk", noise = TRUE)
  stein <- population_theory(population, "stein", noise = TRUE)
  with_noise <- function(theory) {
    if (is.na(theory$noise)) NA_real_ else theory$risk + theory$noise
  }
  several <- length(raw$lambda) > 1
  terms <- data.frame(
    lambda = raw$lambda, A = diag(raw$A), N = raw$N,
    variance = raw$variance, bias = 2 * raw$alignment,
    row.names = if (several) names(raw$spec$penalties)
  )
  row <- cbind(
    terms[if (several) NA_integer_ else 1, ],
    oracle = raw$risk, plugin = with_noise(raw), stein = with_noise(stein)
  )
  if (!is.null(lambda)) {
    lambda <- read_strengths(population$problem$penalty, check_numbers(lambda, "lambda"), raw$spec)
    row$risk <- theory_risk(raw, lambda)
  }
  terms$A <- structure(raw$A, dimnames = rep(list(rownames(terms)), 2))
  list(row = row, terms = terms)
}

#' @rdname asymptotic_risk
#' @param x The result of `asymptotic_risk()`.
#' @param digits Significant digits to show.
#' @export
print.lambdastar_risk <- function(x, digits = 4, ...) {
  cat("Risk with the penalty, less the risk without, times n^2 (below 0 is a gain)\n")
  cat("L(lambda) = lambda^2 A / 2 - lambda N\n\n")
  table <- as.data.frame(x)
  strengths <- attr(x, "strengths")
  if (!is.null(strengths)) table <- Filter(\(column) !all(is.na(column)), table)
  print(table, digits = digits, row.names = FALSE)
  for (at in seq_along(strengths)) {
    terms <- strengths[[at]]
    terms$A <- diag(terms$A)
    name <- names(strengths)[at]
    cat("\nThe strengths", if (!is.null(name)) c("of", name), "(with the diagonal of A)\n")
    print(terms, digits = digits)
  }
  invisible(x)
}

#' @rdname asymptotic_risk
#' @export
plot.lambdastar_risk <- function(x, ...) {
  if (nrow(x) == 1 && !is.na(x$A)) plot_risk_curve(x, list(...)) else plot_ranking(x, list(...))
  invisible(x)
}

risk_labels <- c(oracle = "oracle", plugin = "plugin", stein = "plugin with Stein's correction")

plot_risk_curve <- function(x, overrides) {
  span <- if (is.finite(x$lambda) && x$lambda != 0) x$lambda else 1
  lambda <- seq(-0.25, 2.5, length.out = 200) * span
  risk <- vapply(lambda, theory_risk, 1, theory = x)
  levels <- c(x$plugin, x$stein)
  plot_with(
    overrides, lambda, risk,
    type = "l", lwd = 2, xlab = expression(lambda), ylab = expression(L(lambda)),
    ylim = grDevices::extendrange(c(risk, levels), f = c(0.02, 0.3))
  )
  graphics::abline(h = 0, col = "grey70")
  graphics::abline(h = levels, col = accents(3)[-1], lty = 2:3, lwd = 2)
  graphics::points(x$lambda, x$oracle, pch = 19, col = accents(1))
  graphics::legend(
    "top", risk_labels,
    col = accents(3), pch = c(19, NA, NA), lty = c(NA, 2, 3), lwd = 2, bty = "n"
  )
}

# A gain without bound is drawn as an arrow that leaves the plot.
plot_ranking <- function(x, overrides) {
  risks <- as.matrix(as.data.frame(x)[names(risk_labels)])
  limits <- grDevices::extendrange(range(0, risks, finite = TRUE), f = 0.1)
  with_labelled_rows(x$penalty %||% "", function(rows) {
    plot_with(
      overrides, rep(0, nrow(x)), rows,
      type = "n", xlim = limits, ylim = c(0.5, 1.25 * nrow(x) + 0.75), yaxt = "n", ylab = "",
      xlab = "L, the change in risk (below 0 is a gain)"
    )
    graphics::segments(0, 0, 0, nrow(x) + 0.4, col = "grey70")
    graphics::segments(pmax(x$oracle, limits[[1]]), rows, 0, rows, col = "grey70", lwd = 2)
    marks <- c(19, 1, 2)
    graphics::matpoints(risks, matrix(rows, nrow(x), 3), pch = marks, col = accents(3), lwd = 2)
    graphics::points(ifelse(x$oracle == -Inf, limits[[1]], NA), rows, pch = "<", col = accents(1))
    graphics::legend("topleft", risk_labels, pch = marks, col = accents(3), bty = "n", cex = 0.8)
  })
}
