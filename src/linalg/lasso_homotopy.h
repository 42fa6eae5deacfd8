/* The lasso of linalg/lasso.h at its minimum, and where that moves when a few rows are taken out
   of its quadratic: H loses R F F' R', and g loses R b. */
#ifndef LS_LINALG_LASSO_HOMOTOPY_H
#define LS_LINALG_LASSO_HOMOTOPY_H

#include "linalg/lasso.h"

typedef struct ls_homotopy ls_homotopy;

/* The `active` coordinates, which are at no corner, must come first. Overwrites
   the Hessian. No removal has more than `widest` rows. NULL if the Hessian is not positive definite
   on them. */
ls_homotopy *ls_new_homotopy(ls_lasso_quadratic minimum, int active, int widest);

/* out = these columns, swept on the active coordinates. It pays to give many at once. */
void ls_sweep_columns(const ls_homotopy *self, ls_matrix columns, ls_matrix out);

typedef struct {
  ls_matrix rows, swept; /* R, and the same from ls_sweep_columns() */
  ls_matrix root;        /* F, which is square */
  const double *slope;   /* b */
} ls_removal;

/* Returns the move in x, which lasts until the next call. `turned`, unless it is NULL, says which
   coordinates have joined the active ones or left them. */
const double *ls_take_rows_out(ls_homotopy *self, ls_removal removal, bool *turned);

/* The same for a quadratic whose kinks only hold some coordinates at zero, if just these turn. */
const double *ls_force_turns(ls_homotopy *self, ls_removal removal, const bool *turned);

#endif
