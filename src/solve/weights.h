/* The loss's Hessian in eta, A, as it acts on several vectors side by side. Each of these lanes
   can have its own rows left out. */
#ifndef LS_WEIGHTS_H
#define LS_WEIGHTS_H

#include "model/loss_cox.h"
#include "model/objective.h"

typedef struct {
  const ls_predictor *predictor;
  const double *l2;
  const double *kept;          /* the share of each row's weight in each lane; NULL for all */
  const ls_cox *cox[LS_LANES]; /* or else each lane's own loss, if that couples the rows */
} ls_weights;

/* With nothing left out. */
ls_weights ls_whole_weights(const ls_problem *problem, const double *l2);

/* rows = A rows, for 1 or LS_LANES lanes. */
void ls_weigh(const ls_weights *self, int lanes, double *rows);

/* rows = L rows in LS_LANES lanes, for some L with A = L L', and nothing left out. */
void ls_weigh_by_root(const ls_weights *self, double *rows);

#endif
