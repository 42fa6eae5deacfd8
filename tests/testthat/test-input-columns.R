set.seed(1)
plain <- data.frame(u = sample(700, 60), w = rep(1:3, 20), g = rep(1:4, 15))
plain$y <- round(plain$u / 50 + plain$g + rnorm(60, 20))

test_that("integer64 means its numbers in every argument", {
  skip_if_not_installed("bit64")
  long <- as.data.frame(lapply(plain, bit64::as.integer64))
  fits <- lapply(list(plain, long), function(d) {
    list(
      fit_penalized(y ~ poly(u, 2) + offset(w), d, 1, weights = w, cluster = g),
      fit_penalized(y ~ u, d, d$w[[2]], poisson(), offset = log(w), subset = w),
      nic_alpha(d[c("u", "g")], d["y"], weights = d$w, offset = d$g),
      nic_alpha(d$u, d[c("y", "g")]),
      nic_alpha(y ~ u, d, task = g),
      fit_penalized(w ~ u, d, 1, "multinomial"),
      fit_penalized(y ~ a + b * u, d, 1, model = model_nonlinear(c(a = 1, b = 0)))
    )
  })
  expect_equal(lapply(fits[[2]], coef), lapply(fits[[1]], coef))
  for (fit in fits[[1]][-(3:4)]) expect_equal(predict(fit, long), predict(fit, plain))
  expect_equal(predict(fits[[1]][[3]], long, offset = long$g), predict(fits[[1]][[3]]))
  u <- long$u
  expect_equal(coef(nic_alpha(plain$y ~ u)), coef(nic_alpha(y ~ u, plain)))
})

test_that("an integer64 keeps every digit as a label, and its size as a number", {
  skip_if_not_installed("bit64")
  long <- plain
  long$id <- bit64::as.integer64("9007199254740992") + plain$g
  by_id <- nic_alpha(y ~ u, long, task = id)
  expect_equal(unname(coef(by_id)), unname(coef(nic_alpha(y ~ u, plain, task = g))))
  expect_equal(predict(by_id, long), predict(by_id))
  long$u <- bit64::as.integer64(plain$u) * 1e15
  expect_equal(fitted(nic_alpha(y ~ u, long)), fitted(nic_alpha(y ~ u, plain)))
})

test_that("SPSS's missing codes are missing in every argument", {
  skip_if_not_installed("haven")
  coded <- plain
  coded$u <- haven::labelled_spss(replace(plain$u, 1, 999L), c(refused = 999L), na_values = 999L)
  coded$y <- haven::labelled_spss(replace(plain$y, 2, -8), na_range = c(-9, -1))
  coded$w <- haven::labelled_spss(replace(plain$w, 3, 9L), na_values = 9L)
  fit <- expect_silent(nic_alpha(y ~ log(u), coded, weights = w))
  expect_equal(coef(fit), coef(nic_alpha(y ~ log(u), plain[-(1:3), ], weights = w)))
  expect_equal(predict(fit, coded), replace(predict(fit, plain), 1, NA))
  expect_equal(augment.lambdastar(fit, newdata = coded)$.resid[1:2], c(NA_real_, NA))
  expect_bad_input(nic_alpha(coded["u"], plain$y), "NA in column \"u\", row 1")
  expect_bad_input(nic_alpha(plain["u"], coded$y), "`y` has NA, row 2")

  coded$g <- haven::labelled(plain$g, c(north = 1, east = 2, south = 3, west = 4))
  expect_message(nic_alpha(y ~ g, coded), "\"g\".*1 for \"north\"", class = "lambdastar_message")
  expect_length(coef(expect_silent(nic_alpha(y ~ haven::as_factor(g), coded))), 4)
})

