#' The format of a stored fit
#'
#' A fit is a list of plain data, so [saveRDS()] keeps it whole, and every later
#' release opens it with the same coefficients and predictions. This page describes
#' format 2. A fit in an earlier format is converted each time that a method reads it.
#'
#' @section The fit:
#' | field | holds |
#' |---|---|
#' | `format_version` | the format's number |
#' | `coefficients` | what [coef()] gives |
#' | `lambda`, `criterion`, `edf`, `path` | see [nic_alpha()] |
#' | `rule`, `chosen_by` | how the strength was chosen: as a list of settings, and in words |
#' | `loss`, `loo_loss`, `trace` | the summed loss, the same on left-out rows, and NIC's trace |
#' | `tuning_loss` | what `loo_loss` is flattered by, for having tuned several strengths on it |
#' | `eta`, `loo_eta`, `hat` | each row's linear predictor, left-out one and leverage |
#' | `theta`, `strengths` | the parameters and strengths for the scaled columns |
#' | `hessian` | whether the Hessian was exact, or from BFGS |
#' | `call`, `na.action` | as for [lm()] |
#' | `problem` | the data and the model, below |
#'
#' A fitter or a penalty may add fields, which its own page lists.
#'
#' @section The problem:
#' | field | holds |
#' |---|---|
#' | `x` | the design of the fitted rows, without its intercept; it may be [sparse][sparse_x] |
#' | `y`, `weights`, `offset`, `trials`, `task`, `cluster` | their other values |
#' | `copy`, `is_table` | what repeated rows and weights [stand for][clusters] |
#' | `weightless` | the same for rows of weight 0, and their positions `at` |
#' | `frame`, `variables` | the model frame, and the variables that it holds only transformed |
#' | `blueprint` | the terms, levels, contrasts, units, ranges and names for new rows |
#' | `loss`, `model`, `penalty`, `unit` | the parts |
#' | `parted` | for [partitions()], counts of the rows; the fields for each row are then empty |
#' | `response`, `intercept`, `standardize`, `control` | the response's name, and the settings |
#'
#' A part is a list of its `role`, its `kind`, its arguments and what it has learned from
#' the rows, such as `list(role = "penalty", kind = "lasso", mix = 1, factor = 1)`. A kind
#' that refines another comes before it, as in `c("stacked", "linear")`. An unedited
#' family from stats is stored in the same way, by its name and link, and [family_negbin] by
#' its `theta`.
#'
#' @section What a fit keeps of your session:
#' A fit holds the rows that it was fitted to, and [slim()] drops them. [model_custom()]
#' keeps every column that it is given, since its function may use any.
#'
#' A formula, an `offset` or `task` expression, a family and a function of your own
#' keep a copy of the objects that their code names, and nothing else of the
#' environment that they came from. Of a list that is only read with `$`, they keep
#' those members. A package's function, such as `Surv()`, is kept by name, so the package
#' must be installed where the fit is used, but need not be attached. The exception is
#' code that computes the names that it looks up, as in `get(name)` or
#' `eval(parse(text = code))`, which keeps its whole environment.
#'
#' [do.call()] puts values in the call where their names would be. The stored call keeps
#' single numbers and strings, and has a marker such as `` `<data.frame>` `` for anything
#' else, which [update()] must be given again.
#'
#' All this holds for the results of [summary()], [cross_validate()], [debias()] and
#' [asymptotic_moments()] too. The formula of a fit in format 1 keeps its whole
#' environment, until [slim()] drops it.
#'
#' @examples
#' fit <- nic_alpha(mpg ~ wt + hp, mtcars, penalty = penalty_lasso())
#' str(fit$problem$penalty)
#' file <- tempfile()
#' saveRDS(fit, file)
#' predict(readRDS(file), mtcars[1:2, ])
#' unlink(file)
#' @name lambdastar-format
NULL

# Raise this, and add a step to `migrations`, when a released format's fields change.
format_version <- 2L

# From the fit that the engine works with to the one that the user holds.
store_fit <- function(fit) {
  if (is_parted(fit$problem)) fit[c("eta", "loo_eta", "hat")] <- NULL
  fit$call <- fit$problem$call <- stored_call(fit$call)
  fit$problem <- store_problem(fit$problem)
  fit
}

