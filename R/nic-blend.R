#' Blend several regularizers
#'
#' Fits a ridge, a lasso, an additive model and a kernel, each with the strength that [nic_alpha()]
#' chooses, and weighs them by their predictions of left-out rows. There are no folds, no seed and
#' no settings. Take it when predictions matter most, and [nic_alpha()] when you need coefficients
#' with intervals.
#'
#' @section The members:
#' | member | is |
#' |---|---|
#' | `ridge` | a ridge that shrinks each variable according to its relevance in a first ridge |
#' | `lasso` | [penalty_lasso()] |
#' | `additive` | [model_additive()], with relevances from a first additive fit |
#' | `kernel` | a smooth [model_kernel()], whose distances weigh the variables by those relevances |
#' | `plain_kernel` | [model_kernel()] as it comes; asking for `"kernel"` gives both |
#'
#' For a measured response the kernels take `choice = "min"`. All else is `"stable"`.
#'
#' A variable's relevance is the posterior mean square of its coefficients: one step of EM for their
#' prior variance. It is learned from the response, so each left-out prediction is corrected, to
#' first order, for its own row's part in that.
#'
#' @section The weights:
#' The weights \eqn{w} sum to 1 and act on the scale of the link. They minimise the left-out loss of
#' the blend, over its dispersion, plus \eqn{3 \sum w \log w}{3 sum(w log(w))}. That term keeps
#' near-equal members averaged, and lets a far worse one fall to 0. The blend's own left-out
#' predictions leave each row out of the weights too, but not out of the choice of strengths.
#'
#' @section Far rows:
#' A blend of linear members is a linear model, with [coef()]. Any other blend is bounded: a new
#' value counts as lying no further beyond its column's range than the width of that range, and a
#' member predicts no further beyond its fitted values than half their range. Offsets are added
#' afterwards.
#'
#' @inheritParams nic_alpha
#' @param members Any of `"ridge"`, `"lasso"`, `"additive"` and `"kernel"`. By default all, or the
#'   first two for a sparse `x`. Or a named list of your own fits to the same rows, and then no
#'   other argument. Those may differ in their columns, penalty and model, but need a design
#'   matrix and no tasks.
#' @return A fit of class `"lambdastar_blend"`: see [lambdastar_blend-methods]. Beside the losses
#'   and the values for each row of [lambdastar-format], it has
#'   \describe{
#'     \item{`members`}{The fits, each of which can be used alone.}
#'     \item{`weights`}{Their weights in the blend.}
#'     \item{`bounds`}{The least and greatest link of each member, or `NULL` for a linear blend.}
#'   }
#' @seealso `vignette("blend")`
#' @examples
#' air <- na.omit(airquality)
#' blend <- nic_blend(Ozone ~ ., air)
#' blend
#' predict(blend, air[1:3, ])
#'
#' coef(nic_blend(mpg ~ ., mtcars, members = c("ridge", "lasso")))
#'
#' # Fits of your own
#' nic_blend(members = list(
#'   line = nic_alpha(Ozone ~ Temp + Wind, air),
#'   product = nic_alpha(Ozone ~ Temp * Wind + Solar.R, air)
#' ))
#' @export
nic_blend <- function(x, y, family = gaussian(), ..., members = NULL, weights = NULL,
                      offset = NULL, intercept = TRUE, standardize = TRUE, cluster = NULL,
                      control = list(), formula, data, subset = NULL,
                      na.action = getOption("na.action"), contrasts = NULL) {
  check_no_dots(...)
  call <- match.call()
  if (is.list(members)) {
    others <- setdiff(names(call)[-1], "members")
    if (length(others) > 0) bad_input(others[[1]], "cannot go with a list of fits.")
    return(blend_given_fits(members, call))
  }
  rule <- list(kind = "blend", members = read_member_kinds(members))
  problem <- without_codes(read_problem(environment(), call, parent.frame()))
  check_blendable(problem)
  rule$members <- rule$members %||% if (is_sparse(problem$x)) member_kinds[1:2] else member_kinds
  fit_by_rule(rule, problem)
}

member_kinds <- c("ridge", "lasso", "additive", "kernel")

read_member_kinds <- function(members) {
  if (is.null(members)) {
    return(NULL)
  }
  if (!is.character(members) || length(members) == 0) {
    bad_input("members", "must be some of ", quoted(member_kinds), ", or a named list of fits.")
  }
  intersect(member_kinds, vapply(members, check_choice, "", member_kinds, "members"))
}

