/* The two ways in which the proximal Newton solver finds where to step. */
#ifndef LS_SOLVER_PROXIMAL_H
#define LS_SOLVER_PROXIMAL_H

#include "solve/curvature_active.h"

typedef struct {
  ls_active *curvature;
  const ls_point *point;
  const double *information; /* the size of each coordinate's curvature; positive */
  double *target;            /* the result: a new theta */
  double *eta;               /* scratch */
  ls_piece *pieces;          /* scratch, made when it is first needed */
  double *inside;
} ls_proximal_step;

/* The fall in the objective on the way to the target, with the loss taken as linear. */
double ls_promised_fall(const ls_proximal_step *step);

/* The minimum of the quadratic model on the curvature's working set, which must
   hold the support. `spread` is twice the loss of a fit with no predictors. */
ls_status ls_aim_in_working_set(const ls_proximal_step *step, double spread);

/* For a support too large for a working set. Needs one output, and no groups. */
ls_status ls_aim_in_orthant(ls_proximal_step *step);

#endif
