/* Cox's partial likelihood, as half a deviance. Its Hessian in eta is

     A = diag(l2) - sum over events of weight * pi pi',

   where pi holds the rows' shares of the risk at that event, and l2 is each row's
   expected weight of failures. There is no l3. */
#ifndef LS_LOSS_COX_H
#define LS_LOSS_COX_H

#include "model/loss.h"
#include "model/loss_risk_sets.h"

/* The risks at one eta. */
typedef struct {
  double shift;
  double *risk;    /* per row, w exp(eta - shift) */
  double *inverse; /* per event, 1 / the total at risk */
  double *hazard;  /* per event, its weight over that total */
  double *l2;
} ls_risks;

typedef struct ls_cox {
  ls_loss base;
  ls_risk_sets sets;
  double *weight; /* per event, the mean of those tied with it */
  ls_risks at;    /* where `evaluate` last gave l2; the functions below work there */
  ls_risks elsewhere;
  double *per_event; /* scratch */
} ls_cox;

ls_loss *ls_cox_loss(ls_loss base, ls_stays stays);

/* Each row's sum of `per_event`, weighted by its expected failures at each. */
void ls_cox_expect(const ls_cox *self, const double *per_event, double *out);
/* out = A x, and each event's mean of x over those at risk. */
void ls_cox_times(const ls_cox *self, const double *x, double *means, double *out);
/* Turns A x, in `out`, into each row's influence on the loss's slope along x:
   the score residuals, negated. */
void ls_cox_scores(const ls_cox *self, const double *x, const double *means, double *out);
/* out = diag(A) */
void ls_cox_diagonal(const ls_cox *self, double *out);

#endif
