#' The lasso, the elastic net and the group lasso
#'
#' A penalty that sets coefficients to exactly zero:
#' \deqn{r(\theta) = \sum_j f_j \{m s_j |\theta_j| + (1 - m) s_j^2 \theta_j^2 / 2\},}{
#'   r(theta) = sum_j f_j (m s_j |theta_j| + (1 - m) s_j^2 theta_j^2 / 2),}
#' with \eqn{m} the `mix`, \eqn{f} the `factor`, and \eqn{s_j} the standard
#' deviation of column \eqn{j}, or 1 if the fit has `standardize = FALSE`. It
#' goes with any loss on a linear predictor, with more columns than rows, and
#' with a [sparse matrix][sparse_x].
#'
#' @section Choosing the strength:
#' A row that is left out may have helped to choose the coefficients that are kept. So each row or
#' cluster leaves the lasso itself, and coefficients may then enter and leave. This is the refit
#' for squared loss, and otherwise the refit of the loss's quadratic model. Only the coefficients
#' nearest to entering are watched. Where leverages are small, or each column's information is
#' spread over hundreds of rows, one Newton step on the kept coefficients is as good, and serves. So
#' does it once an elastic net keeps over twice as many coefficients as there are rows.
#'
#' In a [sparse matrix][sparse_x] with both sides beyond `control$factor_limit`, each of the row's
#' own columns takes a step by itself, and may enter or leave. `edf` is then an estimate.
#'
#' [nic_alpha()] walks down from the strength at which the first coefficient enters, and stops once
#' the criterion has clearly turned.
#'
#' The criteria `"reml"` and `"bias"`, `vcov()`, `se.fit` and negative strengths
#' are not available. `summary()` and `confint()` give debiased intervals.
#'
#' @section Factors and ties:
#' In a formula, each level of a factor with three or more levels is penalized
#' as a column of its own, so predictions do not depend on which level is the
#' reference. `coef()` still gives contrasts with the reference: levels that the
#' lasso has merged have equal coefficients. Duplicated columns share their
#' coefficient equally.
#'
#' @section A short list:
#' A fit's size, in `print()`, `fit$path` and `max_size`, is the number of variables with a
#' coefficient that is not 0. A variable is a column, over all classes or tasks, but a factor or a
#' group counts once. `choice = "1se"` in [nic_alpha()] gives a shorter list than the default, and
#' [coef_path()] shows the order in which variables enter.
#'
#' The relaxed lasso moves the coefficients a share `relax` of the way to the unpenalized fit of
#' those that are kept. The strength then only selects, so the best list is often shorter. A
#' left-out row has no part in either step.
#'
#' @section Groups:
#' With `groups`, the \eqn{s_j |\theta_j|}{s_j |theta_j|} of a group's \eqn{k} columns give way to
#' \eqn{\sqrt{k}}{sqrt(k)} times their Euclidean length (Yuan and Lin, 2006), so the group enters
#' whole. A group spans all classes or tasks. A factor takes orthonormal contrasts, and no level is
#' special. Other columns are scaled but not made orthogonal. A row leaves a model of the
#' penalty that is exact to second order.
#'
#' @section Theory:
#' Away from zero the penalty has the gradient \eqn{s_j} `sign(theta)`, from which
#' [estimator_shift()] and [oracle_lambda()] give Murata's results. They refuse
#' coefficients that are zero, and factors with three or more levels, whose
#' middle level always is. So is the middle class of a multinomial fit.
#'
#' @section Comparing with glmnet:
#' `mix` is glmnet's `alpha`, and glmnet's lambda is `lambda / sum(weights)`.
#' As with glmnet's `family = "gaussian"`, the ridge part of an elastic net is divided by the
#' response's standard deviation, so that `mix` does not depend on its units. The same holds for
#' any link that gives the linear predictor units, and for [loss_huber()].
#'
#' @param mix The lasso's share of the penalty, from 0 to 1. With 0 the result
#'   is [penalty_ridge()]. With `"tuned"` the criterion picks 1, 0.5, 0.2 or 0.05, as `fit$mix`.
#' @param factor How much each column is penalized, as in [penalty_ridge()].
#' @param groups `"terms"` makes each term of a formula a group, or each column of a matrix. Or a
#'   label for each column, or labels named by term or column; the rest then go by their terms.
#' @param relax `FALSE`, or a share from 0 to 1. With `TRUE` the criterion picks a multiple of 0.25,
#'   as `fit$relax`. It is 1 less glmnet's `gamma`, and needs `mix = 1` and no `groups`.
#' @param max_size The most variables that [nic_alpha()] may keep.
#' @inherit penalty_ridge return
#' @references Tibshirani, R. (1996). Regression shrinkage and selection via the
#'   lasso. *Journal of the Royal Statistical Society B* 58, 267-288.
#'
#'   Yuan, M. and Lin, Y. (2006). Model selection and estimation in regression with grouped
#'   variables. *Journal of the Royal Statistical Society B* 68, 49-67.
#' @examples
#' fit <- nic_alpha(mpg ~ ., data = mtcars, penalty = penalty_lasso())
#' coef(fit)
#'
#' # An elastic net that always keeps weight
#' net <- penalty_lasso(mix = 0.5, factor = c(wt = 0))
#' nic_alpha(mpg ~ ., data = mtcars, penalty = net)
#'
#' # At most three columns, with their shrinkage undone as far as that helps
#' short <- nic_alpha(mpg ~ ., mtcars, penalty = penalty_lasso(relax = TRUE, max_size = 3))
#' summary(short)
#'
#' # A factor or a polynomial enters whole
#' whole <- penalty_lasso(groups = "terms")
#' coef(nic_alpha(mpg ~ poly(wt, 2) + hp + factor(gear), mtcars, penalty = whole))
#' @export
penalty_lasso <- function(mix = 1, factor = 1, groups = NULL, relax = FALSE, max_size = Inf) {
  if (!identical(mix, "tuned")) mix <- check_share(mix, "mix", "\"tuned\"")
  if (isFALSE(relax)) relax <- 0
  relax <- if (isTRUE(relax)) "tuned" else check_share(relax, "relax", "TRUE, FALSE")
  max_size <- check_numbers(
    max_size, "max_size", "one whole number, 1 or more", \(x) x >= 1 & x == round(x), 1
  )
  ridge <- penalty_ridge(factor = factor, groups = groups)
  check_lasso_settings(mix, groups, relax, max_size)
  if (mix == 0) {
    return(ridge)
  }
  penalty <- new_part("lasso", "penalty", mix = mix, factor = ridge$factor)
  penalty$groups <- ridge$groups
  if (relax != 0) penalty$relax <- relax
  if (is.finite(max_size)) penalty$max_size <- unname(max_size)
  penalty
}

