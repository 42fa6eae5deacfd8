# The survival measures of assess() beside those of riskRegression, whose values
# tests/testthat/test-assess.R keeps.

library(lambdastar)
library(survival)

patients <- na.omit(transform(lung[c(2:6)], status = status - 1))
fitted <- patients[c(TRUE, FALSE), ]
new <- patients[c(FALSE, TRUE), ]
times <- c(200, 400)
fit <- fit_penalized(Surv(time, status) ~ age + sex + ph.ecog, fitted, 5, "cox")
print(assess(fit, new, times)$measures, digits = 8)

risk <- 1 - predict(fit, new, "survival", times = times)
peer <- riskRegression::Score(
  list(risk), Surv(time, status) ~ 1, new,
  times = times, null.model = FALSE
)
print(as.data.frame(peer$Brier$score), digits = 8)
print(as.data.frame(peer$AUC$score), digits = 8)
