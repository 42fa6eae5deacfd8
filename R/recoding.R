# Recodes factors so that no level is special, and a penalty cannot depend on
# which is the reference. A recoding is a list of blocks: the design's columns
# `from`, times `map`, give new columns, of which each belongs to a `term`.

# Both keep the coefficient of a two-level factor as the gap between its levels.
# Orthonormal contrasts suit a penalty that rotation leaves alone; one column for
# each level suits one that only reordering does.
symmetric_contrasts <- function(count, coding) {
  if (count < 2) {
    return(matrix(0))
  }
  if (coding == "indicator" && count > 2) {
    return(diag(count))
  }
  helmert_basis(count) * sqrt(1 - 1 / count)
}

# Orthonormal columns, each of which sums to zero.
helmert_basis <- function(count) {
  helmert <- contr.helmert(count)
  helmert / rep(sqrt(colSums(helmert^2)), each = count)
}

find_recoding <- function(blueprint, coding, intercept) {
  if (coding == "given" || length(blueprint$factors) == 0) {
    return(list())
  }
  uses <- variable_uses(blueprint)
  families <- term_families(uses, blueprint$factors, intercept)
  lone <- intercept & vapply(families, \(terms) sum(uses[, terms]) == 1, NA)
  alone <- c(lone_factors(as.integer(families[lone]), uses), bare_factors(blueprint))
  alone <- alone[!names(alone) %in% held_name(blueprint)]
  columns <- split(seq_along(blueprint$assign), factor(blueprint$assign, seq_len(max(alone, 0))))
  blocks <- c(
    Map(main_effect_block, alone, blueprint$factors[names(alone)], columns[alone], coding),
    if (!all(lone)) grid_blocks(families[!lone], blueprint, uses, coding, intercept)
  )
  unname(blocks[lengths(blocks) > 0])
}

# Both give terms' numbers, named by their factors.
lone_factors <- function(terms, uses) {
  setNames(terms, vapply(terms, \(term) rownames(uses)[uses[, term]], ""))
}

bare_factors <- function(blueprint) {
  terms <- bare_term_numbers(blueprint$terms)
  terms[level_counts(blueprint$factors[names(terms)]) > 2]
}

# A factor that interacts with nothing is coded by its contrast matrix alone.
main_effect_block <- function(term, factor, columns, coding) {
  given <- contrasts(code_factor(character(), factor))
  wanted <- symmetric_contrasts(nrow(given), coding)
  solve_block(given, wanted, columns, rep(term, ncol(wanted)), TRUE)
}

grid_blocks <- function(families, blueprint, uses, coding, intercept) {
  uses <- uses[, unlist(families), drop = FALSE]
  # The other factors stay at one level throughout the grid.
  idle <- !names(blueprint$factors) %in% rownames(uses)[rowSums(uses) > 0]
  blueprint$factors[idle] <- lapply(blueprint$factors[idle], function(factor) {
    levels <- utils::head(factor$levels, 2)
    list(levels = levels, contrasts = symmetric_contrasts(length(levels), coding))
  })
  grid <- term_grid(blueprint, uses)
  given <- code_frame(blueprint, grid$frame, "data")
  blueprint$factors <- lapply(blueprint$factors, function(factor) {
    factor$contrasts <- symmetric_contrasts(length(factor$levels), coding)
    factor
  })
  wanted <- code_frame(blueprint, grid$frame, "data")
  lapply(families, function(terms) {
    rows <- unlist(families)[grid$term] %in% terms
    from <- attr(given, "assign") %in% terms
    to <- attr(wanted, "assign") %in% terms
    solve_block(
      given[rows, from, drop = FALSE], wanted[rows, to, drop = FALSE],
      which(blueprint$assign %in% terms), attr(wanted, "assign")[to], intercept
    )
  })
}

# Variables by terms, with the model frame's names.
variable_uses <- function(blueprint) {
  terms <- blueprint$terms
  uses <- attr(terms, "factors") > 0
  rownames(uses) <- names(attr(terms, "dataClasses"))[seq_len(nrow(uses))]
  uses
}

