/* What the core needs from its host: memory, interrupts and a status. */
#ifndef LS_RUNTIME_H
#define LS_RUNTIME_H

#include <stdbool.h>
#include <stddef.h>

/* R/native.R turns each of these into a message; keep the two in step. */
typedef enum {
  LS_OK,
  LS_NOT_FINITE,    /* the loss is not finite at the start */
  LS_NOT_CONVERGED, /* the solver ran out of steps */
  LS_DIVERGES,      /* the loss keeps falling as coefficients run off */
  LS_INDEFINITE,    /* the Hessian has a negative eigenvalue */
  LS_SINGULAR,      /* the Hessian has a zero eigenvalue */
  LS_TOO_LARGE      /* a lasso keeps more coefficients than can be factored */
} ls_status;

/* Memory lasts until the call returns to R, by error and interrupt too. */
void *ls_alloc(size_t count, size_t size); /* zeroed */
double *ls_doubles(size_t count);          /* not initialized */
double *ls_zeros(size_t count);
double *ls_clone(const double *from, size_t count);
#define LS_NEW(type) ((type *)ls_alloc(1, sizeof(type)))

/* Releasing a mark frees all that was allocated since, so a function that
   takes one must not build anything that outlives it. */
const void *ls_scratch_mark(void);
void ls_scratch_release(const void *mark);

/* Does not return if the user has interrupted. */
void ls_allow_interrupt(void);

#endif
