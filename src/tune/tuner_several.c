/* Tunes several strengths apart: downhill in log lambda, from the best common
   multiple of them.

   Each strength's stiffness changes by orders of magnitude on the way, which a
   plain quasi-Newton method is slow to learn. So the steps are scaled by it, and
   the secants only have to learn how the strengths interact. A strength that
   nothing holds back "runs" at a fixed stride, and is tried at 0 or Inf at last.

   With few rows for each strength the criterion's own minimum fits its noise. The
   search's tension then pulls each log lambda back towards the start. */
#include "solve/solver_secants.h"
#include "tune/tuner_slopes.h"

/* In log lambda: the longest step, and the farthest from the start. */
static const double STRIDE = 3.0;
static const double RANGE = 25.0;
/* A fall in the criterion not worth a step, as a share of one row's part in it. */
static const double NEGLIGIBLE = 1e-6;
/* A running strength waits when only this many times that is left to gain: any
   farther out, it could not tell if the others came to need it back. */
static const double ARRIVED = 100.0;
/* With fewer residual degrees of freedom, the residuals are soon all rounding. */
static const double INTERPOLATING = 1e-5;
enum { MOST_STEPS = 200, MOST_HALVINGS = 8 };

typedef struct {
  ls_search *search;
  ls_slope_finder find_slopes;
  int k;
  const ls_trial *first, *at;
  ls_slopes slopes;
  /* Square roots of the stiffness, 0 if running, and the gradient over them. */
  double *scale, *scaled, *old_scale, *old_scaled;
  double *step, *lambda;
  ls_secants secants;
  double tension; /* on the criterion's scale */
  double length;  /* of the last step, for the change in the gradient that it made */
} descent;

static double clamp(double x, double low, double high) { return fmin(fmax(x, low), high); }

static double tolerance(const descent *self) {
  const double rows = self->search->engine->problem->predictor->n;
  return NEGLIGIBLE *
         (self->search->criterion == LS_REML ? 1.0 : fabs(self->at->score.value) / rows);
}

static double distance_gone(const descent *self, const ls_trial *trial, int a) {
  return log(trial->lambda[a] / self->first->lambda[a]);
}

/* What the descent minimises. */
static double tethered_value(const descent *self, const ls_trial *trial) {
  double squares = 0.0;
  for (int a = 0; a < self->k && self->tension > 0.0; a++)
    squares += pow(distance_gone(self, trial, a), 2.0);
  return trial->score.value + 0.5 * self->tension * squares;
}

static double rise_to(const descent *self, const ls_trial *trial) {
  return tethered_value(self, trial) - tethered_value(self, self->at);
}

static bool is_tethered(const ls_search *search) {
  return search->tension > 0.0 && search->criterion != LS_REML;
}

/* The price of one degree of freedom, which turns a log density into the criterion's units. */
static double unit_price(ls_score score) {
  const double unit = (score.value - score.misfit) / score.edf;
  return isnormal(unit) ? fabs(unit) : 0.0;
}

static bool is_running(const descent *self, int a) {
  return !(fabs(self->slopes.gradient[a]) < STRIDE * self->slopes.stiffness[a]);
}

static void survey(descent *self) {
  ls_copy(self->scale, self->old_scale, (size_t)self->k);
  ls_copy(self->scaled, self->old_scaled, (size_t)self->k);
  self->find_slopes(self->search, self->slopes);
  for (int a = 0; a < self->k; a++) {
    if (!isfinite(self->slopes.gradient[a])) self->slopes.gradient[a] = 0.0;
    self->slopes.gradient[a] += self->tension * distance_gone(self, self->at, a);
    self->slopes.stiffness[a] += self->tension;
    self->scale[a] = is_running(self, a) ? 0.0 : sqrt(self->slopes.stiffness[a]);
    self->scaled[a] = is_running(self, a) ? 0.0 : self->slopes.gradient[a] / self->scale[a];
  }
}

