/* Stands in for src/r_runtime.c under AddressSanitizer, which cannot see into
   R's pools. Each block is malloc'd at its exact size and freed on release. */
#include "linalg/runtime.h"

#include <R.h>
#include <Rinternals.h>
#include <stdlib.h>
#include <string.h>

typedef struct block {
  struct block *older;
  void *memory;
} block;

static block *newest = NULL;

double *ls_doubles(size_t count) { return memset(ls_alloc(count, 8), 0xff, count * 8); /* NaN */ }

void *ls_alloc(size_t count, size_t size) {
  Rf_allocVector(RAWSXP, 1); /* a chance to collect, as in R_alloc() */
  block *added = malloc(sizeof(block));
  *added = (block){newest, calloc(count, size)};
  newest = added;
  return added->memory;
}

double *ls_zeros(size_t count) { return ls_alloc(count, sizeof(double)); }

double *ls_clone(const double *from, size_t count) {
  return memcpy(ls_doubles(count), from, count * sizeof(double));
}

const void *ls_scratch_mark(void) { return newest; }

/* A mark that was itself released runs off the end, and is reported. */
void ls_scratch_release(const void *mark) {
  while (newest != mark) {
    block *freed = newest;
    newest = freed->older;
    free(freed->memory);
    free(freed);
  }
}

void ls_allow_interrupt(void) { R_CheckUserInterrupt(); }

/* Releases `mark` unless it is NULL, and gives the current one. */
SEXP ls_entry_scratch(SEXP mark, SEXP unused) {
  (void)unused;
  if (!Rf_isNull(mark)) ls_scratch_release(R_ExternalPtrAddr(mark));
  return R_MakeExternalPtr(newest, R_NilValue, R_NilValue);
}
