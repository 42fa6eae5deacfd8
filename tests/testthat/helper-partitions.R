parted_data <- function(n = 240, seed = 1) {
  set.seed(seed)
  d <- data.frame(
    a = rnorm(n, 50), b = rexp(n), flag = runif(n) < 0.1, rare = rbinom(n, 1, 0.06) * rexp(n),
    few = rbinom(n, 1, 0.1) * rexp(n, 3), g = sample(c("u", "v", "w"), n, TRUE),
    w = runif(n, 0.5, 2), o = runif(n, 0, 0.5), id = rep(seq_len(n / 4), each = 4)
  )
  d$g[1:8] <- "only"
  eta <- 0.5 * (d$a - 50) - 0.3 * d$b + 0.4 * (d$g == "v")
  d$y <- eta + rnorm(n) * (0.5 + d$b / 2)
  d$yes <- ifelse(runif(n) < plogis(eta), "yes", "no")
  d$count <- rpois(n, exp(eta + d$o))
  d$size <- rgamma(n, 3, 3 / exp(eta))
  d$class <- c("p", "q", "r")[findInterval(eta + rlogis(n), c(-1, 0.5)) + 1]
  d
}

parted_formula <- function(response) reformulate(c("a", "b", "flag", "rare", "few", "g"), response)

# Runs of whole clusters.
in_parts <- function(d, count = 3, ...) {
  partitions(unname(split(d, ceiling(count * d$id / max(d$id)))), identity, ...)
}
