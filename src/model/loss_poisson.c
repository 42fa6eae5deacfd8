/* The Poisson family with the log link, at one exp() a row. */
#include "model/loss.h"

typedef struct {
  ls_loss base;
  double *log_y; /* 0 where y is */
} poisson;

static inline ls_row_loss row(const ls_loss *self, int i, double eta) {
  const double y = self->y[i];
  const double mu = exp(eta);
  return (ls_row_loss){y * (((const poisson *)self)->log_y[i] - eta) + (mu - y), mu - y, mu, mu};
}

static double evaluate(const ls_loss *self, const double *eta, ls_derivatives out) {
  return ls_sum_rows(self, eta, out, row);
}

ls_loss *ls_poisson_loss(ls_loss base) {
  poisson *self = LS_NEW(poisson);
  self->base = base;
  self->base.evaluate = evaluate;
  self->base.convex = true;
  self->log_y = ls_doubles((size_t)base.n);
  for (int i = 0; i < base.n; i++) self->log_y[i] = base.y[i] > 0.0 ? log(base.y[i]) : 0.0;
  return &self->base;
}
