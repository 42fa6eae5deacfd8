# A problem is made of parts: a loss, a model, a penalty, a unit that is left out,
# and the storage of x. A part is a classed list of plain data, so that a stored fit
# holds no code of ours. This file has what all parts share.

new_part <- function(kind, role, ...) {
  part <- list(...)
  class(part) <- paste0("lambdastar_", c(kind, role, "part"))
  part
}

# A few words for messages and for print().
part_label <- function(part) UseMethod("part_label")

#' @export
print.lambdastar_part <- function(x, ...) {
  cat("<lambdastar: ", part_label(x), ">\n", sep = "")
  invisible(x)
}

problem_parts <- function(problem) {
  c(problem[c("loss", "model", "penalty", "unit")], list(storage = storage_part(problem)))
}
