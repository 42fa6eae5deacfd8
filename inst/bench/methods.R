# Every exported function and method, small and large, beside its nearest
# counterpart in stats where there is one.
#
#   OPENBLAS_NUM_THREADS=1 Rscript methods.R

library(lambdastar)
source(system.file("bench", "timing.R", package = "lambdastar"))

# Each call, and what it is compared with. The data has two classes and a factor.
calls <- alist(
  nic_alpha(x, y, binomial), glm(y ~ ., binomial, data),
  nic_alpha(y ~ ., data, binomial), list(nic_alpha(x, y, binomial), model.matrix(y ~ ., data)),
  fit_penalized(x, y, 1, binomial), glm(y ~ ., binomial, data),
  fit_penalized(y ~ ., data, 1, binomial), glm(y ~ ., binomial, data),
  plugin_ridge(x, y, binomial, calibrate = "never"), glm(y ~ x, binomial),
  plugin_ridge(y ~ ., data, binomial, calibrate = "never"), glm(y ~ ., binomial, data),
  plugin_ridge(x, y, calibrate = "never"), glm(y ~ x),
  plugin_ridge(y ~ ., data, calibrate = "never"), glm(y ~ ., data = data),
  suppressMessages(plugin_ridge(x, y, binomial)), NULL,
  predict(fit, data), predict(reference, data),
  predict(fit, data[1, ]), predict(reference, data[1, ]),
  predict(matrix_fit, x), predict(reference, data),
  predict(fit), predict(reference),
  predict(fit, data, se.fit = TRUE), predict(reference, data, se.fit = TRUE),
  predict(fit, data[1, ], se.fit = TRUE), predict(reference, data[1, ], se.fit = TRUE),
  fitted(fit, loo = TRUE), NULL,
  residuals(fit), residuals(reference),
  hatvalues(fit), hatvalues(reference),
  vcov(fit), vcov(reference),
  vcov(fit, "sandwich"), NULL,
  confint(fit), confint.default(reference),
  logLik(fit), NULL,
  model.matrix(fit), model.matrix(reference),
  capture.output(fit), capture.output(reference),
  summary(fit), summary(reference),
  plot(fit), NULL,
  cross_validate(fit, 5), NULL,
  asymptotic_moments(reference), glm(y ~ ., binomial, data),
  oracle_lambda(reference), glm(y ~ ., binomial, data),
  oracle_lambda(x = x, y = y, family = binomial), glm(y ~ ., binomial, data),
  oracle_lambda(coef(matrix_fit), x = x, family = binomial), NULL,
  asymptotic_risk(reference), NULL,
  estimator_shift(reference, 1), glm(y ~ ., binomial, data),
  estimator_bias(reference), glm(y ~ ., binomial, data),
  debias(reference), NULL,
  nic(reference), NULL
)

short_calls <- alist(
  oracle_lambda(theta), lm(mpg ~ wt, mtcars),
  james_stein(theta), lm(mpg ~ wt, mtcars),
  asymptotic_risk(theta), NULL
)

time_calls <- function(calls, setting) {
  times <- matrix(vapply(calls, function(call) {
    if (is.null(call)) NA else 1000 * eval(bquote(seconds(.(call), 0.3)), setting)
  }, 1), 2)
  table <- cbind(ms = times[1, ], counterpart = times[2, ], ratio = times[1, ] / times[2, ])
  rownames(table) <- vapply(calls[c(TRUE, FALSE)], deparse1, "")
  print(round(table, 3), na.print = "")
}

fitted_setting <- function(n, p) {
  numbers <- correlated_data(n, p, "binomial")
  data <- data.frame(y = numbers$y, numbers$x, group = gl(4, 1, n))
  x <- model.matrix(y ~ ., data)[, -1]
  list2env(list(
    data = data, x = x, y = data$y, reference = glm(y ~ ., binomial, data),
    fit = nic_alpha(y ~ ., data, binomial), matrix_fit = nic_alpha(x, data$y, binomial)
  ))
}

options(width = 120)
pdf(NULL)
describe_setup(NULL)
time_calls(short_calls, list2env(list(theta = c(1, 2, 2))))
for (shape in list(c(200, 5), c(20000, 100))) {
  cat("\n", shape[[1]], " x ", shape[[2]], "\n", sep = "")
  time_calls(calls, fitted_setting(shape[[1]], shape[[2]]))
}
