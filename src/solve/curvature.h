/* H, the Hessian of the objective, in a form that suits the problem: all that a
   criterion sees. Each form embeds ls_curvature as its first member.

   H is taken on the active coordinates, those that no infinite strength pins.
   Its data part is costly and may lag behind the point; its penalty part may not. */
#ifndef LS_CURVATURE_H
#define LS_CURVATURE_H

#include "model/objective.h"

/* 1 - leverage, found by subtraction, has no digits left below this. */
static const double LS_CANCELLED = 1e-11;

typedef struct ls_curvature ls_curvature;
struct ls_curvature {
  const ls_problem *problem;
  const char *name;
  /* Factors H with these strengths. With `refresh` the data part is taken at
     the point; without, from wherever it was taken last. Statuses are those of
     ls_root_factor(). It may take lasting memory, so no scratch mark may span it. */
  ls_status (*factor)(ls_curvature *self, const ls_point *point, const double *lambda,
                      bool refresh);
  /* v = H^-1 v, with zeros in the pinned coordinates; or NaN, if iterating does not converge. */
  void (*solve)(ls_curvature *self, double *v);
  /* h_i = J_i H^-1 J_i'. Where 1 - l2_i h_i is known without cancellation,
     returns it for each row; otherwise NULL. */
  const double *(*leverages)(ls_curvature *self, const ls_point *point, double *h);
  /* Optional, for a form with no `root`: the same for several rows together, in its upper triangle.
     All their first outputs come first. */
  void (*block)(ls_curvature *self, ls_index rows, ls_matrix h);
  /* Optional, for a form with no `root`, after `leverages`. With Gamma =
     H^-1 J' diag(u) J H^-1, or H^-1 if u is NULL: tr(Gamma r2) for each penalty
     and, unless `forms` is NULL, J_i Gamma J_i' for each row. */
  void (*contract)(ls_curvature *self, const double *u, double *forms, double *traces);
  /* Left by `factor`. */
  ls_index active;
  ls_root *root; /* on the active coordinates; NULL if H is not held as such */
  /* Or else, perhaps, that of a narrower problem with the same J H^-1 J'. */
  ls_curvature *reduced;
  double log_det;
  double noise; /* as in a root, for a form that has none */
  int rank;
  /* What a refresh costs, in evaluations of the gradient. */
  int refresh_cost;
  bool never_lags; /* every factor is a refresh */
  bool estimates_leverages;
  /* The diagonal of the data part, if that never changes and the form has it. */
  const double *information;
};

/* LS_CANCELLED, or more where H is nearly singular. */
static inline double ls_least_slack(const ls_curvature *self) {
  return fmax(LS_CANCELLED, self->root ? self->root->noise : self->noise);
}

/* Whether so little slack, under an infinite strength, marks a unit that none can predict. */
static inline bool ls_is_stranded(double slack, double least) {
  return slack < fmax(100.0 * LS_CANCELLED, least);
}

/* H as an m x m matrix: any predictor, loss and penalty. */
ls_curvature *ls_dense_curvature(const ls_problem *problem);

/* The same, with the loss's Hessian from elsewhere than ls_loss_hessian(). */
typedef struct ls_hessian_source ls_hessian_source;
struct ls_hessian_source {
  void (*take)(ls_hessian_source *self, const ls_problem *problem, const ls_point *point,
               ls_index active, ls_matrix out);
};
ls_curvature *ls_dense_curvature_from(const ls_problem *problem, ls_hessian_source *source);

/* The same, with the loss's Hessian estimated from gradients. */
ls_curvature *ls_bfgs_curvature(const ls_problem *problem);

/* `solve` for any form with a root. `packed` is scratch for the active coordinates. */
void ls_solve_on_active(const ls_curvature *self, double *v, double *packed);

/* H through n x n matrices: a linear predictor with one output, diagonal
   penalties, and a loss that is convex in each row. */
ls_curvature *ls_wide_curvature(const ls_problem *problem);

/* The same for the multinomial loss on contrasts, with one such matrix for each class. */
ls_curvature *ls_classes_curvature(const ls_problem *problem);

/* The same for Cox's loss, as the dense form of a problem with a column for each row. */
ls_curvature *ls_reduced_curvature(const ls_problem *problem);

/* H through its products alone: a sparse predictor and diagonal penalties. Its
   leverages are estimates, and it has no determinant. */
ls_curvature *ls_iterative_curvature(const ls_problem *problem);

/* H as a diagonal: squared loss on the design that ls_rotate() leaves. */
ls_curvature *ls_spectral_curvature(const ls_problem *problem);
/* That form also knows the minimum: moves the point there, and factors H. */
ls_status ls_spectral_minimum(ls_curvature *base, ls_point *point);

#endif
