/* How a trial's cost changes with the logarithm of each strength, its hyperprior held fixed. */
#ifndef LS_SLOPES_H
#define LS_SLOPES_H

#include "tune/record.h"

/* `curvature` estimates the second derivative, so that -gradient / curvature is
   a good step for one strength alone. It is 0 where nothing would stop that
   strength short of 0 or Inf. */
typedef struct {
  double *gradient, *curvature;
} ls_slopes;

/* At the record's last trial, whose strengths are positive and finite. Changes in log lambda
   below `resolution` may be noise. */
typedef void (*ls_slope_finder)(ls_record *record, double resolution, ls_slopes out);

/* For the work of one more trial, however many strengths there are. Needs a
   linear predictor with one output, rows that are left out singly, quadratic
   penalties, and a criterion other than LS_BIAS. */
void ls_slopes_by_adjoint(ls_record *record, double resolution, ls_slopes out);

/* For quadratic penalties on a linear predictor whose criterion is smooth, by one trial a strength,
   which starts so near its minimum that H is factored once. */
void ls_slopes_by_tangents(ls_record *record, double resolution, ls_slopes out);

/* For any problem, by two trials a strength. */
void ls_slopes_by_differences(ls_record *record, double resolution, ls_slopes out);

/* At the engine's fit, how theta falls with the log of one strength. Returns the share of that
   penalty's coefficients that shrinkage has kept. */
double ls_find_shift(const ls_engine *engine, int a, double *shift);

/* From the cost's rise as theta moves, and its gain from a stiffer H. */
void ls_set_slopes(ls_slopes out, int a, double rise, double gain, double kept);

#endif