check_blendable <- function(problem) {
  check_request(problem, "a blend", "rows")
  if (!lacks_capability(problem$model, "tasks")) {
    refuse_setting(blended_model(), part_label(problem$model), "one response and no tasks")
  }
}

# In nats. On the development half of the benchmark's panel, 1 to 4 do about equally well.
blend_temperature <- 3

blended_fit <- function(rule, problem) {
  kinds <- rule$members
  new_blend(if (is.null(kinds)) refit_given(problem) else build_members(kinds, problem), problem)
}

new_blend <- function(members, problem) {
  problem$model <- blended_model(recipes = problem$model[["recipes"]])
  problem <- prepare_problem(problem, penalty_ridge())
  is_linear <- all(vapply(members, member_form, "") == "linear")
  found <- weigh_members(members, problem)
  mean_of <- function(field) weighted_sum(lapply(members, `[[`, field), found$weights)
  fit <- list(
    weights = found$weights, members = lapply(members, store_member, problem),
    bounds = if (!is_linear) lapply(members, member_bounds),
    lambda = unlist(lapply(members, `[[`, "lambda")), edf = mean_of("edf"), hat = mean_of("hat"),
    trace = mean_of("trace"), loo_eta = found$loo_eta, loo_loss = found$loss,
    tuning_loss = found$optimism, problem = problem,
    eta = weighted_sum(lapply(members, \(fit) common_eta(fit, fit$eta, problem)), found$weights),
    na.action = problem$na.action, hessian = problem$control$hessian,
    format_version = format_version
  )
  fit$loss <- summed_loss(problem$loss, problem, fit$eta)
  if (is_linear) fit$coefficients <- blended_coefficients(members, found$weights, problem)
  structure(fit, class = c("lambdastar_blend", "lambdastar"))
}

store_member <- function(fit, problem) {
  fit$call <- fit[["call"]] %||% problem$call
  store_fit(fit)
}

weighted_sum <- function(values, weights) {
  Reduce(`+`, Map(`*`, values[weights > 0], weights[weights > 0]))
}

# The `weights`, and the blend's `loo_eta`, its `loss` and the `optimism` that remains in that. A
# member that cannot predict some left-out row has no weight.
weigh_members <- function(members, problem) {
  etas <- lapply(members, \(fit) common_eta(fit, fit$loo_eta, problem))
  spec <- loss_spec(problem$loss, problem)
  usable <- vapply(etas, \(eta) !anyNA(eta) && is.finite(native_loss(spec, c(eta))$total), NA)
  if (!any(usable)) abort("no_fit", "There is no blend: no member has a finite left-out loss.")
  columns <- matrix(unlist(etas[usable]), ncol = sum(usable))
  optimism <- vapply(members[usable], \(fit) believable_loss(fit) - fit$loo_loss, 1)
  found <- native_blend(spec, columns, optimism, leaving_units(problem), blend_temperature)
  list(
    weights = setNames(replace(numeric(length(etas)), usable, found$weights), names(members)),
    loo_eta = structure(found$eta, dim = dim(etas[[1]])), loss = native_loss(spec, found$eta)$total,
    optimism = sum(found$weights * optimism)
  )
}

own_offset <- function(problem) {
  if (is.null(problem$offset)) 0 else loss_offset(problem$loss, problem$offset)
}

member_form <- function(fit) {
  model <- fit$problem$model
  forms <- c("linear", "additive")
  c(forms[inherits(model, paste0("lambdastar_", forms), which = TRUE) > 0], "joint")[[1]]
}

# Intercepts or thresholds come before the slopes, and a member may have none.
blended_coefficients <- function(members, weights, problem) {
  slopes <- lapply(members, column_slopes)
  leading <- Map(function(fit, own) {
    all <- as.matrix(fit$coefficients)
    all[seq_len(nrow(all) - nrow(own)), , drop = FALSE]
  }, members, slopes)
  first <- rownames(leading[[which.max(lengths(leading))]])
  names <- c(first, problem$blueprint$names)
  placed <- lapply(names(members), function(name) {
    own <- slopes[[name]]
    columns <- problem$model$recipes[[name]]$columns %||% seq_len(ncol(problem$x))
    beta <- matrix(0, length(names), ncol(own), dimnames = list(names, colnames(own)))
    beta[seq_len(nrow(leading[[name]])), ] <- leading[[name]]
    beta[length(first) + columns, ] <- own
    beta
  })
  beta <- weighted_sum(placed, weights)
  if (is.matrix(members[[1]]$coefficients)) beta else setNames(beta[, 1], names)
}
