# New rows with their response, coded as the fitted ones were.

# The complete rows that have weight. `given` holds the arguments of assess().
observed_rows <- function(fit, newdata, given) {
  problem <- fit$problem
  if (!is.null(given$task) && lacks_capability(problem$model, "tasks")) {
    bad_input("task", "is for fits that have tasks.")
  }
  rows <- new_data_rows(fit, newdata, given[c("offset", "task")])
  eta <- check_predicted(row_eta(fit, rows), rows, fit)
  n <- NROW(eta)
  y <- read_column(given$y, "y") %||% new_response(problem, newdata)
  if (inherits(problem$loss, "lambdastar_identity")) y <- numeric(n)
  if (is.null(y)) bad_input("newdata", "lacks the response. Add it, or give `y`.")
  if (is.data.frame(y)) y <- drop_column(as.matrix(y))
  if (!is.atomic(y)) bad_input("y", "must be a vector or a matrix, not ", type_of(y), ".")
  strata <- new_strata(problem, newdata, given$strata %||% attr(y, "strata"), n)
  rows$y <- check_rows(y, n, "y")
  rows$weights <- check_rows(check_weights(given$weights %||% rep(1, n)), n, "weights")
  rows$cluster <- new_clusters(problem, newdata, given$cluster, n)
  known <- which(complete.cases(unclass(y), eta, strata) & rows$weights > 0)
  if (length(known) == 0) skip_part() %||% refuse_no_new_rows()
  rows <- take_rows(rows, known)
  coded <- coded_response(problem, rows$y, rows$weights)
  if (NCOL(coded$y) != NCOL(problem$y %||% coded$y)) {
    bad_input("y", "has ", counted(NCOL(coded$y), "column"), ", unlike the fitted response.")
  }
  rows[c("y", "weights", "trials")] <- list(coded$y, coded$weights, if (NCOL(y) > 1) coded$trials)
  if ("survival" %in% loss_types(problem$loss)) rows$y[, "stratum"] <- strata[known]
  rows <- take_rows(rows, which(rows$weights > 0))
  rows <- c(rows, problem[c("blueprint", "loss", "model", "penalty")], list(unit = read_unit(rows)))
  settle_unit(note_repeats(rows))
}

refuse_no_new_rows <- function() bad_input("newdata", "has no complete row with any weight.")

new_clusters <- function(problem, newdata, cluster, n) {
  at <- if (is.null(cluster)) special_variables(problem$blueprint[["terms"]], "cluster")
  if (length(at) > 0) cluster <- new_variables(problem$blueprint$terms, at, newdata)[[1]]
  if (is.null(cluster)) {
    if (is.null(problem[["cluster"]])) {
      return(NULL)
    }
    bad_input("cluster", "is needed for new data, since the fit was given one.")
  }
  cluster <- check_labels(read_column(cluster, "cluster"), "cluster")
  check_complete(check_rows(cluster, n, "cluster"), "cluster")
}

# A list of the formula's variables at these positions.
new_variables <- function(terms, at, newdata) {
  calls <- attr(terms, "predvars")[c(1, 1 + at)]
  newdata <- as.data.frame(newdata)
  check_has_columns(names(newdata), intersect(all.vars(calls), attr(terms, "columns")))
  blaming("newdata", evaluate_in(calls, newdata, environment(terms), attr(terms, "times")))
}

# NULL unless the new rows hold it.
new_response <- function(problem, newdata) {
  terms <- attr(problem[["frame"]], "terms") %||% problem$blueprint[["terms"]]
  formula <- problem[["formula"]] %||% terms
  if (length(formula) != 3) {
    return(NULL)
  }
  needed <- Filter(\(name) !is_local(name, environment(formula)), all.vars(formula[[2]]))
  if (length(needed) == 0 || !all(needed %in% (colnames(newdata) %||% names(newdata)))) {
    return(NULL)
  }
  y <- blaming("newdata", evaluate_in(
    formula[[2]], as.data.frame(newdata), environment(formula), attr(terms, "times")
  ))
  y <- read_column(y, "newdata")
  if (is.null(time_type(y))) y else in_unit(y, time_type(problem$frame[[1]])$unit, "newdata")
}

# New rows may lack some of the fitted classes, so labels are first made counts of those.
coded_response <- function(problem, y, weights = rep(1, NROW(y))) {
  loss <- problem$loss
  several <- lacks_capability(loss, "one_output")
  if (NCOL(y) == 1 && !is.null(loss[["classes"]]) && (several || is.factor(y) || is.character(y))) {
    unseen <- setdiff(y, loss$classes)
    if (length(unseen) > 0) {
      bad_input("newdata", "has the class ", quoted(unseen), ", which the fit has not seen.")
    }
    y <- 1 * outer(as.character(y), if (several) loss$classes else rev(loss$classes), `==`)
  }
  read_response(loss, list(y = y, weights = weights, response = problem$response))$rows
}