static void remember_step(descent *self) {
  for (int a = 0; a < self->k; a++) {
    self->step[a] *= sqrt(self->scale[a] * self->old_scale[a]);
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
    const double gone = distance_gone(self, self->at, a);
    const bool arrived = gone * gradient[a] <= 0.0 && fabs(gradient[a]) < ARRIVED * tolerance(self);
    const double wanted = !is_running(self, a) ? -self->step[a] / self->scale[a]
                          : arrived            ? 0.0
                                               : -copysign(STRIDE, gradient[a]);
    self->step[a] = clamp(clamp(wanted, -STRIDE, STRIDE), -RANGE - gone, RANGE - gone);
  }
  return -ls_dot(gradient, self->step, self->k);
}

/* Backtracks, leaving the step that was taken. False if none helps. */
static bool advance(descent *self, double promise) {
  for (int attempt = 0; attempt < MOST_HALVINGS && promise > tolerance(self); attempt++) {
    for (int a = 0; a < self->k; a++) self->lambda[a] = self->at->lambda[a] * exp(self->step[a]);
    const ls_trial *trial = ls_try(self->search, self->lambda, self->at->theta);
    const double rise = rise_to(self, trial);
    if (rise < -1e-4 * promise) {
      self->at = trial;
      return true;
    }
    const double share = clamp(0.5 * promise / (rise + promise), 0.1, 0.5);
    ls_scale(self->step, share, self->k);
    promise *= share;
  }
  return false;
}

static double spare_rows(const ls_search *search, const ls_trial *trial) {
  return (double)ls_eta_size(search->engine->problem) - trial->score.edf;
}

static void descend(descent *self) {
  survey(self);
  for (int step = 0; step < MOST_STEPS && !ls_is_perfect(self->search, self->at); step++) {
    if (spare_rows(self->search, self->at) < INTERPOLATING) return;
    const double promise = aim(self);
    if (promise >= 0.0 && promise <= tolerance(self)) return;
    if (advance(self, promise)) {
      survey(self);
      remember_step(self);
    } else if (self->secants.seen > 0) {
      self->secants.seen = 0;
    } else {
      return;
    }
  }
}

/* A strength that hardly matters is near one end or the other. */
static bool may_end_at(const descent *self, int a, double end) {
  if (isinf(self->at->lambda[a])) return false;
  /* After so long a fall, the slopes may be all rounding. */
  if (end == 0.0 && distance_gone(self, self->at, a) < -2.0 * STRIDE) return true;
  const double gradient = self->slopes.gradient[a];
  if (is_running(self, a)) return (gradient > 0.0) == (end == 0.0);
  return self->slopes.stiffness[a] < ARRIVED * tolerance(self);
}

/* Where there is no fit with the strengths in `lambda` at 0, raises a floor under those,
   for as long as that costs next to nothing. It rises in whole steps from the start, so
   that it does not matter where the descent stopped. */
static void back_off(descent *self) {
  const ls_trial *lowest = self->at;
  const double enough = lowest->score.value + ls_indistinct_loss(self->search, lowest->score.value);
  const double *at_zero = ls_clone(self->lambda, (size_t)self->k);
  for (int gone = -(int)RANGE; gone < RANGE; gone++) {
    for (int a = 0; a < self->k; a++) {
      if (at_zero[a] == 0.0)
        self->lambda[a] = fmax(lowest->lambda[a], self->first->lambda[a] * exp(gone));
    }
    if (ls_max_gap(self->lambda, lowest->lambda, (size_t)self->k) == 0.0) continue;
    const ls_trial *trial = ls_try(self->search, self->lambda, self->at->theta);
    if (trial->score.value > enough) return;
    self->at = trial;
  }
}

/* Moves to `end` those of these strengths that may belong there, if that is no
   worse. Where it is worse, tries each half of them. */