check_lasso_settings <- function(mix, groups, relax, max_size) {
  if (relax != 0 && (mix != 1 || !is.null(groups))) {
    bad_input("relax", "is for the plain lasso, with `mix = 1` and no `groups`.")
  }
  if (mix == 0 && (!is.null(groups) || is.finite(max_size))) {
    bad_input("mix", "is 0, which selects nothing, so there can be no `groups` or `max_size`.")
  }
}

check_share <- function(value, argument, others) {
  wanted <- paste(others, "or one number from 0 to 1")
  unname(check_numbers(value, argument, wanted, \(x) x >= 0 & x <= 1, 1))
}

# What is tried for a setting that is "tuned", from the plain lasso outwards.
tuned_values <- list(mix = c(1, 0.5, 0.2, 0.05), relax = c(0, 0.25, 0.5, 0.75, 1))

# The values that a setting may take: as given, as a fit chose it, or all that are to be tried.
setting_values <- function(penalty, name) {
  if (!identical(penalty[[name]], "tuned")) {
    return(penalty[[name]])
  }
  penalty[["chosen"]][[name]] %||% tuned_values[[name]]
}

with_chosen_form <- function(fit, result) {
  penalty <- fit$problem$penalty
  chosen <- list(mix = setting_values(penalty, "mix")[[result$variant]], relax = result$relax)
  chosen <- chosen[vapply(names(chosen), \(name) identical(penalty[[name]], "tuned"), NA)]
  if (length(chosen) > 0) fit$problem$penalty$chosen <- chosen
  c(fit, chosen)
}

