# Opens fits that earlier releases stored.

# Format 1 held the engine's own parts, and the caller's environment.
from_format_1 <- function(fit) {
  problem <- fit$problem
  blueprint <- problem$blueprint
  terms <- blueprint[["terms"]] %||% attr(problem[["frame"]], "terms")
  problem$blueprint$argument_home <- environment(terms)
  fit$problem <- problem
  fit$format_version <- 2L
  store_fit(fit)
}

# Each takes a stored fit from the format with its number to the next.
migrations <- list(from_format_1)
