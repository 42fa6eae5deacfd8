/* The moments that are means over rows. The hard one is the bias,
   b = Q^-1 (s - T[V] / 2) = Q^-1 grad(tr(Q^-1 G)) / 2, taken with no m x m x m tensor. */
#ifndef LS_MOMENTS_BIAS_H
#define LS_MOMENTS_BIAS_H

#include "theory/moments.h"

/* A problem's rows as a population, and the point that has been evaluated on them. */
typedef struct {
  const ls_problem *problem;
  const double *probability;
  ls_point point;
} ls_weighted_rows;

/* out_i = (the gradient of row i's loss)' v. Brings the predictor back to the point. */
void ls_row_slopes(const ls_weighted_rows *rows, const double *v, double *out);

/* Fills in `bias`, given the other moments and the root of Q. */
ls_status ls_find_bias(const ls_weighted_rows *rows, ls_root *root, ls_moments *moments);

/* How the moments are taken for a kind of loss: Q, G, and the two above. */
struct ls_row_moments {
  void (*q)(const ls_weighted_rows *rows, ls_matrix out);
  void (*g)(const ls_weighted_rows *rows, ls_matrix out);
  void (*slopes)(const ls_weighted_rows *rows, const double *v, double *out);
  ls_status (*bias)(const ls_weighted_rows *rows, ls_root *root, ls_moments *moments);
};

#endif
