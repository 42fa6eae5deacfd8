# The recoding of a factor that is held as codes (design-codes.R). Its block has no `map`, which
# would be as large as the square of the levels, but the products with it are the same.

held_block <- function(blueprint, coding) {
  name <- held_name(blueprint)
  if (length(name) == 0) {
    return(list())
  }
  names <- c(rownames(variable_uses(blueprint)), name)
  from <- which(blueprint$assign == lone_term(blueprint$terms, names, match(name, names)))
  width <- length(from) + (coding == "indicator")
  block <- list(from = from, source = rep(from[[1]], width), coding = coding)
  list(c(block, blueprint$factors[[name]]$held))
}

is_held_block <- function(block) is.null(block[["map"]])

# The next two are symmetric_contrasts() times `values`, and its transpose times `effects`.

to_effects <- function(block, values) {
  if (block$coding == "indicator") {
    return(values)
  }
  j <- seq_len(nrow(values))
  own <- helmert_steps(nrow(values) + 1) * values
  later <- running_sums(own[rev(j), , drop = FALSE])[rev(j), , drop = FALSE]
  rbind(0, j * own) - rbind(later, 0)
}

from_effects <- function(block, effects) {
  if (block$coding == "indicator") {
    return(effects)
  }
  j <- seq_len(nrow(effects) - 1)
  earlier <- running_sums(effects[j, , drop = FALSE])
  helmert_steps(nrow(effects)) * (j * effects[j + 1, , drop = FALSE] - earlier)
}

helmert_steps <- function(count) sqrt((1 - 1 / count) / seq_len(count - 1) / seq(2, count))

running_sums <- function(values) {
  for (j in seq_len(ncol(values))) values[, j] <- cumsum(values[, j])
  values
}

# The levels' weights in the intercept, from which the user's coefficients are measured.
baseline_weights <- function(block) {
  if (block$value != 0) {
    return(rep(1 / block$count, block$count))
  }
  replace(numeric(block$count), block$reference, 1)
}

# The next three apply any block's map, its transpose and its inverse.

map_times <- function(block, values) {
  if (!is_held_block(block)) {
    return(block$map %*% values)
  }
  effects <- to_effects(block, values)
  baseline <- crossprod(baseline_weights(block), effects)
  effects[-block$reference, , drop = FALSE] - rep(baseline, each = block$count - 1)
}

map_crossprod <- function(block, values) {
  if (!is_held_block(block)) {
    return(crossprod(block$map, values))
  }
  from_effects(block, by_level(block, values, 0) - outer(baseline_weights(block), colSums(values)))
}

map_solve <- function(block, values) {
  if (!is_held_block(block)) {
    solution <- qr.coef(qr(block$map), values)
    return(replace(solution, is.na(solution), 0))
  }
  effects <- by_level(block, values, block$value * colSums(values))
  if (block$coding == "indicator") {
    return(effects - rep(effects[block$count, ], each = block$count))
  }
  from_effects(block, effects) / (1 - 1 / block$count)
}

by_level <- function(block, values, reference) {
  effects <- matrix(0, block$count, ncol(values))
  effects[-block$reference, ] <- values
  effects[block$reference, ] <- reference
  effects
}

# The held block comes last in a recoding. Gives that `block`, its `codes`, and the `others`:
# the dense recoded columns.
split_held <- function(recoding, x) {
  last <- length(recoding)
  block <- recoding[[last]]
  others <- seq_len(ncol(x))[-block$from]
  rest <- lapply(recoding[-last], \(other) replace(other, "from", list(match(other$from, others))))
  dense <- as.matrix(x[, others, drop = FALSE])
  list(block = block, codes = held_codes(block, x), others = recode_columns(rest, dense))
}

has_held_block <- function(recoding) {
  length(recoding) > 0 && is_held_block(recoding[[length(recoding)]])
}

# native_columns() of the recoded design. A factor's columns share their spread in the end.
recoded_moments <- function(recoding, x, weights) {
  if (!has_held_block(recoding)) {
    return(native_columns(recode_columns(recoding, x), weights))
  }
  parts <- split_held(recoding, x)
  block <- parts$block
  shares <- rowsum(c(weights, numeric(block$count)), c(parts$codes, seq_len(block$count)))
  shares <- shares / sum(shares)
  own <- list(
    mean = from_effects(block, shares - baseline_weights(block)),
    spread = sqrt(sum(shares * (1 - shares)) / block$count)
  )
  moments <- native_columns(parts$others, weights)
  width <- length(block$source)
  Map(\(old, name) c(old, rep_len(own[[name]] %||% 0, width)), moments, names(moments))
}

# What src/r/parts_predictor.c takes. A lasso gets sparse indicators, and a ridge the codes.
held_spec <- function(coordinates, x) {
  parts <- split_held(coordinates$recoding, x)
  block <- parts$block
  spec <- coordinates[c("columns", "center", "scale", "intercept")]
  own <- spec$columns > ncol(parts$others)
  if (!any(own)) {
    return(c(spec, list(kind = "linear", x = parts$others)))
  }
  # The recoding measures from the user's baseline, and C from zero.
  spec$center[own] <- spec$center[own] + from_effects(block, as.matrix(baseline_weights(block)))
  if (block$coding == "indicator") {
    indicators <- Matrix::sparseMatrix(
      seq_along(parts$codes), parts$codes,
      x = 1, dims = c(nrow(x), block$count)
    )
    return(c(spec, list(kind = "sparse", x = cbind(parts$others, indicators))))
  }
  scale <- spec$scale[own][[1]]
  c(lapply(spec[1:3], `[`, !own), list(
    kind = "factor", x = parts$others, intercept = TRUE, codes = parts$codes,
    shift = spec$center[own] / scale, unit = sqrt(1 - 1 / block$count) / scale
  ))
}
