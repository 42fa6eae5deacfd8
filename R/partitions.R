#' Rows in parts, for data beyond memory or held apart
#'
#' Give the result as `data`, with a formula, to [nic_alpha()], [plugin_ridge()] or
#' [fit_penalized()]. The fit takes a few passes over the parts. Each pass sends back only sums,
#' whose size is set by the number of coefficients. See `vignette("partitions")`.
#'
#' # What can be fitted
#'
#' Every `family` of [glm()] and the multinomial; [penalty_ridge()], with or without groups, and
#' [penalty_lasso()] with a given `mix` and `factor` alone; and any `criterion` but `"reml"`.
#' `weights`, `offset`, `cluster` and a logical `subset` are written in terms of the parts' columns.
#' Each cluster must lie within one part: a label that two parts share is two clusters.
#'
#' The first pass agrees on the levels of factors, so a level may occur in one part only, and the
#' second on the columns' scales. A term that depends on all the rows is refused unless you fix it:
#' write `poly(x, 2, raw = TRUE)`, or give `ns()` its `knots` and `Boundary.knots`.
#'
#' # How it differs from a fit in memory
#'
#' At a given strength the coefficients and the criterion are the same, however the rows are split
#' or ordered. With few rows the search is the same too. From 10,000 rows or clusters, and 20 for
#' each coefficient, it makes most of its trials on one pass's sums, so the strength agrees within
#' the search's tolerance and `path` is short. `choice = "1se"` always takes a pass for each trial.
#'
#' Rows are not compared with each other, so each is a unit of its own, even where it repeats
#' another or its weight is a count. Use `cluster` for rows that belong together.
#'
#' The fit holds no row, only each column's range. It prints, predicts `newdata` and can be
#' made [slim()], but has no residuals, standard errors or plot, and [debias()] refuses it.
#' [oracle_lambda()], [asymptotic_moments()], [asymptotic_risk()], [estimator_bias()] and
#' [estimator_shift()] make more passes, so they need the session that made the fit, and its
#' cluster.
#'
#' [assess()] takes parts as `newdata`, in one pass. It then leaves out the AUC, the calibration
#' slope and the plot.
#'
#' # Faults
#'
#' An empty part is passed over. A part that cannot be read, has other columns, or changes between
#' passes is an error that names its source, and a worker that dies is one that names its sources.
#' After an interrupt the workers finish their pass, so that the cluster can be used again.
#'
#' @param sources A vector or list with an entry for each part, such as file names or queries.
#'   Its names, if any, are used in messages.
#' @param read A function that takes one source and returns a data frame, with the same rows
#'   every time. On a cluster it runs on the workers, which must have what it uses.
#' @param cl `NULL`, to read the parts in turn in this process, or a cluster from
#'   [parallel::makeCluster()] or the like, with lambdastar installed. The sources are dealt to its
#'   workers in turn: the first to the first, the second to the second, and so on.
#' @param memory The bytes of parts that each worker may keep between passes. The other parts are
#'   read again in each.
#' @return An object of class `"lambdastar_partitions"`. Nothing is read until it is fitted.
#' @examples
#' files <- replicate(3, tempfile(fileext = ".csv"))
#' for (at in 1:3) write.csv(iris[1:50 + 50 * (at - 1), ], files[at], row.names = FALSE)
#' rows <- partitions(files, read.csv) # each file has one species
#' fit <- nic_alpha(Sepal.Length ~ ., rows)
#' fit
#' cbind(parts = coef(fit), whole = coef(nic_alpha(Sepal.Length ~ ., iris)))
#' oracle_lambda(fit)
#' unlink(files)
#' @export
partitions <- function(sources, read, cl = NULL, memory = 2.5e8) {
  if (missing(sources) || !is.vector(sources) || length(sources) == 0) {
    bad_input("sources", "must be a vector or a plain list, with an entry for each part.")
  }
  if (missing(read) || !is.function(read)) {
    bad_input("read", "must be a function that takes a source and returns a data frame.")
  }
  if (!is.null(cl) && (!inherits(cl, "cluster") || length(cl) == 0)) {
    bad_input("cl", "must be NULL or a cluster, as from parallel::makeCluster().")
  }
  memory <- check_numbers(memory, "memory", "one number of bytes, 0 or more", \(x) x >= 0, 1)
  structure(
    list(sources = sources, read = read, cl = cl, memory = memory),
    class = "lambdastar_partitions"
  )
}

#' @export
print.lambdastar_partitions <- function(x, ...) {
  where <- if (is.null(x$cl)) "in this process" else paste("by", counted(length(x$cl), "worker"))
  cat("<lambdastar: ", counted(length(x$sources), "part"), ", read ", where, ">\n", sep = "")
  invisible(x)
}

is_partitions <- function(data) inherits(data, "lambdastar_partitions")

# A parted problem has stand-ins for its rows, and in `parted` what is known of the real ones.
is_parted <- function(problem) !is.null(problem[["parted"]])

#' @export
part_label.lambdastar_parted <- function(part) "rows in partitions()"

#' @export
part_capabilities.lambdastar_parted <- function(part) {
  list(lacks = c("rows", "dense", "evidence", "design_matrix"))
}

summable_kinds <- c("family", "multinomial", "linear", "stacked", "ridge", "lasso")

# A kind that only inherits from one of these may look at the rows in ways of its own, and so may a
# lasso with any further setting.
check_summable <- function(part) {
  kinds <- paste0("lambdastar_", summable_kinds)
  if (!class(part)[[1]] %in% kinds) refuse_unsummed(part_label(part))
  if (inherits(part, "lambdastar_lasso") && !is_plain_lasso(part)) {
    refuse_unsummed("a lasso's `groups`, `relax`, `max_size` or tuned `mix`")
  }
}

refuse_unsummed <- function(label, ...) {
  abort(
    "unsupported", "Cannot combine ", label, " with rows in partitions(): it needs all the rows ",
    "at once.", ...
  )
}

refuse_parted <- function(argument) {
  abort(
    "unsupported", "`", argument, "` was fitted to partitions(), so it holds no rows, and this ",
    "needs them. See ?partitions for what it can do."
  )
}

describe_parts <- function(problem) {
  parted <- problem$parted
  paste0(
    counted(parted$rows, "row"), " in ", counted(parted$parts, "part"), ", ",
    counted(ncol(problem$x), "column"),
    if (parted$units < parted$rows) paste0("; ", counted(parted$units, "cluster")),
    if (parted$dropped > 0) {
      paste0("; ", counted(parted$dropped, "row"), " dropped for missing values or zero weight")
    }
  )
}

# The link may reach rows and sockets, so a stored problem has only a weak reference to it.
without_link <- function(problem) {
  link <- problem$parted[["link"]]
  if (is.null(link)) {
    return(problem)
  }
  live <- list2env(list(problem = problem), parent = emptyenv())
  key <- new.env(parent = emptyenv())
  problem$parted$link <- NULL
  problem$parted$handle <- list(key = key, reference = native_weak(key, live))
  problem$blueprint$ranges <- link$ranges
  take_rows(problem, 0)
}

with_link <- function(problem) {
  if (!is_parted(problem)) {
    return(problem)
  }
  native_weak(problem$parted$handle$reference)$problem %||% abort(
    "unsupported", "`object` was fitted to partitions() and then saved, so it cannot reach its ",
    "rows. Fit it again."
  )
}
