/* A penalty r(theta) has one strength; a problem has a set of them.
   Each kind embeds ls_penalty as its first member. */
#ifndef LS_PENALTY_H
#define LS_PENALTY_H

#include "model/predictor.h"

typedef struct ls_penalty ls_penalty;
struct ls_penalty {
  int m;
  double (*value)(ls_penalty *self, const double *theta);
  /* out += strength * r1 */
  void (*add_gradient)(ls_penalty *self, const double *theta, double strength, double *out);
  /* out += strength * r2, an m x m matrix. NULL if `diagonal` is set. */
  void (*add_hessian)(ls_penalty *self, const double *theta, double strength, ls_matrix out);
  /* r2, when that is diagonal and constant. Its zeros are then the null space,
     and an infinite strength pins every other coordinate at `target`. */
  const double *diagonal, *target;
  /* Set if r is a mean over the problem's own rows: see model/penalty_rows.h. */
  const struct ls_row_terms *rows;
  bool quadratic; /* r2 is constant, and r has no corners */
  bool not_convex;
  struct ls_corners *corners; /* see model/corners.h; NULL for a smooth penalty */
  /* Optional: the usual size of r2's diagonal, if the start would not show it. */
  const double *typical;
};

/* r = sum_j diagonal_j (theta_j - target_j)^2 / 2 */
ls_penalty *ls_ridge_penalty(int m, const double *diagonal, const double *target);
/* r = |root theta|^2 / 2. The penalty keeps the view. */
ls_penalty *ls_quadratic_penalty(ls_matrix root);

/* r = tr(Theta coupling Theta') / 2, for tasks with no B (see model/predictor_tasks.h). The theory
   gives each entry of the strength matrix one of these. */
ls_penalty *ls_tasks_penalty(int m, ls_matrix coupling, bool intercept);

/* r = the mean entropy of two classes whose log odds are eta, over the rows of
   `unlabelled`. The offset may be NULL. */
ls_penalty *ls_entropy_penalty(ls_predictor *unlabelled, const double *offset);

/* For a penalty with a `diagonal`: whether an infinite strength pins coordinate j. */
bool ls_is_penalized(const ls_penalty *self, int j);

typedef struct {
  ls_penalty **each;
  int count;
} ls_penalties;

/* Sums over a set, each penalty times its entry of lambda. An infinite entry
   adds nothing, since its coordinates are pinned instead. */
double ls_penalties_value(ls_penalties set, const double *lambda, const double *theta);
void ls_penalties_add_gradient(ls_penalties set, const double *lambda, const double *theta,
                               double *out);
void ls_penalties_add_hessian(ls_penalties set, const double *lambda, const double *theta,
                              ls_index active, ls_matrix out);

/* That Hessian as a new matrix, in both triangles; and as a vector, if all are diagonal. */
ls_matrix ls_penalties_hessian(ls_penalties set, const double *lambda, const double *theta,
                               ls_index active);
void ls_penalties_diagonal(ls_penalties set, const double *lambda, int m, double *out);

/* Puts the pinned coordinates at their targets. Where several penalties pin one, it goes
   where equal and growing strengths would take it. */
void ls_penalties_pin(ls_penalties set, const double *lambda, double *theta);
/* Writes the coordinates that are not pinned into `active`, which has room for m. */
void ls_penalties_active(ls_penalties set, const double *lambda, int m, ls_index *active);
/* The log pseudo-determinant of the summed Hessian, and its rank. */
double ls_penalties_log_det(ls_penalties set, const double *lambda, const double *theta,
                            ls_index active, int *rank);
/* Its derivative in each strength, where all are positive and finite. */
void ls_penalties_log_det_gradient(ls_penalties set, const double *lambda, const double *theta,
                                   double *out);

/* One penalty's Hessian, without the m x m matrix if it is diagonal. */
void ls_penalty_diagonal(ls_penalty *self, const double *theta, double *out);
/* out += r2 v, for each column */
void ls_penalty_add_product(ls_penalty *self, const double *theta, ls_matrix v, ls_matrix out);
/* tr(r2 a), for a symmetric m x m matrix held in both triangles */
double ls_penalty_trace(ls_penalty *self, const double *theta, ls_matrix a);

#endif
