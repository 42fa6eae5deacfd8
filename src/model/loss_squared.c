/* The Gaussian family with the identity link. */
#include "model/loss.h"

static inline ls_row_loss row(const ls_loss *self, int i, double eta) {
  const double gap = eta - self->y[i];
  return (ls_row_loss){0.5 * gap * gap, gap, 1.0, 0.0};
}

static double evaluate(const ls_loss *self, const double *eta, ls_derivatives out) {
  return ls_sum_rows(self, eta, out, row);
}

ls_loss *ls_squared_loss(ls_loss base) {
  ls_loss *self = LS_NEW(ls_loss);
  *self = base;
  self->evaluate = evaluate;
  self->quadratic = self->convex = true;
  return self;
}
