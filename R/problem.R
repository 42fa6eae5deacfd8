# A problem: the checked data (x, y, weights, offset), the blueprint, the parts
# and the settings. A fit keeps its problem, and methods work from it.

read_problem <- function(frame, call, caller) {
  input <- read_input(frame, call, caller)
  model <- read_model(frame$model)
  problem <- within_memory(if (is_partitions(input$data) || is_partitions(input$x)) {
    parted_problem(input, model, frame)
  } else {
    new_problem(
      read_rows(model, input), input, read_loss(frame$family), model,
      frame$standardize, frame$control
    )
  })
  problem$call <- input$call
  penalty <- with_bounds(frame$penalty, frame$lower, frame$upper)
  within_memory(prepare_problem(problem, penalty %||% ridge_for_terms(problem)))
}

new_problem <- function(rows, input, loss, model, standardize, control) {
  rows <- read_row_values(rows)
  response <- read_response(model_loss(model, loss), rows)
  rows <- response$rows
  if (!is.null(rows$offset)) check_offset(response$loss, rows$offset)
  weightless <- which(rows$weights == 0)
  if (length(weightless) == length(rows$weights)) {
    bad_input("weights", "is zero for every row.")
  }
  used <- if (length(weightless) > 0) take_rows(rows, -weightless) else rows
  design <- model_design(model, used$predictors, input$contrasts)
  design$blueprint$ranges <- usual_ranges(design$x)
  used$predictors <- NULL
  problem <- c(used, list(
    x = design$x, blueprint = note_arguments(design$blueprint, input),
    weightless = weightless_rows(rows, weightless, design$blueprint),
    loss = response$loss, model = with_tasks(model, response$loss, rows),
    unit = read_unit(rows),
    standardize = read_standardize(standardize),
    control = read_control(control)
  ))
  leave_caller(note_repeats(problem), input)
}

read_row_values <- function(rows) {
  rows$weights <- if (is.null(rows$weights)) {
    rep(1, nrow(rows$predictors))
  } else {
    check_rows(check_weights(rows$weights), nrow(rows$predictors), "weights")
  }
  if (!is.null(rows$offset)) check_finite(rows$offset, "offset")
  rows
}

# Records how predict() is to find the row arguments of new data.
note_arguments <- function(blueprint, input) {
  blueprint$arguments <- names(input$values)[lengths(input$values) > 0]
  replayed <- input$expressions[names(input$expressions) %in% c("offset", "task")]
  blueprint$expressions <- lapply(replayed, without_source)
  blueprint$argument_columns <- Map(function(expression, value) {
    is_long <- \(name) NROW(get0(name, input$caller)) == NROW(value)
    Filter(\(name) name %in% names(input$data) || is_long(name), free_names(expression)$variables)
  }, replayed, input$values[names(replayed)])
  if (length(replayed) > 0) {
    columns <- unique(unlist(blueprint$argument_columns))
    blueprint$argument_times <- time_types(find_variables(columns, input$data, input$caller))
  }
  blueprint
}

# Rows of weight zero have no say in the fit, but still get fitted values.
weightless_rows <- function(rows, at, blueprint) {
  if (length(at) == 0) {
    return(NULL)
  }
  rows <- take_rows(rows, at)
  rows$x <- if (is.null(blueprint$terms)) {
    rows$predictors
  } else {
    code_frame(blueprint, rows$predictors, "data", strict = FALSE)
  }
  rows$predictors <- NULL
  c(rows, list(at = at))
}

# Everything that depends on the rows as a whole, such as scaling. It can be run
# again on a subset of the rows, or with another penalty.
prepare_problem <- function(problem, penalty = problem$penalty) {
  penalty <- read_penalty(penalty %||% default_penalty(problem$model))
  problem$penalty <- model_penalty(problem$model, penalty)
  check_support(problem_parts(problem))
  if (is_parted(problem)) check_summable(problem$penalty)
  problem <- settle_storage(adapt_problem(problem$loss, settle_unit(problem)))
  problem$model <- prepare_model(problem$model, problem)
  problem
}

row_count <- function(problem) problem[["parted"]]$rows %||% length(problem$weights)

# The rows with nothing missing, whatever their weight.
complete_row_count <- function(problem) row_count(problem) + length(problem$weightless$at)
