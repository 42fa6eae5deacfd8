#include "model/loss_glm.h"

typedef struct {
  ls_loss base;
  ls_link link;
  ls_spread spread;
} glm;

/* l1 = (mu - y) a, where a = mu' / V is the slope of the natural parameter. */
static inline ls_row_loss row(const ls_loss *base, int i, double eta) {
  const glm *self = (const glm *)base;
  const double y = base->y[i];
  const ls_mean mean = self->link.at(eta, self->link.power);
  const ls_variance variance = self->spread.at(y, mean, self->spread.size);
  const double gap = y == 1.0 ? -mean.complement : mean.mu - y;
  const double v1 = variance.d1 * mean.d1;
  const double v2 = variance.d2 * mean.d1 * mean.d1 + variance.d1 * mean.d2;
  const double a = mean.d1 / variance.v;
  const double a1 = (mean.d2 - a * v1) / variance.v;
  const double a2 = (mean.d3 - 2.0 * a1 * v1 - a * v2) / variance.v;
  return (ls_row_loss){variance.loss, gap * a, mean.d1 * a + gap * a1,
                       mean.d2 * a + 2.0 * mean.d1 * a1 + gap * a2};
}

static double evaluate(const ls_loss *self, const double *eta, ls_derivatives out) {
  return ls_sum_rows(self, eta, out, row);
}

ls_loss *ls_glm_loss(ls_loss base, ls_link link, ls_spread spread) {
  glm *self = LS_NEW(glm);
  *self = (glm){base, link, spread};
  self->base.evaluate = evaluate;
  return &self->base;
}
