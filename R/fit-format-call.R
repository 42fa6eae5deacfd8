# The call that a fit keeps, and running it again.

# do.call() and bquote() put objects in a call, in place of their names.
stored_call <- function(code) {
  if (is.name(code) || is_typed(code)) {
    return(code)
  }
  if (!is.call(code)) {
    return(marker(code))
  }
  attributes(code) <- NULL
  if (is.function(code[[1]])) code[[1]] <- function_name(code[[1]])
  if (identical(code[[1]], quote(`~`)) || identical(code[[1]], quote(`function`))) {
    return(without_source(code))
  }
  as.call(lapply(code, stored_call))
}

# Whether the parser could have made this value.
is_typed <- function(value) {
  is.null(value) || (is.atomic(value) && length(value) == 1 && is.vector(value))
}

marker <- function(value) as.name(paste0("<", sub("^lambdastar_", "", class(value)[[1]]), ">"))

function_name <- function(f) {
  home <- environment(f) %||% asNamespace("base")
  name <- if (isNamespace(home)) {
    Find(\(name) identical(get0(name, home), f), getNamespaceExports(home))
  }
  if (is.null(name)) marker(f) else call("::", as.name(getNamespaceName(home)), as.name(name))
}

#' @rdname lambdastar-methods
#' @export
update.lambdastar <- function(object, formula., ..., evaluate = TRUE) {
  if (is_slim(object)) refuse_slim("object")
  call <- NextMethod(evaluate = FALSE)
  call[setdiff(borrowed_arguments(object), ...names())] <- NULL
  caller <- parent.frame()
  # A new formula finds what the old one kept, and anything else where it was written.
  if (!missing(formula.)) {
    old <- formula(object)
    names <- Filter(\(name) is_local(name, environment(old)), unique(all.names(old)))
    kept <- Filter(Negate(is.null), mget(names, environment(old), inherits = TRUE))
    environment(call$formula) <- list2env(kept, parent = caller)
  }
  if (!check_flag(evaluate, "evaluate")) {
    return(call)
  }
  for (name in names(call)[-1]) {
    if (any(grepl("^<.+>$", all.vars(call[[name]])))) {
      bad_input(name, "was a value in the fit's call, which does not keep it. Give it again.")
    }
  }
  eval(call, caller)
}
