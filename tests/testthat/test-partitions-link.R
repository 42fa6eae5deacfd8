test_that("workers give the same fit, and outlast errors and interrupts", {
  skip_on_cran()
  skip_on_os("windows")
  cl <- parallel::makeCluster(2)
  on.exit(for (at in 1:2) try(parallel::stopCluster(cl[at]), silent = TRUE))
  parallel::clusterCall(cl, eval, call(".libPaths", .libPaths()))
  d <- parted_data()
  formula <- parted_formula("yes")
  whole <- nic_alpha(formula, d, binomial(), weights = w)
  for (workers in list(cl[1], cl)) {
    fit <- nic_alpha(formula, in_parts(d, 5, cl = workers), binomial(), weights = w)
    expect_equal(coef(fit), coef(whole), tolerance = 1e-5)
  }
  expect_equal(oracle_lambda(fit), oracle_lambda(whole), tolerance = 1e-5)
  expect_equal(assess(fit, in_parts(d, cl = cl))$metrics[1:2], assess(fit, d)$metrics[1:2])
  expect_null(parallel::clusterEvalQ(cl, lambdastar:::this_process$worker)[[1]])

  # The second source does something other than return its rows.
  reading <- function(code) {
    read <- eval(bquote(function(source) {
      if (source == "second") .(code)
      data.frame(a = 1:9, y = sin(1:9))
    }), baseenv())
    partitions(c("first", "second"), read, cl)
  }
  is_usable <- \() expect_equal(parallel::clusterApply(cl, 1:2, sqrt), list(1, sqrt(2)))
  expect_error(
    nic_alpha(y ~ a, reading(quote(stop("locked")))), "locked.*\"second\"",
    class = "lambdastar_bad_input"
  )
  is_usable()
  expect_warning(nic_alpha(y ~ a, reading(quote(warning("odd")))), "odd")
  interrupting <- bquote({
    tools::pskill(.(Sys.getpid()), tools::SIGINT)
    Sys.sleep(0.5)
  })
  ended <- tryCatch(nic_alpha(y ~ a, reading(interrupting)), interrupt = \(signal) "interrupted")
  expect_identical(ended, "interrupted")
  is_usable()
  expect_error(
    nic_alpha(y ~ a, reading(quote(quit("no")))), "Worker 2.*\"second\"",
    class = "lambdastar_lost_worker"
  )
  expect_equal(parallel::clusterApply(cl[1], 4, sqrt), list(2))
  close(cl[[2]]$con)
})

test_that("what a worker sends does not grow with its rows or parts", {
  reply_sizes <- function(n, count) {
    sizes <- NULL
    note <- \(reply, asked) sizes <<- c(sizes, length(serialize(list(reply, asked), NULL)))
    tracer <- as.call(list(note, quote(returnValue()), quote(task$asked)))
    suppressMessages(trace("work_on_parts", exit = tracer, print = FALSE, where = partitions))
    on.exit(suppressMessages(untrace("work_on_parts", where = partitions)))
    fit_penalized(y ~ a + b, in_parts(parted_data(n), count), 1)
    expect_gt(length(sizes), 2)
    sizes
  }
  expect_equal(reply_sizes(4000, 20), reply_sizes(400, 2))
})
