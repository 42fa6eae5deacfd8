# Tries one row of the table in ?supported with one of its columns.

# Each sets some arguments of nic_alpha(), or asks for something `then`.
support_settings <- function(data) {
  row_loss <- function(theta, data) (data$y - theta[["a"]] * data$v1 - theta[["b"]] * data$v2)^2
  start <- c(a = 0.1, b = 0.1)
  list(
    family = list(family = binomial()),
    multinomial = list(family = "multinomial", y = data$class),
    ordinal = list(family = "ordinal", y = data$class),
    negbin = list(family = "negbin", y = round(data$w^4)),
    Cox = list(family = "cox", y = cbind(time = data$w, status = data$y)),
    Huber = list(family = loss_huber(), y = data$w),
    `custom loss` = list(family = loss_custom(\(y, eta) log(cosh(y - eta))), y = data$w),
    network = list(model = model_mlp(2)),
    nonlinear = list(model = model_nonlinear(start), formula = y ~ a * v1 + b * v2),
    `custom model` = list(model = model_custom(row_loss, start = start), formula = NA),
    tasks = list(task = gl(2, 1, nrow(data$x))),
    clusters = list(cluster = gl(30, 1, nrow(data$x))),
    sparse = list(x = Matrix::Matrix(data$x, sparse = TRUE)),
    ridge = list(penalty = penalty_ridge()),
    groups = list(penalty = penalty_ridge(groups = 1:2)),
    quadratic = list(penalty = penalty_quadratic(diag(2) + 1)),
    lasso = list(penalty = penalty_lasso()),
    `custom penalty` = list(penalty = penalty_custom(\(beta) sum(cosh(beta)))),
    generative = list(penalty = penalty_generative()),
    entropy = list(penalty = penalty_entropy(data$x[1:20, ])),
    REML = list(criterion = "reml"), theory = list(then = oracle_lambda), errors = list(then = vcov)
  )
}

support_data <- function() {
  data <- simulate_glm(90, 2, binomial())
  data$x <- scale(data$x)[, ]
  data$class <- cut(data$x[, 1] + 3 * data$w, 3)
  data
}

# "yes", "no", or "" where the two cannot be asked for together.
try_support <- function(row, column, data) {
  settings <- support_settings(data)
  chosen <- c(settings[[row]], settings[[column]])
  has_formula <- "formula" %in% names(chosen)
  if (anyDuplicated(names(chosen)) || (has_formula && "x" %in% names(chosen))) {
    return("")
  }
  arguments <- replace(list(x = data$x, y = data$y, family = binomial()), names(chosen), chosen)
  if (has_formula) {
    arguments$data <- data.frame(data$x, y = data$w)
    arguments[c("x", "y", "family", if (identical(chosen$formula, NA)) "formula")] <- NULL
  }
  arguments$then <- NULL
  tryCatch(
    {
      answer <- (chosen$then %||% coef)(suppressMessages(do.call(nic_alpha, arguments)))
      if (anyNA(answer)) "NA" else "yes"
    },
    lambdastar_unsupported = function(error) "no"
  )
}