# The way back. Every method reads a fit through this, which may be done twice.
# Those that need no rows take a `slim` one too, or at least one that is `parted`.
upgrade_fit <- function(fit, argument = "object", slim = FALSE, parted = slim) {
  if (!inherits(fit, "lambdastar") || is.null(fit$format_version)) {
    bad_input(argument, "must be a fit from lambdastar.")
  }
  if (fit$format_version > format_version) {
    bad_input(
      argument, "has format version ", fit$format_version, ", but this release ",
      "reads up to ", format_version, ". Update lambdastar."
    )
  }
  if (!slim && is_slim(fit)) refuse_slim(argument)
  if (!parted && is_parted(fit$problem)) refuse_parted(argument)
  while (fit$format_version < format_version) fit <- migrations[[fit$format_version]](fit)
  # A stored fit may be read in a session that has not loaded the methods of its `x`.
  if (isS4(fit$problem[["x"]])) loadNamespace("Matrix")
  if (!is.object(fit$problem$model)) fit$problem <- restore_parts(fit$problem)
  fit
}

store_problem <- function(problem) {
  if (is_parted(problem)) problem <- without_link(problem)
  problem$source_call <- stored_call(problem[["source_call"]])
  problem$penalty <- own_columns(problem[["penalty"]], problem$blueprint)
  store_parts(problem)
}

# Of the unlabelled rows that a penalty holds, only the model's columns are its data.
own_columns <- function(penalty, blueprint) {
  if (!is.null(penalty[["members"]])) {
    penalty$members <- lapply(penalty$members, own_columns, blueprint)
  }
  rows <- penalty[["unlabelled"]]
  terms <- blueprint[["terms"]]
  if (!is.null(colnames(rows)) && (!is.null(terms) || all(blueprint$names %in% colnames(rows)))) {
    used <- c(attr(terms, "columns"), unlist(blueprint$argument_columns), blueprint$names)
    if (is.data.frame(rows)) rows <- as.data.frame(rows)
    penalty$unlabelled <- rows[, colnames(rows) %in% used, drop = FALSE]
  }
  penalty
}

# Parts and functions, wherever they are among plain lists.
store_parts <- function(value, copier = new_copier()) {
  if (is.function(value)) {
    return(needed_function(value, copier))
  }
  if (is.object(value)) {
    if (!inherits(value, "lambdastar_part")) {
      return(if (inherits(value, "family")) store_family(value, copier) else value)
    }
    classes <- sub("lambdastar_", "", class(value), fixed = TRUE)
    at <- length(classes) - 1
    value <- c(list(role = classes[[at]], kind = classes[seq_len(at - 1)]), unclass(value))
  }
  for (at in seq_along(value)) {
    entry <- value[[at]]
    if (is.list(entry) || is.function(entry)) value[[at]] <- store_parts(entry, copier)
  }
  value
}

restore_parts <- function(value) {
  for (at in seq_along(value)) {
    entry <- value[[at]]
    if (is.list(entry) && !is.object(entry)) value[[at]] <- restore_parts(entry)
  }
  role <- value[["role"]]
  if (!is.character(role) || !identical(names(value)[1:2], c("role", "kind"))) {
    return(value)
  }
  switch(role[[1]],
    family = if (value$kind == "negbin") {
      negbin_family(value$theta)
    } else {
      stats_family(value$kind, value$link)
    },
    loss = ,
    model = ,
    penalty = ,
    unit = `class<-`(value[-(1:2)], class(new_part(value$kind, role))),
    value
  )
}

stats_families <- c(
  "gaussian", "binomial", "poisson", "Gamma", "inverse.gaussian", "quasibinomial", "quasipoisson"
)
stats_links <- c(
  "identity", "log", "logit", "probit", "cauchit", "cloglog", "sqrt", "inverse", "1/mu^2"
)

made_families <- new.env()

stats_family <- function(name, link) {
  key <- paste(name, link)
  if (is.null(made_families[[key]])) {
    made_families[[key]] <- do.call(getExportedValue("stats", name), list(link))
  }
  made_families[[key]]
}

# A name can lie, since users edit family objects.
store_family <- function(family, copier) {
  if (inherits(family, "lambdastar_negbin_family") &&
    identical(family, negbin_family(family$theta), ignore.environment = TRUE)) {
    return(list(role = "family", kind = "negbin", theta = family$theta))
  }
  name <- family[["family"]]
  link <- family[["link"]]
  if (isTRUE(name %in% stats_families) && isTRUE(link %in% stats_links) &&
    identical(family, stats_family(name, link), ignore.environment = TRUE, ignore.srcref = FALSE)) {
    return(list(role = "family", kind = name, link = link))
  }
  needed_value(family, copier)
}
