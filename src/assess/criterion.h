/* The criteria that a strength is chosen by. A score is all that a search sees of the rows. */
#ifndef LS_CRITERION_H
#define LS_CRITERION_H

#include "assess/engine.h"

/* In the order of `criteria` in R/native.R. */
typedef enum { LS_LOO, LS_NIC, LS_MURATA, LS_BIAS, LS_REML } ls_criterion;

typedef struct {
  /* The criterion, and its part that measures fit. That part never falls as a strength grows,
     which lets a search rule out a range without visiting it. */
  double value, misfit;
  double se; /* of the value, over the units; NaN but for LS_LOO */
  double edf;
  double optimism; /* the left-out loss, less the fit's own */
  double penalty;  /* times its strength */
  /* For a loss with `events`: the loss that the criterion judges, if the responses were their means
     at the baseline, and so had nothing to do with the predictors. */
  double divergence;
} ls_score;

/* Scores the engine's fit, and leaves its `leave_out` assessed there. */
ls_score ls_criterion_score(ls_criterion criterion, ls_engine *engine);

/* After a score. With a unit's gap its left-out loss less `rate` times its weight: the sums of
   gap^2, gap * weight and weight^2. */
void ls_sum_spread(const ls_engine *engine, double rate, double *out);

/* Of a sum over this many units, from their squared gaps. */
static inline double ls_standard_error(double squares, double units) {
  return sqrt(squares * units / (units - 1.0));
}

/* What the marginal likelihood takes from the penalties, at the engine's fit. */
typedef struct {
  int free;     /* the number of unpenalized coefficients */
  double occam; /* -log of Occam's factor: half the log determinant of H over the penalties' own */
} ls_prior;

ls_prior ls_find_prior(const ls_engine *engine);

/* The optimism over the misfit, in generalized cross-validation. */
static inline double ls_inflation(double edf, double observations) {
  const double left = 1.0 - edf / observations;
  return 1.0 / (left * left) - 1.0;
}

#endif
