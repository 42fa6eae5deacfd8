# Reading a user's code: which names it takes from outside, and what it looks like bare.

# What `code` looks up outside itself: `variables` that it uses whole, `members` of those
# that it only reads with `$`, and `functions`. It is `open` if it computes names as it runs.
free_names <- function(code) {
  found <- new.env(hash = FALSE)
  read_code(code, character(), found)
  list(
    variables = unique(found$variables), members = found$members,
    functions = unique(found$functions), open = any(found$called %in% name_computers)
  )
}

name_computers <- c(
  "get", "get0", "mget", "exists", "parse", "str2lang", "str2expression", "as.name",
  "as.symbol", "as.formula", "reformulate", "environment"
)

# Notes the names in `found`, and returns those that are `bound` once the code has run.
read_code <- function(code, bound, found) {
  if (is.name(code)) {
    name <- as.character(code)
    if (startsWith(name, "..") && grepl("^..[0-9]+$", name)) name <- "..."
    if (!name %in% c(bound, "")) found$variables <- c(found$variables, name)
  } else if (is.character(code)) {
    # sapply() and do.call() take a function by its name.
    found$functions <- c(found$functions, code[nchar(code, "bytes") %in% 1:100])
  } else if (is.call(code)) {
    return(read_call(code, bound, found))
  } else if (is.pairlist(code) || is.expression(code)) {
    lapply(code, read_code, bound, found)
  }
  bound
}

read_call <- function(code, bound, found) {
  parts <- as.list(code)[-1]
  head <- if (is.name(code[[1]])) as.character(code[[1]]) else ""
  if (!nzchar(head)) read_code(code[[1]], bound, found)
  if (head == "get" && length(parts) == 1 && is.character(parts[[1]])) {
    return(read_code(as.name(parts[[1]]), bound, found))
  }
  found$functions <- c(found$functions, head[nzchar(head)])
  found$called <- c(found$called, if (head == "::") as.character(parts[[2]]) else head)
  # Only a statement is sure to run, so only there does an assignment bind its name.
  switch(head,
    "{" = bound <- Reduce(\(bound, part) read_code(part, bound, found), parts, bound),
    "<-" = ,
    "=" = bound <- read_assignment(parts[[1]], parts[[2]], bound, found),
    "<<-" = Map(read_code, parts, list(character(), bound), list(found)),
    "function" = read_code(as.expression(parts[1:2]), c(bound, names(parts[[1]])), found),
    "for" = Map(read_code, parts[2:3], list(bound, c(bound, deparse1(parts[[1]]))), list(found)),
    "$" = ,
    "[[" = read_member(head, parts, bound, found),
    "+" = lapply(if (is_sum(code)) summands(code) else parts, read_code, bound, found),
    "@" = read_code(parts[[1]], bound, found),
    "::" = ,
    ":::" = NULL,
    lapply(parts, read_code, bound, found)
  )
  bound
}

# In names(x)[1] <- value, the old x is read whole, and `names<-` and `[<-` are called.
read_assignment <- function(target, value, bound, found) {
  bound <- read_code(value, bound, found)
  while (is.call(target)) {
    found$functions <- c(found$functions, paste0(deparse1(target[[1]]), "<-"))
    read_code(target, bound, found)
    target <- target[[2]]
    read_code(target, bound, found)
  }
  c(bound, as.character(target))
}

read_member <- function(head, parts, bound, found) {
  is_named <- head == "$" || (length(parts) == 2 && is.character(parts[[2]]))
  if (!is_named) {
    lapply(parts, read_code, bound, found)
  } else if (!is.name(parts[[1]])) {
    read_code(parts[[1]], bound, found)
  } else if (!as.character(parts[[1]]) %in% bound) {
    name <- as.character(parts[[1]])
    found$members[name] <- list(c(found$members[[name]], as.character(parts[[2]])))
  }
}

# A source reference holds the whole text of the file or session that the code came from.
without_source <- function(code) {
  if (is.pairlist(code) && !is.null(code)) {
    return(as.pairlist(lapply(code, without_source)))
  }
  # all.names() does not look inside a function's arguments, but it does see `function`.
  if (!is.call(code) || !any(all.names(code) %in% c("function", "{"))) {
    return(code)
  }
  attributes(code)[c("srcref", "srcfile", "wholeSrcref")] <- NULL
  kept <- attributes(code)
  parts <- as.list(unclass(code))
  if (is_sum(code)) {
    return(Reduce(\(a, b) call("+", a, b), lapply(summands(code), without_source)))
  }
  if (identical(parts[[1]], quote(`function`))) parts[4] <- list(NULL)
  `attributes<-`(as.call(lapply(parts, without_source)), kept)
}

is_sum <- function(code) is.call(code) && length(code) == 3 && identical(code[[1]], quote(`+`))

# A formula may add up more terms than recursion has room for.
summands <- function(code) {
  found <- list()
  while (is_sum(code)) {
    found[length(found) + 1] <- list(code[[3]])
    code <- code[[2]]
  }
  c(list(code), rev(found))
}
