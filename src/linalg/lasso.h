/* The lasso on a quadratic loss, which is one step of a proximal Newton method:

     minimise over x:  g'(x - x0) + (x - x0)' H (x - x0) / 2
                       + sum_j (threshold_j |x_j| + ridge_j x_j^2 / 2)            */
#ifndef LS_LINALG_LASSO_H
#define LS_LINALG_LASSO_H

#include "linalg/linalg.h"

typedef struct {
  ls_matrix hessian; /* both triangles */
  double *threshold, *ridge;
  double *damping;  /* added to the diagonal of H */
  double *x;        /* x0, and then the minimum, with exact zeros */
  double *gradient; /* g; overwritten */
} ls_lasso_quadratic;

/* False if H is not positive definite where it has to be. */
bool ls_minimise_quadratic(ls_lasso_quadratic problem);

#endif
