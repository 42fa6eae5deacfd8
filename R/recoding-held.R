# The recoding of a factor that is held as codes (design-codes.R). Its block has no `map`, which
# would be as large as the square of the levels, but the products with it are the same.

held_block <- function(blueprint) {
  name <- held_name(blueprint)
  if (length(name) == 0) {
    return(list())
  }
  names <- c(rownames(variable_uses(blueprint)), name)
  from <- which(blueprint$assign == lone_term(blueprint$terms, names, match(name, names)))
  block <- list(from = from, source = rep(from[[1]], length(from)))
  list(c(block, blueprint$factors[[name]]$held))
}

is_held_block <- function(block) is.null(block[["map"]])

# The next two are symmetric_contrasts() times `values`, and its transpose times `effects`.

helmert_expand <- function(values) {
  j <- seq_len(nrow(values))
  own <- helmert_steps(nrow(values) + 1) * values
  later <- running_sums(own[rev(j), , drop = FALSE])[rev(j), , drop = FALSE]
  rbind(0, j * own) - rbind(later, 0)
}

helmert_reduce <- function(effects) {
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
  effects <- helmert_expand(values)
  baseline <- crossprod(baseline_weights(block), effects)
  effects[-block$reference, , drop = FALSE] - rep(baseline, each = nrow(values))
}

map_crossprod <- function(block, values) {
  if (!is_held_block(block)) {
    return(crossprod(block$map, values))
  }
  helmert_reduce(by_level(block, values, 0) - outer(baseline_weights(block), colSums(values)))
}

map_solve <- function(block, values) {
  if (!is_held_block(block)) {
    solution <- qr.coef(qr(block$map), values)
    return(replace(solution, is.na(solution), 0))
  }
  helmert_reduce(by_level(block, values, block$value * colSums(values))) / (1 - 1 / block$count)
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
    mean = helmert_reduce(shares - baseline_weights(block)),
    spread = sqrt(sum(shares * (1 - shares)) / block$count)
  )
  moments <- native_columns(parts$others, weights)
  Map(\(old, name) c(old, rep_len(own[[name]] %||% 0, block$count - 1)), moments, names(moments))
}

# What read_factor() in src/r/parts_predictor.c takes. Rows of one level leave a plain design.
held_spec <- function(coordinates, x) {
  parts <- split_held(coordinates$recoding, x)
  own <- coordinates$columns > ncol(parts$others)
  spec <- c(
    list(kind = "linear", x = parts$others, intercept = TRUE),
    lapply(coordinates[c("columns", "center", "scale")], `[`, !own)
  )
  if (!any(own)) {
    return(spec)
  }
  scale <- coordinates$scale[own][[1]]
  center <- coordinates$center[own] + helmert_reduce(as.matrix(baseline_weights(parts$block)))
  unit <- sqrt(1 - 1 / parts$block$count) / scale
  c(replace(spec, "kind", "factor"), list(codes = parts$codes, shift = center / scale, unit = unit))
}
