#' How much should I regularize?
#'
#' lambdastar chooses the strength of a penalty from theory, with no folds, grid
#' or seed. Use [nic_alpha()] to fit a model to data, [plugin_ridge()] for the
#' closed-form rule, and [oracle_lambda()] to study a model whose truth you
#' know.
#'
#' @section Where to look:
#' | topic | pages |
#' |---|---|
#' | fitting | [nic_alpha()], [nic_blend()], [plugin_ridge()], [fit_penalized()] |
#' | using a fit | [predict][predict.lambdastar], [summary][summary.lambdastar] |
#' | | [plot][plot.lambdastar], [confint][confint.lambdastar], [vcov][vcov.lambdastar] |
#' | | [the other methods][lambdastar-methods], [those of a blend][lambdastar_blend-methods] |
#' | saving it | [slim()], [the format][lambdastar-format] |
#' | assessing it | [cross_validate()], [assess()], [nic()] |
#' | losses | any [family], [family_multinomial], [family_ordinal], [family_negbin] |
#' | | [family_cox], [loss_huber()], [loss_custom()] |
#' | penalties | [penalty_ridge()], [penalty_lasso()], [penalty_quadratic()], [penalty_tasks()] |
#' | | [penalty_generative()], [penalty_entropy()], [penalty_custom()], [several_strengths] |
#' | models | [model_additive()], [model_kernel()] |
#' | | [model_mlp()], [model_nonlinear()], [model_custom()] |
#' | data | [clusters], [sparse_x] |
#' | what works with what | [supported] |
#' | risk | [oracle_lambda()], [asymptotic_risk()], [simulate_risk()], [james_stein()] |
#' | bias | [estimator_bias()], [estimator_shift()], [debias()], [asymptotic_moments()] |
#' | other packages | [broom][lambdastar-broom], [emmeans and marginaleffects][lambdastar-effects] |
#' | | [sandwich][lambdastar-sandwich], [survival][lambdastar-survival] |
#' | | [parsnip][lambdastar_engine], [caret][lambdastar_caret] |
#'
#' Start with `vignette("lambdastar")`, or with `vignette("glmnet")` if you know
#' glmnet. `vignette("jobs")` takes whole jobs from the data to the result, and
#' `vignette("benchmarks")` compares speed and accuracy with other packages.
#'
#' @section One scale:
#' Every function minimises, or reasons about,
#' \deqn{\sum_i w_i \, \mathrm{loss}(z_i, \theta) + \lambda \, r(\theta).}{
#'   sum_i w_i loss(z_i, theta) + lambda r(theta).}
#' A GLM's loss is half its unit deviance, and the ridge is
#' \eqn{r = \sum_j s_j^2 \theta_j^2 / 2}{r = sum_j s_j^2 theta_j^2 / 2}, where
#' \eqn{s_j} is the weighted standard deviation of column \eqn{j}, with divisor
#' `sum(w)`. This is the `lambda` of [MASS::lm.ridge()].
#'
#' @section Long jobs:
#' At the prompt, a search that lasts over two seconds shows its progress. An
#' interrupt stops a fit within about a second. One step of finding eigenvectors
#' takes longer, once rows and columns both number several thousand. A problem
#' that R cannot find the memory for is an error of class `"lambdastar_too_large"`.
#'
#' @section Errors:
#' Errors have class `"lambdastar_error"`, and one of `"lambdastar_bad_input"`,
#' `"lambdastar_unsupported"`, `"lambdastar_too_large"`, `"lambdastar_no_fit"`
#' and `"lambdastar_no_pilot"`. Messages have class `"lambdastar_message"`.
#'
#' @references
#' Murata, N. (2001). *Bias of Estimators and Regularization Terms*. Manuscript.
#'
#' Liang, P., Bach, F., Bouchard, G. and Jordan, M. I. (2009). Asymptotically
#' optimal regularization in smooth parametric models. *Advances in Neural
#' Information Processing Systems* 22.
#' @useDynLib lambdastar, .registration = TRUE, .fixes = "C_"
#' @import stats
"_PACKAGE"
