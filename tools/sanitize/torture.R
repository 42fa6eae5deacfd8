# Makes each kind of call to C a second time under gctorture(). An object that C
# fails to protect is then collected, and the two answers differ.
library(lambdastar)

seen <- character()
options(lambdastar.caller = function(entry, ...) {
  answer <- .Call(entry, ...)
  kind <- paste(entry$name, case)
  if (!kind %in% seen) {
    seen <<- c(seen, kind)
    gctorture(TRUE)
    again <- tryCatch(.Call(entry, ...), finally = gctorture(FALSE))
    is_same <- identical(again, answer) || typeof(answer) == "weakref" && typeof(again) == "weakref"
    if (!is_same) stop("gctorture changes the answer of ", kind)
  }
  answer
})

# Collecting at each allocation is slow, so a callback collects once and runs without it.
untortured <- function(f) {
  function(...) {
    was <- gctorture(FALSE)
    on.exit(gctorture(was))
    if (was) gc(full = FALSE)
    f(...)
  }
}
watch <- getOption("lambdastar.caller")
options(lambdastar.caller = function(entry, spec, job) {
  spare <- \(x) if (is.list(x)) rapply(x, untortured, "function", how = "replace") else x
  watch(entry, spare(spec), spare(job))
})

pdf(NULL)
set.seed(1)
x <- cbind(a = rnorm(12), b = rnorm(12))
y <- x[, 1] + rnorm(12)
data <- data.frame(x, y)
class <- rep(0:1, 6)
times <- cbind(time = rexp(12), status = 1)
start <- c(p = 0.5, q = 0.1)
row_loss <- function(theta, data) (data$y - theta[[1]] * data$a - theta[[2]])^2

cases <- alist(
  ridge = capture.output(plot(nic_alpha(x, y, control = list(progress = TRUE))), type = "message"),
  wide = vcov(fit_penalized(matrix(rnorm(24), 4), y[1:4], 1)),
  intervals = confint(fit_penalized(x, times, 1, "cox", cluster = rep(1:4, 3))),
  collinear = vcov(fit_penalized(cbind(x, c = x[, 1]), y, 0, cluster = rep(1:4, 3))),
  scores = sandwich::sandwich(fit_penalized(x, times, 1, "cox")),
  theory = oracle_lambda(x = x, y = y),
  plugin = plugin_ridge(x, y),
  homotopy = fit_penalized(x, class, 0.1, binomial, penalty = penalty_lasso()),
  dispersion = debias(lm(y ~ x), "firth"),
  debias = debias(glm(class ~ x, binomial), "firth"),
  generative = vcov(fit_penalized(x, class, 1, binomial, penalty = penalty_generative())),
  lasso = fit_penalized(Matrix::Matrix(x, sparse = TRUE), y, 1, penalty = penalty_lasso()),
  size = fit_penalized(x, (1:12)^2 %% 7 * 1:12, 1, "negbin"),
  ordinal = nic_alpha(x, rep(1:3, 4), "ordinal"),
  pairs = assess(fit_penalized(x, times, 1, "cox"), x, y = times),
  cox = predict(fit_penalized(x, times, 1, "cox"), x, "survival", times = 1),
  tasks = nic_alpha(x, y, task = class, penalty = penalty_tasks()),
  network = predict(fit_penalized(x, y, 1, model = model_mlp(1)), x),
  loss = fit_penalized(x, y, 1, loss_custom(\(y, eta) (y - eta)^2)),
  penalty = fit_penalized(x, y, 1, penalty = penalty_custom(\(beta) sum(beta^2))),
  model = fit_penalized(y ~ p * a + q * b, data, 1, model = model_nonlinear(start)),
  custom = fit_penalized(data = data, lambda = 1, model = model_custom(row_loss, start = start)),
  blend = predict(nic_blend(x, y + x[, 1]^2), x),
  responses = nic_alpha(x, cbind(y, class)),
  parts = oracle_lambda(fit_penalized(y ~ ., partitions(split(data, class), identity), 1)),
  residuals = logLik(fit_penalized(x, y, 1, loss_huber()))
)
for (case in names(cases)) eval(cases[[case]])

entries <- setdiff(names(getDLLRegisteredRoutines("lambdastar")$.Call), "scratch")
missed <- setdiff(entries, sub(" .*", "", seen))
if (length(missed) > 0) stop("No case calls ", toString(missed))
cat(length(seen), "calls to", length(entries), "entry points are unchanged under gctorture\n")
