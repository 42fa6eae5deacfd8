# Opens fits that earlier releases stored.

# Format 1 held the engine's own parts, and found an offset's variables where the formula's were.
from_format_1 <- function(fit) {
  terms <- fit$problem$blueprint[["terms"]] %||% attr(fit$problem[["frame"]], "terms")
  if (!is.null(terms)) fit$problem$blueprint$argument_home <- environment(terms)
  fit$format_version <- 2L
  store_fit(fit)
}

# Each takes a stored fit from the format with its number to the next.
migrations <- list(from_format_1)
