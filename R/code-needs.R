# R saves a function or a formula with its whole environment. These make copies of
# environments that hold only what the code looks up there.

# The `originals` and their `copies`. Functions that share state still share its copy.
new_copier <- function() list2env(list(originals = list(), copies = list()))

# R saves these by name.
is_package <- function(env) {
  isNamespace(env) || identical(env, baseenv()) || identical(env, emptyenv())
}

copy_of <- function(env, copier) {
  if (is_package(env)) {
    return(env)
  }
  at <- Position(\(original) identical(original, env), copier$originals)
  if (!is.na(at)) {
    return(copier$copies[[at]])
  }
  parent <- if (identical(env, globalenv())) env else copy_of(parent.env(env), copier)
  copy <- new.env(hash = FALSE, parent = parent)
  copier$originals <- c(copier$originals, env)
  copier$copies <- c(copier$copies, copy)
  copy
}

# A stand-in for `env`, for code with these free_names().
needed_environment <- function(names, env, copier = new_copier()) {
  if (names$open) {
    return(env)
  }
  for (name in names$functions) {
    is_base <- !is_local(name, env) && identical(get0(name, env, "function"), baseenv()[[name]])
    if (!is_base) copy_binding(name, "function", env, copier)
  }
  for (name in names$variables) copy_binding(name, "any", env, copier)
  for (name in names(names$members)) copy_binding(name, "any", env, copier, names$members[[name]])
  if (length(copier$copies) == 0) top_of(env) else copy_of(env, copier)
}

# The `owner` of a name as seen from `env`, and the environment whose copy is to be its
# `holder`. NULL if there is no such object, or if it is found without a copy.
locate_binding <- function(name, mode, env) {
  holder <- NULL
  is_inside <- TRUE
  while (!identical(env, emptyenv())) {
    is_inside <- is_inside && !is_package(env)
    if (is_inside) holder <- env
    if (has_binding(name, mode, env)) {
      comes_along <- is_package(env) || startsWith(environmentName(env), "imports:")
      return(if (!comes_along && !is.null(holder)) list(owner = env, holder = holder))
    }
    is_inside <- is_inside && !identical(env, globalenv())
    env <- parent.env(env)
  }
}

# An argument that is missing, or that fails, is one that the code has done without.
has_binding <- function(name, mode, env) {
  exists(name, env, inherits = FALSE) && tryCatch(
    is.function(suppressWarnings(binding_value(name, env))) || mode == "any",
    error = \(error) FALSE
  )
}

binding_value <- function(name, env) {
  if (name == "...") eval(call("list", as.name(name)), env) else get(name, env, inherits = FALSE)
}

copy_binding <- function(name, mode, env, copier, members = NULL) {
  place <- locate_binding(name, mode, env)
  if (is.null(place)) {
    return()
  }
  copy <- copy_of(place$holder, copier)
  value <- binding_value(name, place$owner)
  package <- exporting_package(name, value, place$owner)
  if (!is.null(package)) {
    return(bind_export(name, package, copy))
  }
  key <- paste(format.default(copy), name)
  if (!is.null(members) && is.list(value) && !key %in% copier$whole) {
    copy[[name]] <- c(copy[[name]], needed_members(value, members, names(copy[[name]]), copier))
  } else if (!key %in% copier$whole) {
    copier$whole <- c(copier$whole, key)
    # Code that is held in a variable is there to be evaluated.
    if (is.language(value)) needed_environment(free_names(value), env, copier)
    value <- needed_value(value, copier)
    copy[[name]] <- if (name == "...") as_dots(value) else value
  }
}

needed_members <- function(value, members, known, copier) {
  members <- setdiff(members, known)
  needed_value(setNames(lapply(members, \(name) do.call(`$`, list(value, name))), members), copier)
}

exporting_package <- function(name, value, owner) {
  if (startsWith(environmentName(owner), "package:")) {
    return(sub("package:", "", environmentName(owner)))
  }
  home <- if (is.function(value)) environment(value)
  if (isNamespace(home) && name %in% getNamespaceExports(home) && identical(home[[name]], value)) {
    environmentName(home)
  }
}

# By name, so that it comes from whichever version is installed when the fit is used.
bind_export <- function(name, package, copy) {
  export <- call("::", as.name(package), as.name(name))
  do.call(delayedAssign, list(name, export, baseenv(), copy))
}

as_dots <- function(values) {
  capture <- function(...) {
    list(...)
    environment()[["..."]]
  }
  do.call(capture, values, quote = TRUE, envir = baseenv())
}

needed_value <- function(value, copier) {
  if (is.function(value)) {
    return(needed_function(value, copier))
  }
  if (is.list(value) && !is.data.frame(value)) {
    return(rapply(value, needed_function, "function", how = "replace", copier = copier))
  }
  value
}

needed_function <- function(f, copier) {
  if (is.primitive(f) || isS4(f) || is_package(environment(f))) {
    return(f)
  }
  code <- without_source(call("function", formals(f), body(f)))
  env <- needed_environment(free_names(code), environment(f), copier)
  copy <- as.function(c(code[[2]], list(code[[3]])), env)
  attributes(copy) <- attributes(f)[names(attributes(f)) != "srcref"]
  copy
}

is_top <- function(env) identical(env, globalenv()) || is_package(env)

top_of <- function(env) if (is_top(env)) env else top_of(parent.env(env))

# Whether a name is bound between `env` and the workspace or a package.
is_local <- function(name, env) {
  !is_top(env) && (exists(name, env, inherits = FALSE) || is_local(name, parent.env(env)))
}
