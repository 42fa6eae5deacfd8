#include "tune/ray.h"

ls_ray *ls_new_ray(ls_record *record, const double *proportions) {
  const ls_problem *problem = record->engine->problem;
  ls_ray *self = LS_NEW(ls_ray);
  self->record = record;
  self->proportions = proportions;
  self->lambda = ls_doubles((size_t)problem->penalties.count);
  self->start = ls_doubles((size_t)problem->predictor->m);
  return self;
}

static bool is_fitted(const ls_ray *self, int at) {
  return at >= 0 && at < self->count && self->trial[at]->status == LS_OK;
}

static int position_for(const ls_ray *self, double t) {
  int at = 0;
  while (at < self->count && self->t[at] < t) at++;
  return at;
}

static const double *warm_start(const ls_ray *self, double t) {
  const int at = position_for(self, t);
  const ls_problem *problem = self->record->engine->problem;
  if (!is_fitted(self, at - 1))
    return is_fitted(self, at) ? self->trial[at]->theta : problem->start;
  const double *below = self->trial[at - 1]->theta;
  if (!is_fitted(self, at) || self->t[at - 1] == 0.0 || isinf(self->t[at])) return below;
  const double share = log(t / self->t[at - 1]) / log(self->t[at] / self->t[at - 1]);
  for (int j = 0; j < problem->predictor->m; j++)
    self->start[j] = below[j] + share * (self->trial[at]->theta[j] - below[j]);
  return self->start;
}

int ls_ray_probe(ls_ray *self, double t) { return ls_ray_probe_from(self, t, warm_start(self, t)); }

int ls_ray_probe_from(ls_ray *self, double t, const double *start) {
  const int at = position_for(self, t);
  for (int a = 0; a < self->record->engine->problem->penalties.count; a++) {
    const double proportion = self->proportions[a];
    self->lambda[a] = proportion == 0.0 || isinf(proportion) ? proportion : t * proportion;
  }
  const ls_trial *trial = ls_try(self->record, self->lambda, start, (ls_trial){.strength = t});
  for (int i = self->count++; i > at; i--) {
    self->t[i] = self->t[i - 1];
    self->trial[i] = self->trial[i - 1];
  }
  if (self->first == NULL && isfinite(t)) self->first = trial;
  self->t[at] = t;
  self->trial[at] = trial;
  return at;
}

int ls_ray_best(const ls_ray *self) {
  int best = self->count - 1;
  for (int at = best - 1; at >= 0; at--) {
    const bool rescues = !is_fitted(self, best) && is_fitted(self, at);
    if (rescues || ls_ray_cost(self, at) < ls_ray_cost(self, best)) best = at;
  }
  return best;
}
