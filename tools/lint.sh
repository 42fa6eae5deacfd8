#!/usr/bin/env bash
# Checks the layers, format and types of the C code, and lints all R code.
# Run from the package's root, with the package installed: bash tools/lint.sh [c | r]
set -euo pipefail

lint_c() {
  local flags="-std=c99 -Isrc -DR_NO_REMAP -DSTRICT_R_HEADERS -DUSE_FC_LEN_T"
  flags+=" -isystem $(Rscript -e 'cat(R.home("include"))')"
  Rscript tools/layers.R
  clang-format --dry-run --Werror src/*.c src/*/*.[ch]
  $(R CMD config CC) $flags -fsyntax-only -Wall -Wextra -pedantic -Werror src/*.c src/*/*.c
  clang-tidy --quiet src/*.c src/*/*.c -- $flags 2> >(grep -v 'warnings\? generated' >&2)
}

lint_r() {
  Rscript -e '
    lints <- c(lintr::lint_package(), lintr::lint_dir("tools"))
    for (lint in lints) print(lint)
    quit(status = as.integer(length(lints) > 0))
  '
}

for language in ${1:-c r}; do "lint_$language"; done
