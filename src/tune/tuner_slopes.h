/* How the criterion changes with the logarithm of each strength. */
#ifndef LS_TUNER_SLOPES_H
#define LS_TUNER_SLOPES_H

#include "tune/tuner.h"

/* `stiffness` estimates the second derivative, so that -gradient / stiffness is
   a good step for one strength alone. It is 0 where nothing would stop that
   strength short of 0 or Inf. */
typedef struct {
  double *gradient, *stiffness;
} ls_slopes;

/* At the search's last trial, whose strengths are positive and finite. */
typedef void (*ls_slope_finder)(ls_search *search, ls_slopes out);

/* For the price of one more trial, however many strengths there are. Needs a
   linear predictor with one output, rows that are left out singly, quadratic
   penalties, and a criterion other than LS_BIAS. */
void ls_slopes_by_adjoint(ls_search *search, ls_slopes out);

/* For any problem, by two trials a strength. */
void ls_slopes_by_differences(ls_search *search, ls_slopes out);

#endif
