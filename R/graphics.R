# What all our plots share.

# Distinct under the common kinds of colour blindness.
accents <- function(count) {
  palette <- grDevices::palette.colors(9, "Okabe-Ito")[c(7, 6, 4, 8, 2, 3, 9, 1)]
  unname(rep_len(palette, count))
}

# The lines of the margin on which an axis has its title and its labels. A title with a superscript
# is clipped at R's usual line.
axis_lines <- c(2.7, 0.6, 0)

# plot(x, y, ...), where the user's `overrides` win over our settings.
plot_with <- function(overrides, x, y, ...) {
  ticks <- format(pretty(list(...)$ylim %||% y[is.finite(y)]), trim = TRUE)
  room <- (axis_lines[[1]] - axis_lines[[2]] - 0.1) * graphics::par("csi")
  # Labels that would run into the axis title are turned to lie along the axis.
  upright <- all(graphics::strwidth(ticks, "inches") <= room)
  settings <- list(..., las = as.integer(upright), bty = "l", mgp = axis_lines, tcl = -0.3)
  do.call(graphics::plot, c(list(x, y), utils::modifyList(settings, overrides)), quote = TRUE)
}

# An axis with evenly thinned labels, so that none touch and none leaves the figure.
draw_axis <- function(side, at, labels) {
  centre <- graphics::grconvertX(at, "user", "inches")
  half <- graphics::strwidth(labels, "inches") / 2
  edges <- graphics::grconvertX(0:1, "nfc", "inches")
  shown <- which(centre - half >= edges[[1]] & centre + half <= edges[[2]])
  for (step in seq_along(shown)) {
    kept <- shown[seq(1, length(shown), step)]
    gaps <- abs(diff(centre[kept])) - half[kept[-1]] - half[kept[-length(kept)]]
    if (all(gaps > graphics::strwidth("m", "inches"))) break
  }
  if (length(shown) > 0) {
    graphics::axis(side, at, FALSE, tcl = -0.3)
    graphics::axis(side, at[kept], labels[kept], tick = FALSE, mgp = axis_lines, las = 1)
  }
}

tick_labels <- function(ticks) vapply(ticks, format, "", scientific = 1)

# A legend that covers no data: `ylim` raised to make room for it, and a function to draw it.
legend_above <- function(labels, ylim, cex = 0.8) {
  region <- graphics::par("pin")
  letter <- graphics::par("cin") * graphics::par("cex") * cex
  entry <- max(graphics::strwidth(labels, "inches", cex = cex)) + 2.5 * letter[[1]]
  rows <- ceiling(length(labels) / max(floor(0.95 * region[[1]] / entry), 1))
  share <- min((rows + 1) * letter[[2]] / region[[2]] + 0.03, 0.6)
  list(
    ylim = ylim + c(0, diff(ylim) * share / (1 - share)),
    draw = function(...) {
      graphics::legend(
        "top", labels,
        ncol = ceiling(length(labels) / rows), cex = cex, seg.len = 1, x.intersp = 0.5,
        bg = "white", box.lty = 0, ...
      )
    }
  )
}

# Draws each panel, a function of no arguments, up to three abreast. Gives their values.
draw_panels <- function(panels) {
  if (length(panels) > 1) {
    rows <- ceiling(length(panels) / 3)
    old <- graphics::par(mfrow = c(rows, ceiling(length(panels) / rows)))
    on.exit(graphics::par(old))
  }
  invisible(lapply(panels, \(panel) panel()))
}

# An opaque tint, since not every device can draw a transparent one. Gaps break the band.
draw_band <- function(x, lower, upper, colour) {
  tint <- grDevices::colorRampPalette(c("white", colour))(6)[[2]]
  known <- is.finite(lower + upper)
  for (at in split(which(known), cumsum(!known)[known])) {
    graphics::polygon(c(x[at], rev(x[at])), c(lower[at], rev(upper[at])), col = tint, border = NA)
  }
}

# A line over the plot, in letters small enough to fit.
note_above <- function(text, line = 0.3) {
  size <- min(0.9, graphics::par("pin")[[1]] / graphics::strwidth(text, "inches"))
  graphics::mtext(text, line = line, cex = size * graphics::par("cex"))
}

# Runs `draw(rows)` with room for the labels, the first at the top, and adds them.
with_labelled_rows <- function(labels, draw) {
  labels <- strtrim(labels, 18)
  margins <- graphics::par("mai")
  margins[[2]] <- max(graphics::strwidth(labels, "inches")) + 0.35
  old <- graphics::par(mai = margins)
  on.exit(graphics::par(old))
  rows <- rev(seq_along(labels))
  draw(rows)
  graphics::axis(2, rows, labels, las = 1, tick = FALSE)
}

# The named panels that the user asked for, or all of them.
choose_panels <- function(panels, which) {
  if (is.null(which)) {
    return(panels)
  }
  if (is.numeric(which)) which <- names(panels)[which]
  panels[vapply(which, check_choice, "", names(panels), "which")]
}
