#!/usr/bin/env bash
# Builds a copy of the package with AddressSanitizer and UBSan, runs the tests
# under them, and then calls every entry point under gctorture(). Needs gcc on
# Linux. Run from the package's root: tools/sanitize.sh [regex of test files]
set -euo pipefail

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
copy=$scratch/lambdastar
mkdir -p "$copy" "$scratch/library"
cp -r DESCRIPTION NAMESPACE R inst src "$copy"
rm -f "$copy"/src/*/*.o "$copy"/src/*.o "$copy"/src/*.so
cp tools/sanitize/runtime.c "$copy/src/r"
cp tools/sanitize/call.R "$copy/R"
# Small test problems then take the paths by which long jobs are halved.
sed -i "s/LONGEST_CALL = 1e9/LONGEST_CALL = 2e5/" "$copy/src/linalg/blas.c"
sed -i 's/{NULL, NULL, 0},/ENTRY(scratch), &/' "$copy/src/init.c"
echo 'SEXP ls_entry_scratch(SEXP mark, SEXP unused);' >>"$copy/src/r/entry.h"

export R_MAKEVARS_USER=$scratch/Makevars
cat >"$R_MAKEVARS_USER" <<'END'
CC = gcc -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all
CFLAGS = -g -O1 -fno-omit-frame-pointer
END
R CMD INSTALL --no-docs --no-test-load -l "$scratch/library" "$copy" >"$scratch/log" 2>&1 ||
  { cat "$scratch/log"; exit 1; }

# R itself frees little at exit. The C++ library has to be there before a peer throws.
export ASAN_OPTIONS=detect_leaks=0:malloc_context_size=8 UBSAN_OPTIONS=print_stacktrace=1
export R_LIBS=$scratch/library${R_LIBS:+:$R_LIBS}
sanitized() {
  LD_PRELOAD="$(gcc -print-file-name=libasan.so) $(gcc -print-file-name=libstdc++.so)" Rscript "$@"
}
sanitized -e 'testthat::test_local(filter = commandArgs(TRUE), load_package = "installed",
  reporter = "summary")' "${1:-.}"
sanitized tools/sanitize/torture.R
