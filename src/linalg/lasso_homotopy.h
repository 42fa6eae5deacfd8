/* The lasso of linalg/lasso.h at its minimum, and where that moves when a few rows are taken out
   of its quadratic: H loses F F', and g loses b. */
#ifndef LS_LINALG_LASSO_HOMOTOPY_H
#define LS_LINALG_LASSO_HOMOTOPY_H

#include "linalg/lasso.h"

typedef struct ls_homotopy ls_homotopy;

/* The `active` coordinates, which have no threshold or are not zero, must come first. Overwrites
   the Hessian. NULL if that is not positive definite on them. */
ls_homotopy *ls_new_homotopy(ls_lasso_quadratic minimum, int active);

/* out = these columns, swept on the active coordinates. It pays to give many at once. */
void ls_sweep_columns(const ls_homotopy *self, ls_matrix columns, ls_matrix out);

/* `rows` is b and then F, and `swept` the same from ls_sweep_columns(), which this overwrites.
   Returns the move in x, which lasts until the next call. */
const double *ls_take_rows_out(ls_homotopy *self, ls_matrix rows, ls_matrix swept);

#endif
