/* Estimators whose score is adjusted to cancel their bias: they solve
   gradient of the summed loss + Q b(theta) = 0. Each kind of adjustment embeds
   ls_adjustment as its first member. */
#ifndef LS_SOLVER_ADJUSTED_H
#define LS_SOLVER_ADJUSTED_H

#include "model/objective.h"

typedef struct ls_adjustment ls_adjustment;
struct ls_adjustment {
  /* For the point evaluated last: out = Q b, with n Q factored in `root`. */
  ls_status (*take)(ls_adjustment *self, const ls_point *point, ls_root *root, double *out);
};

/* Firth's adjustment for a GLM with a linear predictor, given each row's expected
   l2, and its `skew`: the dispersion times mu'' / mu'. */
ls_status ls_firth_adjustment(ls_predictor *predictor, const double *information,
                              const double *skew, ls_root *root, double *out);

/* Solves the adjusted equations, starting from the point's theta. */
ls_status ls_solve_adjusted(const ls_problem *problem, ls_adjustment *adjustment, ls_point *point);

#endif
