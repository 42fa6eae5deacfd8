# The problems on which accuracy is measured. Each is a function of a seed, which gives `x`, `y`,
# `new_x`, `new_y` and the `family`.
#
# The real data are from mlbench, modeldata, kernlab, pls, AER and MASS, whose help pages credit
# them. The number of training `rows` is small enough for the penalty to matter.

real_sets <- utils::read.table(header = TRUE, sep = "|", strip.white = TRUE, text = "
name      | package   | data                | family   | rows | formula
boston    | mlbench   | BostonHousing       | gaussian |   60 | medv ~ .
boston2   | mlbench   | BostonHousing       | gaussian |  150 | medv ~ .^2
uscrime   | MASS      | UScrime             | gaussian |   35 | y ~ .
concrete  | modeldata | concrete            | gaussian |  120 | compressive_strength ~ .^2
meats     | modeldata | meats               | gaussian |  130 | fat ~ . - water - protein
gasoline  | pls       | gasoline            | gaussian |   40 | octane ~ NIR
ames      | modeldata | ames                | gaussian |  400 | log(Sale_Price) ~ .
cps       | AER       | CPS1985             | gaussian |   80 | log(wage) ~ .
cars      | MASS      | Cars93              | gaussian |   50 | log(Price) ~ .
chicago   | modeldata | Chicago             | gaussian |  120 | ridership ~ . - date
yarn      | pls       | yarn                | gaussian |   18 | density ~ NIR
houses    | AER       | HousePrices         | gaussian |  120 | log(price) ~ .^2
schools   | AER       | CASchools           | gaussian |  100 | math ~ .
sonar     | mlbench   | Sonar               | binomial |  140 | Class ~ .
iono      | mlbench   | Ionosphere          | binomial |  150 | Class ~ .
pima      | mlbench   | PimaIndiansDiabetes | binomial |  100 | diabetes ~ .
spam      | kernlab   | spam                | binomial |  500 | type ~ .
musk      | kernlab   | musk                | binomial |  250 | Class ~ .
cells     | modeldata | cells               | binomial |  300 | class ~ . - case
credit    | modeldata | credit_data         | binomial |  300 | Status ~ .
attrition | modeldata | attrition           | binomial |  300 | Attrition ~ .
ad        | modeldata | ad_data             | binomial |  150 | Class ~ .
churn     | modeldata | mlc_churn           | binomial |  500 | churn ~ .
speech    | modeldata | pd_speech           | binomial |  150 | class ~ .
vehicle   | mlbench   | Vehicle             | binomial |  150 | Class ~ .
votes     | mlbench   | HouseVotes84        | binomial |   80 | Class ~ .
hmda      | AER       | HMDA                | binomial |  300 | deny ~ .
nmes      | AER       | NMES1988            | poisson  |  200 | visits ~ .
doctor    | AER       | DoctorVisits        | poisson  |  300 | visits ~ .
quine     | MASS      | quine               | poisson  |  100 | Days ~ .^2
phd       | AER       | PhDPublications     | poisson  |  250 | articles ~ .^2
affairs   | AER       | Affairs             | poisson  |  250 | affairs ~ .
")

# Labels, constants, and columns that give the response away.
left_out_columns <- list(
  cars = c("Manufacturer", "Model", "Min.Price", "Max.Price", "Make"), iono = "V2",
  schools = c("district", "school", "read"),
  nmes = c("nvisits", "ovisits", "novisits", "emergency", "hospital")
)

# All the complete rows, as a numeric `x` and `y`.
read_real_set <- function(name) {
  set <- real_sets[real_sets$name == name, ]
  store <- environment()
  data <- as.data.frame(get(utils::data(list = set$data, package = set$package, envir = store)))
  if (name == "vehicle") data <- data[data$Class %in% c("opel", "saab"), ]
  data <- droplevels(data[complete.cases(data[!names(data) %in% left_out_columns[[name]]]), ])
  data[left_out_columns[[name]]] <- NULL
  formula <- as.formula(set$formula)
  y <- eval(formula[[2]], data)
  y <- if (is.factor(y)) as.numeric(y) - 1 else as.numeric(y)
  list(x = model.matrix(formula, data)[, -1], y = y, family = set$family, n = set$rows)
}

hold_back <- function(x, y, training, family) {
  list(
    x = x[training, ], y = y[training], new_x = x[-training, ], new_y = y[-training],
    family = family
  )
}

# The small panel has 0.3 times the training rows, and at least 18.
real_problems <- function(small = FALSE) {
  sapply(real_sets$name, simplify = FALSE, function(name) {
    set <- read_real_set(name)
    rows <- if (small) max(round(0.3 * set$n), 18) else set$n
    function(seed) {
      set.seed(seed)
      hold_back(set$x, set$y, sample(length(set$y), rows), set$family)
    }
  })
}

# Few rows for each column. The first `active` columns make a linear predictor of standard deviation
# `signal`. Counts are over-dispersed, and the markers are 0/1.
simulated_sets <- utils::read.table(header = TRUE, text = "
name                rows columns active family   signal
square_20             20      18     18 gaussian    0.7
square_30             30      28     28 gaussian    0.7
square_60             60      58     58 gaussian    0.7
square_clean          30      28     28 gaussian   10
square_counts         30      28     28 poisson     0.5
weak                  25       5      5 gaussian    0.5
easy                 200      10     10 gaussian    1
counts               100      20     20 poisson     0.5
separable_3           30       3      3 binomial    2.5
separable_10          30      10     10 binomial    2.5
sharp_classes        100       5      5 binomial    8
easy_classes         300      10     10 binomial    1.5
wide_noise            50     500    500 gaussian    0
wide_noise_classes    50     500    500 binomial    0
wide_sparse           40     200      4 gaussian    6
wide_sparse_classes   80     500      5 binomial    3
markers              200     180      8 binomial    8
")

responses <- list(
  gaussian = \(eta) rnorm(length(eta), eta),
  binomial = \(eta) rbinom(length(eta), 1, plogis(eta)),
  poisson = \(eta) rnbinom(length(eta), 2, mu = exp(eta + 1))
)

simulated_problems <- function(test_rows = 600) {
  lapply(split(simulated_sets, simulated_sets$name)[simulated_sets$name], function(set) {
    function(seed) {
      set.seed(seed)
      size <- (set$rows + test_rows) * set$columns
      x <- if (set$name == "markers") rbinom(size, 1, 1 / 4) else rnorm(size)
      dim(x) <- c(size / set$columns, set$columns)
      truth <- drop(scale(x[, seq_len(set$active)] %*% rnorm(set$active)))
      hold_back(x, responses[[set$family]](set$signal * truth), seq_len(set$rows), set$family)
    }
  })
}

# Test losses have a row for each draw, and the columns `set`, `null`, `peer` and one for a method.
# The typical ratio is the geometric mean over sets of the ratio of mean losses, without the top and
# bottom tenth. A bad fit has 1.25 times the loss of both the peer and the intercept alone.
summarize_losses <- function(losses, method) {
  ratios <- tapply(losses[[method]], losses$set, mean) / tapply(losses$peer, losses$set, mean)
  excess <- losses[[method]] / pmax(losses$peer, losses$null)
  data.frame(
    method = method, typical = exp(mean(log(ratios), trim = 0.1)), ahead = sum(ratios < 1),
    sets = length(ratios), worst = max(ratios), worst_set = names(which.max(ratios)),
    bad_fits = sum(excess > 1.25), fits = length(excess), worst_fit = max(excess)
  )
}
