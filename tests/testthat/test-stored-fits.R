test_that("a stored fit of each kind and format version answers as it did", {
  skip_if_not_installed("Matrix")
  files <- Sys.glob(test_path("fixtures", "fits-*.rds"))
  expect_length(files, format_version)
  for (stored in lapply(files, readRDS)) {
    expect_named(stored, names(stored_fit_calls))
    for (kind in names(stored)) {
      fit <- stored[[kind]]$fit
      expect_equal(stored_fit_answers(fit), stored[[kind]]$answers, tolerance = 1e-6, label = kind)
      expect_output(print(suppressMessages(summary(fit))), "Estimate")
      expect_equal(
        predict(stored[[kind]][["slim"]] %||% slim(fit), mtcars[c(3, 9, 31), ], type = "response"),
        stored[[kind]]$answers$predictions,
        tolerance = 1e-6, label = kind
      )
    }
  }
})

test_that("stored blends and the other later kinds answer as they did, whole and slim", {
  files <- Sys.glob(test_path("fixtures", "later-*.rds"))
  expect_length(files, format_version - 1)
  for (stored in unlist(lapply(files, readRDS), recursive = FALSE)) {
    expect_equal(later_fit_answers(stored$fit), stored$answers, tolerance = 1e-6)
    expect_equal(later_fit_answers(stored$slim), stored$answers, tolerance = 1e-6)
    expect_output(print(stored$fit), "left-out")
  }
})

test_that("a fit from a later format is refused", {
  fit <- nic_alpha(mpg ~ wt, mtcars)
  fit$format_version <- format_version + 1L
  expect_bad_input(predict(fit), "Update lambdastar")
})

test_that("a fit holds no function, frame or class of ours, and is the same when saved", {
  skip_if_not_installed("Matrix")
  skip_if_not_installed("survival")
  home <- asNamespace("lambdastar")
  # serialize() shows this hook each environment that it would have to write out.
  holds_our_frame <- function(object) {
    found <- FALSE
    serialize(object, NULL, refhook = function(env) {
      found <<- found || (is.environment(env) && identical(topenv(env), home))
      NULL
    })
    found
  }
  holds_our_function <- function(object) {
    if (is.list(object)) {
      return(any(vapply(unclass(object), holds_our_function, NA)))
    }
    is.function(object) && identical(environment(object), home)
  }
  expect_true(holds_our_frame(family_derivatives(binomial(), 1)))
  expect_true(holds_our_function(list(list(quoted))))
  user <- list2env(mget(getNamespaceExports(home), home), parent = globalenv())
  for (kind in names(stored_fit_calls)) {
    fit <- suppressMessages(eval(stored_fit_calls[[kind]], user))
    expect_false(holds_our_frame(fit) || holds_our_function(fit), label = kind)
    expect_false(holds_text(fit, "lambdastar_"), label = kind)
    expect_identical(stored_fit_answers(saved(fit)), stored_fit_answers(fit), label = kind)
  }
})

test_that("what is made from a fit or a format 1 fit is plain too", {
  old <- readRDS(test_path("fixtures", "fits-1.rds"))$ridge$fit
  for (fit in list(old, nic_alpha(mpg ~ wt, mtcars))) {
    made <- list(summary(fit), cross_validate(fit, 3), debias(fit), asymptotic_moments(fit))
    expect_false(holds_text(made, "lambdastar_part"))
    expect_equal(oracle_lambda(saved(made[[4]])), oracle_lambda(fit, penalty = penalty_ridge()))
    expect_output(print(saved(made[1:2])), "Estimate.*held-out")
  }
})

test_that("parts and families come back as they were", {
  edited <- poisson()
  edited$variance <- function(mu) 2 * mu
  for (family in list(binomial("cloglog"), Gamma(), quasi("log", "mu"), edited)) {
    penalty <- read_penalty(list(penalty_ridge(), penalty_quadratic(diag(2))))
    problem <- list(loss = family_loss(family), penalty = penalty)
    expect_true(identical(restore_parts(store_parts(problem)), problem, ignore.environment = TRUE))
  }
  stored <- nic_alpha(am ~ wt, mtcars, binomial("probit"), penalty = penalty_lasso())$problem
  expect_identical(stored$loss$family, list(role = "family", kind = "binomial", link = "probit"))
  expect_identical(stored$penalty[1:3], list(role = "penalty", kind = "lasso", mix = 1))
})

test_that("a format 1 fit is refitted as it was made: at the minimum, on the sd's scale", {
  old <- lapply(readRDS(test_path("fixtures", "fits-1.rds")), `[[`, "fit")
  settings <- function(fit) {
    fit <- upgrade_fit(fit)
    list(fit$rule[sort(names(fit$rule))], fit$problem$standardize, names(fit$path))
  }
  for (kind in c("ridge", "groups", "plugin", "given")) {
    call <- stored_fit_calls[[kind]]
    call$standardize <- "sd"
    if (kind != "given") call$choice <- "min"
    expect_identical(settings(old[[kind]]), settings(suppressMessages(eval(call))), label = kind)
    expect_true(all(is.na(upgrade_fit(old[[kind]])$path$se)))
  }
  expect_identical(upgrade_fit(old$debiased)$rule$kind, "debiased")
})
