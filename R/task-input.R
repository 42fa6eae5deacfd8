# Tasks in what users pass to the fitters and the theory functions.

# The columns are tasks with whitened features: normal means, coupled by the penalty.
#' @export
as_source.matrix <- function(object, ..., sigma = 1) {
  theta <- check_numbers(object, "object")
  if (ncol(theta) == 1) {
    return(as_source(theta[, 1], ..., sigma = sigma))
  }
  if (any(c("x", "family") %in% ...names())) {
    bad_input("object", "is a matrix of tasks, so it stands alone. With data, give a fit.")
  }
  check_no_dots(...)
  colnames(theta) <- column_tasks(theta, "task")
  features <- setNames(theta[, 1], rownames(theta))
  source <- means_source(features, check_positive(sigma, "sigma")^2)
  model <- new_part(
    "multitask", "model",
    wide = FALSE, levels = colnames(theta), rank = qr(theta)$rank,
    coordinates = source$problem$model$coordinates
  )
  source$problem$model <- lay_out(model, NULL)
  source$beta <- theta
  source
}

column_tasks <- function(values, stem) {
  make.unique(fill_names(colnames(values), paste0(stem, seq_len(ncol(values)))))
}
