# Rows in parts: passes, memory, bytes and time, beside biglm::bigglm(). Linux only, for the memory.
# Usage: Rscript partitions.R rows job..., where a job is a family and a number of workers or
# "bigglm", as in gaussian:2 binomial:bigglm.
library(lambdastar)
source(system.file("bench", "timing.R", package = "lambdastar"))

part_rows <- 20000
width <- 50

# A part's columns are read from random places in one binary file of normal numbers, so that any
# number of rows needs 8 MB of disk.
new_reader <- function(family) {
  set.seed(1)
  file <- tempfile()
  beta <- rnorm(width) / sqrt(width)
  writeBin(rnorm(1e6), file)
  n <- part_rows
  reads <- 0
  force(family)
  function(part) {
    reads <<- reads + 1
    pool <- file(file, "rb")
    on.exit(close(pool))
    set.seed(part)
    x <- lapply(sample.int(1e6 - n, length(beta), useHash = TRUE), function(at) {
      seek(pool, 8 * at)
      readBin(pool, "double", n)
    })
    names(x) <- paste0("x", seq_along(x))
    eta <- 0
    for (j in seq_along(x)) eta <- eta + beta[[j]] * x[[j]]
    list2DF(c(x, list(y = if (family == "gaussian") eta + rnorm(n) else rbinom(n, 1, plogis(eta)))))
  }
}

usage <- local(envir = baseenv(), function() {
  peak <- grep("VmHWM", readLines("/proc/self/status"), value = TRUE)
  c(seconds = sum(proc.time()[1:2]), megabytes = as.numeric(gsub("\\D", "", peak)) / 1024)
})

fit_in_parts <- function(parts, family, workers) {
  cl <- parallel::makeCluster(workers)
  on.exit(parallel::stopCluster(cl))
  parallel::clusterEvalQ(cl, loadNamespace("lambdastar"))
  log <- new.env()
  note_bytes <- function(sent, received) {
    log$bytes <- c(log$bytes, length(serialize(list(sent[[1]], received[[1]]), NULL)))
  }
  tracer <- as.call(list(note_bytes, quote(arguments), quote(returnValue())))
  suppressMessages(trace("ask_workers", exit = tracer, print = FALSE, where = partitions))
  on.exit(suppressMessages(untrace("ask_workers", where = partitions)), add = TRUE)
  everyone <- \() do.call(rbind, c(list(usage()), parallel::clusterCall(cl, usage)))
  before <- everyone()
  rows <- partitions(parts, new_reader(family), cl)
  elapsed <- system.time(fit <- nic_alpha(y ~ ., rows, family = family))[["elapsed"]]
  after <- everyone()
  used <- after[, "seconds"] - before[, "seconds"]
  # The first message holds the sources and the reader.
  bytes <- log$bytes[-1]
  c(
    passes = length(bytes), megabytes = max(after[, "megabytes"]), seconds = sum(used),
    longest_chain = used[[1]] + max(used[-1]), elapsed = elapsed, most_bytes = max(bytes),
    all_bytes = sum(bytes), lambda = fit$lambda, x1 = coef(fit)[["x1"]]
  )
}

fit_by_bigglm <- function(parts, family) {
  read <- new_reader(family)
  at <- 0
  chunks <- function(reset) {
    at <<- if (reset) 0 else at + 1
    if (at %in% parts) read(at)
  }
  formula <- reformulate(paste0("x", seq_len(width)), "y")
  used <- system.time(fit <- biglm::bigglm(formula, chunks, family = match.fun(family)()))
  c(
    passes = environment(read)$reads / length(parts), seconds = sum(used[1:2]),
    elapsed = used[["elapsed"]], x1 = coef(fit)[["x1"]]
  )
}

arguments <- commandArgs(TRUE)
parts <- seq_len(as.numeric(arguments[[1]]) / part_rows)
describe_setup("biglm")
for (job in strsplit(arguments[-1], ":")) {
  found <- if (job[[2]] == "bigglm") {
    fit_by_bigglm(parts, job[[1]])
  } else {
    fit_in_parts(parts, job[[1]], as.integer(job[[2]]))
  }
  cat(job, ":", toString(paste(names(found), signif(found, 6))), "\n")
}