test_that("new times are put in the fitted unit", {
  dated <- transform(plain, day = as.Date("2021-01-01") + u)
  noon <- transform(dated, day = as.POSIXct(paste(day, "12:00"), "Pacific/Auckland"))
  for (formula in c(y ~ day, y ~ poly(as.numeric(day), 2))) {
    fit <- nic_alpha(formula, dated)
    expect_equal(predict(fit, noon), predict(fit))
    expect_bad_input(predict(fit, transform(dated, day = format(day))), "dates in column \"day\"")
  }
  midnight <- transform(dated, day = as.POSIXct(format(day), "America/Lima"))
  fit <- nic_alpha(y ~ day, midnight)
  expect_equal(predict(fit, dated), predict(fit))

  # R picks the unit of a difference by the shortest one.
  spans <- transform(plain, from = .POSIXct(0, "UTC"), to = .POSIXct(600 * u, "UTC"))
  fit <- nic_alpha(y ~ I(to - from), spans)
  longest <- which.max(plain$u)
  expect_equal(predict(fit, spans[longest, ]), predict(fit)[longest])
})

test_that("an offset of times counts the response's unit", {
  timed <- transform(
    plain,
    y = as.difftime(y, units = "hours"), w = as.difftime(60 * w, units = "mins")
  )
  expected <- predict(nic_alpha(y ~ u + offset(w), plain))
  expect_equal(predict(nic_alpha(y ~ u + offset(w), timed), timed), expected)
  fit <- nic_alpha(timed["u"], timed$y, offset = timed$w)
  expect_equal(unname(predict(fit, timed, offset = `units<-`(timed$w, "days"))), unname(expected))
  rate <- nic_alpha(g ~ u, timed, poisson(), offset = log(as.numeric(w)))
  units(timed$w) <- "secs"
  expect_equal(predict(rate, timed), predict(rate))
})

test_that("NA can be a level, and text need not be valid in the session's encoding", {
  labelled <- transform(plain, g = addNA(factor(replace(g, g == 4, NA))))
  fit <- fit_penalized(y ~ g, labelled, 0)
  expect_equal(coef(fit), coef(lm(y ~ g, labelled)))
  expect_equal(unname(predict(fit, data.frame(g = NA))), mean(plain$y[plain$g == 4]))
  expect_equal(colnames(coef(nic_alpha(y ~ u, labelled, task = g))), c(1:3, "<NA>"))
  expect_equal(ncol(fitted(nic_alpha(g ~ u, labelled, "multinomial"))), 4)

  latin <- transform(plain, g = c("nord", "s\xfcd", "s\xf6d", "west")[g])
  fit <- expect_silent(fit_penalized(y ~ g, latin, 0))
  expect_equal(unname(predict(fit, latin)), ave(plain$y, plain$g))
})

test_that("text that is no category gets one message, with the column and a value", {
  numbers <- plain$u + 1000.5
  days <- as.Date("2021-01-01") + plain$u
  columns <- list(
    paste0(plain$u, "%"), paste0("$", format(numbers, big.mark = ",")), paste(plain$u, "kg"),
    format(numbers, decimal.mark = ","), factor(c("n/a", numbers[-1])), format(days),
    format(days, "%d/%m/%Y"), c("Yes", "yes", "No"), factor(c("New York", "new_york", "Ohio"))
  )
  for (column in columns) {
    data <- data.frame(y = rep(plain$y, 3), v = column)
    said <- capture_messages(nic_alpha(y ~ v, data))
    expect_length(said, 1)
    expect_match(said, "Column \"v\"")
    expect_true(any(vapply(paste0("\"", column, "\""), grepl, NA, said, fixed = TRUE)))
    expect_silent(nic_alpha(y ~ factor(v), data))
  }
  commas <- data.frame(y = plain$y, matrix(format(rnorm(600), decimal.mark = ","), 60))
  expect_length(capture_messages(nic_alpha(y ~ ., commas)), 4)
})

test_that("text where numbers are needed is shown, and so are a label's spellings", {
  typed <- transform(plain, t = replace(u, 7, "n/a"), s = c("a b", "A B", "other"))
  expect_bad_input(nic_alpha(t ~ u, typed), "`t`.*row 7 has the text \"n/a\"")
  expect_bad_input(nic_alpha(y ~ u, typed, weights = t), "`weights`.*row 7.*\"n/a\"")
  expect_bad_input(nic_alpha(y ~ u, typed, offset = t), "`offset`.*row 7.*\"n/a\"")
  expect_bad_input(nic_alpha(y ~ log(t), typed), "\"t\" holds text, such as \"n/a\"")
  expect_bad_input(nic_alpha(as.matrix(typed[c("u", "t")]), plain$y), "\"t\", but row 7")
  expect_message(nic_alpha(s ~ u, typed, "multinomial"), "`s`.*\"A B\"")
  expect_message(nic_alpha(y ~ u, typed, task = s), "`task`.*\"A B\"")
  expect_message(nic_alpha(y ~ u, typed, cluster = s), "`cluster`.*\"A B\"")
})

