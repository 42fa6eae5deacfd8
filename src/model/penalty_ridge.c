#include "model/penalty.h"

static double value(ls_penalty *self, const double *theta) {
  double sum = 0.0;
  for (int j = 0; j < self->m; j++) {
    const double gap = theta[j] - self->target[j];
    sum += self->diagonal[j] * gap * gap;
  }
  return 0.5 * sum;
}

static void add_gradient(ls_penalty *self, const double *theta, double strength, double *out) {
  for (int j = 0; j < self->m; j++)
    out[j] += strength * self->diagonal[j] * (theta[j] - self->target[j]);
}

ls_penalty *ls_ridge_penalty(int m, const double *diagonal, const double *target) {
  ls_penalty *self = LS_NEW(ls_penalty);
  *self = (ls_penalty){.m = m,
                       .value = value,
                       .add_gradient = add_gradient,
                       .diagonal = diagonal,
                       .quadratic = true,
                       .target = target ? target : ls_zeros((size_t)m)};
  return self;
}
