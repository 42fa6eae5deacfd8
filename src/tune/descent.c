/* Tunes several strengths apart: downhill in log lambda, from the best common multiple of them.

   The cost's curvature in each strength changes by orders of magnitude on the way, which a plain
   quasi-Newton method is slow to learn. So the steps are scaled by it, and the secants only have to
   learn how the strengths interact. A strength with no minimum in sight takes the longest step,
   and is tried at 0 or Inf at last. */
#include "linalg/line_search.h"
#include "solve/solver_secants.h"
#include "tune/search.h"

/* In log lambda: the longest step, and the farthest from the start. */
static const double STRIDE = 3.0;
static const double RANGE = 25.0;
/* Nats that are not worth a step. */
static const double NEGLIGIBLE = 5e-7;
/* A strength on its way to an end waits when only this many times that is left to gain: any
   farther out, it could not tell if the others came to need it back. */
static const double ARRIVED = 100.0;
/* A common strength that gains fewer nats than this over Inf says nothing of where to start. */
static const double CLEAR_GAIN = 2.0;
enum { MOST_STEPS = 200 };

typedef struct {
  ls_record *record;
  const ls_plan *plan;
  int k;
  const ls_trial *first, *at;
  ls_slopes slopes;
  /* Square roots of the curvature, 0 with no minimum in sight, and the gradient over them. */
  double *scale, *scaled, *old_scale, *old_scaled;
  double *step, *lambda;
  ls_secants secants;
  double length; /* of the last step, for the change in the gradient that it made */
} descent;

static double clamp(double x, double low, double high) { return fmin(fmax(x, low), high); }

static double resolution(const descent *self) { return self->plan->walk.resolution[0]; }

static double tolerance(const descent *self) {
  return fmax(NEGLIGIBLE, 4.0 * resolution(self) * resolution(self)) *
         ls_nat(self->record, self->at);
}

static double distance_gone(const descent *self, const double *lambda, int a) {
  return log(lambda[a] / self->first->lambda[a]);
}

static const ls_trial *try_lambda(const descent *self, const double *start) {
  ls_trial trial = {.strength = self->first->strength};
  for (int a = 0; a < self->k; a++)
    trial.hyperprior += ls_hyperprior(distance_gone(self, self->lambda, a), self->k);
  return ls_try(self->record, self->lambda, start, trial);
}

static bool is_unbounded(const descent *self, int a) {
  return !(fabs(self->slopes.gradient[a]) < STRIDE * self->slopes.curvature[a]);
}

static void take_slopes(descent *self) {
  const double nat = ls_differentiate_cost(&self->record->rule, self->at).hyperprior;
  ls_copy(self->scale, self->old_scale, (size_t)self->k);
  ls_copy(self->scaled, self->old_scaled, (size_t)self->k);
  self->plan->find_slopes(self->record, resolution(self), self->slopes);
  for (int a = 0; a < self->k; a++) {
    const double gone = distance_gone(self, self->at->lambda, a);
    const double precision = nat * ls_hyperprior_precision(gone, self->k);
    if (!isfinite(self->slopes.gradient[a])) self->slopes.gradient[a] = 0.0;
    self->slopes.gradient[a] += precision * gone;
    self->slopes.curvature[a] += precision;
    self->scale[a] = is_unbounded(self, a) ? 0.0 : sqrt(self->slopes.curvature[a]);
    self->scaled[a] = is_unbounded(self, a) ? 0.0 : self->slopes.gradient[a] / self->scale[a];
  }
}

static void remember_step(descent *self, double taken) {
  for (int a = 0; a < self->k; a++) {
    self->step[a] *= taken * sqrt(self->scale[a] * self->old_scale[a]);
    if (self->step[a] == 0.0) self->old_scaled[a] = self->scaled[a];
  }
  ls_secants_add(&self->secants, self->step, 1.0, self->old_scaled, self->scaled);
  double *change = self->old_scaled;
  ls_axpy(-1.0, self->scaled, change, self->k);
  const double length = -ls_dot(self->step, change, self->k) / ls_dot(change, change, self->k);
  self->length = length > 0.0 ? clamp(length, 0.1, 10.0) : 1.0;
}

/* Sets the step, and returns the fall that the gradient promises along it. */
static double aim(descent *self) {
  ls_copy(self->scaled, self->step, (size_t)self->k);
  ls_secants_before(&self->secants, self->step);
  if (self->secants.seen > 0) ls_scale(self->step, self->length, self->k);
  ls_secants_after(&self->secants, self->step);
  const double *gradient = self->slopes.gradient;
  for (int a = 0; a < self->k; a++) {
    const double gone = distance_gone(self, self->at->lambda, a);
    const bool arrived = gone * gradient[a] <= 0.0 && fabs(gradient[a]) < ARRIVED * tolerance(self);
    const double wanted = !is_unbounded(self, a) ? -self->step[a] / self->scale[a]
                          : arrived              ? 0.0
                                                 : -copysign(STRIDE, gradient[a]);
    self->step[a] = clamp(clamp(wanted, -STRIDE, STRIDE), -RANGE - gone, RANGE - gone);
  }
  return -ls_dot(gradient, self->step, self->k);
}

