# Columns a to d, of which a acts through a curve, and b and c through their product.
curved_rows <- function(n, seed = 1, curve = 1, product = 0) {
  set.seed(seed)
  rows <- data.frame(a = rnorm(n), b = rnorm(n), c = rnorm(n), d = rnorm(n))
  rows$g <- factor(rep_len(c("u", "v", "w"), n))
  rows$eta <- curve * 2 * cos(1.5 * rows$a) + rows$b + product * rows$b * rows$c + (rows$g == "v")
  rows$y <- rows$eta + rnorm(n, sd = 0.5)
  rows
}

curved_formula <- y ~ a + b + c + d + g

# The clipped columns of ?model_additive, from their definition.
clipped_by_hand <- function(x, new = x) {
  vapply(seq_len(ncol(x)), function(j) {
    spread <- max(IQR(x[, j]) / 1.349, sqrt(mean((x[, j] - mean(x[, j]))^2)) / 2)
    t <- (new[, j] - median(x[, j])) / spread
    t / sqrt(1 + (t / 3)^2)
  }, numeric(nrow(new)))
}
