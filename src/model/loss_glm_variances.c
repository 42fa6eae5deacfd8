/* Variance functions. Outside a family's range of means the loss is +Inf. */
#include "model/loss_glm.h"

#include <string.h>

static double log_ratio(double y, double mu) { return y > 0.0 ? y * log(y / mu) : 0.0; }

static ls_variance constant(double y, ls_mean mean, double size) {
  (void)size;
  return (ls_variance){1.0, 0.0, 0.0, 0.5 * (y - mean.mu) * (y - mean.mu)};
}

static ls_variance binomial(double y, ls_mean mean, double size) {
  (void)size;
  const double v = mean.mu * mean.complement;
  const double loss = log_ratio(y, mean.mu) + log_ratio(1.0 - y, mean.complement);
  return (ls_variance){v, mean.complement - mean.mu, -2.0, v > 0.0 ? loss : INFINITY};
}

static ls_variance linear(double y, ls_mean mean, double size) {
  (void)size;
  const double mu = mean.mu;
  return (ls_variance){mu, 1.0, 0.0, mu > 0.0 ? log_ratio(y, mu) - (y - mu) : INFINITY};
}

/* At y = 0, which only quasi() allows, the loss is log(mu) up to a constant. */
static ls_variance square(double y, ls_mean mean, double size) {
  (void)size;
  const double mu = mean.mu;
  const double loss = (y - mu) / mu - log((y > 0.0 ? y : 1.0) / mu);
  return (ls_variance){mu * mu, 2.0 * mu, 2.0, mu > 0.0 ? loss : INFINITY};
}

static ls_variance cube(double y, ls_mean mean, double size) {
  (void)size;
  const double mu = mean.mu;
  const double loss = 0.5 * (y - mu) * (y - mu) / (y * mu * mu);
  return (ls_variance){mu * mu * mu, 3.0 * mu * mu, 6.0 * mu, mu > 0.0 ? loss : INFINITY};
}

static ls_variance negative_binomial(double y, ls_mean mean, double size) {
  const double mu = mean.mu;
  const double loss = log_ratio(y, mu) - (y + size) * log1p((y - mu) / (mu + size));
  return (ls_variance){mu + mu * mu / size, 1.0 + 2.0 * mu / size, 2.0 / size,
                       mu > 0.0 ? loss : INFINITY};
}

ls_spread ls_find_spread(const char *name, double size) {
  static const struct {
    const char *name;
    ls_variance (*at)(double, ls_mean, double);
  } spreads[] = {{"constant", constant}, {"mu(1-mu)", binomial},
                 {"mu", linear},         {"mu^2", square},
                 {"mu^3", cube},         {"mu+mu^2/theta", negative_binomial}};
  for (size_t i = 0; i < sizeof spreads / sizeof *spreads; i++) {
    if (strcmp(name, spreads[i].name) == 0) return (ls_spread){spreads[i].at, size};
  }
  return (ls_spread){NULL, size};
}