static double change_along(void *context, double length) {
  const descent *self = context;
  for (int a = 0; a < self->k; a++)
    self->lambda[a] = self->at->lambda[a] * exp(length * self->step[a]);
  return try_lambda(self, self->at->theta)->cost - self->at->cost;
}

/* Whether the strengths all have logarithms, and the fit is not so near interpolation
   that only their ratios would matter. */
static bool is_inside(const ls_record *record, const ls_trial *trial, double spare_rows) {
  const ls_problem *problem = record->engine->problem;
  bool inside = isfinite(trial->cost) && trial->score.edf < ls_entry_count(problem) - spare_rows;
  for (int a = 0; a < problem->penalties.count; a++)
    inside = inside && isfinite(log(trial->lambda[a]));
  return inside;
}

static void descend(descent *self) {
  take_slopes(self);
  for (int step = 0; step < MOST_STEPS && is_inside(self->record, self->at, 1e-5); step++) {
    const double fall = aim(self);
    if (fall >= 0.0 && fall <= tolerance(self)) return;
    const double least = fmax(tolerance(self), 1e-3 * fall);
    const double taken =
        fall > 0.0 ? ls_backtrack((ls_line){change_along, self, fall, 1e-4, 0.0, least}) : 0.0;
    if (taken > 0.0) {
      self->at = self->record->last;
      take_slopes(self);
      remember_step(self, taken);
    } else if (self->secants.seen > 0) {
      self->secants.seen = 0;
    } else {
      return;
    }
  }
}

/* A strength that has gone far, or that hardly matters, may belong at an end. */
static bool may_end_at(const descent *self, int a, double end) {
  const double gone = distance_gone(self, self->at->lambda, a);
  if (isinf(gone)) return false;
  if ((end == 0.0 ? -gone : gone) > 2.0 * STRIDE) return true;
  if (is_unbounded(self, a)) return (self->slopes.gradient[a] > 0.0) == (end == 0.0);
  return self->slopes.curvature[a] < ARRIVED * tolerance(self);
}

/* Tries at `end` those of these strengths that may belong there. Where that is worse, tries each
   half of them. */
static void try_end(descent *self, double end, ls_span span) {
  int moved = 0;
  ls_copy(self->at->lambda, self->lambda, (size_t)self->k);
  for (int a = span.first; a < span.first + span.count; a++) {
    if (!may_end_at(self, a, end)) continue;
    self->lambda[a] = end;
    moved++;
  }
  if (moved == 0) return;
  /* From a fit that is already far into separation, the solver would not see that it diverges. */
  const ls_trial *trial = try_lambda(self, (end == 0.0 ? self->first : self->at)->theta);
  if (trial->cost <= self->at->cost) {
    self->at = trial;
  } else if (moved > 1) {
    const int half = span.count / 2;
    try_end(self, end, (ls_span){span.first, half});
    try_end(self, end, (ls_span){span.first + half, span.count - half});
  }
}

/* NULL if there is nowhere to start. Near Inf the cost is flat, although one small group may have
   much to say, so there the walk's own first strength serves better. */
static const ls_trial *find_start(ls_ray *ray) {
  const ls_trial *best = NULL;
  for (int at = 0; at < ray->count; at++) {
    const ls_trial *trial = ray->trial[at];
    if (is_inside(ray->record, trial, 0.5) && (best == NULL || trial->cost < best->cost))
      best = trial;
  }
  if (best == NULL || ray->record->rule.kind != LS_STABLE) return best;
  const double gain = ls_ray_cost(ray, ray->count - 1) - best->cost;
  if (gain > CLEAR_GAIN * ls_nat(ray->record, best)) return best;
  return is_inside(ray->record, ray->first, 0.5) ? ray->first : best;
}

void ls_descend_strengths(ls_ray *ray, const ls_plan *plan) {
  ls_record *record = ray->record;
  const int k = record->engine->problem->penalties.count;
  const size_t size = (size_t)k;
  const ls_trial *first = find_start(ray);
  if (first == NULL || ls_revisit(record, first) != LS_OK) return;
  descent self = {.record = record,
                  .plan = plan,
                  .k = k,
                  .first = first,
                  .at = record->last,
                  .slopes = {ls_doubles(size), ls_doubles(size)},
                  .scale = ls_zeros(size),
                  .scaled = ls_zeros(size),
                  .old_scale = ls_doubles(size),
                  .old_scaled = ls_doubles(size),
                  .step = ls_doubles(size),
                  .lambda = ls_doubles(size),
                  .secants = ls_new_secants(k)};
  descend(&self);
  try_end(&self, INFINITY, (ls_span){0, k});
  try_end(&self, 0.0, (ls_span){0, k});
}
