/* The weights of a blend of fits, from their left-out linear predictors. */
#ifndef LS_BLEND_H
#define LS_BLEND_H

#include "model/loss.h"

/* A loss's slopes at eta, and each row's curvature as a mean over its outputs. */
typedef struct {
  double *l1, *l2;
} ls_working;

ls_working ls_working_at(const ls_loss *loss, const double *eta, int outputs);

/* Each row's `unit`, from 0, and the observations that it `counts` for: several in a table, of
   which one is left out, and a fraction among copies, which leave together. */
typedef struct {
  const int *unit;
  const double *counts;
} ls_sampling;

/* The share of a row's score that goes when its unit is left out. */
static inline double ls_leaving_share(ls_sampling rows, int i) {
  return fmin(1.0 / rows.counts[i], 1.0);
}

/* The dispersion, from the mean product of two sets of scores over the curvature of the first. */
double ls_score_dispersion(ls_working at, ls_matrix scores, ls_sampling rows);

typedef struct {
  double *weights;
  double *eta; /* each row's, with the weights one Newton step towards those without its unit */
} ls_blend;

/* The weights w on the simplex that minimise (loss(etas w) + optimism'w) / dispersion + temperature
   sum w log w. `etas` has a column for each member, all of finite loss, and `optimism` is what
   those losses are flattered by. */
ls_blend ls_find_blend(const ls_loss *loss, ls_matrix etas, const double *optimism,
                       ls_sampling rows, double temperature);

#endif
