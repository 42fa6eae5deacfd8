#' Read a blend
#'
#' `print()` gives each member's left-out loss and weight, and says what curves and interactions
#' gained. `summary()` ranks the variables, and `plot()` draws their effects.
#'
#' [predict()][predict.lambdastar], [fitted()][lambdastar-methods], `residuals()`, `update()`,
#' [cross_validate()], [slim()] and [saveRDS()] work as for any fit. broom's `tidy()` has a row for
#' each member. A blend has no standard errors, and only a linear one has `coef()`: use its
#' `members` for those.
#'
#' @section Importance:
#' A variable's importance is the root mean square change of the link when rows exchange their
#' values of it, over \eqn{\sqrt 2}{sqrt(2)}. For an additive effect that is its standard deviation.
#' It is taken on 100 of the fitted rows. A term of the formula is one variable. Of more than 50,
#' those with the largest linear and additive parts are ranked. Correlated variables share their
#' importance.
#'
#' @section Effects:
#' An effect is the mean link of those rows when the variable is set to each value, less its mean
#' over the values drawn. The band is two standard errors on either side, from the members' own and
#' from their disagreement. It takes the weights and relevances as known, and a blend of lassos
#' alone has none. The rug marks the fitted values of the variable. Terms of several numeric
#' columns are not drawn. Where the rug thins out a curve levels off, and the band can miss a truth
#' that does not.
#'
#' @param x,object A blend from [nic_blend()], or its summary.
#' @param digits The number of significant digits.
#' @param most The most variables to show.
#' @param which The names of the variables to draw. By default, the `most` important.
#' @param ... For `plot()`, graphical parameters. Otherwise not used.
#' @return `summary()` has the `importance` of the variables, in order, and the table of `members`.
#'   `plot()` gives, invisibly, a data frame of what it drew.
#' @examples
#' blend <- nic_blend(Ozone ~ ., na.omit(airquality))
#' summary(blend)
#' plot(blend, most = 3)
#' @name lambdastar_blend-methods
NULL

#' @rdname lambdastar_blend-methods
#' @export
print.lambdastar_blend <- function(x, digits = 4, ...) {
  if (is_slim(x)) {
    return(NextMethod())
  }
  blend <- upgrade_fit(x, "x")
  problem <- blend$problem
  number <- number_format(digits)
  print_fields(c(
    Model = describe_model(problem), Data = describe_data(problem),
    Loss = describe_loss(blend, number), Shape = describe_gains(blend)
  ))
  table <- member_table(blend)
  cat("\n")
  print(data.frame(
    weight = sprintf("%.2f", table$weight), "left-out loss" = number(table$loo.loss),
    edf = sprintf("%.1f", table$edf), row.names = table$member, check.names = FALSE
  ))
  invisible(x)
}

member_table <- function(blend) {
  members <- lapply(unname(blend$members), upgrade_fit)
  data.frame(
    member = names(blend$members), weight = unname(blend$weights),
    loo.loss = vapply(members, believable_loss, 1), edf = vapply(members, `[[`, 1, "edf")
  )
}

# Compares the blends of the linear members, of those with the additive ones, and of all.
describe_gains <- function(blend) {
  members <- lapply(Filter(\(fit) is.finite(fit$loo_loss), blend$members), upgrade_fit)
  forms <- vapply(members, member_form, "")
  steps <- intersect(c("linear", "additive", "joint"), forms)
  if (length(steps) < 2 || is.null(blend$rule$members)) {
    return(NULL)
  }
  losses <- vapply(seq_along(steps), function(k) {
    weigh_members(members[forms %in% steps[seq_len(k)]], blend$problem)$loss
  }, 1)
  gains <- round(100 * -diff(losses) / abs(losses[-length(losses)]))
  joint <- if ("additive" %in% steps) "interactions" else "curves and interactions"
  said <- paste(
    c(additive = "curves", joint = joint)[steps[-1]],
    ifelse(!is.na(gains) & gains > 0, paste0("cut the loss by ", gains, "%"), "gain nothing")
  )
  paste(said, collapse = ", and then ")
}

#' @rdname lambdastar_blend-methods
#' @export
summary.lambdastar_blend <- function(object, ...) {
  check_no_dots(...)
  blend <- upgrade_fit(object)
  structure(
    list(importance = variable_importance(blend), members = member_table(blend), fit = object),
    class = "summary.lambdastar_blend"
  )
}

check_most <- function(most) {
  check_numbers(most, "most", "one whole number, 1 or more", \(x) x >= 1 & x == round(x), 1)
}

