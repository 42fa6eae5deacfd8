#include "solve/solver.h"

typedef struct {
  ls_solver base;
  const ls_problem *problem;
  ls_solver *newton;
  ls_point anchor;  /* the last fit with only the convex penalties */
  ls_status status; /* of that fit */
} anchored;

/* Newton's method begins with the last factor, and a foreign one could throw it
   into another valley. */
static ls_status fit_afresh(const anchored *self, ls_curvature *curvature, ls_point *point) {
  ls_objective_value(self->problem, point);
  curvature->factor(curvature, point, point->lambda, true);
  return self->newton->fit(self->newton, curvature, point);
}

static void move_anchor(anchored *self, ls_curvature *curvature, const double *lambda) {
  const ls_penalties set = self->problem->penalties;
  bool moved = false;
  for (int a = 0; a < set.count; a++) {
    const double strength = set.each[a]->not_convex ? 0.0 : lambda[a];
    moved = moved || strength != self->anchor.lambda[a];
    self->anchor.lambda[a] = strength;
  }
  if (!moved) return;
  if (self->status != LS_OK)
    ls_copy(self->problem->start, self->anchor.theta, (size_t)self->problem->predictor->m);
  self->status = fit_afresh(self, curvature, &self->anchor);
}

static ls_status fit(ls_solver *base, ls_curvature *curvature, ls_point *point) {
  anchored *self = (anchored *)base;
  move_anchor(self, curvature, point->lambda);
  if (self->status != LS_OK) return self->status;
  ls_copy(self->anchor.theta, point->theta, (size_t)self->problem->predictor->m);
  return fit_afresh(self, curvature, point);
}

ls_solver *ls_anchored_solver(const ls_problem *problem) {
  anchored *self = LS_NEW(anchored);
  *self = (anchored){{fit}, problem, ls_newton_solver(problem), ls_new_point(problem), LS_OK};
  /* No strength equals this, so the first fit finds an anchor. */
  ls_fill(self->anchor.lambda, NAN, (size_t)problem->penalties.count);
  return &self->base;
}
