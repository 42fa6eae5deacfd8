/* What H through its products offers to those who leave out more than one entry of eta at a time.
   Each function takes an ls_iterative_curvature(). */
#ifndef LS_CURVATURE_ITERATIVE_H
#define LS_CURVATURE_ITERATIVE_H

#include "solve/curvature.h"
#include "solve/weights.h"

/* rows = J (J'A J + D)^-1 J' rows in LS_LANES lanes, or NaN if the solve fails. `x` is the solution
   in theta, which on entry is the start. */
void ls_iterative_respond(ls_curvature *self, const ls_weights *weights, double *x, double *rows);

/* A new matrix Z of normal draws, whose Z Z' is J H^-1 J' on average; or NaN. */
ls_matrix ls_iterative_draws(ls_curvature *self);

#endif