#' @rdname lambdastar_blend-methods
#' @export
print.summary.lambdastar_blend <- function(x, digits = 4, most = 15, ...) {
  shown <- utils::head(x$importance, check_most(most))
  print(x$fit, digits = digits)
  cat("\nImportance, on the scale of the link:\n")
  print(zapsmall(shown, 3), digits = digits)
  if (length(x$importance) > most) cat("... and", length(x$importance) - most, "more\n")
  invisible(x)
}

#' @rdname lambdastar_blend-methods
#' @export
coef.lambdastar_blend <- function(object, ...) {
  NextMethod() %||% abort(
    "unsupported", "This blend is not linear, so it has no coefficients. Use summary() and ",
    "plot(), or fit it with `members = c(\"ridge\", \"lasso\")`."
  )
}

#' @rdname lambdastar_blend-methods
#' @export
plot.lambdastar_blend <- function(x, which = NULL, most = 6, ...) {
  blend <- upgrade_fit(x, "x")
  variables <- variable_columns(blend$problem$blueprint)
  check_most(most)
  asked <- if (is.null(which)) {
    names(variable_importance(blend))
  } else {
    vapply(which, check_choice, "", names(variables), "which", USE.NAMES = FALSE)
  }
  grids <- lapply(setNames(nm = asked), \(name) effect_grid(blend$problem, name, variables[[name]]))
  grids <- utils::head(grids[lengths(grids) > 0], if (is.null(which)) most else Inf)
  if (length(grids) == 0) bad_input(if (is.null(which)) "x" else "which", "has nothing to draw.")
  effects <- Map(variable_effect, list(blend), variables[names(grids)], grids)
  draw_effects(grids, effects, list(...))
  invisible(do.call(rbind, unname(Map(effect_frame, names(grids), grids, effects))))
}

effect_frame <- function(name, grid, found) {
  frame <- data.frame(
    variable = name, at = grid$at, label = grid$labels %||% NA_character_,
    effect = c(found$effect), error = c(found$error)
  )
  frame$class <- colnames(found$effect)[col(found$effect)]
  frame
}

# All panels share a scale, so that a small effect looks small.
draw_effects <- function(grids, effects, overrides) {
  bands <- lapply(effects, \(found) c(found$effect) + outer(c(found$error), c(-2, 2)))
  ylim <- range(lapply(effects, `[[`, "effect"), bands, finite = TRUE)
  if (length(grids) > 1) {
    old <- graphics::par(mfrow = rev(grDevices::n2mfrow(length(grids))), mar = c(4, 4, 1, 1))
    on.exit(graphics::par(old))
  }
  for (at in seq_along(grids)) {
    draw_effect(names(grids)[[at]], grids[[at]], effects[[at]], ylim, overrides)
  }
}

draw_effect <- function(name, grid, found, ylim, overrides) {
  discrete <- !is.null(grid$labels)
  at <- if (discrete) seq_along(grid$at) else grid$at
  classes <- colnames(found$effect)
  colours <- accents(ncol(found$effect))
  key <- if (!is.null(classes)) legend_above(classes, ylim)
  plot_with(
    overrides, range(at) + discrete * c(-0.5, 0.5), c(0, 0),
    type = "l", lty = 3, col = "grey60", ylim = key$ylim %||% ylim, xlab = name,
    ylab = "effect on the link", xaxt = if (discrete) "n" else "s"
  )
  for (k in seq_along(colours)) {
    effect <- found$effect[, k]
    band <- effect + outer(found$error[, k], c(-2, 2))
    if (discrete) {
      shifted <- at + 0.5 * (k - mean(seq_along(colours))) / length(colours)
      graphics::segments(shifted, band[, 1], shifted, band[, 2], col = colours[[k]])
      graphics::points(shifted, effect, pch = 19, col = colours[[k]])
    } else {
      shade <- grDevices::adjustcolor(colours[[k]], 0.2)
      graphics::polygon(c(at, rev(at)), c(band[, 1], rev(band[, 2])), col = shade, border = NA)
      graphics::lines(at, effect, lwd = 2, col = colours[[k]])
    }
  }
  if (discrete) graphics::axis(1, at, grid$labels) else draw_rug(grid$rug)
  if (!is.null(key)) key$draw(col = colours, lwd = 2)
}

draw_rug <- function(values) {
  marks <- stats::quantile(values, seq(0, 1, length.out = min(length(values), 500)), type = 1)
  graphics::rug(marks, col = "grey40", quiet = TRUE)
}