static void finish(descent *self, double end, ls_span span) {
  int moved = 0;
  ls_copy(self->at->lambda, self->lambda, (size_t)self->k);
  for (int a = span.first; a < span.first + span.count; a++) {
    if (!may_end_at(self, a, end)) continue;
    self->lambda[a] = end;
    moved++;
  }
  if (moved == 0) return;
  /* From a fit that is already far into separation, the solver would not see that it diverges. */
  const ls_trial *from = end == 0.0 ? self->first : self->at;
  const ls_trial *trial = ls_try(self->search, self->lambda, from->theta);
  if (rise_to(self, trial) <= tolerance(self)) {
    self->at = trial;
  } else if (end == 0.0 && trial->status != LS_OK) {
    back_off(self);
  } else if (moved > 1) {
    const int half = span.count / 2;
    finish(self, end, (ls_span){span.first, half});
    finish(self, end, (ls_span){span.first + half, span.count - half});
  }
}

/* Whether the strengths all have logarithms, and the fit is not so near interpolation
   that only their ratios would matter. */
static bool is_inside(const ls_search *search, const ls_trial *trial, int k) {
  bool inside = isfinite(trial->score.value) && spare_rows(search, trial) > 0.5;
  for (int a = 0; a < k; a++) inside = inside && isfinite(log(trial->lambda[a]));
  return inside;
}

/* The best such trial so far; NULL if there is none. */
static const ls_trial *best_inside(const ls_search *search, int k) {
  const ls_trial *best = NULL;
  for (const ls_trial *trial = search->last; trial; trial = trial->previous) {
    if (is_inside(search, trial, k) && (best == NULL || trial->score.value < best->score.value))
      best = trial;
  }
  return best;
}

/* Whether the trial is not clearly better than the least flexible one. */
static bool is_nearly_null(const ls_search *search, const ls_trial *trial) {
  const ls_trial *null = trial;
  for (const ls_trial *other = search->last; other; other = other->previous) {
    if (other->score.edf < null->score.edf) null = other;
  }
  return null->score.value < trial->score.value + 2.0 * unit_price(trial->score);
}

/* Where the descent starts; NULL if nowhere. Tension would hold it at a nearly null fit, where
   the criterion is flat, although one small group may have much to say. */
static const ls_trial *choose_start(ls_search *search, const double *shape,
                                    const ls_trial *common) {
  const int k = search->engine->problem->penalties.count;
  const ls_trial *start = is_inside(search, common, k) ? common : best_inside(search, k);
  if (start == NULL || !is_tethered(search) || !is_nearly_null(search, start)) return start;
  double *lambda = ls_clone(shape, (size_t)k);
  ls_scale(lambda, ls_engine_reach(search->engine, shape).typical, k);
  const ls_trial *typical = ls_try(search, lambda, start->theta);
  return is_inside(search, typical, k) ? typical : start;
}

static const ls_trial *tune(ls_search *search, const double *shape, ls_slope_finder find_slopes) {
  const int k = search->engine->problem->penalties.count;
  const size_t size = (size_t)k;
  const ls_trial *common = search->ray(search, shape);
  const ls_trial *first = choose_start(search, shape, common);
  if (first == NULL || ls_revisit(search, first) != LS_OK) return common;
  descent self = {.search = search,
                  .find_slopes = find_slopes,
                  .k = k,
                  .first = first,
                  .at = search->last,
                  .slopes = {ls_doubles(size), ls_doubles(size)},
                  .scale = ls_zeros(size),
                  .scaled = ls_zeros(size),
                  .old_scale = ls_doubles(size),
                  .old_scaled = ls_doubles(size),
                  .step = ls_doubles(size),
                  .lambda = ls_doubles(size),
                  .secants = ls_new_secants(k),
                  .tension = is_tethered(search) * search->tension * unit_price(first->score)};
  descend(&self);
  if (!ls_is_perfect(search, self.at)) {
    finish(&self, INFINITY, (ls_span){0, k});
    if (search->criterion != LS_REML) finish(&self, 0.0, (ls_span){0, k});
  }
  return common->score.value <= tethered_value(&self, self.at) ? common : self.at;
}

const ls_trial *ls_tune_by_gradient(ls_search *search, const double *shape) {
  return tune(search, shape,
              search->criterion == LS_BIAS ? ls_slopes_by_differences : ls_slopes_by_adjoint);
}

const ls_trial *ls_tune_by_differences(ls_search *search, const double *shape) {
  return tune(search, shape, ls_slopes_by_differences);
}
