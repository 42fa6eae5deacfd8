# nic_blend() beside cv.glmnet, ranger, mgcv and gbm: test loss, printed loss and time.
#
#   Rscript blend.R PANEL HARD_CASES [CACHE [part ...]]
#
# PANEL is as for accuracy.R. HARD_CASES defines hard_cases(), a named list of functions from a seed
# to a split. The peers' results are kept in the folder CACHE. The parts are those at the end.

library(lambdastar)
for (file in c("timing.R", "blend-sets.R", "blend-peers.R")) {
  source(system.file("bench", file, package = "lambdastar"))
}
arguments <- commandArgs(TRUE)
source(arguments[[1]])
source(arguments[[2]])
cache <- if (is.na(arguments[3])) tempdir() else arguments[[3]]

split_of <- function(problem, seed) {
  set.seed(seed)
  train <- sample(nrow(problem$x), problem$n)
  list(
    x = problem$x[train, ], y = problem$y[train], family = problem$family,
    new_x = problem$x[-train, ], new_y = problem$y[-train]
  )
}

# Half the mean deviance.
test_loss <- function(split, eta) {
  y <- split$new_y
  eta <- c(eta)
  mean(switch(split$family,
    gaussian = (y - eta)^2 / 2,
    binomial = log1p(exp(-abs(eta))) + pmax(eta, 0) - y * eta,
    poisson = y * (log(y + (y == 0)) - eta - 1) + exp(eta)
  ))
}

quietly <- function(code) suppressMessages(suppressWarnings(code))

fit_loss <- function(fit, split) test_loss(split, quietly(predict(fit, split$new_x)))

blend_losses <- function(problem, splits) {
  rowMeans(sapply(seq_len(splits), function(seed) {
    split <- split_of(problem, seed)
    blend <- nic_blend(split$x, split$y, split$family)
    c(test = fit_loss(blend, split), printed = blend$loo_loss / problem$n)
  }))
}

# NA where the peer cannot be fitted.
peer_loss <- function(name, problem, peer, suite, splits) {
  file <- file.path(cache, sprintf("%s-%s-%s-%d.rds", peer, suite, name, splits))
  if (!file.exists(file)) {
    saveRDS(rbind(loss = vapply(seq_len(splits), function(seed) {
      split <- split_of(problem, seed)
      test_loss(split, tryCatch(quietly(peers[[peer]](split)), error = \(error) NA))
    }, 1)), file)
  }
  mean(readRDS(file)["loss", ])
}

report <- function(label, ratios) {
  ratios <- ratios[!is.na(ratios)]
  cat(sprintf(
    "%-32s typical %.3f, ahead on %d of %d, worst %.3f (%s)\n", label,
    exp(mean(log(ratios), trim = 0.1)), sum(ratios < 1), length(ratios), max(ratios),
    names(which.max(ratios))
  ))
}

compare <- function(suite, problems, against, splits = 10) {
  own <- sapply(problems, blend_losses, splits)
  ratios <- sapply(against, function(peer) {
    own["test", ] / mapply(peer_loss, names(problems), problems, peer, suite, splits)
  })
  printed <- own["printed", ] / own["test", ]
  print(round(cbind(ratios, printed), 3))
  for (peer in against) report(paste(suite, "over", peer), ratios[, peer])
  cat(sprintf(
    "Printed over test loss: median %.3f; median distance from 1, %.3f\n",
    median(printed), median(abs(printed - 1))
  ))
  invisible(ratios)
}

parts <- list(
  panel = function() {
    ratios <- compare("panel", panel(), c("cv.glmnet", "ranger"))[, "cv.glmnet"]
    used <- names(ratios) %in% development_half(names(ratios))
    report("the development half", ratios[used])
    report("the other half", ratios[!used])
  },
  slow_peers = function() compare("panel", panel(), c("gam", "gbm"), splits = 2),
  outside = function() {
    compare("outside", outside_sets(problem, dataset), c("cv.glmnet", "ranger"))
  },
  small = function() {
    small <- lapply(panel(), \(problem) replace(problem, "n", max(18, round(0.3 * problem$n))))
    compare("small", small, "cv.glmnet")
  },
  linear = function() {
    ratios <- vapply(hard_cases(), function(case) {
      losses <- rowMeans(sapply(1:40, function(seed) {
        split <- case(seed)
        fits <- list(
          nic_blend(split$x, split$y, split$family), nic_alpha(split$x, split$y, split$family),
          nic_alpha(split$x, split$y, split$family, penalty = penalty_lasso())
        )
        vapply(fits, fit_loss, 1, split)
      }))
      losses[[1]] / min(losses[-1])
    }, 1)
    print(round(ratios, 3))
    report("over our better linear fit", ratios)
  },
  speed = function() {
    times <- sapply(panel(), function(problem) {
      split <- split_of(problem, 1)
      both <- function() {
        for (alpha in 0:1) glmnet::cv.glmnet(split$x, split$y, family = split$family, alpha = alpha)
      }
      c(
        blend = seconds(nic_blend(split$x, split$y, split$family), 0.3),
        cv.glmnet = seconds(quietly(both()), 0.3)
      )
    })
    faster <- times["cv.glmnet", ] / times["blend", ]
    print(round(cbind(t(times), faster), 3))
    cat("Times faster, in the geometric mean:", round(exp(mean(log(faster))), 2), "\n")
  },
  # Run each of these alone, since the peak memory is the whole process's.
  large = function() time_large(\(split) predict(nic_blend(split$x, split$y), split$new_x)),
  large_ranger = function() time_large(peers$ranger)
)

# Friedman's (1991) first function, with 15 idle columns.
time_large <- function(method) {
  set.seed(1)
  x <- matrix(runif(20 * 105000), ncol = 20)
  y <- 10 * sin(pi * x[, 1] * x[, 2]) + 20 * (x[, 3] - 0.5)^2 + 10 * x[, 4] + 5 * x[, 5] +
    rnorm(nrow(x))
  split <- split_of(list(x = x, y = y, family = "gaussian", n = 1e5), 1)
  used <- system.time(eta <- method(split))
  cat("Seconds:", used[["user.self"]] + used[["sys.self"]], " Loss:", test_loss(split, eta), "\n")
  status <- "/proc/self/status"
  if (file.exists(status)) writeLines(grep("VmHWM", readLines(status), value = TRUE))
}

invisible(loadNamespace("glmnet"))
describe_setup(c("glmnet", "ranger"))
for (part in if (length(arguments) > 3) arguments[-(1:3)] else names(parts)) parts[[part]]()
