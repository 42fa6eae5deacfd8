# Answers to the arguments of glmnet that people bring with them.

one_strength <- "The chosen strength is the default, so leave it out."

another_strength <- paste(
  "For a strength of your own, use fit_penalized(lambda = ),",
  "or give `lambda` to coef() or predict()."
)

no_folds <- "No folds are needed to choose the strength."

no_grid <- "Every strength from 0 to Inf is searched, and coef_path() gives the whole path."

no_more <- "Use penalty = penalty_lasso(max_size = )."

relaxed <- "Use penalty = penalty_lasso(relax = TRUE)."

glmnet_words <- c(
  alpha = paste(
    "For glmnet's `alpha`, use penalty = penalty_lasso(mix = ).",
    "The default is the ridge, its alpha = 0."
  ),
  s = paste(one_strength, "For lambda.1se, fit with choice = \"1se\".", another_strength),
  lambda = another_strength,
  newx = "Give new rows to predict() as `newdata`.",
  newoffset = "Give the new rows' offset to predict() as `offset`.",
  penalty.factor = "Use penalty = penalty_ridge(factor = ) or penalty_lasso(factor = ).",
  nfolds = paste(no_folds, "To assess a fit, use cross_validate(fit, folds = )."),
  foldid = paste(no_folds, "To leave rows out together, use `cluster`."),
  type.measure = "The family's own loss chooses the strength; cross_validate() gives others.",
  keep = "For the left-out predictions, use fitted(fit, loo = TRUE).",
  nlambda = no_grid, lambda.min.ratio = no_grid,
  lower.limits = "Use `lower`.", upper.limits = "Use `upper`.",
  dfmax = no_more, pmax = no_more, relax = relaxed, gamma = relaxed,
  type.multinomial = "For \"grouped\", use penalty = penalty_lasso(groups = \"terms\").",
  exclude = "Leave those columns out of `x`.",
  thresh = "Use control = list(tolerance = ).",
  maxit = "Use control = list(max_steps = ).",
  trace.it = "Use control = list(progress = TRUE)."
)

refuse_glmnet_words <- function(names) {
  for (name in intersect(names, names(glmnet_words))) {
    bad_input(name, "is not an argument here. ", glmnet_words[[name]])
  }
}

# The names in a method's call as they were typed, before R took `s` for `se.fit`.
typed_names <- function(call, caller) names(match.call(function(...) NULL, call, envir = caller))
