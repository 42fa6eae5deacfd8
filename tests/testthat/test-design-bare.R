set.seed(1)
wide <- as.data.frame(matrix(rnorm(300 * 110), 300))
wide <- within(wide, {
  V1 <- gl(3, 1, 300)
  V7 <- sample(c("north", "south", "east"), 300, TRUE)
  V20 <- V20 > 0
  V21 <- ordered(sample(4, 300, TRUE))
  V30 <- as.Date("2020-01-01") + sample(300)
  V40 <- poly(V40, 2)
  V50 <- gl(3, 100)
  V60[5] <- NA
  y <- exp(V2 + rnorm(300))
})
names(wide)[9] <- "a name"

# The same formula, with its dot written out.
written <- function(formula) formula(terms(formula, data = wide))

test_that("a wide dot is coded as lm() codes it, and fitted as if written out", {
  formulas <- c(
    y ~ ., log(y) ~ V90 + . - V3 + V50:V4 + poly(V5, 2) + offset(V6), y ~ . - 1,
    y ~ . + V50 * V21, y ~ . + .:V2 - V1:V2
  )
  for (formula in formulas) {
    fit <- fit_penalized(formula, wide, 5)
    peer <- lm(formula, wide)
    expect_equal(model.matrix(fit), model.matrix(peer), ignore_attr = "contrasts")
    expect_equal(coef(fit), coef(fit_penalized(written(formula), wide, 5)))
    expect_equal(predict(fit, rev(wide))[-5], predict(fit))
    expect_equal(labels(terms(fit)), labels(terms(peer)))
    expect_equal(model.matrix(terms(fit), model.frame(fit)), model.matrix(peer))
  }
})

test_that("a wide dot's terms can be named, updated and given as tasks", {
  lasso <- penalty_lasso(factor = c(V7 = 0, "a name" = 0))
  fit <- fit_penalized(y ~ ., wide, 50, penalty = lasso)
  expect_equal(coef(fit), coef(fit_penalized(written(y ~ .), wide, 50, penalty = lasso)))
  expect_equal(setdiff(names(coef(fit)), names(coef(update(fit, . ~ . - V99)))), "V99")
  expect_bad_input(predict(fit, wide[names(wide) != "V99"]), "lacks the column \"V99\"")
  expect_false(any(grepl("V50", rownames(coef(fit_penalized(y ~ ., wide, 5, task = V50))))))
})

test_that("a fit grows with the columns of its dot, and not with their square", {
  size <- function(p) {
    data <- data.frame(y = 1:5, matrix(rnorm(5 * p), 5))
    as.double(object.size(fit_penalized(y ~ ., data, 1)))
  }
  expect_lt(size(12000), 11 * size(1200))
})
