# The parts of a linear or additive fit's eta, one for each variable.

# A column for each term, or with no formula for each column, centred on the fitted rows.
predicted_terms <- function(fit, newdata, se.fit) {
  if (!isFALSE(se.fit)) bad_input("se.fit", "is not available for terms.")
  problem <- fit$problem
  check_request(problem, "type = \"terms\"", "one_output")
  if (is_slim(fit)) refuse_slim("object")
  if (member_form(fit) == "joint") {
    refuse_setting(new_request("type = \"terms\""), part_label(problem$model), "a sum of terms")
  }
  labels <- term_labels(problem$blueprint)
  parts <- function(rows) {
    found <- group_parts(fit, rows$x, match(labels, unique(labels)))[[1]]
    `colnames<-`(found, unique(labels))
  }
  means <- colSums(parts(problem) * problem$weights) / sum(problem$weights)
  centred <- function(rows, eta) sweep(parts(rows), 2, means)
  terms <- if (is.null(newdata)) {
    for_each_row(fit, fit$eta, centred)
  } else {
    rows <- model_newdata(problem$model, problem$blueprint, newdata)
    check_predicted(model_eta(problem$model, fit, rows), rows, fit)
    name_rows(centred(rows), rows)
  }
  structure(terms, constant = weighted.mean(fit$eta - own_offset(problem), problem$weights))
}

# The coefficients without the intercepts or thresholds, which come first.
column_slopes <- function(fit) {
  utils::tail(as.matrix(fit$coefficients), design_width(fit$problem$model$coordinates))
}

# For each class, or the one output: the sum over each `group` of the design's columns.
group_parts <- function(fit, x, group) {
  model <- fit$problem$model
  count <- max(group, 0)
  check_entries(nrow(x), 5 * ncol(x))
  if (inherits(model, "lambdastar_expanded")) {
    x <- on_basis(model, list(x = x))$x
    group <- group[model$source]
  }
  slopes <- column_slopes(fit)
  lapply(seq_len(ncol(slopes)), function(k) {
    sum_columns(as.matrix(x) * rep(slopes[, k], each = nrow(x)), group, count)
  })
}
