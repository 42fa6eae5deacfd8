test_that("an unseen level gets the mean link of the seen ones", {
  set.seed(1)
  d <- data.frame(f = gl(3, 20), g = sample(letters[1:4], 60, TRUE), u = rnorm(60))
  d$y <- rpois(60, 4)
  d$o <- ordered(d$g)
  d[paste0("v", 1:110)] <- rnorm(6600)
  d$last <- sample(c("p", "q", "r"), 60, TRUE)
  formulas <- c(
    y ~ f + g + u, y ~ f * g * u, y ~ 0 + f + g, y ~ 0 + u + g:u + f, y ~ f / o,
    y ~ poly(u, 2) * o, y ~ .
  )
  new <- transform(d[1:3, ], f = c("1", "new", "new"), g = c("new", "b", "new"), last = "new")
  new$o <- new$g
  over_levels <- function(fit, row) {
    seen <- lapply(c(f = "f", g = "g", o = "o", last = "last"), function(name) {
      if (row[[name]] == "new") unique(as.character(d[[name]])) else row[[name]]
    })
    grid <- expand.grid(seen, stringsAsFactors = FALSE)
    mean(predict(fit, replace(row[rep(1, nrow(grid)), ], names(grid), grid)))
  }
  for (formula in formulas) {
    for (penalty in list(penalty_ridge(), penalty_lasso())) {
      fit <- suppressMessages(fit_penalized(formula, d, 4, poisson(), penalty = penalty))
      expected <- setNames(vapply(1:3, \(i) over_levels(fit, new[i, ]), 1), 1:3)
      expect_equal(predict(fit, new, unseen = "average"), expected, label = deparse1(formula))
      expect_equal(predict(slim(fit), new, unseen = "average"), expected, label = deparse1(formula))
    }
  }
})

test_that("it is an error unless asked for, and a missing level stays missing", {
  fit <- nic_alpha(breaks ~ tension, warpbreaks)
  new <- data.frame(tension = c("L", "XL", NA))
  expect_bad_input(predict(fit, new), "\"XL\".*unseen = \"average\"")
  expect_bad_input(predict(fit, new, unseen = "mean"), "`unseen`")
  # The design is balanced, so the average level has the mean response.
  predicted <- predict(fit, new, unseen = "average")
  expect_equal(predicted[2:3], c("2" = mean(warpbreaks$breaks), "3" = NA))
})
