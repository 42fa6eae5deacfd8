# Random problems, with the degeneracies of real data, and a check of their fits
# that uses none of the package's own derivatives.

one_of <- function(...) list(...)[[sample.int(...length(), 1)]]

sometimes <- function(chance) runif(1) < chance

degeneracies <- list(
  constant = function(x) replace(x, col(x) == 1, one_of(0, 7)),
  duplicate = function(x) cbind(x, x[, 1]),
  collinear = function(x) cbind(x, rowSums(x)),
  nearly_collinear = function(x) cbind(x, x[, 1] + 1e-5 * rnorm(nrow(x))),
  rescaled = function(x) x * rep(10^sample(c(-8, 0, 8), ncol(x), TRUE), each = nrow(x)),
  far_from_zero = function(x) x + 1e4 * (col(x) == ncol(x)),
  binary = function(x) 1 * (x > 0.8),
  lone_entry = function(x) cbind(x, seq_len(nrow(x)) == 2),
  outlier = function(x) replace(x, 1, 200),
  repeated_rows = function(x) x[sample(nrow(x), replace = TRUE), , drop = FALSE]
)

random_response <- function(kind, eta) {
  n <- length(eta)
  switch(kind,
    gaussian = ,
    huber = (eta + one_of(1, 1, 0.01, 0) * rt(n, 4)) * one_of(1, 1, 1e-8, 1e8),
    binomial = ,
    probit = ,
    cloglog = rbinom(n, 1, plogis(eta - one_of(0, 2))),
    poisson = ,
    quasipoisson = rpois(n, exp(pmin(eta, 6))),
    gamma = rgamma(n, 4, 4 / exp(pmin(pmax(eta, -6), 6))),
    multinomial = factor(max.col(cbind(0, eta, -eta) - log(rexp(3 * n)))),
    cox = cbind(time = ceiling(10 * rexp(n, exp(pmax(eta, -6)))), status = rbinom(n, 1, 0.7))
  )
}

random_families <- function() {
  list(
    gaussian = gaussian(), binomial = binomial(), poisson = poisson(), gamma = Gamma("log"),
    probit = binomial("probit"), cloglog = binomial("cloglog"), quasipoisson = quasipoisson(),
    huber = loss_huber(), multinomial = "multinomial", cox = "cox"
  )
}

random_problem <- function(seed) {
  withr::local_seed(seed)
  n <- one_of(2, 4, 9, 20, 20, 45, 45, 90, 600)
  p <- one_of(1, 2, 5, 5, 12, min(2 * n, 50))
  x <- matrix(rnorm(n * p), n) + one_of(0, 2) * rnorm(n)
  eta <- one_of(0, 0.5, 1, 8) * drop(x %*% rnorm(p)) / sqrt(p)
  flaws <- sample(names(degeneracies), one_of(0, 1, 1, 2))
  for (flaw in flaws) x <- degeneracies[[flaw]](x)
  p <- ncol(x)
  kind <- sample(names(random_families()), 1, prob = c(4, 4, 2, rep(1, 7)))
  list(
    x = x, y = random_response(kind, eta), kind = kind, flaws = flaws,
    weights = one_of(NULL, NULL, runif(n, 0.1, 3), rpois(n, 2), 1e6 * rexp(n)),
    offset = if (kind != "multinomial" && sometimes(0.15)) rnorm(n, sd = 0.3),
    cluster = if (sometimes(0.1)) sample(ceiling(n / 3), n, TRUE),
    intercept = sometimes(0.9), standardize = "rescaled" %in% flaws || sometimes(0.8),
    factor = one_of(rep(1, p), rep(1, p), sample(c(0, 1, 1, 3), p, TRUE)),
    groups = sample(c("a", "b"), p, TRUE),
    penalty = one_of("ridge", "ridge", "ridge", "groups", "lasso", "net"),
    fitter = one_of("loo", "loo", "loo", "reml", "nic", "plugin", "given", "given"),
    lambda = one_of(0, 1e-3, 1, 1, 50, Inf), rows = sample(n), columns = sample(p)
  )
}

