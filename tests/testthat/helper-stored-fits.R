# The fits that tools/store-fits.R keeps, all on mtcars, and what is asked of them.

stored_fit_calls <- alist(
  ridge = nic_alpha(mpg ~ wt * factor(cyl) + hp, mtcars, weights = carb),
  matrix = nic_alpha(as.matrix(mtcars[3:7]), mtcars$mpg, criterion = "reml"),
  wide = nic_alpha(mpg ~ .^2, mtcars),
  sparse = nic_alpha(Matrix::Matrix(as.matrix(mtcars[8:11]), sparse = TRUE), mtcars$mpg),
  given = fit_penalized(am ~ wt + hp, mtcars, 2, binomial("probit")),
  plugin = plugin_ridge(carb ~ wt + qsec, mtcars, poisson(), offset = log(cyl)),
  groups = nic_alpha(mpg ~ wt + hp + qsec, mtcars, penalty = penalty_ridge(groups = c(1, 1, 2))),
  quadratic = nic_alpha(mpg ~ vs + am, mtcars, penalty = penalty_quadratic(diag(2) - 0.5)),
  list = nic_alpha(
    mpg ~ vs + am, mtcars,
    penalty = list(penalty_ridge(), penalty_custom(function(beta) sum(beta^4)))
  ),
  lasso = nic_alpha(mpg ~ wt + hp + factor(gear), mtcars, penalty = penalty_lasso(0.8)),
  generative = nic_alpha(vs ~ wt + am, mtcars, binomial(), penalty = penalty_generative()),
  entropy = fit_penalized(vs ~ wt, mtcars[1:20, ], 1, binomial, penalty = penalty_entropy(mtcars)),
  tasks = nic_alpha(mpg ~ wt + hp, mtcars, task = cyl),
  responses = nic_alpha(cbind(mpg, qsec) ~ wt + hp + drat, mtcars),
  clusters = nic_alpha(mpg ~ wt + hp, mtcars, cluster = carb),
  multinomial = nic_alpha(factor(gear) ~ wt + hp, mtcars, "multinomial"),
  cox = nic_alpha(survival::Surv(qsec, am) ~ wt + hp, mtcars, "cox"),
  huber = nic_alpha(mpg ~ wt + hp, mtcars, loss_huber()),
  custom_loss = nic_alpha(mpg ~ wt + hp, mtcars, loss_custom(function(y, eta) log(cosh(y - eta)))),
  network = nic_alpha(mpg ~ wt + hp, mtcars, model = model_mlp(2)),
  nonlinear = nic_alpha(mpg ~ a * wt^b, mtcars, model = model_nonlinear(c(a = 40, b = -1))),
  custom_model = nic_alpha(
    data = mtcars,
    model = model_custom(function(theta, data) (data$drat - theta[[1]])^2, start = c(a = 1))
  ),
  debiased = debias(glm(am ~ wt, binomial, mtcars), "firth")
)

# Kinds that format 1 did not have.
later_fit_calls <- alist(
  blend = nic_blend(mpg ~ wt + hp + factor(cyl), mtcars),
  linear_blend = nic_blend(am ~ wt + hp, mtcars, binomial(), members = c("ridge", "lasso")),
  additive = nic_alpha(mpg ~ wt + hp, mtcars, model = model_additive()),
  kernel = nic_alpha(mpg ~ wt + hp, mtcars, model = model_kernel()),
  curves = nic_alpha(mpg ~ splines::ns(hp, 3) + wt, mtcars),
  copies = nic_alpha(mpg ~ wt + hp + qsec + disp, mtcars[c(1:32, 1:32), ]),
  ordinal = nic_alpha(ordered(gear) ~ wt + hp, mtcars, "ordinal"),
  negbin = nic_alpha(hp ~ wt + qsec, mtcars, "negbin"),
  bounded = nic_alpha(mpg ~ wt + hp + drat, mtcars, penalty = penalty_lasso(), upper = 0),
  relaxed = nic_alpha(mpg ~ wt + hp + drat, mtcars, penalty = penalty_lasso(relax = TRUE))
)

later_fit_answers <- function(fit) predict(fit, datasets::mtcars[c(3, 9, 31), ], type = "response")

# With the strength taken as known and the rows as independent.
covariance_at_strength <- function(fit) {
  fit <- upgrade_fit(fit)
  if (shares_rows(fit$problem)) {
    return(vcov(fit))
  }
  bread.lambdastar(fit) / complete_row_count(fit$problem) * (fit_dispersion(fit) %||% 1)
}

stored_fit_answers <- function(fit) {
  or_refusal <- function(code) tryCatch(code, lambdastar_error = \(error) "refused")
  list(
    lambda = fit$lambda, coefficients = coef(fit), left_out = fitted(fit, loo = TRUE),
    predictions = or_refusal(predict(fit, datasets::mtcars[c(3, 9, 31), ], type = "response")),
    covariance = or_refusal(covariance_at_strength(fit))
  )
}

saved <- function(object) unserialize(serialize(object, NULL))

holds_text <- function(object, text) length(grepRaw(text, serialize(object, NULL))) > 0
