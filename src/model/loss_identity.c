/* For a predictor whose eta is already the row's loss. */
#include "model/loss.h"

typedef struct {
  ls_loss base;
  double curvature;
} identity;

static inline ls_row_loss row(const ls_loss *self, int i, double eta) {
  (void)i;
  return (ls_row_loss){eta, 1.0, ((const identity *)self)->curvature, 0.0};
}

/* l2 is not quite zero, so that Newton's method moves on where the loss is straight. */
static double evaluate(const ls_loss *base, const double *eta, ls_derivatives out) {
  const double size = ls_max_abs(eta, (size_t)base->n);
  const identity self = {*base, size > 0.0 ? 1e-10 / size : 0.0};
  const double total = ls_sum_rows(&self.base, eta, out, row);
  return isfinite(total) ? total : INFINITY;
}

ls_loss *ls_identity_loss(ls_loss base) {
  ls_loss *self = LS_NEW(ls_loss);
  *self = base;
  self->evaluate = evaluate;
  return self;
}
