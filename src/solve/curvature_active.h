/* H on the support of a fit with corners: the coordinates that are not at one.

   The loss's Hessian is kept for a working set around the support, which the
   solver chooses and reads. Storage grows with that set, so no scratch mark may
   be held across a fit. */
#ifndef LS_CURVATURE_ACTIVE_H
#define LS_CURVATURE_ACTIVE_H

#include "model/corners.h"
#include "solve/curvature.h"

typedef ls_curvature *(*ls_curvature_maker)(const ls_problem *problem);

typedef struct {
  ls_curvature base;
  int limit;               /* the largest working set */
  ls_curvature_maker wide; /* the form for a support beyond that, or NULL */
  ls_index covered;        /* the working set */
  ls_matrix data;          /* the loss's Hessian there, both triangles */
  /* Kept at the point by the solver: the loss's gradient, and the corners' violations. */
  double *gradient, *violation;
} ls_active;

/* For a problem with one penalty, which has corners. */
ls_curvature *ls_active_curvature(const ls_problem *problem, int limit, ls_curvature_maker wide);

/* Takes the loss's Hessian at the point, on at most `limit` coordinates. */
void ls_active_cover(ls_active *self, const ls_point *point, ls_index wanted);

/* Whether taking it again would change nothing, as with squared loss. */
bool ls_active_is_current(const ls_active *self, const ls_point *point);

/* The loss's Hessian on any coordinates, as a new matrix in both triangles. */
ls_matrix ls_active_hessian(const ls_active *self, const ls_point *point, ls_index set);

/* The objective's quadratic model on these coordinates, given that Hessian. Its vectors are new,
   with `damping` as a share of the diagonal. */
ls_lasso_quadratic ls_lasso_model(const ls_active *self, const ls_point *point, ls_index set,
                                  ls_matrix hessian, double damping);

static inline const ls_penalty *ls_active_penalty(const ls_active *self) {
  return self->base.problem->penalties.each[0];
}

/* From the gradient. */
static inline void ls_find_violations(ls_active *self, const ls_point *point) {
  const ls_penalty *penalty = ls_active_penalty(self);
  penalty->corners->violations(penalty, point->lambda[0], point->theta, self->gradient,
                               self->violation);
}

/* An infinite strength adds nothing, since it pins instead. */
static inline double ls_finite_strength(const ls_point *point) {
  return isfinite(point->lambda[0]) ? point->lambda[0] : 0.0;
}

/* The `size` coordinates of largest violation, and the rest of their groups. `out` has room for
   all. */
void ls_nearest_to_support(const ls_active *self, int size, ls_index *out);

#endif
