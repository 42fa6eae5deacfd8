#include "tune/tuner_correction.h"

static double error_at(const ls_correction *self, double edf) {
  const ls_node *nodes = self->nodes;
  double sum = 0.0;
  for (int i = 0; i < self->count; i++) {
    double term = nodes[i].error;
    for (int j = 0; j < self->count; j++) {
      if (j != i) term *= (edf - nodes[j].edf) / (nodes[i].edf - nodes[j].edf);
    }
    sum += term;
  }
  return sum;
}

double ls_corrected(const ls_guide *self, double log_t) {
  const ls_score score = ls_forecast_score(&self->forecast, exp(log_t));
  return score.value + error_at(&self->rehearsed, score.edf) + error_at(&self->real, score.edf);
}

/* A trial takes the place of a node too close to show a slope, or else the oldest's. */
void ls_learn_from(const ls_guide *self, ls_correction *own, int at) {
  const double t = own->ray->t[at];
  const ls_score score = ls_forecast_score(&self->forecast, t);
  const double known = own == &self->real ? error_at(&self->rehearsed, score.edf) : 0.0;
  int spare = 0;
  while (spare < own->count && fabs(log(t / own->nodes[spare].t)) > 0.5 * LS_LEAST_GAP) spare++;
  if (spare == LS_NODES) spare--;
  if (spare == own->count) own->count++;
  for (int i = spare; i > 0; i--) own->nodes[i] = own->nodes[i - 1];
  own->nodes[0] = (ls_node){t, score.edf, ls_ray_value(own->ray, at) - score.value - known};
}

/* Bisects on the slope, which rounding blurs less than it does the values. */
double ls_downhill(const ls_guide *self, double center, double width) {
  double low = center - width;
  double high = center + width;
  while (high - low > 1e-9) {
    const double middle = 0.5 * (low + high);
    *(ls_corrected(self, middle + 0.01) > ls_corrected(self, middle - 0.01) ? &high : &low) =
        middle;
  }
  return low;
}

bool ls_knows_slope(const ls_correction *self, double near) {
  for (int i = 1; i < self->count; i++) {
    const double gap = fabs(log(self->nodes[i].t / self->nodes[0].t));
    if (gap < (self->count == LS_NODES ? near : fmin(near, 0.1))) return true;
  }
  return false;
}
