# Rewrites the generated files: NAMESPACE, man/ and the lists in src/Makevars.
# Run from the package's root: Rscript tools/generate.R

make_list <- function(name, files) {
  paste(c(paste(name, "="), sort(files, method = "radix")), collapse = " \\\n  ")
}

writeLines(c(
  "# Written by tools/generate.R.",
  "PKG_CPPFLAGS = -I. -DR_NO_REMAP -DSTRICT_R_HEADERS -DUSE_FC_LEN_T",
  "PKG_CFLAGS = $(C_VISIBILITY)",
  "PKG_LIBS = $(LAPACK_LIBS) $(BLAS_LIBS) $(FLIBS)",
  "",
  make_list("OBJECTS", sub("c$", "o", list.files("src", "[.]c$", recursive = TRUE))),
  "",
  make_list("HEADERS", list.files("src", "[.]h$", recursive = TRUE)),
  "",
  "all: $(SHLIB)",
  "",
  "$(OBJECTS): $(HEADERS)"
), "src/Makevars")

roxygen2::roxygenise(load_code = "source")
