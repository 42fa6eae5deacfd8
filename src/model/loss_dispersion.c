/* The dispersion that fits a loss best, and the marginal likelihood there. */
#include "linalg/scalar.h"
#include "model/loss.h"

/* Beyond this shape a gamma variate is normal, and the differences below are rounding. */
static const double NORMAL_SHAPE = 1e6;
enum { MOST_STEPS = 100 };

/* What stands for n - free when the rows are gamma with this dispersion. */
static double gamma_freedom(const ls_loss *self, double dispersion, int free, bool unbiased) {
  double sums[3] = {0.0}, terms[3] = {0.0};
  for (int i = 0; i < self->n; i++) {
    const double shape = fmin(self->w[i] / dispersion, NORMAL_SHAPE);
    if (i == 0 || self->w[i] != self->w[i - 1]) {
      terms[0] = 2.0 * shape * (log(shape) - ls_polygamma(shape, 0));
      terms[1] = shape * (shape * ls_polygamma(shape, 1) - 1.0);
      terms[2] = shape * (shape * shape * ls_polygamma(shape, 2) + 1.0);
    }
    for (int k = 0; k < 3; k++) sums[k] += terms[k];
  }
  return sums[0] - free + (unbiased ? 2.0 + sums[2] / sums[1] : 0.0);
}

double ls_best_dispersion(const ls_loss *self, double objective, int free, bool unbiased) {
  if (self->dispersion == LS_FIXED) return self->known_dispersion;
  double dispersion = 2.0 * fmax(objective, 0.0) / (self->n - free);
  for (int step = 0; self->dispersion == LS_GAMMA && dispersion > 0.0 && step < MOST_STEPS;
       step++) {
    const double before = dispersion;
    dispersion = 2.0 * objective / gamma_freedom(self, dispersion, free, unbiased);
    if (fabs(dispersion - before) < 1e-12 * before) break;
  }
  return dispersion;
}

/* -log of the rows' densities where each is fitted exactly. */
static double saturated_loss(const ls_loss *self, double dispersion) {
  double sum = 0.0;
  if (self->dispersion == LS_NORMAL) {
    for (int i = 0; i < self->n; i++) sum -= self->w[i] == 1.0 ? 0.0 : 0.5 * log(self->w[i]);
    return sum + 0.5 * self->n * log(2.0 * LS_PI * dispersion);
  }
  for (int i = 0; self->dispersion == LS_GAMMA && i < self->n; i++) {
    const double shape = self->w[i] / dispersion;
    sum += ls_log_gamma(shape) - shape * log(shape) + shape + log(self->y[i]);
  }
  return sum;
}

double ls_evidence(const ls_loss *self, double objective, int free) {
  const double dispersion = ls_best_dispersion(self, objective, free, false);
  if (dispersion == 0.0) return -INFINITY;
  return objective / dispersion - 0.5 * free * log(2.0 * LS_PI * dispersion) +
         saturated_loss(self, dispersion);
}
