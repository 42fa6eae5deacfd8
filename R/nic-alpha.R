#' Fit a model, choosing the penalty's strength by an information criterion
#'
#' Chooses the strength from an estimate of the loss on new data. The
#' estimate comes from the curvature of one fit, so there are no folds, and the
#' same call always gives the same answer. The name joins the network information
#' criterion ([nic()]) to Murata's symbol for the strength. It is not glmnet's `alpha`.
#'
#' @section Criteria:
#' At the penalized fit, let \eqn{H} be the Hessian of the whole objective and
#' \eqn{g_i} the gradient of row \eqn{i}'s loss. The best strength is the one
#' with the least risk, from [oracle_lambda()].
#'
#' | `criterion` | minimises | its minimum tends to |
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
#' @section The choice:
#' A criterion can have several minima, so the search covers every strength from 0 to `Inf`,
#' and either may be the answer. `fit$path` records the trials, `choice` takes one of them, and
#' `fit$chosen_by` says why.
#'
#' Leave-one-out is unbiased, but its minimum is not safe. Near interpolation it can be far too
#' low by chance, and a small sample that happens to separate never shows a confident mistake.
#' So `"stable"` minimises the left-out negative log likelihood plus three terms, which all fade
#' beside it as the sample grows:
#'
#' * \eqn{\mathrm{edf}^2 / (2 (n - \mathrm{edf}))}{edf^2 / (2 (n - edf))}, in the form of
#'   Hurvich and Tsai's (1989) correction to AIC. A lasso takes
#'   \eqn{\mathrm{edf}^2 / (3n)}{edf^2 / (3 n)}. In Cox's model \eqn{n} counts events.
#' * For classes, counts and survival, the loss of two more trials or events that have nothing to
#'   do with the predictors. This is Laplace's rule of succession, and it keeps the fit to separated
#'   classes finite.
#' * With [several strengths][several_strengths], a hyperprior on how far apart they are.
#'
#' Unless each row is one class or one survival time, the dispersion is taken as unknown, for
#' counts too. The rule costs some accuracy where the signal is very clean and there are about as
#' many columns as rows.
#'
#' From 500 rows, a ridge with no closed form takes its trials from forecasts, and stops when they
#' promise a gain far below the criterion's noise. `"min"` always makes the full search.
#'
#' @section Rare columns:
#' Dividing by the standard deviation gives a column with a few small entries a huge coefficient,
#' and leaving rows out cannot see that. So a column that is at least half zeros, or has only two
#' values, is scaled as if it had at least 20 entries: by no less than
#' `size * min(1/2, sqrt(20 / n))`, with `size` the root mean square of its entries. Where the
#' entries vary, as word counts do, each log `size` is first drawn towards those of like columns.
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
#' @param formula,data A formula and a data frame, as for [lm()]; or its [partitions()].
#' @param family A [family] object, its function or its name. The families and
#'   links of \pkg{stats}, and [MASS::negative.binomial()], run wholly in C. Any
#'   other works through its R functions, except the extended families of \pkg{mgcv}.
#'   A number in `family$dispersion` is taken as known. Or [`"multinomial"`][family_multinomial],
#'   [`"ordinal"`][family_ordinal], [`"negbin"`][family_negbin], [`"cox"`][family_cox],
#'   [loss_huber()] or [loss_custom()].
#' @param ... Not used, so that a misspelt argument is an error.
#' @param criterion What estimates the loss on new data: see "Criteria".
#' @param choice How the strength is taken from the criterion's curve. `"stable"` is described
#'   under "The choice". `"min"` is the plain minimum, and the only choice for a criterion other
#'   than `"loo"`. `"1se"` is glmnet's rule: the strongest penalty whose criterion is within one
#'   standard error of the minimum.
#' @param penalty [penalty_ridge()] by default, or with tasks [penalty_tasks()].
#'   The others are [penalty_lasso()], [penalty_quadratic()], [penalty_generative()],
#'   [penalty_entropy()], [penalty_custom()] and [a list of several][several_strengths].
#'   See [supported] for what goes with each family and model.
#' @param weights A weight multiplies its row's loss, and 0 drops the row. Whole numbers in a table
#'   [count observations][clusters]. Otherwise a row is one observation, and scaling all weights
#'   scales `lambda` and changes no coefficient, except under `"reml"` with a fixed dispersion.
#' @param offset Added to the linear predictor.
#' @param intercept Whether to fit an intercept, which is not penalized.
#' @param standardize How the penalty weighs each coefficient. `TRUE` is by its column's standard
#'   deviation (with no intercept, its root mean square), but for "Rare columns" in [nic_alpha()].
#'   `"sd"` makes no such exception, as in glmnet and [MASS::lm.ridge()]. `FALSE` weighs all alike.
#'   Coefficients are always reported on the data's own scale.
#' @param task The task that each row belongs to. Each task gets its own
#'   coefficients, shrunk towards those of like tasks: see [penalty_tasks()]. For
#'   the Gaussian, the columns of a matrix response are tasks too.
#' @param cluster Groups of rows that are left out whole: see [clusters].
#' @param model `NULL` for a linear predictor, or [model_mlp()], [model_nonlinear()]
#'   or [model_custom()].
#' @param lower,upper Bounds on the coefficients, on the data's own scale: one number, one for each
#'   column, or some named by term or column. They must allow 0, and leave the intercept free. They
#'   go with a plain ridge or lasso, and as for the lasso there is no `vcov()`. A bound on a factor
#'   is on its contrasts, and all factors are then penalized as they are coded.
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
#'     \item{`path`}{A data frame of the strengths tried, with the `criterion`, its
#'       standard error `se` and the `edf` at each, and for a lasso the `size`.
#'       [coef_path()] gives the coefficients.}
#'     \item{`chosen_by`}{Which rule set the strength, and why.}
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
                      lower = -Inf, upper = Inf,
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
