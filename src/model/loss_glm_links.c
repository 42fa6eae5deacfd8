/* Inverse links. Outside a link's domain the mean is NaN. */
#include "linalg/scalar.h"
#include "model/loss_glm.h"

#include <string.h>

static double clamp(double x, double low, double high) {
  return x < low ? low : x > high ? high : x;
}

static ls_mean identity_link(double eta, double power) {
  (void)power;
  return (ls_mean){eta, 1.0 - eta, 1.0, 0.0, 0.0};
}

static ls_mean log_link(double eta, double power) {
  (void)power;
  const double mu = exp(eta);
  return (ls_mean){mu, fabs(eta) < 0.01 ? -expm1(eta) : 1.0 - mu, mu, mu, mu};
}

static ls_mean power_link(double eta, double power) {
  const double k = 1.0 / power;
  const double mu = k == -1.0 ? 1.0 / eta : eta > 0.0 ? pow(eta, k) : NAN;
  const double d1 = k * mu / eta;
  const double d2 = (k - 1.0) * d1 / eta;
  return (ls_mean){mu, 1.0 - mu, d1, d2, (k - 2.0) * d2 / eta};
}

/* The next three stop where a tail would underflow, near 1e-280. */
static ls_mean logit_link(double eta, double power) {
  (void)power;
  const double odds = exp(clamp(eta, -640.0, 640.0));
  const double complement = 1.0 / (1.0 + odds);
  const double mu = odds * complement;
  const double d1 = mu * complement;
  return (ls_mean){mu, complement, d1, d1 * (complement - mu), d1 * (1.0 - 6.0 * d1)};
}

static ls_mean probit_link(double eta, double power) {
  (void)power;
  const double z = clamp(eta, -35.0, 35.0);
  const double d1 = exp(-0.5 * z * z) / sqrt(2.0 * LS_PI);
  ls_mean mean = {0.0, 0.0, d1, -z * d1, (z * z - 1.0) * d1};
  ls_normal_tails(z, &mean.mu, &mean.complement);
  return mean;
}

static ls_mean cloglog_link(double eta, double power) {
  (void)power;
  const double rate = exp(clamp(eta, -640.0, 6.46));
  const double complement = exp(-rate);
  const double d1 = rate * complement;
  return (ls_mean){-expm1(-rate), complement, d1, d1 * (1.0 - rate),
                   d1 * (1.0 - rate * (3.0 - rate))};
}

static ls_mean cauchit_link(double eta, double power) {
  (void)power;
  const double u = 1.0 / (1.0 + eta * eta);
  const double d1 = u / LS_PI;
  return (ls_mean){atan2(1.0, -eta) / LS_PI, atan2(1.0, eta) / LS_PI, d1, -2.0 * eta * u * d1,
                   (6.0 * eta * eta - 2.0) * u * u * d1};
}

ls_link ls_find_link(const char *name, double power) {
  static const struct {
    const char *name;
    ls_mean (*at)(double, double);
  } links[] = {{"identity", identity_link}, {"log", log_link},       {"power", power_link},
               {"logit", logit_link},       {"probit", probit_link}, {"cloglog", cloglog_link},
               {"cauchit", cauchit_link}};
  for (size_t i = 0; i < sizeof links / sizeof *links; i++) {
    if (strcmp(name, links[i].name) == 0) return (ls_link){links[i].at, power};
  }
  return (ls_link){NULL, power};
}