reorder_problem <- function(problem) {
  rows <- problem$rows
  problem$x <- problem$x[rows, problem$columns, drop = FALSE]
  problem$y <- if (is.matrix(problem$y)) problem$y[rows, ] else problem$y[rows]
  for (name in c("weights", "offset", "cluster")) problem[name] <- list(problem[[name]][rows])
  for (name in c("factor", "groups")) problem[[name]] <- problem[[name]][problem$columns]
  problem
}

fit_random_problem <- function(problem) {
  penalty <- switch(problem$penalty,
    ridge = penalty_ridge(factor = problem$factor),
    groups = penalty_ridge(groups = problem$groups),
    lasso = penalty_lasso(),
    net = penalty_lasso(0.5)
  )
  arguments <- c(
    problem[c("x", "y", "weights", "offset", "cluster", "intercept", "standardize")],
    list(family = random_families()[[problem$kind]], penalty = penalty)
  )
  suppressMessages(switch(problem$fitter,
    plugin = do.call(plugin_ridge, arguments),
    given = do.call(fit_penalized, c(arguments, lambda = problem$lambda)),
    do.call(nic_alpha, c(arguments, criterion = problem$fitter))
  ))
}

# The weighted loss's slope in eta, with a column for each class.
loss_slopes <- function(problem, fit, w) {
  eta <- predict(fit)
  y <- problem$y
  if (problem$kind == "multinomial") {
    return(w * (fitted(fit) - outer(as.character(y), colnames(eta), "==")))
  }
  if (problem$kind == "cox") {
    kept <- w > 0
    at_eta <- survival::coxph(
      survival::Surv(y[kept, 1], y[kept, 2]) ~ offset(eta[kept] - mean(eta[kept])),
      weights = w[kept]
    )
    return(replace(w, kept, -w[kept] * residuals(at_eta)))
  }
  if (problem$kind == "huber") {
    corner <- family(fit)$turn * family(fit)$scale
    return(w * pmax(pmin(eta - y, corner), -corner))
  }
  family <- family(fit)
  mu <- family$linkinv(eta)
  w * (mu - y) * family$mu.eta(eta) / family$variance(mu)
}

# The worst breach of the optimality conditions, over the gradient's natural size.
optimality_gap <- function(problem, fit) {
  w <- problem$weights %||% rep(1, nrow(problem$x))
  centred <- problem$intercept || problem$kind == "cox"
  x <- sweep(problem$x, 2, centred * colSums(w * problem$x) / sum(w))
  spread <- sqrt(colSums(w * x^2) / sum(w))
  varies <- spread > 1e-13 * apply(abs(problem$x), 2, max)
  # test-scales.R checks the scales themselves.
  coordinates <- upgrade_fit(fit)$problem$model$coordinates
  s <- replace(rep(1, ncol(x)), coordinates$columns, coordinates$scale)
  beta <- as.matrix(utils::tail(coef(fit), ncol(x)))
  lambda <- if (length(fit$lambda) > 1) fit$lambda[problem$groups] else fit$lambda
  strength <- lambda * if (problem$penalty == "ridge") problem$factor else rep(1, ncol(x))
  strength[is.nan(strength)] <- 0
  mix <- c(ridge = 0, groups = 0, lasso = 1, net = 0.5)[[problem$penalty]]
  ridge <- 1 - mix
  if (mix == 0.5 && problem$kind %in% c("gaussian", "huber")) {
    unit <- weighted_sd(cbind(problem$y - (problem$offset %||% 0)), w)[[1]]
    ridge <- ridge / if (unit > 1e-14 * max(abs(problem$y))) unit else 1
  }
  slopes <- as.matrix(loss_slopes(problem, fit, w))
  gradient <- crossprod(x, slopes) + strength * s * (mix * sign(beta) + ridge * s * beta)
  breach <- pmax(abs(gradient) - (beta == 0) * mix * strength * s, 0) / spread
  breach[is.infinite(strength), ] <- ifelse(beta[is.infinite(strength), ] == 0, 0, Inf)
  level <- if (problem$intercept) abs(colSums(slopes))
  size <- 1
  if (problem$kind %in% c("gaussian", "huber")) {
    size <- abs(problem$y) + abs(predict(fit)) + abs(problem$offset %||% 0)
  }
  max(0, breach[varies, ], level) / (sum(abs(slopes)) + sum(w * size) + 1e-300)
}

