#include "model/penalty.h"

#include <math.h>

static double value(ls_penalty *self, const double *theta) {
  double sum = 0.0;
  for (int j = 0; j < self->m; j++)
    sum += fabs(theta[j]) * (self->kink[j] + 0.5 * self->diagonal[j] * fabs(theta[j]));
  return sum;
}

/* At a kink this takes the slope to be zero. */
static void add_gradient(ls_penalty *self, const double *theta, double strength, double *out) {
  for (int j = 0; j < self->m; j++) {
    if (theta[j] == 0.0) continue;
    out[j] += strength * (copysign(self->kink[j], theta[j]) + self->diagonal[j] * theta[j]);
  }
}

ls_penalty *ls_lasso_penalty(int m, const double *kink, const double *diagonal) {
  ls_penalty *self = ls_ridge_penalty(m, diagonal, NULL);
  self->value = value;
  self->add_gradient = add_gradient;
  self->kink = kink;
  self->quadratic = false;
  return self;
}
