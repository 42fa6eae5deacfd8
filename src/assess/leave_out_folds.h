/* Leaving out blocks of eta where H is known only by its products. A solve for each unit would be
   too dear, so the units are dealt into folds, and one Newton step leaves out a whole fold. With no
   more units than folds, that is the step for each unit. With more, a unit is predicted from a few
   percent less data. */
#ifndef LS_LEAVE_OUT_FOLDS_H
#define LS_LEAVE_OUT_FOLDS_H

#include "assess/leave_out.h"

typedef struct ls_folds ls_folds;
ls_folds *ls_new_folds(const ls_problem *problem);

/* Each row's eta without its fold, for an ls_iterative_curvature(). */
void ls_step_folds(ls_folds *self, ls_curvature *curvature, const ls_point *point, double *eta);

/* For a loss that sums over rows. */
ls_leave_out *ls_leave_out_folds(const ls_problem *problem);

#endif
