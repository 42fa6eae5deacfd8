#' Fit a model, choosing the penalty's strength by an information criterion
#'
#' Finds the strength that minimises an estimate of the loss on new data. The
#' estimate comes from the curvature of one fit, so there are no folds, and the
#' same call always gives the same answer. The name joins the network information
#' criterion ([nic()]) to Murata's symbol for the strength. It is not glmnet's `alpha`.
#'
#' @section Criteria:
#' At the penalized fit, let \eqn{H} be the Hessian of the whole objective and
#' \eqn{g_i} the gradient of row \eqn{i}'s loss. The best strength is the one
#' with the least risk, from [oracle_lambda()].
#'
#' | `criterion` | minimises | its choice tends to |
#' |---|---|---|
#' | `"loo"` | each row's loss, one Newton step towards the fit without it | the best strength |
#' | `"nic"` | loss + \eqn{\sum g_i' H^{-1} g_i}{sum g_i' H^-1 g_i} | the best strength |
#' | `"murata"` | the same with half the sum, as in Murata's Corollary 3 | half of it |
#' | `"bias"` | as `"murata"`, with no penalty in \eqn{H} | the one that best cancels the bias |
#' | `"reml"` | the Laplace marginal likelihood, as in \pkg{mgcv} | a Bayesian answer |
#'
#' `"loo"` is NIC with its finite-sample terms kept, and is exact leave-one-out
#' for squared loss. Prefer it. Once a model can nearly interpolate, its
#' gradients vanish, and `"nic"`, `"murata"` and `"bias"` choose no penalty.
#'
#' A criterion can have several minima, so the search covers every strength from
#' 0 to `Inf`, and either may be the answer. For two classes it stops once the
#' criterion falls to 1, since no sample can support surer probabilities than
#' that. Separated classes therefore get a finite fit. If only some rows can be
#' separated, and the criterion falls for ever, the strongest strength tried that
#' comes within 0.1 of its limit is chosen, or within one row's loss if that is less. With
#' several strengths, the same holds for those that separate.
#'
#' From 500 rows, a ridge that has no closed form is scanned by a forecast from one fit,
#' and the forecast is checked by further fits beside its minimum. The strength is then
#' usually within 1% of the criterion's minimiser. Where the check fails, the full search runs.
#'
#' @section Rare columns:
#' Standardizing gives a column with only a few tiny entries a huge coefficient, so a new
#' row with an ordinary entry there is predicted wildly. The criterion keeps the scales
#' fixed when a row is left out, and cannot see this. So after choosing by `"loo"`,
#' `nic_alpha()` estimates what rescaling would do to columns with at most 20 entries that
#' are not zero, if one row sets the scale in ten or more of them. If that calls for a
#' stronger penalty, it takes one and says so; the choice is then not the lowest point of
#' `fit$path`. This covers a ridge or lasso with one strength, single rows left out, and
#' the usual links of the Gaussian, binomial and Poisson families. It lessens the harm but
#' cannot remove it: for sparse columns on one scale, such as word counts, set `standardize
#' = FALSE`.
#'
#' @section The Hessian from BFGS:
#' With `control = list(hessian = "bfgs")` the loss's Hessian is computed once, and
#' then only updated from gradients, as Murata suggests. The fit at a given strength and
#' its standard errors stay exact, but the criterion and `edf` do not. For logistic ridge
#' with 100 to 1,000 rows and 5 to 100 columns, the chosen strength was off by a median of
#' 2% to 41%, most with few rows a column. That raised the exact left-out loss by a median
#' of at most 0.3%, and by 1.7% at worst. It was also no faster, and often slower, so it
#' can pay only where a Hessian costs very many gradients. Problems with a method of their
#' own, such as Gaussian ridge, the lasso and networks, use the exact Hessian and say so.
#'
#' @section Size limits:
#' A dense problem is refused if its rows and its columns both exceed 15,000, or
#' if it has over 2 billion entries. A formula takes up to 10,000 variables, not counting
#' the columns that a plain `.` adds. Networks and custom, generative or entropy penalties
#' allow 15,000 coefficients, however few the rows.
#'
#' @param x,y The predictors and the response. `x` is a numeric matrix, a data
#'   frame or a [sparse matrix][sparse_x], with no column for the intercept. Or, by
#'   position, a formula and its data. See [columns] for dates, text and labels.
#'
#'   For the binomial, the response is a factor, character or logical vector
#'   (the second level is the event), proportions with `weights`, or a matrix of
#'   successes and failures.
#' @param formula,data A formula and a data frame, as for [lm()].
#' @param family A [family] object, its function or its name. The families and
#'   links of \pkg{stats}, and [MASS::negative.binomial()], run wholly in C. Any
#'   other works through its R functions, except the extended families of \pkg{mgcv}.
#'   A number in `family$dispersion` is taken as known. Or [`"multinomial"`][family_multinomial],
#'   [`"cox"`][family_cox], [loss_huber()] or [loss_custom()].
#' @param ... Not used, so that a misspelt argument is an error.
#' @param criterion What to minimise: see below.
#' @param penalty [penalty_ridge()] by default, or with tasks [penalty_tasks()].
#'   The others are [penalty_lasso()], [penalty_quadratic()], [penalty_generative()],
#'   [penalty_entropy()], [penalty_custom()] and [a list of several][several_strengths].
#'   See [supported] for what goes with each family and model.
#' @param weights A weight multiplies its row's loss, and a row is what is left
#'   out. Weight 0 drops the row. Scaling all weights scales `lambda` and changes
#'   no coefficient, except under `"reml"` with a fixed dispersion, where weights
#'   count as observations.
#' @param offset Added to the linear predictor.
#' @param intercept Whether to fit an intercept, which is not penalized.
#' @param standardize Whether the penalty weighs each coefficient by its column's
#'   standard deviation (with no intercept, its root mean square). Coefficients
#'   are reported on the data's own scale either way.
#' @param task The task that each row belongs to. Each task gets its own
#'   coefficients, shrunk towards those of like tasks: see [penalty_tasks()]. For
#'   the Gaussian, the columns of a matrix response are tasks too.
#' @param cluster Groups of rows that are left out whole: see [clusters].
#' @param model `NULL` for a linear predictor, or [model_mlp()], [model_nonlinear()]
#'   or [model_custom()].
#' @param control A list with any of:
#'   * `tolerance`: the solver stops when a Newton step would gain less than this
#'     share of one row's loss. By default 1e-11.
#'   * `max_steps`: the most steps for each fit, by default 1000.
#'   * `hessian`: `"exact"`, the default, or `"bfgs"`: see [nic_alpha()].
#'   * `factor_limit`: by default 2000: see [sparse_x].
#'   * `progress`: whether to show it. By default it is shown at the prompt, after
#'     two seconds.
#' @param subset,na.action,contrasts With a formula, as for [lm()]. `NA` marks a
#'   missing value; `NaN` and `Inf` are errors.
#' @return A list of class `"lambdastar"`, in [lambdastar-format]. See
#'   [lambdastar-methods] and [predict.lambdastar()] for what to do with it.
#'   \describe{
#'     \item{`lambda`}{The strength. `nic_alpha()` also gives it as `alpha`,
#'       Murata's name for it.}
#'     \item{`criterion`}{The criterion at the fit, named, and summed over rows
#'       on the loss's scale.}
#'     \item{`edf`}{The effective degrees of freedom, with the intercept.}
#'     \item{`path`}{A data frame of the strengths tried, with the criterion and
#'       `edf` at each.}
#'   }
#' @inherit lambdastar-package references
#' @seealso [plugin_ridge()] for a closed form, and [fit_penalized()] for a
#'   strength of your own. [cross_validate()] to assess the fit, and [supported] for
#'   what works with what. `vignette("lambdastar")` is a first tour.
#' @examples
#' fit <- nic_alpha(mpg ~ ., data = mtcars)
#' fit
#' plot(fit)
#'
#' # A matrix, and two classes
#' x <- as.matrix(mtcars[c("wt", "hp", "qsec", "drat")])
#' manual <- nic_alpha(x, mtcars$am, family = binomial())
#' predict(manual, x[1:3, ], type = "response")
#' @export
nic_alpha <- function(x, y, family = gaussian(), ...,
                      criterion = c("loo", "nic", "murata", "bias", "reml"),
                      choice = c("stable", "min", "1se"),
                      penalty = NULL, weights = NULL, offset = NULL,
                      intercept = TRUE, standardize = TRUE,
                      task = NULL, cluster = NULL, model = NULL,
                      control = list(), formula, data, subset = NULL,
                      na.action = getOption("na.action"), contrasts = NULL) {
  check_no_dots(...)
  criterion <- check_choice(criterion, criteria, "criterion")
  rule <- tuned_rule(criterion, read_choice(if (!missing(choice)) choice, criterion))
  problem <- read_problem(environment(), match.call(), parent.frame())
  needs <- criterion_needs[[criterion]]
  if (!is.null(needs)) check_request(problem, criterion_labels[[criterion]], needs)
  fit_by_rule(rule, problem)
}

read_choice <- function(choice, criterion) {
  usual <- if (criterion == "loo") "stable" else "min"
  choice <- check_choice(choice %||% usual, choices, "choice")
  if (criterion != "loo" && choice != "min") {
    bad_input("choice", "must be \"min\" for any criterion but \"loo\".")
  }
  choice
}

criterion_labels <- c(
  nic = "NIC", murata = "Murata's half-trace NIC",
  bias = "Murata's bias criterion", reml = "REML"
)

criterion_label <- function(criterion, problem) {
  if (criterion == "loo") part_label(problem$unit) else criterion_labels[[criterion]]
}

criterion_needs <- list(
  bias = "unpenalized_hessian", reml = "evidence"
)
