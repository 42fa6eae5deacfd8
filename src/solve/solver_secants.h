/* Limited-memory BFGS corrections to a factor of H that has gone stale. */
#ifndef LS_SOLVER_SECANTS_H
#define LS_SOLVER_SECANTS_H

#include "linalg/linalg.h"

typedef struct {
  ls_matrix steps, changes; /* in theta and in the gradient, as a ring */
  double *products, *weights;
  int seen;
} ls_secants;

ls_secants ls_new_secants(int m);

/* Remembers a step of `length` along `direction`, unless the gradient's change
   shows negative curvature. */
void ls_secants_add(ls_secants *self, const double *direction, double length,
                    const double *old_gradient, const double *gradient);

/* v = (corrected H)^-1 v is these two, with v = H^-1 v between them. */
void ls_secants_before(const ls_secants *self, double *v);
void ls_secants_after(const ls_secants *self, double *v);

#endif
