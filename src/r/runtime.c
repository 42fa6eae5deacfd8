#include "linalg/runtime.h"

#include <R.h>
#include <string.h>

/* R_alloc() gives NULL for no bytes; one spare element keeps pointers valid. */
static void *reserve(size_t count, size_t size) { return R_alloc(count + 1, (int)size); }

void *ls_alloc(size_t count, size_t size) { return memset(reserve(count, size), 0, count * size); }

double *ls_doubles(size_t count) { return reserve(count, sizeof(double)); }

double *ls_zeros(size_t count) { return ls_alloc(count, sizeof(double)); }

double *ls_clone(const double *from, size_t count) {
  return memcpy(ls_doubles(count), from, count * sizeof(double));
}

const void *ls_scratch_mark(void) { return vmaxget(); }

void ls_scratch_release(const void *mark) { vmaxset(mark); }

void ls_allow_interrupt(void) { R_CheckUserInterrupt(); }
