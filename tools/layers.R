# Checks that each folder of src includes only itself and the folders below it, and that only
# the folders meant to reach R, BLAS and LAPACK do; and that R/ defines no name twice.
# Run from the package's root: Rscript tools/layers.R

layers <- c("linalg", "design", "model", "solve", "assess", "tune", "theory", "r")
outside <- c(
  "R_ext/BLAS.h" = "linalg/blas.c", "R_ext/Lapack.h" = "linalg/blas.c",
  "Rmath.h" = "linalg/scalar.c"
)

is_allowed <- function(header, file) {
  if (header %in% names(outside)) {
    return(file == outside[[header]])
  }
  if (startsWith(header, "R")) {
    return(dirname(file) == "r")
  }
  is_standard <- !grepl("/", header) && !file.exists(file.path("src", dirname(file), header))
  is_standard || isTRUE(match(dirname(header), layers) <= match(dirname(file), layers))
}

sources <- setdiff(list.files("src", "[.][ch]$", recursive = TRUE), "init.c")
breaches <- unlist(lapply(sources, function(file) {
  includes <- grep("^#include", readLines(file.path("src", file)), value = TRUE)
  headers <- sub("^#include .([^\">]*).*", "\\1", includes)
  sprintf("src/%s may not include %s", file, headers[!vapply(headers, is_allowed, NA, file)])
}))

# R takes the last of two definitions of a name, and says nothing.
assigned <- function(code) if (is.call(code) && code[[1]] == "<-") deparse1(code[[2]])
defined <- unlist(lapply(Sys.glob("R/*.R"), \(file) lapply(parse(file), assigned)))
breaches <- c(breaches, sprintf("R/ defines %s twice", defined[duplicated(defined)]))

writeLines(as.character(breaches))
quit(status = as.integer(length(breaches) > 0))
