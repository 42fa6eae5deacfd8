# The members that nic_blend() fits for itself, all to one problem.

# With relevances to say which columns count, a smoother kernel does best.
relevant_length_scale <- 2

build_members <- function(kinds, problem) {
  members <- list()
  if ("ridge" %in% kinds) {
    members$ridge <- reweighted(fit_member(problem, NULL), problem, NULL)$fit
  }
  if ("lasso" %in% kinds) members$lasso <- fit_member(problem, NULL, penalty_lasso())
  if (any(c("additive", "kernel") %in% kinds)) {
    first <- fit_member(problem, model_additive())
    additive <- reweighted(first, problem, model_additive(), refit = "additive" %in% kinds)
    members$additive <- additive$fit
  }
  if ("kernel" %in% kinds) {
    model <- model_kernel(relevant_length_scale)
    model$relevance <- additive$relevance$columns
    members$kernel <- unlearn_relevance(fit_member(problem, model), additive$relevance)
    members$plain_kernel <- fit_member(problem, model_kernel())
  }
  for (name in names(members)) {
    members[[name]]$rule <- c(member_rule(members[[name]]$problem), member = name)
  }
  members
}

# A good kernel fit to measurements has nearly as many degrees of freedom as rows, and the stable
# choice would hold it too smooth. Classes, counts and survival times can separate, and need it.
member_rule <- function(problem) {
  is_plain <- inherits(problem$model, "lambdastar_kernel") &&
    !lacks_capability(problem$loss, "row_sum") && loss_spec(problem$loss, problem)$events == 0
  tuned_rule(choice = if (is_plain) "min" else "stable")
}

fit_member <- function(problem, model, penalty = penalty_ridge()) {
  problem$model <- read_model(model)
  problem <- prepare_problem(problem, penalty)
  release_basis(problem)
  apply_rule(member_rule(problem), problem)
}

# R would otherwise hold several members' large bases at once.
release_basis <- function(problem) {
  if (as.double(row_count(problem)) * length(problem$model[["names"]]) > batch_entries) gc(FALSE)
}

# The `relevance` that a `first` ridge finds, and the `fit` that is penalized by it.
reweighted <- function(first, problem, model, refit = TRUE) {
  relevance <- learn_relevance(first)
  fit <- if (refit && is.null(relevance)) {
    first
  } else if (refit) {
    penalty <- penalty_ridge(factor = 1 / relevance$columns)
    unlearn_relevance(fit_member(problem, model, penalty), relevance)
  }
  list(fit = fit, relevance = relevance)
}

# A member that is fitted again, as in a fold, learns its relevances again.
as_member <- function(rule, problem) {
  build_members(sub("plain_", "", rule$member, fixed = TRUE), problem)[[rule$member]]
}
