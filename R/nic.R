#' The network information criterion
#'
#' Estimates the loss of a fit on new data, summed over as many rows as it was
#' fitted to:
#' \deqn{\mathrm{NIC} = \sum_i \mathrm{loss}_i + \sum_i g_i' H^{-1} g_i,}{
#'   NIC = sum_i loss_i + sum_i g_i' H^-1 g_i,}
#' where \eqn{g_i} is the gradient of row \eqn{i}'s loss and \eqn{H} the Hessian of
#' the objective, with any penalty. Lower is better. Unlike AIC, it does not
#' assume that the model is true.
#'
#' NIC is on the loss's scale: half the deviance, so half the residual sum of
#' squares for `lm()` and `nls()`. For a true binomial or Poisson model, differences
#' in NIC are about half those in AIC. Fits can be compared if they have the same
#' rows, response, weights and kind of loss; their links may differ.
#'
#' NIC is too hopeful about a model that nearly interpolates its data, since the
#' gradients then vanish.
#'
#' @param ... One or more fits from `lm()`, `glm()`, `nls()` or this package.
#' @return For one fit, a number. For several, a data frame with a row for each,
#'   holding its effective degrees of freedom `df` and its `NIC`.
#' @references Murata, N., Yoshizawa, S. and Amari, S. (1994). Network information
#'   criterion: determining the number of hidden units for an artificial neural network
#'   model. *IEEE Transactions on Neural Networks* 5, 865-872.
#' @examples
#' line <- lm(mpg ~ wt, mtcars)
#' curve <- lm(mpg ~ poly(wt, 2), mtcars)
#' ridge <- nic_alpha(mpg ~ ., mtcars)
#' nic(line, curve, ridge)
#' @export
nic <- function(...) {
  if (...length() == 0) bad_input("...", "must hold at least one fit.")
  labels <- argument_labels(substitute(list(...)))
  fits <- Map(as_own_fit, unname(list(...)), labels)
  values <- vapply(fits, \(fit) fit$loss + fit$trace, 1)
  if (length(fits) == 1) {
    return(values)
  }
  for (at in seq_along(fits)[-1]) {
    check_comparable(fits[[1]]$problem, fits[[at]]$problem, labels[c(1, at)])
  }
  data.frame(df = vapply(fits, `[[`, 1, "edf"), NIC = values, row.names = labels)
}

# Their names, or else their code; do.call() leaves only their positions.
argument_labels <- function(call) {
  arguments <- as.list(call)[-1]
  labels <- paste("fit", seq_along(arguments))
  is_code <- vapply(arguments, is.language, NA)
  labels[is_code] <- vapply(arguments[is_code], deparse1, "")
  make.unique(fill_names(names(arguments), labels))
}

as_own_fit <- function(object, label) {
  if (inherits(object, "lambdastar")) {
    return(upgrade_fit(object, label, parted = TRUE))
  }
  problem <- unpenalized_problem(object, label)
  apply_rule(given_rule(0), problem)
}

check_comparable <- function(first, other, labels) {
  same <- function(field) {
    length(first[[field]]) == 0 || length(other[[field]]) == 0 ||
      isTRUE(all.equal(sort(as.vector(first[[field]])), sort(as.vector(other[[field]]))))
  }
  if (row_count(first) != row_count(other)) {
    bad_input(
      labels[[2]], "has ", counted(row_count(other), "row"), " and `", labels[[1]], "` has ",
      row_count(first), ". NIC compares fits to the same rows."
    )
  }
  if (!same("y") || !same("weights")) {
    bad_input(labels[[2]], "has another response or other weights than `", labels[[1]], "`.")
  }
  if (!identical(loss_scale(first$loss), loss_scale(other$loss))) {
    inform(
      "`", labels[[1]], "` uses ", part_label(first$loss), " and `", labels[[2]], "` ",
      part_label(other$loss), ". Their NICs compare only if those measure the same loss."
    )
  }
}

# Families share a deviance when they share a variance function.
loss_scale <- function(loss) {
  if (inherits(loss, "lambdastar_family")) loss$family$variance(probe_mu) else part_label(loss)
}
