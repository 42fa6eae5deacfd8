# What parts need of each other, and the refusal of those that do not fit together.

# Each key, with the words that complete "... needs".
capabilities <- c(
  linear = "a linear predictor",
  one_output = "one linear predictor a row",
  smooth = "a smooth penalty",
  row_sum = "a loss that sums over rows",
  fixed_penalty = "a penalty apart from the data",
  dense = "a dense design",
  evidence = "a marginal likelihood",
  unpenalized_hessian = "a Hessian with no penalty in it",
  theory = "the asymptotic theory",
  distribution = "a distribution for the response",
  stated = "a family with nothing left to estimate",
  design_matrix = "a design matrix",
  single_rows = "single rows to leave out",
  one_step = "one Newton step to be as good as a refit",
  rows = "rows of data",
  tasks = "tasks"
)

# The keys that a part `needs` of the other parts, and those that it `lacks` itself.
part_capabilities <- function(part) UseMethod("part_capabilities")

#' @export
part_capabilities.default <- function(part) NULL

# Every comparison of keys is made here, so a misspelt one is an error and not a silent pass.
unmet_keys <- function(needs, lacks) {
  if (anyNA(capabilities[c(needs, lacks)])) stop("internal error: unknown capability")
  needs[needs %in% lacks]
}

lacks_capability <- function(part, keys) {
  length(unmet_keys(keys, part_capabilities(part)$lacks)) > 0
}

# Something asked of a problem, such as a criterion or standard errors. It takes
# its place beside the parts in check_support().
new_request <- function(label, needs = NULL, lacks = NULL) {
  new_part("request", NULL, label = label, needs = needs, lacks = lacks)
}

#' @export
part_label.lambdastar_request <- function(part) part$label

#' @export
part_capabilities.lambdastar_request <- function(part) part

check_support <- function(parts) {
  declared <- lapply(parts, part_capabilities)
  for (asker in seq_along(parts)) {
    needs <- declared[[asker]]$needs
    for (other in seq_along(parts)[-asker][length(needs) > 0]) {
      unmet <- unmet_keys(needs, declared[[other]]$lacks)
      if (length(unmet) > 0) {
        refuse_setting(parts[[asker]], part_label(parts[[other]]), capabilities[[unmet[[1]]]])
      }
    }
  }
}

check_request <- function(problem, label, needs) {
  check_support(c(list(new_request(label, needs)), problem_parts(problem)))
}

# `need` is in words, so this also serves for one that no part declares, such as an intercept.
refuse_setting <- function(part, setting, need) {
  abort(
    "unsupported", "Cannot combine ", part_label(part), " with ", setting, ": it needs ", need, "."
  )
}
