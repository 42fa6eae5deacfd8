/* A row that alone holds a lasso coefficient away from zero, as the one row of a
   rare level does, has leverage 1. A Newton step away from it has no end, but
   the real refit has: the coefficient reaches zero and stays there. */
#ifndef LS_CURVATURE_LONE_ROWS_H
#define LS_CURVATURE_LONE_ROWS_H

#include "solve/curvature.h"

/* Lowers the leverages h of such rows, so that the step ends about there.
   With one output, assess/leave_out_kinks.h does better. */
void ls_temper_lone_rows(const ls_curvature *curvature, const ls_point *point, double *h);

#endif
