#' Share strength between tasks
#'
#' The default penalty when a fitter is given `task`, or a Gaussian response with
#' several columns. With the slopes of the \eqn{K} tasks as the columns of
#' \eqn{\Theta}, it is
#' \deqn{\mathrm{tr}(\Theta \Lambda \Theta') / 2,}{tr(Theta Lambda Theta') / 2,}
#' where the strength \eqn{\Lambda} is a \eqn{K \times K}{K x K} matrix. Its inverse
#' is the covariance of the tasks' slopes, over the dispersion, so correlated tasks
#' are shrunk towards each other. The columns are standardized over all tasks
#' together.
#'
#' @section Intercepts:
#' Each task's intercept, taken at the mean row of all tasks, is shrunk towards a level
#' that they share, as a random intercept is. This has a strength of its own, learned with
#' the shape, so tasks that are far apart stay apart. It is
#' `attr(fit$lambda, "intercepts")`, and the left-out losses allow for it.
#'
#' The intercepts are free with a matrix response, in the closed form and the theory, and
#' wherever nothing is learned: for `lambda = 0`, a number with `cov`, or a matrix without
#' that attribute. A task with only one class, or only zero counts, would then have an
#' infinite intercept. It is fitted as if half an observation of the other kind were
#' spread over its rows, and a message says so.
#'
#' @section The fit:
#' `coef()` has a column for each task. `fit$lambda` is \eqn{\Lambda}, and
#' `fit$task_cov` its inverse, which stays finite when tasks are pooled completely.
#' [predict()][predict.lambdastar] takes the `task` of new rows. `plot()` has the
#' panels `"correlations"` and `"coefficients"`, and on request `"criterion"`.
#'
#' [fit_penalized()] takes `lambda` as a positive semidefinite matrix, matched to
#' the tasks by its names if it has any. One number multiplies the inverse of `cov`,
#' or of the shape that `share` asks for, scaled to a mean variance of 1.
#'
#' @section How the shape is learned:
#' `plugin_ridge(calibrate = "never")` is the estimator of Liang et al.: fit each
#' task without a penalty, and plug those fits into the best \eqn{\Lambda}. For
#' \eqn{d} whitened features and unit noise that is
#' \eqn{(d - K - 1) (\Theta'\Theta)^{-1}}{(d - K - 1) (Theta'Theta)^-1}, or \eqn{d}
#' times the inverse without Stein's correction. Negative eigenvalues are cut to 0.
#' It needs more rows than coefficients in every task, and \eqn{d \ge K + 2}.
#' If it is positive definite, `calibrate = "always"` keeps its shape, and `"auto"`
#' keeps all of it unless leave-one-out shows it clearly off.
#'
#' Otherwise, and in [nic_alpha()], the pilot is uniform sharing, with the variances
#' that the marginal likelihood favours. Then
#' \eqn{\Theta'\Theta}{Theta'Theta} is replaced by its posterior mean. With at least
#' four features for each task, that step is taken \eqn{d / 2K} times, at most 12.
#' With fewer, each step adds one direction in which tasks vary together, for as
#' long as the marginal likelihood clearly gains. The criterion then sets the
#' strength. Left-out losses take the learned shape as given, so they are
#' optimistic: [cross_validate()] learns it again in each fold.
#'
#' @section Responses:
#' The tasks share one dispersion, so their responses should be in like units.
#'
#' With a matrix response, a row is left out of all tasks at once, and predictions
#' are a matrix. The learned shape allows for noise that is correlated between
#' columns. The closed form, the theory and Bayesian standard errors do not.
#'
#' Other penalties, such as [penalty_ridge()], apply to each task separately, with free
#' intercepts.
#'
#' @param share What the tasks share: `"plugin"` learns a whole covariance,
#'   `"uniform"` one correlation common to all pairs, and `"none"` fits a ridge to
#'   each task, with one strength.
#' @param cov A known covariance of the tasks, up to a factor that is tuned. It may
#'   be singular. It is matched to the tasks by its names, or else is in the order
#'   of their levels.
#' @param shrink_intercepts Whether the tasks' intercepts are shrunk towards each other.
#' @return A penalty, for the `penalty` argument of [plugin_ridge()] and the other
#'   fitting and theory functions.
#' @references Liang, P., Bach, F., Bouchard, G. and Jordan, M. I. (2009).
#'   Asymptotically optimal regularization in smooth parametric models.
#'   *Advances in Neural Information Processing Systems* 22.
#' @seealso `vignette("multitask", package = "lambdastar")`
#' @examples
#' # A model of ozone for each month
#' fit <- nic_alpha(log(Ozone) ~ Solar.R + Wind + Temp, data = airquality, task = Month)
#' round(coef(fit), 3)
#' predict(fit, data.frame(Solar.R = 200, Wind = 8, Temp = 80, Month = 6:7))
#'
#' # Neighbouring months are known to be alike
#' near <- penalty_tasks(cov = 0.8^abs(outer(5:9, 5:9, "-")))
#' plot(update(fit, penalty = near))
#'
#' # The best strength for two tasks whose slopes are known
#' oracle_lambda(cbind(a = c(1, 2, 2, 0), b = c(1, 2, 1, 1)))
#' @export
penalty_tasks <- function(share = c("plugin", "uniform", "none"), cov = NULL,
                          shrink_intercepts = share != "none") {
  if (!is.null(cov)) {
    if (!missing(share)) bad_input("share", "cannot go with `cov`, which settles what is shared.")
    cov <- check_task_matrix(cov, "cov")
    if (all(cov == 0)) bad_input("cov", "is zero everywhere.")
  }
  share <- check_choice(share, c("plugin", "uniform", "none"), "share")
  new_part(
    "tasks", "penalty",
    share = if (is.null(cov)) share else "known", cov = cov,
    shrink_intercepts = check_flag(shrink_intercepts, "shrink_intercepts")
  )
}

