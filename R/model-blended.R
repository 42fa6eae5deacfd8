# The model of a blend, whose eta is the weighted mean of its members'. Through it, whatever works
# from a fit's eta works for a blend. It has no parameters, so the rest is refused.

blended_model <- function(recipes = NULL) new_part("blended", "model", recipes = recipes)

is_blend <- function(fit) inherits(fit, "lambdastar_blend")

#' @export
part_label.lambdastar_blended <- function(part) "a blend"

#' @export
part_capabilities.lambdastar_blended <- function(part) list(lacks = c("tasks", "theory"))

#' @export
prepare_model.lambdastar_blended <- function(model, problem) model

#' @export
model_baseline.lambdastar_blended <- function(model, problem) linear_baseline(problem)

#' @export
model_newdata.lambdastar_blended <- function(model, blueprint, newdata) {
  if (is.null(blueprint[["sources"]])) {
    return(NextMethod())
  }
  coded <- lapply(blueprint$sources, function(source) {
    source$blueprint$unseen <- blueprint[["unseen"]]
    rows <- replay_design(source$blueprint, newdata)
    rows$x <- rows$x[, source$columns, drop = FALSE]
    rows
  })
  replace(coded[[1]], "x", list(do.call(cbind, lapply(coded, `[[`, "x"))))
}

#' @export
model_eta.lambdastar_blended <- function(model, fit, rows) {
  x <- if (is.null(fit$bounds)) rows$x else near_columns(rows$x, fit$problem$blueprint$ranges)
  used <- names(which(fit$weights > 0))
  weighted_sum(lapply(used, member_eta, fit, x), fit$weights[used])
}

member_rows <- function(name, blend, x) {
  columns <- blend$problem$model$recipes[[name]]$columns
  list(x = if (is.null(columns)) x else x[, columns, drop = FALSE])
}

member_eta <- function(name, blend, x) {
  member <- upgrade_fit(blend$members[[name]], slim = TRUE)
  eta <- row_eta(member, member_rows(name, blend, x))
  common_eta(member, eta, blend$problem, blend$bounds[[name]])
}

# How far a bounded blend extrapolates, in widths of the fitted range. Columns get more room, since
# holding only some of a collinear set back would upset coefficients that cancel.
column_margin <- 1
link_margin <- 0.5

# An infinite value is left to be refused.
near_columns <- function(x, ranges) {
  new <- native_ranges(x)
  margin <- column_margin * (ranges$greatest - ranges$least)
  least <- ranges$least - margin
  greatest <- ranges$greatest + margin
  for (j in which(new$least < least | new$greatest > greatest)) {
    x[, j] <- ifelse(is.finite(x[, j]), pmin(pmax(x[, j], least[[j]]), greatest[[j]]), x[, j])
  }
  x
}

member_link <- function(member, eta) as.matrix(loss_predict(member$problem$loss, eta, "link"))

# Two rows, with a column for each class.
member_bounds <- function(member) {
  ends <- native_ranges(member_link(member, member$eta - own_offset(member$problem)))
  margin <- link_margin * (ends$greatest - ends$least)
  rbind(ends$least - margin, ends$greatest + margin)
}

# A member's eta within its `bounds`, and with classes in the basis of the blend's `problem`.
common_eta <- function(member, eta, problem, bounds = NULL) {
  link <- unname(member_link(member, eta))
  if (!is.null(bounds)) {
    link[!is.finite(link)] <- NA
    link[] <- pmin(pmax(link, bounds[1, col(link)]), bounds[2, col(link)])
  }
  basis <- problem$loss[["basis"]]
  if (!is.null(basis)) link %*% basis else if (ncol(link) > 1) link else c(link)
}

refuse_blend <- function(...) {
  abort(
    "unsupported", "A blend has no parameters of its own, and so no standard errors or paths. ",
    "Use one of its `members`, or nic_alpha()."
  )
}

#' @export
predictor_spec.lambdastar_blended <- function(model, problem) refuse_blend()

#' @export
model_start.lambdastar_blended <- function(model, problem) refuse_blend()

#' @export
model_map.lambdastar_blended <- function(model, theta) refuse_blend()

#' @export
model_map_dual.lambdastar_blended <- function(model, values) refuse_blend()

#' @export
model_gradients.lambdastar_blended <- function(model, fit, rows) refuse_blend()

# The members share the blend's blueprint, so they keep every column.
slim_blend <- function(fit) {
  kept <- without_rows(fit)
  kept[c("weights", "bounds")] <- fit[c("weights", "bounds")]
  kept$members <- lapply(fit$members, function(member) {
    member <- without_rows(upgrade_fit(member))
    member$problem$blueprint <- member$baseline <- NULL
    replace(member, "problem", list(store_parts(member$problem)))
  })
  problem <- kept$problem
  problem$model <- blended_model(lapply(problem$model$recipes, `[`, "columns"))
  for (at in seq_along(problem$blueprint[["sources"]])) {
    problem$blueprint$sources[[at]] <- with_least_homes(problem$blueprint$sources[[at]])
  }
  kept$problem <- problem
  structure(kept, class = c("lambdastar_blend", class(kept)))
}
