# The peers of nic_blend(). Each takes a split, and gives eta on its test rows.

# The link of a mean, kept off the edge of its range by half an observation.
safe_link <- function(mean, split) {
  edge <- 0.5 / length(split$y)
  switch(split$family,
    gaussian = mean,
    binomial = qlogis(pmin(pmax(mean, edge), 1 - edge)),
    poisson = log(pmax(mean, edge))
  )
}

plain_frame <- function(x) as.data.frame(unname(x))

peers <- list(
  # Whichever of the ridge and the lasso the same ten folds prefer.
  cv.glmnet = function(split) {
    folds <- sample(rep_len(1:10, length(split$y)))
    fits <- lapply(0:1, function(alpha) {
      glmnet::cv.glmnet(split$x, split$y, family = split$family, alpha = alpha, foldid = folds)
    })
    best <- fits[[which.min(vapply(fits, \(fit) min(fit$cvm), 0))]]
    predict(best, split$new_x, s = "lambda.min")
  },
  ranger = function(split) {
    classes <- split$family == "binomial"
    forest <- ranger::ranger(
      x = plain_frame(split$x), y = if (classes) factor(split$y) else split$y,
      probability = classes, num.threads = 1, verbose = FALSE
    )
    mean <- predict(forest, plain_frame(split$new_x), num.threads = 1)$predictions
    safe_link(if (classes) mean[, "1"] else mean, split)
  },
  # A shrinkage spline for each column with ten values or more, if there are rows enough.
  gam = function(split) {
    data <- plain_frame(split$x)
    values <- lengths(lapply(data, unique))
    terms <- ifelse(values >= 10, sprintf("s(%s, k = 5, bs = 'cs')", names(data)), names(data))
    stopifnot(sum(ifelse(values >= 10, 4, 1)) < min(nrow(data), 100))
    formula <- reformulate(terms[values > 1], "y")
    fit <- mgcv::gam(formula, split$family, cbind(data, y = split$y), method = "REML")
    predict(fit, plain_frame(split$new_x))
  },
  gbm = function(split) {
    fit <- gbm::gbm(
      y ~ ., sub("binomial", "bernoulli", split$family), cbind(plain_frame(split$x), y = split$y),
      n.trees = 300, interaction.depth = 3, shrinkage = 0.05, n.minobsinnode = 5,
      cv.folds = 5, n.cores = 1
    )
    predict(fit, plain_frame(split$new_x), which.min(fit$cv.error))
  }
)
