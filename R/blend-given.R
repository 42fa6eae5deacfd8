# A blend of the user's own fits. Its problem has all their columns, and a recipe for each fit.

blend_given_fits <- function(members, call) {
  labels <- names(members)
  if (is.object(members) || length(setdiff(labels, c("", NA))) < max(length(members), 1)) {
    bad_input("members", "must be a list of fits, each with a name of its own.")
  }
  members <- Map(read_given_fit, members, paste0("members$", labels))
  for (name in labels[-1]) check_same_rows(members[[name]]$problem, members[[1]]$problem, name)
  problem <- joint_problem(members)
  problem$call <- call
  fit <- within_memory(new_blend(members, problem))
  fit$rule <- list(kind = "blend")
  fit$call <- call
  store_fit(fit)
}

read_given_fit <- function(fit, argument) {
  fit <- upgrade_fit(fit, argument)
  if (is_blend(fit)) bad_input(argument, "is a blend. Give its `members` instead.")
  check_blendable(fit$problem)
  if (is.data.frame(fit$problem$x)) {
    refuse_setting(blended_model(), part_label(fit$problem$model), "a design matrix")
  }
  fit$problem <- without_codes(fit$problem)
  fit
}

check_same_rows <- function(own, first, name) {
  facts <- function(problem) {
    list(
      "rows" = list(row_count(problem), problem$weightless$at, c(unname(problem$na.action))),
      "responses" = unname(problem$y), "weights" = problem$weights, "offsets" = problem$offset,
      "clusters" = group_codes(problem[["cluster"]]), "families" = part_label(problem$loss),
      "links" = problem$loss[["family"]]$link, "classes" = problem$loss[["classes"]]
    )
  }
  is_same <- \(a, b) isTRUE(all.equal(a, b, check.attributes = FALSE))
  same <- mapply(is_same, facts(own), facts(first))
  if (!all(same)) {
    bad_input(
      "members", "must be fits to the same data, but ", quoted(name),
      " and the first differ in their ", names(which(!same))[[1]], "."
    )
  }
}

joint_problem <- function(members) {
  problems <- lapply(members, `[[`, "problem")
  problem <- problems[[1]]
  problem$intercept <- any(vapply(problems, `[[`, NA, "intercept"))
  columns <- list()
  for (name in names(members)) {
    own <- problems[[name]]
    at <- shared_columns(own, problem)
    added <- which(is.na(at))
    columns[[name]] <- replace(at, added, ncol(problem$x) + seq_along(added))
    if (length(added) > 0) problem <- with_more_columns(problem, own, added)
  }
  problem$model <- blended_model(recipes = Map(function(fit, columns) {
    own <- fit$problem[c("model", "penalty", "blueprint", "intercept", "standardize", "control")]
    list(own = own, rule = fit$rule, columns = columns)
  }, members, columns))
  problem
}

# Where the `joint` problem has each column already, by its name and its values.
shared_columns <- function(own, joint) {
  at <- match(own$blueprint$names, joint$blueprint$names)
  same <- vapply(seq_along(at), \(j) !is.na(at[[j]]) && all(own$x[, j] == joint$x[, at[[j]]]), NA)
  replace(at, !same | duplicated(at), NA)
}

# The blueprint's `sources` code new rows: each is a blueprint, and the columns taken from it.
with_more_columns <- function(problem, own, added) {
  blueprint <- problem$blueprint
  first <- list(blueprint = blueprint, columns = seq_len(ncol(problem$x)))
  blueprint$sources <- c(
    blueprint[["sources"]] %||% list(first),
    list(list(blueprint = own$blueprint, columns = added))
  )
  blueprint$names <- make.unique(c(blueprint$names, own$blueprint$names[added]))
  if (!is.null(blueprint$assign)) blueprint$assign <- c(blueprint$assign, rep(NA, length(added)))
  problem$x <- cbind(problem$x, own$x[, added, drop = FALSE])
  if (!is.null(problem$weightless)) {
    problem$weightless$x <- cbind(problem$weightless$x, own$weightless$x[, added, drop = FALSE])
  }
  blueprint$ranges <- usual_ranges(problem$x)
  replace(problem, "blueprint", list(blueprint))
}

refit_given <- function(problem) {
  lapply(problem$model$recipes, function(recipe) {
    recipe$own$control$progress <- problem$control$progress
    problem[names(recipe$own)] <- recipe$own
    problem$x <- problem$x[, recipe$columns, drop = FALSE]
    apply_rule(recipe$rule, prepare_problem(problem))
  })
}
