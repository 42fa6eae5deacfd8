# Classed errors and messages, and the words that they share.

abort <- function(kind, ...) {
  stop(errorCondition(
    paste0(...),
    class = c(paste0("lambdastar_", kind), "lambdastar_error")
  ))
}

bad_input <- function(argument, ...) {
  abort("bad_input", "`", argument, "` ", ...)
}

# Signals the same error with one more sentence.
extend_error <- function(error, ...) {
  error$message <- paste0(error$message, if (!endsWith(error$message, ".")) ".", " ", ...)
  stop(error)
}

inform <- function(...) {
  message(structure(
    list(message = paste0(..., "\n"), call = NULL),
    class = c("lambdastar_message", "message", "condition")
  ))
}

# Gives an error from R's own code, or from a user's, our class and a culprit.
blaming <- function(argument, code) {
  withCallingHandlers(code, error = function(error) {
    refuse_memory_error(error)
    if (!inherits(error, "lambdastar_error")) {
      bad_input(argument, "could not be used: ", conditionMessage(error))
    }
  })
}

quoted <- function(names, most = 5) {
  shown <- encodeString(as.character(utils::head(names, most)), quote = "\"")
  rest <- length(names) - length(shown)
  paste0(toString(shown), if (rest > 0) paste(" and", rest, "more"))
}

counted <- function(count, noun) {
  paste0(with_commas(count), " ", noun, if (count != 1) "s")
}

with_commas <- function(count) {
  format(count, big.mark = ",", scientific = FALSE, trim = TRUE)
}

`%||%` <- function(x, otherwise) if (is.null(x)) otherwise else x
