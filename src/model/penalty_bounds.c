/* A bound is a corner beyond which the slope is infinite. */
#include "model/corners.h"

void ls_bound_penalty(ls_penalty *self, const double *lower, const double *upper) {
  ls_penalty *cornered =
      self->corners ? self : ls_lasso_penalty(self->m, ls_zeros((size_t)self->m), self->diagonal);
  cornered->corners->has_bounds = true;
  for (int j = 0; j < self->m; j++) {
    cornered->corners->kink[j].lower = lower[j];
    cornered->corners->kink[j].upper = upper[j];
  }
  *self = *cornered;
}
