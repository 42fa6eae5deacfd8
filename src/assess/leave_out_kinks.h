/* Leaving a row out of a lasso with one output, where the support would change.

   A Newton step lets coefficients cross zero and lets none enter. The two errors
   cancel while every coefficient rests on many rows. These functions correct an
   assessment's eta for the others, and return false if they changed nothing. */
#ifndef LS_LEAVE_OUT_KINKS_H
#define LS_LEAVE_OUT_KINKS_H

#include "assess/leave_out.h"

/* A row owns a coefficient if it gives this share of its curvature. */
static const double LS_OWNED = 0.1;

bool ls_let_owned_drop(const ls_curvature *curvature, const ls_point *point, ls_leave_out *out);

/* `gradient` is the loss's. The predictor has a dense or a sparse design. */
bool ls_let_owned_enter(const ls_problem *problem, const ls_point *point, const double *gradient,
                        ls_leave_out *out);

#endif
