/* Prior variances for groups of columns, learned from a first ridge by one step of EM; and what a
   second fit that uses them gains on a left-out row because the first fit saw it. Both work on the
   quadratic model of the loss at the fit, with a row's outputs taken as equally curved. */
#ifndef LS_RELEVANCE_H
#define LS_RELEVANCE_H

#include "tune/blend.h"

typedef struct {
  const ls_loss *loss;
  ls_sampling rows;
  ls_matrix design; /* without the intercept; it is overwritten */
  bool centred;     /* a constant in eta is free */
  const double *penalty;
  double lambda;
  ls_matrix theta; /* the design's columns by outputs, or one column that all outputs share */
  int outputs;
  const double *eta, *loo_eta, *hat;
  const int *group; /* of each column, from 0 */
} ls_ridge_fit;

/* `variances` has one for each group, with a mean of 1. `moves`, rows by groups, has the share by
   which each would change without the row's unit. */
void ls_learn_relevance(ls_ridge_fit fit, double *variances, ls_matrix moves);

/* Adds to `loo_eta` the first-order effect of those moves. `slopes`, rows by groups for each output
   in turn, are those of eta in the log variances at fixed dual coefficients. If they have no
   entries the variances are the penalty's, and the slopes are the groups' parts of eta. */
void ls_unlearn_relevance(ls_ridge_fit fit, ls_matrix moves, ls_matrix slopes, double *loo_eta);

#endif
