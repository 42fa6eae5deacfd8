# The scale by which a penalty weighs each column's coefficient.

# A column is scaled as if it had at least this many entries.
assumed_entries <- 20

read_standardize <- function(standardize) {
  if (identical(standardize, "sd") || isTRUE(standardize) || isFALSE(standardize)) {
    return(unname(standardize))
  }
  bad_input("standardize", "must be TRUE, FALSE or \"sd\".")
}

# From native_columns() and each column's `source`. A constant column has the scale 0.
column_scales <- function(problem, summary, source, centred) {
  spread <- summary$spread
  if (!centred) spread <- Mod(complex(real = summary$mean, imaginary = spread))
  shared <- anyDuplicated(source) > 0
  if (isTRUE(problem$standardize) && any(summary$share > 0)) {
    rare <- which(summary$share > 0 & !source %in% source[duplicated(source)])
    least <- least_scales(lapply(summary, `[`, rare), observation_count(problem))
    spread[rare] <- pmax(spread[rare], least)
  }
  if (shared) pool_spreads(spread, source) else spread
}

# Dividing by the standard deviation would give a column with a few small entries a huge
# coefficient, which leaving rows out at fixed scales cannot see.
least_scales <- function(summary, n) {
  size <- shrunken_sizes(summary$size, summary$scatter, pmax(summary$share * n, 1))
  size * min(1 / 2, sqrt(assumed_entries / n))
}

# A few entries say little of the next one's size. So where entries vary, a column's log size is
# drawn towards those of like columns, as a random effect is. A lone 1 is taken for an indicator.
shrunken_sizes <- function(size, scatter, count) {
  like <- scatter > 0 | (count < 1.5 & abs(size - 1) > 1e-9)
  if (sum(like) < 2 || !any(scatter > 0)) {
    return(size)
  }
  logs <- log(size[like])
  noise <- sum(scatter * count) / max(sum(count[scatter > 0] - 1), 1) / count[like]
  between <- max(stats::var(logs) - mean(noise), 0)
  centre <- stats::weighted.mean(logs, 1 / (between + noise))
  replace(size, like, exp(centre + (logs - centre) * between / (between + noise)))
}

# The columns of a term with a factor share one scale, which reordering the levels cannot change.
pool_spreads <- function(spread, source) {
  pool <- match(source, unique(source))
  sqrt(rowsum(spread^2, pool, reorder = FALSE) / tabulate(pool))[pool]
}