# Terms with a factor, and their margins, grouped where they share a variable.
term_families <- function(uses, factors, intercept) {
  counts <- level_counts(factors)
  has <- function(names) colSums(uses[rownames(uses) %in% names, , drop = FALSE]) > 0
  order <- colSums(uses)
  plain <- intercept & order == 1 & !has(names(counts)[counts > 2])
  families <- list()
  for (term in which(has(names(counts)) & !plain)) {
    members <- which(colSums(uses[uses[, term], , drop = FALSE]) == order)
    joins <- vapply(families, \(family) any(members %in% family), NA) | !intercept
    families <- c(families[!joins], list(union(unlist(families[joins]), members)))
  }
  families
}

# A model frame that tells all these terms' columns apart: for each term, every
# combination of its variables' values, with the others at their first. A numeric
# variable takes zero and each unit vector.
term_grid <- function(blueprint, uses) {
  names <- rownames(uses)
  levels <- lapply(blueprint$factors, `[[`, "levels")
  counts <- c(lengths(levels), blueprint$widths + 1L)[names]
  cells <- lapply(seq_len(ncol(uses)), function(term) {
    inside <- which(uses[, term])
    cell <- matrix(1L, prod(counts[inside]), length(names))
    cell[, inside] <- arrayInd(seq_len(nrow(cell)), counts[inside])
    cell
  })
  codes <- do.call(rbind, cells)
  columns <- lapply(seq_along(names), function(j) {
    width <- max(counts[[j]] - 1L, 1L, na.rm = TRUE)
    levels[[names[[j]]]][codes[, j]] %||% rbind(0, diag(width))[codes[, j], ]
  })
  attributes(columns) <- list(
    names = names, class = "data.frame", row.names = seq_len(nrow(codes)),
    terms = blueprint$terms
  )
  list(frame = columns, term = rep(seq_along(cells), vapply(cells, nrow, 1L)))
}

# NULL if the codings span different spaces, as when a margin is left out of the
# formula. The model itself then depends on the reference level.
solve_block <- function(given, wanted, from, term, intercept) {
  fit <- .lm.fit(cbind(if (intercept) 1, given), wanted)
  if (max(abs(fit$residuals)) > 1e-8) {
    return(NULL)
  }
  map <- matrix(fit$coefficients, ncol = ncol(wanted))
  map[row(map) > fit$rank | abs(map) < 1e-12] <- 0
  unpivoted <- match(seq_along(from) + intercept, fit$pivot)
  list(from = from, map = map[unpivoted, , drop = FALSE], term = term)
}

recoded_from <- function(recoding) unlist(lapply(recoding, `[[`, "from"))

# The columns that no block touches come first, and then each block's.
recode_columns <- function(recoding, x) {
  if (length(recoding) == 0) {
    return(x)
  }
  blocks <- lapply(recoding, \(block) x[, block$from, drop = FALSE] %*% block$map)
  do.call(cbind, c(list(x[, -recoded_from(recoding), drop = FALSE]), blocks))
}

# Carries the rows of `values` across a recoding, `forward` from the design's p
# columns or back to them. `move(block, rows)` does so for one block.
across_recoding <- function(recoding, values, p, forward, move) {
  if (length(recoding) == 0) {
    return(values)
  }
  plain <- seq_len(p)[-recoded_from(recoding)]
  widths <- vapply(recoding, \(block) ncol(block[["map"]]) %||% length(block$source), 1L)
  ends <- length(plain) + cumsum(widths)
  out <- matrix(0, if (forward) max(ends) else p, ncol(values))
  sides <- function(design, recoded) {
    if (forward) list(design, recoded) else list(recoded, design)
  }
  at <- sides(plain, seq_along(plain))
  out[at[[2]], ] <- values[at[[1]], ]
  for (b in seq_along(recoding)) {
    at <- sides(recoding[[b]]$from, ends[[b]] - widths[[b]] + seq_len(widths[[b]]))
    out[at[[2]], ] <- move(recoding[[b]], values[at[[1]], , drop = FALSE])
  }
  out
}
