# The input of a fit from lm() or glm(), as far as its call still finds it.

# If the call's data has since gone or changed, the model frame is all there is.
recalled_input <- function(call, frame) {
  terms <- attr(frame, "terms")
  home <- environment(terms)
  names <- all.vars(terms)
  is_column <- names %in% names(frame) | !vapply(names, exists, NA, home %||% globalenv())
  input <- list(call = call, caller = home %||% globalenv(), columns = names[is_column])
  if (all(c(names, all.vars(call$offset)) %in% names(frame))) {
    return(input)
  }
  found <- tryCatch(keeping_random_state(recalled_data(call, frame)), error = \(error) NULL)
  replace(input, names(found), found)
}

recalled_data <- function(call, frame) {
  terms <- attr(frame, "terms")
  find <- function(code, data = NULL) eval(code, data, environment(terms))
  data <- find(call$data)
  first <- find(attr(terms, "variables")[[2]], data)
  input <- list(data = data, values = list(subset = find(call$subset, data)))
  fitted <- take_lines(first, fitted_positions(NROW(first), frame, input))
  if (identical(as.vector(fitted), as.vector(frame[[1]]))) {
    variables <- find_variables(all.vars(terms), data, environment(terms))
    c(input, list(columns = data_columns(variables, data, NROW(first))))
  }
}