#' @export
part_label.lambdastar_lasso <- function(part) {
  shown <- function(name) {
    values <- setting_values(part, name)
    if (length(values) > 1) {
      return("(to be tuned)")
    }
    paste0(format(values), if (part[[name]] == "tuned") " (tuned)")
  }
  group <- if (!is.null(part[["groups"]])) "group "
  if (!is.null(part[["relax"]])) {
    paste("a lasso relaxed by", shown("relax"))
  } else if (part$mix == 1) {
    paste0("a ", group, "lasso penalty")
  } else {
    paste0(if (is.null(group)) "an " else "a ", group, "elastic net of mix ", shown("mix"))
  }
}

lacked_by_corners <- c("smooth", "evidence", "unpenalized_hessian")

#' @export
part_capabilities.lambdastar_lasso <- function(part) {
  list(needs = "linear", lacks = c(lacked_by_corners, if (!is_plain_lasso(part)) "theory"))
}

is_plain_lasso <- function(penalty) {
  penalty$mix != "tuned" && !any(c("groups", "relax", "max_size") %in% names(penalty))
}

# A number for each column of the design, or NULL. Columns that are not named go by their terms.
lasso_groups <- function(penalty, blueprint) {
  groups <- penalty[["groups"]]
  terms <- blueprint$assign %||% seq_along(blueprint$names)
  if (is.null(groups) || identical(groups, "terms")) {
    return(if (!is.null(groups)) terms)
  }
  labels <- per_column(setNames(as.character(groups), names(groups)), blueprint, "groups", NA)
  ifelse(is.na(labels), -terms, match(labels, labels))
}

#' @export
penalty_coding.lambdastar_lasso <- function(penalty, blueprint) {
  factor <- per_column(penalty$factor, blueprint, "factor", 1)
  groups <- lasso_groups(penalty, blueprint)
  if (any(factor != factor[match(groups, groups)])) {
    bad_input("factor", "must be the same for all the columns of a group.")
  }
  if (splits_a_factor(factor, blueprint) || splits_a_factor(groups, blueprint)) {
    return("given")
  }
  if (is.null(groups)) "indicator" else "orthonormal"
}

# For each internal column, its variable from 1: a factor or a group is one.
lasso_variables <- function(penalty, problem) {
  source <- problem$model$coordinates$source
  labels <- lasso_groups(penalty, problem$blueprint)[source] %||% source
  match(labels, unique(labels))
}

#' @export
penalty_specs.lambdastar_lasso <- function(penalty, problem) {
  coordinates <- problem$model$coordinates
  columns <- internal_columns(problem$model)
  spread <- function(values) c(0L, values)[columns + 1]
  factor <- per_column(penalty$factor, problem$blueprint, "factor", 1)[coordinates$source]
  variable <- lasso_variables(penalty, problem)
  grouped <- !is.null(penalty[["groups"]])
  weight <- if (grouped) factor * sqrt(tabulate(variable))[variable] else factor
  mixes <- setting_values(penalty, "mix")
  # The two parts differ by one power of the coefficients' units.
  ridge <- (1 - mixes[[1]]) / if (mixes[[1]] < 1) coefficient_unit(problem) else 1
  spec <- list(
    kind = "lasso", kink = spread(mixes[[1]] * weight), diagonal = spread(ridge * factor),
    variable = spread(variable) + 1L, group = if (grouped) spread(variable * (factor > 0)) + 1L,
    relax = setting_values(penalty, "relax"),
    max_size = as.integer(min(penalty[["max_size"]] %||% 0, length(variable)))
  )
  if (length(mixes) > 1) {
    penalty$chosen$mix <- mixes[-1]
    spec$alternative <- penalty_specs(penalty, problem)
  }
  list(spec)
}