#' @export
part_label.lambdastar_tasks <- function(part) {
  c(
    plugin = "learned sharing", uniform = "uniform sharing", none = "no sharing",
    known = "a known task covariance"
  )[[part$share]]
}

#' @export
part_capabilities.lambdastar_tasks <- function(part) list(needs = "tasks")

#' @export
penalty_coding.lambdastar_tasks <- function(penalty, blueprint) "orthonormal"

# With a shape this is one ridge. Without, as in the theory, there is a strength
# for each matrix in a basis of the strength matrices that are allowed.
#' @export
penalty_specs.lambdastar_tasks <- function(penalty, problem) {
  model <- problem$model
  if (!is.null(model$shape)) {
    return(list(list(kind = "ridge", diagonal = model$layout$diagonal, model = model)))
  }
  check_side(coordinate_count(model$coordinates) * task_count(model), "The theory")
  lapply(task_couplings(penalty, model), function(coupling) {
    dimnames(coupling) <- list(model$levels, model$levels)
    list(kind = "tasks", coupling = coupling, intercept = model$coordinates$intercept)
  })
}

task_couplings <- function(penalty, model) {
  count <- task_count(model)
  shape <- fixed_shape(penalty, model)
  if (!is.null(shape)) {
    if (any(shape$values == 0)) no_pilot("`cov` is singular, so no finite penalty stands for it.")
    return(list(shape_matrix(shape, 1 / shape$values, NULL)))
  }
  if (penalty$share == "uniform") {
    return(list(mean = matrix(1 / count, count, count), deviations = diag(count) - 1 / count))
  }
  if ((model$rank %||% slope_count(model)) < count) {
    no_pilot("the slopes of the ", count, " tasks are linearly dependent.")
  }
  check_side(count * (count + 1) / 2, "The theory")
  pairs <- which(upper.tri(diag(count), diag = TRUE), arr.ind = TRUE)
  couplings <- lapply(seq_len(nrow(pairs)), function(pair) {
    replace(matrix(0, count, count), rbind(pairs[pair, ], rev(pairs[pair, ])), 1)
  })
  setNames(couplings, paste(model$levels[pairs[, 1]], model$levels[pairs[, 2]], sep = ":"))
}

#' @export
show_strengths.lambdastar_tasks <- function(penalty, strengths, spec) {
  model <- spec$penalties[[1]][["model"]]
  if (!is.null(model)) {
    lambda <- shape_matrix(model$shape, shape_strengths(model$shape, strengths), model$levels)
    if (model$layout$has_level) attr(lambda, "intercepts") <- strengths / model$shape$intercepts
    return(lambda)
  }
  Reduce(`+`, Map(function(part, strength) {
    replace(strength * part$coupling, part$coupling == 0, 0)
  }, spec$penalties, strengths))
}

#' @export
read_strengths.lambdastar_tasks <- function(penalty, lambda, spec) {
  couplings <- lapply(spec$penalties, `[[`, "coupling")
  levels <- rownames(couplings[[1]])
  if (!is.matrix(lambda)) {
    lambda <- check_numbers(lambda, "lambda", "one number, or a matrix", lengths = 1)
    lambda <- lambda * if (length(couplings) == 1) couplings[[1]] else diag(length(levels))
  }
  lambda <- match_tasks(check_task_matrix(lambda, "lambda"), levels, "lambda")
  # The couplings are orthogonal.
  strengths <- vapply(couplings, \(coupling) sum(coupling * lambda) / sum(coupling^2), 0)
  if (max(abs(show_strengths(penalty, strengths, spec) - lambda)) > 1e-8 * max(abs(lambda))) {
    bad_input("lambda", "is not of the form that ", part_label(penalty), " allows.")
  }
  unname(strengths)
}
