skip_if_not_installed("caret")

train <- function(...) {
  suppressPackageStartupMessages(caret::train(..., method = lambdastar_caret()))
}
once <- caret::trainControl(method = "none", classProbs = TRUE)

test_that("caret's resampling gives the held-out predictions of cross_validate()", {
  folds <- rep(1:2, 16)
  control <- caret::trainControl("cv", index = list(a = which(folds == 2), b = which(folds == 1)))
  control$savePredictions <- TRUE
  model <- train(mpg ~ ., mtcars, trControl = control, tuneGrid = data.frame(mix = 0:1))
  for (mix in 0:1) {
    cv <- cross_validate(nic_alpha(mpg ~ ., mtcars, penalty = penalty_lasso(mix)), folds)
    held <- model$pred[model$pred$mix == mix, ]
    expect_equal(held$pred, unname(cv$predictions[held$rowIndex]))
  }
  sizes <- abs(coef(model$finalModel)[-1]) * sapply(mtcars[-1], sd) * sqrt(31 / 32)
  expect_equal(caret::varImp(model, scale = FALSE)$importance$Overall, unname(sizes))
})

test_that("classes, probabilities, weights and other arguments pass through", {
  w <- rep(1:3, 50) / 2
  two <- transform(iris, long = factor(Sepal.Length > 6, labels = c("no", "yes")))[-1]
  model <- train(two[1:4], two$long, weights = w, choice = "1se", trControl = once)
  own <- nic_alpha(long ~ ., two, binomial(), weights = w, choice = "1se")
  expect_equal(predict(model, two, "prob")$yes, unname(fitted(own)))
  expect_equal(predict(model, two), unname(predict(own, type = "class")))
  for (family in list(NULL, "ordinal")) {
    model <- train(iris[1:2], iris$Species, family = family, trControl = once)
    own <- nic_alpha(iris[1:2], iris$Species, family %||% "multinomial")
    expect_equal(as.matrix(predict(model, iris, "prob")), fitted(own), ignore_attr = TRUE)
  }
})
