#' A predictor that is nonlinear in its parameters
#'
#' Reads the formula as [nls()] does: its right side is an expression in the
#' parameters and the data. That expression is \eqn{\eta}{eta}, so with a `family`
#' it is on the scale of the link. Derivatives are found by differences.
#'
#' The default penalty pulls every parameter towards zero in its own units: there is no
#' intercept, and nothing is standardized. Say what is plausible with `target` and
#' `factor` in [penalty_ridge()], named by parameter.
#'
#' The objective may have several minima. Each strength is fitted from `start` and
#' from the fit at a neighbouring strength, and the lower is kept.
#'
#' Criteria and standard errors use the whole Hessian, not its Gauss-Newton part. So they
#' differ a little from those of `nls()`, and `edf` can exceed the number of parameters.
#'
#' @param start Starting values, as a named vector or list. A member of a list may
#'   be a vector, to be indexed by a factor.
#' @return A model, for the `model` argument of a fitter. The theory functions take
#'   the fit, or an `nls` fit.
#' @examples
#' treated <- subset(Puromycin, state == "treated")
#' guess <- c(Vm = 200, K = 0.1)
#' fit <- nic_alpha(
#'   rate ~ Vm * conc / (K + conc), treated,
#'   model = model_nonlinear(guess),
#'   penalty = penalty_ridge(target = guess, factor = 1 / guess^2)
#' )
#' summary(fit, bias = TRUE)
#' predict(fit, data.frame(conc = c(0.1, 1)), se.fit = TRUE)
#' @export
model_nonlinear <- function(start) {
  if (missing(start) || is.null(names(start)) || !all(nzchar(names(start)))) {
    bad_input("start", "must name each parameter, as in c(a = 1, b = 0.5).")
  }
  new_opaque_model("nonlinear", as.list(start))
}

#' @export
part_label.lambdastar_nonlinear <- function(part) "a nonlinear predictor"

#' @export
part_capabilities.lambdastar_nonlinear <- function(part) {
  list(
    needs = c("one_output", "row_sum"),
    lacks = c("linear", "design_matrix", "tasks")
  )
}

#' @export
read_rows.lambdastar_nonlinear <- function(model, input) {
  formula <- input$formula
  if (length(formula) != 3) {
    bad_input("formula", "is needed by model_nonlinear(), as in y ~ a * exp(b * x).")
  }
  parameters <- names(model$start)
  used <- all.vars(formula[[3]])
  misplaced <- union(setdiff(parameters, used), intersect(parameters, all.vars(formula[[2]])))
  if (length(misplaced) > 0) {
    bad_input(
      "start", "has ", quoted(misplaced), ", but parameters must be on the formula's ",
      "right side, and only there."
    )
  }
  variable_rows(formula[[2]], setdiff(used, parameters), input)
}

#' @export
prepare_model.lambdastar_nonlinear <- function(model, problem) {
  model[c("formula", "constants")] <- problem[c("formula", "constants")]
  # Text may index a parameter, so it is suspected only once the formula has failed.
  withCallingHandlers(
    check_defined(row_functions(model, problem$x)$value(model$theta), "formula", "at `start`"),
    lambdastar_bad_input = \(error) point_to_text(error, problem$x)
  )
  model
}

#' @export
row_functions.lambdastar_nonlinear <- function(model, x) {
  n <- nrow(x)
  data <- list2env(c(x, model$constants), parent = environment(model$formula))
  predict <- function(theta) {
    eta <- eval(model$formula[[3]], as_start(model, theta), data)
    if (length(eta) == 1) rep(eta, n) else eta
  }
  list(value = function(theta) per_row(predict(theta), n, "formula"))
}

#' @export
as_source.nls <- function(object, ...) {
  check_no_dots(...)
  estimate <- coef(object)
  if (inherits(object$m, "nlsModel.plinear")) {
    bad_input("object", "hides its linear parameters. Refit it without algorithm = \"plinear\".")
  }
  if (any(estimate == unlist(object$call$lower), estimate == unlist(object$call$upper))) {
    bad_input("object", "has a parameter on its bound, where the theory does not hold.")
  }
  # This environment has the parameters, and the rows that were fitted.
  formula <- formula(object)
  environment(formula) <- home <- object$m$getEnv()
  if (is.numeric(formula[[2]])) formula[[2]] <- call("numeric", length(object$m$resid()))
  values <- mget(intersect(all.vars(formula), names(home)), home)
  first <- vapply(names(values), \(name) match(names(unlist(values[name]))[1], names(estimate)), 1L)
  model <- model_nonlinear(values[order(first, na.last = NA)])
  input <- list(formula = formula, values = list(weights = object$weights))
  rows <- read_rows(model, input)
  new_source(new_problem(rows, input, read_loss(gaussian()), model, FALSE, NULL))
}
