# A worker's end of a pass: it reads its parts, keeps those that it has room for, and merges their
# answers. Without a cluster the fitting process is its own worker.

this_process <- new.env(parent = emptyenv())

new_worker <- function(share, job) {
  count <- length(share$sources)
  list2env(c(share, list(
    job = job, kept = vector("list", count), sizes = numeric(count), checksums = rep(NA, count)
  )), parent = emptyenv())
}

open_worker <- function(share, job) {
  this_process$worker <- new_worker(share, job)
  NULL
}

forget_worker <- function() this_process$worker <- NULL

# Errors and warnings go back as values, since a cluster would lose their classes.
work_on_parts <- function(task, worker = this_process$worker) {
  worker$job[names(task$news)] <- task$news
  reply <- list()
  note <- function(warning) {
    reply$warnings <<- union(reply$warnings, conditionMessage(warning))
    tryInvokeRestart("muffleWarning")
  }
  tryCatch(
    for (at in seq_along(worker$sources)) {
      value <- withCallingHandlers(answer_for(worker, at, task), warning = note)
      if (is.null(value)) next
      reply$value <- if (is.null(reply$value)) value else task$merge(reply$value, value)
    },
    lambdastar_error = \(error) reply$error <<- error
  )
  c(reply, list(checksum = sum(worker$checksums) %% 2^32))
}

# NULL for a part with no rows to fit.
answer_for <- function(worker, at, task) {
  tryCatch(
    suppressMessages(blaming("data", task$each(load_part(worker, at), task$asked))),
    lambdastar_empty_part = \(empty) NULL,
    lambdastar_error = function(error) {
      extend_error(error, "This is in the source ", worker$labels[[at]], ".")
    }
  )
}

# Outside a pass it just returns NULL.
skip_part <- function() {
  signalCondition(structure(list(), class = c("lambdastar_empty_part", "condition")))
}

# Until the job has a blueprint a part is its `data`, and from then on its coded rows.
load_part <- function(worker, at) {
  job <- worker$job
  part <- worker$kept[[at]] %||% list(data = read_part(worker, at))
  if (!is.null(part[["data"]])) {
    worker$kept[at] <- list(NULL)
    worker$sizes[[at]] <- 0
    if (nrow(part$data) > 0 && !is.null(job$blueprint)) part <- code_part(part$data, job)
    size <- as.double(utils::object.size(part))
    if (sum(worker$sizes) + size <= worker$memory) {
      worker$kept[[at]] <- part
      worker$sizes[[at]] <- size
    }
    if (isTRUE(nrow(part[["data"]]) == 0)) skip_part()
  }
  c(part, list(job = job, label = worker$labels[[at]], place = worker$places[[at]]))
}

read_part <- function(worker, at) {
  data <- blaming("read", worker$read(worker$sources[[at]])) %||% data.frame()
  if (is.matrix(data)) data <- as.data.frame(data)
  if (!is.data.frame(data)) bad_input("read", "must return a data frame, not ", type_of(data), ".")
  checksum <- part_checksum(data)
  if (isTRUE(worker$checksums[[at]] != checksum)) bad_input("data", "changed between passes.")
  worker$checksums[[at]] <- checksum
  data
}

part_checksum <- function(data) {
  columns <- Filter(is.atomic, .subset(data, order(names(data))))
  plain <- \(column) if (is_text(column)) as.character(column) else as.double(unclass(column))
  native_checksum(lapply(columns, plain), nrow(data))
}

# The input that a fitter would have read, given this part as its `data`.
part_input <- function(data, job) {
  input <- job$input
  columns <- .subset(data, job[["columns"]] %||% TRUE)
  input$data <- structure(columns, class = "data.frame", row.names = c(NA, -nrow(data)))
  outside <- new.env()
  for (name in names(input$expressions)) {
    do.call(delayedAssign, list(name, input$expressions[[name]], input$caller, outside))
  }
  input <- with_row_values(input, outside)
  for (name in setdiff(names(Filter(Negate(is.null), input$values)), names(input$expressions))) {
    bad_input(name, "must be written in terms of the parts' columns.")
  }
  subset <- input$values[["subset"]]
  if (!is.null(subset) && !is.logical(subset)) bad_input("subset", "must be logical.")
  if (!is.null(subset) && !any(subset, na.rm = TRUE)) skip_part()
  input
}

part_rows <- function(input) {
  action <- input$na.action
  input$na.action <- function(frame) {
    kept <- action(frame)
    if (nrow(kept) == 0) skip_part() else kept
  }
  rows <- read_row_values(formula_rows(input))
  read_unit(rows)
  rows
}

with_weight <- function(rows) {
  weightless <- which(rows$weights == 0)
  if (length(weightless) == length(rows$weights)) skip_part()
  if (length(weightless) > 0) take_rows(rows, -weightless) else rows
}

code_part <- function(data, job) {
  rows <- part_rows(part_input(data, job))
  rows$classes <- job[["classes"]]
  rows <- with_weight(read_response(job$loss, rows)$rows)
  rows$x <- code_frame(job$blueprint, rows$predictors, "data")
  dimnames(rows$x) <- NULL
  if (!is.null(rows[["cluster"]])) rows$cluster <- unit_codes(rows)
  rows[intersect(c("x", "y", "weights", "offset", "cluster"), names(rows))]
}
