/* The criteria that a strength is chosen by. */
#ifndef LS_CRITERION_H
#define LS_CRITERION_H

#include "assess/engine.h"

/* In the order of `criteria` in R/nic-alpha.R. */
typedef enum { LS_LOO, LS_NIC, LS_MURATA, LS_BIAS, LS_REML } ls_criterion;

/* value = misfit + a price for flexibility. The misfit never falls as a strength
   grows, which is what lets a tuner rule out a range without visiting it. */
typedef struct {
  double value, misfit, edf;
} ls_score;

/* Scores the engine's fit, and leaves its `leave_out` assessed there. */
ls_score ls_criterion_score(ls_criterion criterion, ls_engine *engine);

/* Whether the price grows as the strength falls. NIC's does not: its gradients
   vanish as the fit nears interpolation. */
bool ls_price_is_monotone(ls_criterion criterion);

/* What the marginal likelihood takes from the penalties, at the engine's fit. */
typedef struct {
  int free;     /* the number of unpenalized coefficients */
  double price; /* half the log determinant of H over the penalties' own */
} ls_prior;

ls_prior ls_find_prior(const ls_engine *engine);

/* The price over the misfit, in generalized cross-validation. */
static inline double ls_inflation(double edf, double rows) {
  const double left = 1.0 - edf / rows;
  return 1.0 / (left * left) - 1.0;
}

#endif