test_that("row numbers, and a column that costs most rows, are pointed out", {
  numbered <- cbind(X = 1:60, plain)
  expect_message(nic_alpha(y ~ ., numbered), "\"X\".*number the rows")
  expect_message(nic_alpha(as.matrix(numbered[1:2]), plain$y), "\"X\".*number the rows")
  expect_silent(nic_alpha(y ~ X + u, numbered))

  noted <- transform(plain, u = replace(u, 1, NA), notes = replace(rnorm(60), 11:60, NA))
  expect_message(nic_alpha(y ~ ., noted), "9 of 60 rows. Column \"notes\" has the most, 50")
  expect_equal(nobs(expect_silent(nic_alpha(y ~ . - notes, noted))), 59)
  expect_bad_input(nic_alpha(y ~ u - nots, noted), "nots.*columns are \"u\", \"w\"")
})

test_that("R's own data sets are read in silence", {
  sets <- list(
    mpg ~ ., mtcars, Sepal.Length ~ ., iris, Ozone ~ ., airquality, ncases ~ ., esoph,
    uptake ~ ., CO2, weight ~ ., ChickWeight, Employed ~ ., longley, yield ~ ., npk
  )
  for (at in seq(1, length(sets), 2)) {
    expect_silent(predict(nic_alpha(sets[[at]], sets[[at + 1]]), sets[[at + 1]]))
  }
})

test_that("glmnet's words are answered with ours", {
  x <- as.matrix(plain[c("u", "g")])
  fit <- nic_alpha(x, plain$y)
  expect_bad_input(nic_alpha(x, plain$y, alpha = 0.5), "`alpha`.*penalty_lasso\\(mix")
  expect_bad_input(plugin_ridge(x, plain$y, penalty.factor = 1:2), "penalty_ridge\\(factor")
  expect_bad_input(nic_alpha(x, plain$y, nfolds = 5), "`nfolds`.*cross_validate")
  expect_bad_input(nic_alpha(x, plain$y, "mgaussian"), "matrix `y`")
  expect_bad_input(update(fit, lambda = 1), "`lambda`.*fit_penalized")
  expect_bad_input(predict(fit, newx = x), "`newx`.*`newdata`")
  expect_bad_input(predict(fit, x, s = "lambda.min"), "`s`.*fit_penalized")
  expect_bad_input(lapply(list(fit), predict, x, s = 0.1), "`s`.*fit_penalized")
  expect_bad_input(coef(fit, s = "lambda.1se"), "`s`.*fit_penalized")
  expect_bad_input(predict(fit, x, se.fit = "yes"), "`se.fit` must be")
})

test_that("a term's name matches however it is spaced, and a wrong one lists the right ones", {
  fit <- function(...) {
    coef(fit_penalized(y ~ poly(u, 2) + I(w / g), plain, 9, penalty = penalty_ridge(...)))
  }
  expect_equal(fit(factor = c("poly(u,2)" = 0, "I( w / g )" = 2)), fit(factor = c(0, 0, 2)))
  expect_equal(fit(groups = c("poly(u,2)" = "a")), fit(groups = c("a", "a", "other")))
  expect_bad_input(fit(factor = c("poly(u)" = 0)), "has \"poly\\(u, 2\\)\".*\"I\\(w/g\\)\"")
  expect_bad_input(fit(factor = c("I(w/g)" = 0, "I(w / g)" = 1)), "twice")
  x <- cbind("a b" = plain$u, ab = plain$g)
  fit <- function(f) coef(fit_penalized(x, plain$y, 9, penalty = penalty_ridge(factor = f)))
  expect_equal(fit(c("a b" = 0)), fit(0:1))
  expect_bad_input(fit(c("a  b" = 0)), "no term or column")
})
