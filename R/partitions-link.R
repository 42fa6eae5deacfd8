# The fitting process's end of a pass. A link is an environment that holds the partitions, the `job`
# that tells workers how to read them, and what the passes have found so far.

new_link <- function(partitions, job, control) {
  link <- list2env(list(job = job, control = control, passes = 0), parent = emptyenv())
  link$cl <- partitions$cl
  sources <- partitions$sources
  workers <- min(max(length(link$cl), 1), length(sources))
  labels <- source_labels(sources)
  link$shares <- lapply(seq_len(workers), function(worker) {
    at <- seq(worker, length(sources), by = workers)
    list(
      sources = sources[at], labels = labels[at], places = at, read = partitions$read,
      memory = partitions$memory
    )
  })
  link
}

source_labels <- function(sources) {
  is_plain <- vapply(sources, \(source) is.atomic(source) && length(source) == 1, NA)
  labels <- paste("number", seq_along(sources))
  labels[is_plain] <- vapply(sources[is_plain], quoted, "")
  named <- which(nzchar(names(sources)))
  replace(labels, named, vapply(names(sources)[named], quoted, ""))
}

# Lets the workers keep their parts until the function whose `frame` this is returns.
hold_parts <- function(problem, frame) {
  link <- problem[["parted"]]$link
  if (is.null(link) || isTRUE(link$is_open)) {
    return(invisible())
  }
  do.call(on.exit, list(as.call(list(close_link, link)), add = TRUE), envir = frame)
  link$is_open <- TRUE
  link$progress <- new_progress(link$control, "Reading the parts: pass")
  if (is.null(link$cl)) {
    link$worker <- new_worker(link$shares[[1]], link$job)
  } else {
    check_workers(link)
    ask_workers(link, lapply(link$shares, list, link$job), open_worker)
  }
}

close_link <- function(link) {
  link$is_open <- FALSE
  link$worker <- NULL
  link$progress$close()
  for (at in seq_along(link$shares)[!is.null(link$cl)]) {
    if (answers(link$cl[at])) try(parallel::clusterCall(link$cl[at], forget_worker), silent = TRUE)
  }
}

# Whether a cluster of one worker is alive. An interrupt, or another worker's death, leaves replies
# unread, and each later call would get the reply to the one before. So this reads up to its own.
answers <- function(node) {
  token <- basename(tempfile("ping"))
  receive <- utils::getFromNamespace("recvData", "parallel")
  tryCatch(
    {
      reply <- parallel::clusterCall(node, identity, token)[[1]]
      while (!identical(reply, token)) reply <- receive(node[[1]])$value
      TRUE
    },
    error = \(error) FALSE
  )
}

check_alive <- function(link) {
  for (at in seq_along(link$shares)) {
    if (!answers(link$cl[at])) {
      labels <- link$shares[[at]]$labels
      abort(
        "lost_worker", "Worker ", at, " of `cl` has died or been stopped. ",
        "It was to read the source ", toString(utils::head(labels, 5)),
        if (length(labels) > 5) paste(" and", length(labels) - 5, "more"), "."
      )
    }
  }
}

check_workers <- function(link) {
  check_alive(link)
  version <- getNamespaceVersion("lambdastar")
  asking <- quote(if (requireNamespace("lambdastar", quietly = TRUE)) {
    getNamespaceVersion("lambdastar")
  })
  found <- parallel::clusterCall(link$cl[seq_along(link$shares)], eval, asking, baseenv())
  for (at in which(!vapply(found, identical, NA, version))) {
    bad_input("cl", "needs lambdastar ", version, " on every worker, and worker ", at, " lacks it.")
  }
}

# Calls `work` on each worker, with its list of `arguments`.
ask_workers <- function(link, arguments, work) {
  tryCatch(
    parallel::clusterApply(link$cl[seq_along(link$shares)], arguments, call_with, work),
    error = function(error) {
      check_alive(link)
      bad_input("cl", "failed: ", conditionMessage(error))
    }
  )
}

call_with <- function(arguments, work) do.call(work, arguments, quote = TRUE)

# The value of each(part, asked) for all the parts, merged two at a time.
run_pass <- function(link, each, merge, asked = NULL) {
  link$passes <- link$passes + 1
  news <- link$news # to be added to the job
  link$job[names(news)] <- news
  link$news <- NULL
  if (!is.null(link$progress$show)) link$progress$show(link$passes)
  task <- list(each = each, merge = merge, asked = asked, news = news)
  replies <- if (is.null(link$cl)) {
    list(work_on_parts(task, link$worker))
  } else {
    ask_workers(link, rep(list(list(task)), length(link$shares)), work_on_parts)
  }
  for (reply in replies) if (!is.null(reply$error)) stop(reply$error)
  warnings <- setdiff(unlist(lapply(replies, `[[`, "warnings")), link$warned)
  link$warned <- c(link$warned, warnings)
  for (text in warnings) warning(text, call. = FALSE)
  check_unchanged(link, vapply(replies, `[[`, 1, "checksum"))
  Reduce(merge, Filter(Negate(is.null), lapply(replies, `[[`, "value")))
}

# Within a fit, a worker names the part. It has forgotten them by the time of a later function.
check_unchanged <- function(link, checksums) {
  for (at in which(checksums != link$checksums)) {
    bad_input(
      "data", "has changed since the fit, in one of the sources ",
      toString(link$shares[[at]]$labels, width = 200), "."
    )
  }
  link$checksums <- checksums
}
