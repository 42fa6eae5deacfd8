/* The most likely theta of the negative binomial, whose variance is mu + mu^2 / theta. */
#include "linalg/scalar.h"
#include "model/loss.h"

/* Beyond this many times the mean count, theta adds no variance that the score's digits can show.
 */
static const double POISSON_SIZE = 1e6;

typedef struct {
  const ls_loss *loss;
  const double *eta;
} counts;

/* Minus the score in log theta, and its slope. */
static ls_tangent falling_score(void *context, double log_size) {
  const counts *self = context;
  const double size = exp(log_size);
  const double digamma = ls_polygamma(size, 0), trigamma = ls_polygamma(size, 1);
  double score = 0.0, slope = 0.0;
  ls_allow_interrupt();
  for (int i = 0; i < self->loss->n; i++) {
    const double y = self->loss->y[i], w = self->loss->w[i], mu = exp(self->eta[i]);
    const double gap = (mu - y) / (mu + size);
    score += w * (gap - log1p(mu / size));
    slope += w * (mu / size - gap) / (mu + size);
    if (y == 0.0) continue;
    score += w * (ls_polygamma(y + size, 0) - digamma);
    slope += w * (ls_polygamma(y + size, 1) - trigamma);
  }
  return (ls_tangent){-size * score, -size * (score + size * slope)};
}

double ls_best_size(const ls_loss *loss, const double *eta) {
  counts self = {loss, eta};
  double excess = 0.0, squares = 0.0;
  for (int i = 0; i < loss->n; i++) {
    const double y = loss->y[i], mu = exp(eta[i]);
    excess += loss->w[i] * ((y - mu) * (y - mu) - y);
    squares += loss->w[i] * (mu * mu + y * y);
  }
  if (!isfinite(squares)) return NAN;
  const double mean = ls_dot(loss->y, loss->w, loss->n) / ls_sum(loss->w, (size_t)loss->n);
  /* The excess is the score at the Poisson, and gives the method of moments' estimate. */
  const double start = 0.5 * squares / excess;
  if (!(start > 0.0 && start < POISSON_SIZE * mean)) return INFINITY;
  return exp(ls_find_crossing(falling_score, &self, log(start)));
}
