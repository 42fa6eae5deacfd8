# Opens fits that earlier releases stored.

# Format 1 held the engine's own parts, and found an offset's variables where the formula's were.
from_format_1 <- function(fit) {
  terms <- fit$problem$blueprint[["terms"]] %||% attr(fit$problem[["frame"]], "terms")
  if (!is.null(terms)) fit$problem$blueprint$argument_home <- environment(terms)
  # It also knew only the plain minimum and the plain standard deviation.
  kind <- sub("lambdastar_", "", class(fit$rule)[[1]])
  fit$rule <- c(kind = kind, unclass(fit$rule), choice = if (kind %in% c("tuned", "plugin")) "min")
  if (fit$problem$standardize) fit$problem$standardize <- "sd"
  fit$path$se <- NA_real_
  fit$path <- fit$path[c("lambda", "criterion", "se", "edf")]
  # Its tasks had free intercepts.
  model <- fit$problem$model
  if (inherits(model, "lambdastar_multitask")) {
    if (!is.null(model[["shape"]])) model$shape$intercepts <- Inf
    fit$problem$model <- lay_out(model, model[["shape"]])
  }
  fit$format_version <- 2L
  store_fit(fit)
}

# Each takes a stored fit from the format with its number to the next.
migrations <- list(from_format_1)
