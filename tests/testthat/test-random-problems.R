# Set LAMBDASTAR_CASES=10000 for the long run, and LAMBDASTAR_SEED to start elsewhere.
test_that("a random problem gives an optimal, well chosen fit, in any order, or a classed error", {
  skip_if_not_installed("survival")
  count <- as.integer(Sys.getenv("LAMBDASTAR_CASES", "400"))
  weightless <- c(2633, 5327, 6456, 9271)
  ill_conditioned <- c(453, 2311, 6115, 8500, 8719, 9604, 22943, 31105)
  nearly_separated <- c(1160, 3884, 5331, 106900, 110051)
  one_row_owns_many <- 3056
  classes_at_zero <- c(202191, 208683)
  outlier_in_forecast <- 205184
  seeds <- union(
    as.integer(Sys.getenv("LAMBDASTAR_SEED", "0")) + seq_len(count),
    c(weightless, ill_conditioned, nearly_separated, one_row_owns_many, classes_at_zero,
      outlier_in_forecast)
  )
  verdicts <- setNames(vapply(seeds, judge_random_problem, ""), seeds)
  expect_equal(verdicts[!verdicts %in% c("fit", "tie", "refused")], verdicts[0])
  expect_gt(mean(verdicts == "fit"), 0.7)
})
