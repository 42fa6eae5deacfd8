# The second pass, which finds the columns' summaries, and with them the sums at the start. A part
# cannot yet know the coordinates, so it uses its own, and the sums are carried across.

# As native_columns() would give for all the rows, once recoded.
summarize_parts <- function(problem, recoding) {
  link <- problem$parted$link
  asked <- list(
    recoding = recoding, model = problem$model, loss = problem$loss,
    intercept = problem$intercept, level = loss_start(problem$loss, problem)$intercept,
    control = problem$control, whole = whole_spec(problem)
  )
  found <- run_pass(link, summarize_part, merge_summaries, asked)
  link$starts <- c(link$starts, list(list(key = start_key(problem, recoding), sums = found$start)))
  link$ranges <- with_margins(found$ranges)
  finish_summary(found)
}

# A fit's theory may be asked about penalties with other codings, all on one link.
start_key <- function(problem, recoding) list(recoding, problem$loss[["basis"]])

start_sums <- function(problem) {
  key <- start_key(problem, problem$model$coordinates$recoding)
  Find(\(start) identical(start$key, key), problem$parted$link$starts)$sums
}

summarize_part <- function(part, asked) {
  x <- recode_columns(asked$recoding, part$x)
  summary <- native_columns(x, part$weights)
  if (!all(is.finite(summary$spread))) refuse_values(c(part, part$job["blueprint"]))
  ranges <- native_ranges(part$x)
  list(
    weight = sum(part$weights), rows = nrow(x), mean = summary$mean, spread = summary$spread,
    tally = native_tallies(x, part$weights), ranges = ranges,
    start = sums_at_start(part, summary, asked)
  )
}

sums_at_start <- function(part, summary, asked) {
  size <- pmax(abs(summary$mean) * !asked$intercept, summary$spread)
  # A constant column needs a size too, since it may vary between parts.
  size[size == 0] <- abs(summary$mean[size == 0])
  coordinates <- list(
    intercept = asked$intercept, recoding = asked$recoding, columns = seq_along(size),
    center = summary$mean * asked$intercept, scale = replace(size, size == 0, 1)
  )
  start <- matrix(0, coordinate_count(coordinates), length(asked$level))
  if (asked$intercept) start[1, ] <- asked$level
  asked$model$coordinates <- coordinates
  asked$model$basis <- asked$loss[["basis"]]
  asked$penalties <- list(list(kind = "ridge", diagonal = numeric(length(start))))
  pass <- list(lambdas = matrix(0, 0, 1), thetas = matrix(start), baseline = c(start))
  c(coordinates, list(sums = sum_part(part, c(asked, list(pass = pass)))))
}

# The same sums, for other centres and scales of some of the same columns.
carry_sums <- function(from, to) {
  at <- to$columns
  map <- diag(from$scale, length(from$scale))[at, , drop = FALSE]
  if (from$intercept) {
    map <- rbind(c(1, numeric(ncol(map))), cbind(from$center[at] - to$center, map))
  }
  map <- map / c(if (from$intercept) 1, to$scale)
  totals <- seq_len(totals_count)
  # After the totals come m (2 m + 1) numbers.
  m <- round((sqrt(8 * (length(from$sums) - totals_count) + 1) - 1) / 4)
  map <- kronecker(diag(m / max(ncol(map), 1)), map)
  sums <- map %*% matrix(from$sums[-totals], m, 2 * m + 1)
  square <- \(first) tcrossprod(sums[, first + seq_len(m), drop = FALSE], map)
  c(from$sums[totals], sums[, 1], square(1), square(1 + m))
}

merge_summaries <- function(a, b) {
  weight <- a$weight + b$weight
  share <- b$weight / weight
  gap <- b$mean - a$mean
  start <- replace(a$start, "scale", list(pmax(a$start$scale, b$start$scale)))
  start$sums <- carry_sums(a$start, start) + carry_sums(b$start, start)
  size <- pmax(a$spread, b$spread, abs(gap), .Machine$double.xmin)
  variance <- (1 - share) * (a$spread / size)^2 + share * (b$spread / size)^2 +
    share * (1 - share) * (gap / size)^2
  list(
    weight = weight, rows = a$rows + b$rows, mean = a$mean + share * gap,
    spread = size * sqrt(variance), start = start,
    tally = merge_tallies(a$tally, b$tally, a$weight, b$weight),
    ranges = list(
      least = pmin(a$ranges$least, b$ranges$least),
      greatest = pmax(a$ranges$greatest, b$ranges$greatest),
      mean = (a$rows * a$ranges$mean + b$rows * b$ranges$mean) / (a$rows + b$rows),
      entries = a$ranges$entries + b$ranges$entries
    )
  )
}

merge_tallies <- function(a, b, a_weight, b_weight) {
  least <- pmin(a$least, b$least)
  greatest <- pmax(a$greatest, b$greatest)
  inside <- \(value) value > least & value < greatest
  between <- function(tally, weight) {
    at_greatest <- (weight - tally$at_least - tally$between) * (tally$greatest > tally$least)
    tally$between + inside(tally$least) * tally$at_least + inside(tally$greatest) * at_greatest
  }
  weight <- a$weight + b$weight
  share <- ifelse(weight > 0, b$weight / weight, 0)
  gap <- b$log - a$log
  list(
    least = least, greatest = greatest,
    at_least = (a$least == least) * a$at_least + (b$least == least) * b$at_least,
    between = between(a, a_weight) + between(b, b_weight), weight = weight,
    log = a$log + share * gap,
    log_squares = a$log_squares + b$log_squares + a$weight * share * gap^2
  )
}

# The fields of src/design/dense.h.
finish_summary <- function(found) {
  tally <- found$tally
  rounding <- 8 * .Machine$double.eps
  varies <- tally$greatest - tally$least > rounding * abs(tally$least)
  is_pair <- tally$between == 0
  low <- tally$at_least / found$weight
  share <- ifelse(is_pair, pmin(low, 1 - low), tally$weight / found$weight)
  share[!varies | share > 0.5 + rounding * found$rows] <- 0
  base <- ifelse(is_pair, ifelse(low >= 0.5, tally$least, tally$greatest), 0)
  size <- Mod(complex(real = found$spread, imaginary = found$mean - base)) / sqrt(share)
  list(
    mean = found$mean, spread = found$spread * varies, share = share,
    size = replace(size, share == 0, 0),
    scatter = ifelse(share > 0 & !is_pair, tally$log_squares / tally$weight, 0)
  )
}
