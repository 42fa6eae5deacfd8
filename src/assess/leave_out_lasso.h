/* Leaving a unit out of a lasso, whose support may then change. */
#ifndef LS_LEAVE_OUT_LASSO_H
#define LS_LEAVE_OUT_LASSO_H

#include "assess/leave_out.h"

typedef struct {
  ls_index units;      /* those for which a Newton step on the support is not enough */
  ls_index candidates; /* the support, and the coordinates that are nearest to joining it */
} ls_lasso_scope;

/* A relaxed lasso has the lasso's leave-out write down what each unit does to the support. That of
   the refit, whose corners are `given`, then makes the same changes. */
typedef struct ls_support_changes {
  ls_lasso_scope scope;
  bool *turned; /* for each unit in turn, an entry for each candidate */
} ls_support_changes;

/* For every unit. */
ls_support_changes ls_new_support_changes(const ls_curvature *curvature, const ls_point *point);

/* After the Newton step. It has no units unless the curvature is ls_active_curvature(), with a
   root. */
ls_lasso_scope ls_find_lasso_scope(const ls_curvature *curvature, const ls_point *point,
                                   const ls_leave_out *newton);

/* The rows that are left out, as a loss that sums over them would have them. */
typedef struct {
  ls_predictor *predictor;
  ls_index columns; /* those of the predictor that stand for the candidates */
  const double *l2;
} ls_lasso_rows;

/* Puts right the left-out `eta` of the scope's units. */
void ls_follow_supports(const ls_curvature *curvature, const ls_point *point, ls_lasso_scope scope,
                        ls_lasso_rows rows, const ls_leave_out *out);

#endif