# "fit", "tie", "refused", or else what went wrong.
judge_random_problem <- function(seed) {
  problem <- random_problem(seed)
  attempt <- function(problem) tryCatch(fit_random_problem(problem), lambdastar_error = \(e) NULL)
  fit <- attempt(problem)
  reordered <- attempt(reorder_problem(problem))
  if (is.null(fit) || is.null(reordered)) {
    return(if (is.null(fit) && is.null(reordered)) "refused" else "refused in one order only")
  }
  judge_fits(problem, fit, reordered)
}

judge_fits <- function(problem, fit, reordered) {
  if (!all(is.finite(c(coef(fit), fit$edf, fitted(fit)))) || anyNA(c(fit$lambda, fit$criterion))) {
    return("not finite")
  }
  if (!isTRUE(optimality_gap(problem, fit) < 1e-6)) {
    return("not optimal")
  }
  if (!is_well_chosen(problem, fit)) {
    return("badly chosen")
  }
  judge_order(problem, fit, reordered)
}

judge_order <- function(problem, fit, reordered) {
  used <- (problem$weights %||% rep(1, nrow(problem$x)))[problem$rows] > 0
  before <- as.matrix(fitted(fit))[problem$rows, , drop = FALSE][used, ]
  after <- as.matrix(fitted(reordered))[used, ]
  size <- max(abs(before), if (is.double(problem$y) && problem$kind != "cox") abs(problem$y))
  if (size < 1e-15 && !is.null(problem$offset)) size <- max(abs(problem$offset))
  # A condition number of 1e10 leaves the criterion too few digits to place its minimum.
  tolerance <- if ("nearly_collinear" %in% problem$flaws) 1e-2 else 1e-3
  if (max(abs(before - after)) <= tolerance * size) "fit" else judge_difference(fit, reordered)
}

# Whether the stable choice costs no more than the fully penalized fit and, for one ridge, than
# any strength on a grid of eight decades; give or take a quarter of a nat.
is_well_chosen <- function(problem, fit) {
  if (problem$fitter != "loo" || NROW(fit$path) == 1) {
    return(TRUE)
  }
  spec <- problem_spec(upgrade_fit(fit)$problem)
  count <- length(fit$strengths)
  middle <- median(as.matrix(fit$path$lambda)[is_positive(as.matrix(fit$path$lambda))])
  grid <- c(Inf, if (problem$penalty == "ridge") middle * 10^seq(4, -4, by = -0.5))
  lambdas <- cbind(matrix(grid, count, length(grid), byrow = TRUE), fit$strengths)
  costs <- native_profile(spec, lambdas, "loo", "stable")$path[, count + 4]
  rule <- native_fit(spec, "none", rep(Inf, count))$rule
  nat <- max(2 * abs(fit$criterion) / rule[[2]], rule[[3]])
  costs[[length(costs)]] <= min(costs) + nat / 4
}

# In a few rows, two groups can explain the same thing. The criterion then has two
# equal minima, and either is right.
judge_difference <- function(fit, reordered) {
  tied <- isTRUE(abs(fit$criterion / reordered$criterion - 1) < 1e-7)
  if (tied && length(fit$lambda) > 1) "tie" else "depends on order"
}
