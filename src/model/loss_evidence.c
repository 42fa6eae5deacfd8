/* How each kind of dispersion enters the marginal likelihood. */
#include "linalg/scalar.h"
#include "model/loss.h"

double ls_evidence_fixed(const ls_loss *self, double objective, int free) {
  const double dispersion = self->known_dispersion;
  return objective / dispersion - 0.5 * free * log(2.0 * LS_PI * dispersion);
}

double ls_evidence_normal(const ls_loss *self, double objective, int free) {
  const double left = self->n - free;
  double log_weights = 0.0;
  for (int i = 0; i < self->n; i++) log_weights += self->w[i] == 1.0 ? 0.0 : log(self->w[i]);
  return 0.5 * left * (1.0 + log(4.0 * LS_PI * fmax(objective, 0.0) / left)) - 0.5 * log_weights;
}

/* Twice the objective that this dispersion would explain, over the dispersion. */
static double gamma_count(const ls_loss *self, double dispersion) {
  double count = 0.0;
  double term = 0.0;
  for (int i = 0; i < self->n; i++) {
    const double shape = self->w[i] / dispersion;
    if (i == 0 || self->w[i] != self->w[i - 1]) {
      term = shape > 1e6 ? 1.0 : 2.0 * shape * (log(shape) - ls_digamma(shape));
    }
    count += term;
  }
  return count;
}

double ls_evidence_gamma(const ls_loss *self, double objective, int free) {
  if (objective <= 0.0) return -INFINITY;
  double dispersion = 2.0 * objective / self->n;
  for (int step = 0; step < 100; step++) {
    const double before = dispersion;
    dispersion = 2.0 * objective / (gamma_count(self, dispersion) - free);
    if (fabs(dispersion - before) < 1e-10 * before) break;
  }
  double value = objective / dispersion - 0.5 * free * log(2.0 * LS_PI * dispersion);
  for (int i = 0; i < self->n; i++) {
    const double shape = self->w[i] / dispersion;
    value += ls_log_gamma(shape) - shape * log(shape) + shape + log(self->y[i]);
  }
  return value;
}
