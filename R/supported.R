# nolint start: line_length_linter.
#' What works with what
#'
#' Losses, models, penalties and kinds of data combine freely, except where the
#' table says no. Those combinations are an error of class
#' `"lambdastar_unsupported"` that gives the reason.
#'
#' The ridge works with every row. `family` is any [family] object; the generative
#' and entropy penalties need `binomial()` with the logit link. `custom` is
#' [penalty_custom()]. `theory` is [oracle_lambda()] and its relatives, and
#' [plugin_ridge()]. `errors` is [vcov.lambdastar()] and the standard errors
#' of `predict()`. A blank marks two that cannot be asked for together.
#'
#' | | groups | quadratic | lasso | custom | generative | entropy | network | tasks | clusters | sparse | REML | theory | errors |
#' |---|---|---|---|---|---|---|---|---|---|---|---|---|---|
#' | family | yes | yes | yes | yes | yes | yes | yes | yes | yes | yes | yes | yes | yes |
#' | multinomial | yes | yes | yes | yes | no | no | yes | no | yes | yes | yes | yes | yes |
#' | ordinal | yes | yes | yes | yes | no | no | no | no | yes | yes | yes | no | yes |
#' | negbin | yes | yes | yes | yes | no | no | yes | yes | yes | yes | yes | yes | yes |
#' | Cox | yes | yes | yes | yes | no | no | no | no | yes | yes | yes | yes | yes |
#' | Huber | yes | yes | yes | yes | no | no | yes | yes | yes | yes | no | yes | yes |
#' | custom loss | yes | yes | yes | yes | no | no | yes | yes | yes | yes | yes | yes | yes |
#' | network | no | no | no | no | no | no | | no | yes | no | no | no | yes |
#' | nonlinear | yes | no | no | yes | no | no | | no | yes | | yes | yes | yes |
#' | custom model | yes | no | no | yes | no | no | | no | no | | yes | yes | yes |
#' | tasks | yes | yes | yes | yes | no | no | no | | yes | no | yes | yes | yes |
#' | clusters | yes | yes | yes | yes | no | yes | yes | yes | | yes | no | no | yes |
#' | sparse | yes | no | yes | yes | no | no | no | no | yes | | yes | yes | yes |
#' | ridge | | | | | | | yes | yes | yes | yes | yes | yes | yes |
#' | groups | | | | | | | no | yes | yes | yes | yes | yes | yes |
#' | quadratic | | | | | | | no | yes | yes | no | yes | yes | yes |
#' | lasso | | | | | | | no | yes | yes | yes | no | yes | no |
#' | custom penalty | | | | | | | no | yes | yes | yes | no | yes | yes |
#' | generative | | | | | | | no | no | no | no | no | yes | yes |
#' | entropy | | | | | | | no | no | yes | no | no | yes | yes |
#'
#' [model_additive()], [model_kernel()] and [nic_blend()] take any loss, and clusters, but no tasks.
#' The two models need a dense `x` and a ridge.
#'
#' [penalty_tasks()] needs tasks. A list of penalties works wherever all its
#' members do, but cannot hold the lasso or [penalty_tasks()].
#'
#' The lasso's `groups`, `relax`, `max_size` and tuned `mix`, and the bounds `lower` and `upper`,
#' work wherever the lasso does, but for `theory` and [partitions()].
#' Bounds go with a ridge or a lasso that has no
#' `groups`, `target` or `relax`, and [plugin_ridge()] takes them. `relax` needs the plain lasso.
#' @name supported
NULL
# nolint end