coefficient_unit <- function(problem) {
  if (!inherits(problem$loss, c("lambdastar_family", "lambdastar_huber"))) {
    return(1)
  }
  problem[names(problem[["parted"]]$like_rows)] <- problem[["parted"]]$like_rows
  eta_scale(stack_responses(problem[names(problem) != "x"]))
}

#' @export
pose_strengths.lambdastar_lasso <- function(penalty, problem, lambda, rule) {
  if (is.null(lambda)) {
    problem$penalty$chosen <- NULL
    check_max_size(penalty, problem)
  } else {
    lambda <- check_numbers(lambda, "lambda", "one number, 0 or more for a lasso", \(x) x >= 0, 1)
    if (is.finite(lambda)) check_nothing_to_tune(penalty)
  }
  posed <- pose_strengths.default(problem$penalty, problem, lambda, rule)
  # With no strength there is no support to keep small, and the ridge's forms cope.
  if (isTRUE(lambda == 0) && is.null(penalty[["lower"]])) {
    posed$spec$penalties <- penalty_specs(penalty_ridge(factor = penalty$factor), problem)
  }
  posed
}

check_max_size <- function(penalty, problem) {
  if (is.null(penalty[["max_size"]])) {
    return(invisible())
  }
  factor <- per_column(penalty$factor, problem$blueprint, "factor", 1)
  free <- unique(lasso_variables(penalty, problem)[factor[problem$model$coordinates$source] == 0])
  if (length(free) > penalty$max_size) {
    bad_input("max_size", "is less than the ", length(free), " variables that are not penalized.")
  }
}

check_nothing_to_tune <- function(penalty) {
  is_open <- c(
    mix = length(setting_values(penalty, "mix")) > 1,
    relax = length(setting_values(penalty, "relax")) > 1, max_size = !is.null(penalty[["max_size"]])
  )
  for (name in names(which(is_open))) {
    bad_input(name, "asks for a search, but `lambda` is given. Use nic_alpha().")
  }
}

describe_selection <- function(fit) {
  problem <- fit$problem
  variable <- penalty_specs(problem$penalty, problem)[[1]]$variable - 1L
  kept <- length(setdiff(variable[fit$theta != 0], 0))
  are_columns <- !anyDuplicated(lasso_variables(problem$penalty, problem))
  all <- if (are_columns) counted(ncol(problem$x), "column") else counted(max(variable), "variable")
  paste("keeps", with_commas(kept), "of", all)
}

#' @export
check_expandable.lambdastar_lasso <- function(penalty, problem, theta = NULL) {
  if (problem$model$coordinates$width > length(problem$blueprint$names)) {
    no_pilot(
      "the lasso always holds one level of a factor at zero, where it has no gradient. ",
      "Give the factor's columns as a matrix."
    )
  }
  if (!is.null(problem$model[["basis"]])) {
    no_pilot("the lasso can always hold one of the classes at zero, where it has no gradient.")
  }
  if (is.null(theta)) {
    return(invisible())
  }
  kink <- penalty_specs(penalty, problem)[[1]]$kink
  at <- which(kink > 0 & abs(theta) <= 1e-12 * max(abs(theta[kink > 0]), 0))
  if (length(at) > 0) {
    moved <- model_map(problem$model, replace(0 * theta, at[[1]], 1))
    abort(
      "no_pilot", "The lasso has no gradient at zero, so the theory does not cover the zero ",
      "coefficient ", quoted(rownames(moved)[[max(which(moved != 0))]]), "."
    )
  }
}
