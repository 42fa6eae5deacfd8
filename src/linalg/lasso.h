/* The lasso on a quadratic loss, which is one step of a proximal Newton method:

     minimise over x:  g'(x - x0) + (x - x0)' H (x - x0) / 2
                       + sum_j (kink_j(x_j) + ridge_j x_j^2 / 2)            */
#ifndef LS_LINALG_LASSO_H
#define LS_LINALG_LASSO_H

#include "linalg/kink.h"
#include "linalg/linalg.h"

typedef struct {
  ls_matrix hessian; /* both triangles */
  ls_kink *kink;
  double *ridge;
  double *damping;  /* added to the diagonal of H */
  double *x;        /* x0, and then the minimum, exactly at its corners */
  double *gradient; /* g; overwritten */
} ls_lasso_quadratic;

/* With room for all its vectors. */
ls_lasso_quadratic ls_new_lasso_quadratic(ls_matrix hessian);

/* A copy, in which coordinate j is the problem's order[j]. */
ls_lasso_quadratic ls_reorder_quadratic(ls_lasso_quadratic problem, ls_index order);

/* Sets x_j, and keeps up a gradient that includes the ridge and the damping. */
void ls_move_coordinate(const ls_lasso_quadratic *problem, int j, double value);

/* False if H is not positive definite where it has to be. */
bool ls_minimise_quadratic(ls_lasso_quadratic problem);

#endif
