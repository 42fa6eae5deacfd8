# How often the default 95% intervals hold the truth: those of confint(), coefficient by
# coefficient, and predict() plus or minus 1.96 standard errors, over 50 new rows a sample.
# Run: Rscript inst/bench/coverage.R [samples] [pattern]

library(lambdastar)

arguments <- commandArgs(TRUE)
samples <- if (length(arguments) > 0) as.integer(arguments[[1]]) else 2000
pattern <- if (length(arguments) > 1) arguments[[2]] else ""

normal_rows <- function(n, p) matrix(rnorm(n * p), n)
skewed_rows <- function(n, p) matrix(rlnorm(n * p), n)
correlated_rows <- function(n, p) sqrt(0.2) * normal_rows(n, p) + sqrt(0.8) * rnorm(n)

gaussian_noise <- function(eta, x) eta + rnorm(length(eta))
growing_noise <- function(eta, x) eta + abs(x[, 1]) * rnorm(length(eta))
heavy_noise <- function(eta, x) eta + rt(length(eta), 2)
classes <- function(eta, x) rbinom(length(eta), 1, plogis(eta))
counts <- function(eta, x) rnbinom(length(eta), mu = exp(eta), size = 1.5)
survival_times <- function(eta, x) {
  event <- rexp(length(eta), exp(eta))
  censoring <- rexp(length(eta), 0.4)
  cbind(time = pmin(event, censoring), status = event <= censoring)
}

# A function that draws one sample, and gives its fit and the truth. `...` is for nic_alpha().
design <- function(n, slopes, respond = gaussian_noise, rows = normal_rows, level = 0, ...) {
  function() {
    x <- rows(n, length(slopes))
    new <- rows(50, length(slopes))
    fit <- nic_alpha(x, respond(level + drop(x %*% slopes), x), ...)
    # Cox's model has no intercept, and predicts against the mean of its rows.
    has_level <- length(coef(fit)) > length(slopes)
    origin <- if (has_level) level else -sum(colMeans(x) * slopes)
    list(fit = fit, truth = c(level[has_level], slopes), new = new, eta = origin + new %*% slopes)
  }
}

# The first column is constant within a cluster. Half the noise is shared by its rows.
clustered <- function(sizes, slopes) {
  id <- rep(seq_along(sizes), sizes)
  rows <- function(n, p) {
    x <- normal_rows(n, p)
    if (n == length(id)) x[, 1] <- rnorm(length(sizes))[id]
    x
  }
  respond <- function(eta, x) gaussian_noise(eta + rnorm(length(sizes))[id])
  design(length(id), slopes, respond, rows, cluster = id)
}

one_of <- function(p, size) c(size, numeric(p - 1))
lasso <- penalty_lasso()

designs <- list(
  "weak effects, 50 x 3" = design(50, c(0.2, 0.1, 0.1)),
  "weak effects, 100 x 20" = design(100, rep(0.08, 20)),
  "one large effect, 100 x 50" = design(100, one_of(50, 1)),
  "the same, lasso" = design(100, one_of(50, 1), penalty = lasso),
  "groups, 100 x 20" = design(
    100, rep(c(0.5, 0.1, 0, 0), each = 5),
    penalty = penalty_ridge(groups = rep(1:4, each = 5))
  ),
  "correlated columns, 60 x 10" = design(60, c(1, -1, numeric(8)), rows = correlated_rows),
  "few rows, 12 x 3" = design(12, c(1, 0.5, 0)),
  "p near n, 60 x 50" = design(60, one_of(50, 1)),
  "unequal variances, 25 x 3" = design(25, c(1, 0.5, 0), growing_noise),
  "unequal variances, 100 x 50" = design(100, one_of(50, 1), growing_noise),
  "unequal variances, skewed x, 100 x 3" = design(100, c(1, 0.5, 0), growing_noise, skewed_rows),
  "Huber, 60 x 5" = design(60, one_of(5, 1), heavy_noise, family = loss_huber()),
  "logistic, 200 x 10" = design(200, c(1, -0.5, 0.25, numeric(7)), classes, family = binomial()),
  "logistic, 40 x 5" = design(40, c(2, 1, 0, 0, 0), classes, family = binomial()),
  "logistic, 200 x 50" = design(200, one_of(50, 2), classes, family = binomial()),
  "logistic, 1,000 x 100" = design(1000, one_of(100, 3), classes, family = binomial()),
  "probit, 200 x 30" = design(
    200, one_of(30, 1), \(eta, x) gaussian_noise(eta) > 0,
    family = binomial("probit")
  ),
  "logistic lasso, 200 x 30" = design(
    200, one_of(30, 1.5), classes,
    family = binomial(), penalty = lasso
  ),
  "over-dispersed counts, 200 x 5" = design(
    200, one_of(5, 0.3), counts,
    level = 2, family = poisson()
  ),
  "over-dispersed counts, 40 x 5" = design(40, one_of(5, 1), counts, level = 1, family = poisson()),
  "40 clusters of 5" = clustered(rep(5, 40), c(0.5, 0.3, 0, 0, 0)),
  "6 clusters of 20" = clustered(rep(20, 6), c(0.5, 0.3, 0, 0, 0)),
  "12 clusters of 2 to 60" = clustered(c(rep(2:6, 2), 30, 60), c(0.5, 0.3, 0, 0, 0)),
  "Cox, 150 x 10" = design(150, c(0.7, -0.3, numeric(8)), survival_times, family = "cox"),
  "Cox, 40 x 5" = design(40, one_of(5, 1), survival_times, family = "cox"),
  "Cox, 150 x 40" = design(150, one_of(40, 1), survival_times, family = "cox"),
  "Cox, 400 x 80" = design(400, one_of(80, 1.5), survival_times, family = "cox"),
  "more columns than rows, 60 x 300" = design(60, rep(0.06, 300))
)

judge <- function(drawn) {
  limits <- confint(drawn$fit)
  predicted <- tryCatch(
    predict(drawn$fit, drawn$new, se.fit = TRUE),
    lambdastar_error = \(error) list(fit = NA, se.fit = NA)
  )
  list(
    covered = limits[, 1] <= drawn$truth & drawn$truth <= limits[, 2],
    predicted = mean(abs(predicted$fit - drawn$eta) <= qnorm(0.975) * predicted$se.fit)
  )
}

# An interval that is NA counts as a miss.
measure <- function(draw) {
  set.seed(1)
  runs <- replicate(samples, suppressMessages(judge(draw())), simplify = FALSE)
  rates <- function(name) {
    hits <- matrix(sapply(runs, `[[`, name), ncol = samples)
    if (all(is.na(hits))) NA else 100 * rowSums(hits, na.rm = TRUE) / samples
  }
  each <- rates("covered")
  c(lowest = min(each), mean = mean(each), predictions = rates("predicted"))
}

cat("Percent covered, of", samples, "samples\n\n")
print(round(t(sapply(designs[grepl(pattern, names(designs))], measure)), 1))
