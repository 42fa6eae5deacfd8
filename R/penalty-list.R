#' Several strengths at once
#'
#' A list of penalties, given as `penalty`, is their sum with a strength for
#' each. So is [penalty_ridge()] with `groups`. `fit$lambda` is then a vector,
#' named by the list, or by the kinds of penalty where the list has no names.
#'
#' * [nic_alpha()] finds the best common multiple of the strengths, and then
#'   moves them apart by following the criterion downhill. The result is a local
#'   minimum that is never worse than the common one: see "How many strengths?".
#'   A strength of `Inf` removes what it penalizes, and one of 0 leaves it free.
#' * [plugin_ridge()] plugs in the oracle's vector \eqn{A^{-1} N}{A^-1 N}, with
#'   negative entries cut to 0. `calibrate = "always"` rescales all of them alike.
#' * [fit_penalized()] and [estimator_shift()] take one strength for all, or one
#'   for each, in order or by name.
#' * `plot()` shows each strength, and the criterion as all are scaled together.
#'
#' @section Cost:
#' For ridge and quadratic penalties on a linear predictor with one output, the
#' criterion's gradient is exact and costs about one more fit, however many
#' strengths there are. With classes, clusters or Cox's model it takes one more fit a
#' strength. Otherwise, as with networks, custom penalties, conjugate gradients or
#' `criterion = "bias"`, it takes two.
#'
#' With more columns than rows, groups are fitted through matrices with a side
#' of the number of rows, for the usual convex families, classes and Cox's
#' model. Other cases need matrices with a side of the number of
#' coefficients.
#'
#' @section How many strengths?:
#' Each strength is estimated, and pays for that. Groups help when they are large and
#' differ in how much they matter. With few rows for each, the criterion's own minimum
#' fits noise, and can predict far worse than one ridge.
#'
#' So with \eqn{k} strengths, `choice = "stable"` adds a hyperprior for each. One that has moved
#' \eqn{d} in log `lambda` from the common strength costs \eqn{1 / (2 / d^2 + 1 / (1 + \log
#' k))}{1 / (2 / d^2 + 1 / (1 + log(k)))} in log likelihood. That is a standard normal prior for
#' a short move, and never more than the cost of picking one parameter among \eqn{k}, so a clear
#' gain can still take a strength to 0 or `Inf`. Where the common strength finds no signal, a
#' moderate one is the centre. `"min"`, and with it `"reml"`, has no hyperprior, and can overfit
#' badly with few rows for each strength.
#'
#' The criterion at the fit is flattered by the tuning. The printed loss allows for that.
#'
#' A list cannot hold [penalty_lasso()] or [penalty_tasks()].
#' @examples
#' # A smooth curve in horsepower, and a ridge on the other columns
#' basis <- splines::bs(mtcars$hp, df = 8)
#' colnames(basis) <- paste0("hp", 1:8)
#' x <- cbind(basis, as.matrix(mtcars[c("wt", "qsec", "drat")]))
#' rough <- crossprod(diff(diag(8), differences = 2))
#' dimnames(rough) <- list(colnames(basis), colnames(basis))
#' penalty <- list(
#'   smooth = penalty_quadratic(rough),
#'   ridge = penalty_ridge(factor = rep(0:1, c(8, 3)))
#' )
#' nic_alpha(x, mtcars$mpg, penalty = penalty)
#' @name several_strengths
NULL

is_plain_list <- function(value) is.list(value) && !is.object(value)

penalty_list <- function(penalties) {
  members <- read_members(penalties)
  if (length(members) == 1) {
    return(members[[1]])
  }
  holder <- new_request("a list of penalties", needs = "smooth", lacks = "tasks")
  for (member in members) check_support(list(holder, member))
  new_part("list", "penalty", members = members)
}

# The penalties, each with a name of its own.
read_members <- function(penalties) {
  if (length(penalties) == 0) bad_input("penalty", "is an empty list.")
  members <- lapply(penalties, read_penalty)
  labels <- names(members) %||% character(length(members))
  blank <- is.na(labels) | !nzchar(labels)
  if (anyDuplicated(labels[!blank])) {
    bad_input("penalty", "has the name ", quoted(labels[!blank & duplicated(labels)]), " twice.")
  }
  classes <- vapply(members[blank], \(part) class(part)[[1]], "")
  labels[blank] <- gsub("lambdastar_|_penalty", "", classes)
  setNames(members, make.unique(labels))
}

#' @export
part_label.lambdastar_list <- function(part) {
  paste(vapply(part$members, \(member) part_label(member), ""), collapse = " plus ")
}

#' @export
part_capabilities.lambdastar_list <- function(part) {
  declared <- lapply(unname(part$members), \(member) part_capabilities(member))
  lapply(c(needs = "needs", lacks = "lacks"), \(side) unlist(lapply(declared, `[[`, side)))
}

# Quadratic and custom penalties are written for whatever coding the rest need.
#' @export
penalty_coding.lambdastar_list <- function(penalty, blueprint) {
  adaptable <- c("lambdastar_quadratic", "lambdastar_custom_penalty")
  others <- Filter(\(member) !inherits(member, adaptable), penalty$members)
  codings <- unique(vapply(others, \(member) penalty_coding(member, blueprint), ""))
  if (length(codings) == 1) codings else "given"
}

#' @export
penalty_columns.lambdastar_list <- function(penalty, blueprint) {
  unlist(lapply(unname(penalty$members), \(member) penalty_columns(member, blueprint)))
}

#' @export
penalty_blocks.lambdastar_list <- function(penalty, problem, taken) {
  members <- unname(penalty$members)
  columns <- lapply(members, \(member) penalty_columns(member, problem$blueprint))
  do.call(c, lapply(seq_along(members), function(at) {
    penalty_blocks(members[[at]], problem, c(taken, unlist(columns[-at])))
  }))
}

#' @export
penalty_specs.lambdastar_list <- function(penalty, problem) {
  each <- lapply(penalty$members, \(member) penalty_specs(member, problem))
  specs <- do.call(c, each)
  structure(specs, names = make.unique(names(specs)), member = rep(seq_along(each), lengths(each)))
}

# Each member has its say on its own strengths.
#' @export
read_strengths.lambdastar_list <- function(penalty, lambda, spec) {
  strengths <- NextMethod()
  owner <- attr(spec$penalties, "member")
  unlist(lapply(seq_along(penalty$members), function(at) {
    own <- owner == at
    read_strengths(penalty$members[[at]], strengths[own], list(penalties = spec$penalties[own]))
  }))
}

# The search starts with the penalties at equal size, so their units do not matter.
#' @export
pose_strengths.lambdastar_list <- function(penalty, problem, lambda, rule) {
  posed <- NextMethod()
  if (is.null(lambda)) posed$strengths <- 1 / vapply(posed$spec$penalties, penalty_size, 1)
  posed
}

# The mean curvature in the coordinates that are penalized; 1 if that is unknown.
penalty_size <- function(spec) {
  curvature <- spec$diagonal %||% spec$typical %||% if (!is.null(spec$root)) colSums(spec$root^2)
  if (any(curvature > 0)) mean(curvature[curvature > 0]) else 1
}
