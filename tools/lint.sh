#!/usr/bin/env bash
# Checks the layers, format and types of the C code, and lints all R code.
# Run from the package's root, with the package installed: bash tools/lint.sh
set -euo pipefail

flags="-std=c99 -Isrc -DR_NO_REMAP -DSTRICT_R_HEADERS -DUSE_FC_LEN_T"
flags+=" -isystem $(Rscript -e 'cat(R.home("include"))')"

Rscript tools/layers.R
clang-format --dry-run --Werror src/*/*.[ch]
for file in src/*/*.c; do
  $(R CMD config CC) $flags -fsyntax-only -Wall -Wextra -pedantic -Werror "$file"
done
clang-tidy --quiet src/*/*.c -- $flags 2> >(grep -v 'warnings\? generated' >&2)

Rscript -e '
  lints <- c(lintr::lint_package(), lintr::lint_dir("tools"))
  for (lint in lints) print(lint)
  quit(status = as.integer(length(lints) > 0))
'
