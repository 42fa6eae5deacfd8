# Held-out loss of ridge for classes and for survival times, beside cv.glmnet.
#
#   Rscript accuracy-outcomes.R [splits]
#
# Each set is run with its own number of training rows, and as a small sample with 0.3 times that.
#
# The data are from mlbench, modeldata and survival, whose help pages credit them.
# The loss is minus the log likelihood of the test rows, per row; for survival it is
# minus their log partial likelihood by survival::coxph(), per event.

library(lambdastar)
library(survival)
source(system.file("bench", "timing.R", package = "lambdastar"))
source(system.file("bench", "panel.R", package = "lambdastar"))

arguments <- commandArgs(TRUE)
splits <- if (is.na(arguments[1])) 20 else as.integer(arguments[1])

dataset <- function(name, package) {
  found <- new.env()
  utils::data(list = name, package = package, envir = found)
  as.data.frame(found[[name]])
}

# `n` rows are for training, and the rest for testing.
problem <- function(formula, data, n) {
  frame <- model.frame(formula, data, drop.unused.levels = TRUE)
  list(x = model.matrix(terms(frame), frame)[, -1], y = model.response(frame), n = n)
}

panels <- list(
  multinomial = list(
    glass = problem(Type ~ ., dataset("Glass", "mlbench"), 140),
    vehicle = problem(Class ~ ., dataset("Vehicle", "mlbench"), 200),
    vowel = problem(Class ~ . - V1, dataset("Vowel", "mlbench"), 220),
    dna = problem(Class ~ ., dataset("DNA", "mlbench"), 150),
    satellite = problem(classes ~ ., dataset("Satellite", "mlbench"), 200),
    hpc = problem(class ~ ., dataset("hpc_data", "modeldata"), 300),
    scat = problem(Species ~ ., dataset("scat", "modeldata"), 60)
  ),
  cox = list(
    veteran = problem(Surv(time, status) ~ ., veteran, 80),
    lung = problem(Surv(time, status) ~ . - inst, lung, 100),
    pbc = problem(Surv(time, status == 2) ~ . - id, pbc, 150),
    pbc_pairs = problem(Surv(time, status == 2) ~ (. - id)^2, pbc, 120),
    gbsg = problem(Surv(rfstime, status) ~ . - pid, gbsg, 150),
    colon = problem(Surv(time, status) ~ . - id - study - etype, colon[colon$etype == 2, ], 200),
    rotterdam = problem(Surv(dtime, death) ~ . - pid - rtime - recur, rotterdam, 200)
  )
)

# Classes keep their shares, so that each has rows in every fold of cv.glmnet.
draw_training <- function(y, n) {
  kinds <- if (is.factor(y)) y else y[, "status"]
  unlist(lapply(split(seq_along(kinds), kinds), function(rows) {
    rows[sample.int(length(rows), max(round(length(rows) * n / length(kinds)), 3))]
  }))
}

test_loss <- list(
  multinomial = function(eta, y) {
    eta <- eta - apply(eta, 1, max)
    mean(log(rowSums(exp(eta))) - eta[cbind(seq_along(y), y)])
  },
  cox = function(eta, y) -coxph(y ~ offset(eta))$loglik / sum(y[, "status"])
)

# The peer's is NA where it fails.
score_split <- function(split, data, family, share) {
  set.seed(split)
  train <- draw_training(data$y, share * data$n)
  x <- data$x[train, ]
  y <- data$y[train]
  test <- data$x[-train, ]
  loss <- \(eta) test_loss[[family]](drop(eta), data$y[-train])
  peer <- try(suppressWarnings(glmnet::cv.glmnet(x, y, family = family, alpha = 0)), silent = TRUE)
  suppressMessages(c(
    null = loss(predict(fit_penalized(x, y, Inf, family), test)),
    peer = if (is.list(peer)) loss(predict(peer, test, s = "lambda.min")) else NA,
    nic_alpha = loss(predict(nic_alpha(x, y, family), test))
  ))
}

describe_setup(c("glmnet", "survival"))
options(width = 120)
for (family in names(panels)) {
  for (share in c(1, 0.3)) {
    losses <- do.call(rbind, Map(function(name, data) {
      data.frame(set = name, t(sapply(seq_len(splits), score_split, data, family, share)))
    }, names(panels[[family]]), panels[[family]]))
    print(cbind(family, share, summarize_losses(na.omit(losses), "nic_alpha")), digits = 4)
  }
}
