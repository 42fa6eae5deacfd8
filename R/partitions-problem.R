# The problem for rows in parts. Made-up rows with the same levels give its blueprint, and others
# with the same totals and ranges give its start, so the usual code serves for both.

parted_problem <- function(input, model, frame) {
  if (is.null(input$formula)) bad_input("formula", "is needed with partitions(), as in y ~ .")
  loss <- read_loss(frame$family)
  for (part in list(loss, model)) check_summable(part)
  if (!is.null(input$expressions[["task"]])) refuse_unsummed("tasks")
  control <- read_control(frame$control)
  problem <- list(model = model, standardize = read_standardize(frame$standardize))
  link <- new_link(input$data, list(input = portable_input(input), loss = loss), control)
  hold_parts(list(parted = list(link = link)), frame)
  survey <- run_pass(link, survey_part, merge_surveys) %||%
    bad_input("data", "has no rows to fit in any part.")
  problem <- c(problem, stand_in_rows(survey, loss))
  problem$blueprint <- parted_blueprint(survey, input)
  problem$x <- matrix(0, length(problem$weights), length(problem$blueprint$names))
  if ("cluster" %in% problem$blueprint$arguments) {
    problem$cluster <- rep_len(seq_len(min(survey$counts[["units"]], 2)), 4)
  }
  problem$unit <- read_unit(problem)
  # The line of progress counts passes, and not trials.
  problem$control <- replace(control, "progress", FALSE)
  problem$parted <- c(as.list(survey$counts), list(
    weight = problem$weights[[1]], is_unanimous = problem$is_unanimous,
    like_rows = rows_with_spread(survey$spread), link = link
  ))
  problem$is_unanimous <- NULL
  link$news <- list(
    blueprint = problem$blueprint, columns = survey$first$columns,
    classes = if (!is.null(survey$classes)) problem$loss$classes
  )
  problem
}

# What workers need of the input, with no more of the caller's environment than its code uses.
portable_input <- function(input) {
  home <- \(code, env) needed_home(free_names(as.expression(code)), character(), env)
  formula <- input$formula
  environment(formula) <- home(as.list(formula)[-1], environment(formula))
  list(
    formula = formula, expressions = input$expressions, intercept = input$intercept,
    na.action = blaming("na.action", match.fun(input$na.action %||% na.pass)),
    caller = home(unname(input$expressions), input$caller)
  )
}

# The first of these four has all the weight.
stand_in_rows <- function(survey, loss) {
  y <- survey$y
  if (is.null(y)) {
    response <- read_response(loss, class_rows(survey$classes, survey$first$rows$response))
    loss <- response$loss
    y <- digest_values(response$rows$y, response$rows$weights)
  }
  loss[names(survey$learned)] <- survey$learned
  stand_in <- function(digest, row) {
    mean <- digest$weighted / digest$weight
    if (length(mean) > 1) rbind(row, row, row, row) else unname(c(mean, digest$range, mean))
  }
  rows <- list(
    loss = loss, y = stand_in(y, y$weighted / y$weight), weights = c(y$weight, 0, 0, 0),
    is_unanimous = y$is_unanimous
  )
  if (!is.null(survey$offset)) {
    rows$offset <- stand_in(survey$offset, survey$offset$plain / survey$counts[["rows"]])
    check_offset(loss, rows$offset)
  }
  c(rows, survey$first$rows)
}

# A row for each class, with its weight.
class_rows <- function(classes, response) {
  levels <- agreed_levels(classes$levels)
  y <- factor(names(classes$weights), levels)
  list(y = y, weights = unname(classes$weights), response = response)
}

parted_blueprint <- function(survey, input) {
  first <- survey$first
  count <- 2 * max(lengths(lapply(survey$levels, `[[`, "seen")), 1)
  frame <- Map(made_up_column, first$shapes, survey$levels[names(first$shapes)], count)
  terms <- first$terms
  given <- c(first$columns, attr(terms, "columns"))
  environment(terms) <- needed_home(formula_names(terms, NULL), given, environment(input$formula))
  frame <- structure(frame, class = "data.frame", row.names = seq_len(count), terms = terms)
  blueprint <- c(build_design(frame, input$contrasts)$blueprint, first$arguments)
  blueprint$argument_home <- argument_home(blueprint, input$caller)
  blueprint
}

made_up_column <- function(shape, levels, count) {
  if (is.null(levels)) {
    zeros <- matrix(0, count, shape$width, dimnames = list(NULL, shape$names))
    return(if (shape$width > 1) zeros else c(zeros))
  }
  if (shape$is_logical) {
    return(rep_len(c(FALSE, TRUE), count))
  }
  all <- agreed_levels(levels)
  column <- factor(rep_len(levels$seen, count), all, exclude = NULL, ordered = shape$is_ordered)
  fits <- !is.matrix(shape$contrasts) || nrow(shape$contrasts) == length(all)
  if (fits) attr(column, "contrasts") <- shape$contrasts
  column
}
