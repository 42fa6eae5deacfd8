/* H on the support of a lasso fit: the coordinates that are not at a kink.

   The loss's Hessian is kept for a working set around the support, which the
   solver chooses and reads. Storage grows with that set, so no scratch mark may
   be held across a fit. */
#ifndef LS_CURVATURE_ACTIVE_H
#define LS_CURVATURE_ACTIVE_H

#include "linalg/lasso.h"
#include "solve/curvature.h"

typedef ls_curvature *(*ls_curvature_maker)(const ls_problem *problem);

typedef struct {
  ls_curvature base;
  int limit;               /* the largest working set */
  ls_curvature_maker wide; /* the form for a support beyond that, or NULL */
  ls_index covered;        /* the working set */
  ls_matrix data;          /* the loss's Hessian there, both triangles */
} ls_active;

/* For a problem with one penalty, a lasso. */
ls_curvature *ls_active_curvature(const ls_problem *problem, int limit, ls_curvature_maker wide);

/* Takes the loss's Hessian at the point, on at most `limit` coordinates. */
void ls_active_cover(ls_active *self, const ls_point *point, ls_index wanted);

/* Whether taking it again would change nothing, as with squared loss. */
bool ls_active_is_current(const ls_active *self, const ls_point *point);

/* The objective's quadratic model on the working set, given the loss's gradient. Its
   vectors are new, with `damping` as a share of the diagonal; its Hessian is `data`. */
ls_lasso_quadratic ls_active_model(const ls_active *self, const ls_point *point,
                                   const double *gradient, double damping);

#endif
