/* A forecast of the fit and its leave-one-out loss at every t, from the Hessian
   at one trial and no further pass over the data.

   The loss is taken as quadratic, so one eigendecomposition gives the misfit and
   the edf everywhere. The price is taken to follow them as it does in generalized
   cross-validation, which holds while no row has much leverage. */
#ifndef LS_TUNER_FORECAST_H
#define LS_TUNER_FORECAST_H

#include "tune/tuner_ray.h"

typedef struct {
  double t, rows;
  ls_score score;  /* at t */
  ls_matrix axes;  /* directions that are orthonormal in H, and diagonalize r2 */
  double *mu, *r1; /* the penalty's curvature and slope along each */
  double *scratch;
} ls_forecast;

/* Needs the engine to stand at this position, with H held as a root. */
ls_forecast ls_new_forecast(const ls_ray *ray, int at);

ls_score ls_forecast_score(const ls_forecast *self, double t);

/* v = H^-1 v at strength t, with the data's part of H as it was. */
void ls_forecast_solve(const ls_forecast *self, double t, double *v);

/* theta += the forecast move from strength `from` to `to`. */
void ls_forecast_move(const ls_forecast *self, double from, double to, double *theta);

#endif
