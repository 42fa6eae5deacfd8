# Weighted covariances that are merged across parts, for the defaults that need more of the rows
# than their columns' summaries.

new_spread <- function(x, weights) {
  mean <- colSums(x * weights) / sum(weights)
  centred <- sqrt(weights) * (x - rep(mean, each = nrow(x)))
  list(weight = sum(weights), mean = mean, squares = crossprod(centred))
}

merge_spreads <- function(a, b) {
  if (is.null(a)) {
    return(NULL)
  }
  share <- b$weight / (a$weight + b$weight)
  gap <- b$mean - a$mean
  list(
    weight = a$weight + b$weight, mean = a$mean + share * gap,
    squares = a$squares + b$squares + a$weight * share * tcrossprod(gap)
  )
}

# Of the design's columns. It takes a pass, the first time.
parted_covariance <- function(problem) {
  link <- problem$parted$link
  link$spread <- link$spread %||% run_pass(link, design_spread, merge_spreads)
  link$spread$squares / link$spread$weight
}

design_spread <- function(part, asked) new_spread(part$x, part$weights)

response_spread <- function(rows) {
  if (NCOL(rows$y) == 1) new_spread(cbind(rows$y, rows[["offset"]] %||% 0), rows$weights)
}

# Four made-up rows whose response and offset have these means and covariances.
rows_with_spread <- function(spread) {
  if (is.null(spread)) {
    return(NULL)
  }
  axes <- eigen(spread$squares / spread$weight, symmetric = TRUE)
  steps <- sqrt(2 * pmax(axes$values, 0)) * t(axes$vectors)
  rows <- rbind(steps, -steps) + rep(spread$mean, each = 4)
  list(y = rows[, 1], offset = rows[, 2], weights = rep(1, 4))
}
