/* The two ways in which the proximal Newton solver finds where to step. */
#ifndef LS_SOLVER_PROXIMAL_H
#define LS_SOLVER_PROXIMAL_H

#include "solve/curvature_active.h"

typedef struct {
  ls_active *curvature;
  const ls_point *point;
  const double *gradient;    /* of the loss, at the point */
  const double *information; /* the size of each coordinate's curvature; positive */
  double *target;            /* the result: a new theta */
  double *signs, *eta;       /* scratch, shaped like theta and eta */
} ls_proximal_step;

/* How far coordinate j's slope is along the way to freeing it from zero: above 1
   it must move. +Inf for a coordinate in the support. */
static inline double ls_urge(const ls_proximal_step *step, int j) {
  const double kink = step->curvature->base.problem->penalties.each[0]->kink[j];
  if (kink == 0.0 || step->point->theta[j] != 0.0) return INFINITY;
  return fabs(step->gradient[j]) / (kink * step->point->lambda[0]);
}

/* The fall in the objective on the way to the target, with the loss taken as linear. */
double ls_promised_fall(const ls_proximal_step *step);

/* The minimum of the quadratic model on the curvature's working set, which must
   hold the support. `spread` is twice the loss of a fit with no predictors. */
ls_status ls_aim_in_working_set(const ls_proximal_step *step, double spread);

/* For a support too large for a working set. Needs one output. */
ls_status ls_aim_in_orthant(const ls_proximal_step *step);

#endif
