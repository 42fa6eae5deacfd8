/* The global search over one strength. The criterion can have several minima, so
   this walks the whole spectrum in both directions, skips only what a bound rules
   out, and then refines every dip that could be the lowest. */
#include "tune/tuner_ray.h"

/* How far the walk may go beyond the reach of the penalty, on either side. */
static const double MARGIN = 1e10;
/* Leaves the rest of the ray's room for refining. */
enum { SCAN_ROOM = LS_RAY_CAPACITY / 2 };

/* A criterion is rougher in small samples, and is searched more warily there. */
typedef struct {
  ls_ray *ray;
  ls_reach reach;
  double stride;    /* in log t */
  double trust;     /* the share of the price taken to persist as t falls */
  double idle_edf;  /* a change in flexibility too small to hide a minimum */
  double tolerance; /* in log t */
} scan;

static scan plan_scan(ls_search *search, const double *shape) {
  const double roughness = fmin(1.0, 8.0 / sqrt(search->engine->problem->predictor->n));
  return (scan){.ray = ls_new_ray(search, shape),
                .reach = ls_engine_reach(search->engine, shape),
                .stride = 2.0 - 1.25 * roughness,
                .trust = ls_price_is_monotone(search->criterion) ? 1.0 - roughness : 0.0,
                .idle_edf = 0.001 + 0.5 * (1.0 - roughness) * (1.0 - roughness),
                .tolerance = fmin(2e-3, 1e-4 / (roughness * roughness))};
}

static ls_score score_at(const scan *self, int at) { return self->ray->trial[at]->score; }

static double best_value(const scan *self) {
  return ls_ray_value(self->ray, ls_ray_best(self->ray));
}

static bool is_perfect(const scan *self) {
  return ls_is_perfect(self->ray->search, self->ray->trial[ls_ray_best(self->ray)]);
}

/* The part of a trial's price that weaker strengths must pay too. */
static double lasting_price(const scan *self, int at) {
  const ls_score score = score_at(self, at);
  if (!isfinite(score.value)) return 0.0;
  const double most = ls_plausible_price(self->ray->search, score.edf, best_value(self));
  return self->trust * fmin(score.value - score.misfit, most);
}

/* Whether a range below position `at`, with at least this misfit, could win. */
static bool could_win(const scan *self, int at, double misfit) {
  return !(misfit + lasting_price(self, at) > best_value(self));
}

static double unused_edf(const scan *self) {
  const ls_engine *engine = self->ray->search->engine;
  const double most = fmin(engine->curvature->active.count, (double)ls_eta_size(engine->problem));
  /* A concave penalty takes the edf above its limit. */
  return fabs(most - score_at(self, 0).edf);
}

/* Once the classes are separated, a weaker penalty only makes the same fit surer, and
   each row that it gets wrong when left out dearer. */
static bool rises_with_separation(const scan *self) {
  const ls_ray *ray = self->ray;
  return ray->search->criterion == LS_LOO && ray->count > 3 &&
         ray->trial[0]->loss < ray->search->engine->problem->loss->perfect &&
         ls_ray_value(ray, 0) > ls_ray_value(ray, 1) && ls_ray_value(ray, 1) > ls_ray_value(ray, 2);
}

static bool is_open_below(const scan *self) {
  const ls_ray *ray = self->ray;
  if (ray->trial[0]->status != LS_OK || is_perfect(self) || ray->t[0] < self->reach.lowest / MARGIN)
    return false;
  if (rises_with_separation(self)) return false;
  /* Estimated leverages cost the more the weaker the penalty is: stop at the first turn. */
  if (ray->search->engine->curvature->estimates_leverages &&
      score_at(self, 0).value > 1.001 * best_value(self))
    return false;
  /* The evidence levels off as the fit interpolates, and then drowns in rounding. */
  if (score_at(self, 0).edf > (double)ls_eta_size(ray->search->engine->problem) - 1e-5)
    return false;
  if (ray->search->criterion == LS_REML)
    return ls_ray_best(ray) == 0 || unused_edf(self) > self->idle_edf;
  return unused_edf(self) > self->idle_edf &&
         could_win(self, 0, fmin(0.0, 2.0 * score_at(self, 0).misfit));
}

static bool is_open_above(const scan *self) {
  const ls_ray *ray = self->ray;
  const int top = ray->count - 2;
  const ls_score score = score_at(self, top);
  const double idle = ls_ray_best(ray) >= top ? fmin(self->idle_edf, 0.02) : self->idle_edf;
  return ray->t[top] < self->reach.highest * MARGIN && score.misfit <= best_value(self) &&
         !(score.edf - score_at(self, top + 1).edf <= idle);
}

/* Steps beyond position `end`, away from `inner`. The stride doubles across a gap
   in the spectrum; fill_gaps() comes back if something was missed. */
static void extend(const scan *self, int end, int inner) {
  ls_ray *ray = self->ray;
  const double sign = end > inner ? 1.0 : -1.0;
  const bool walked = inner >= 0 && isfinite(ray->t[inner]);
  const bool idle = walked &&
                    fabs(score_at(self, end).edf - score_at(self, inner).edf) < self->idle_edf &&
                    ls_ray_best(ray) != end;
  const double stride =
      idle ? fmin(2.0 * fabs(log(ray->t[end] / ray->t[inner])), 8.0) : self->stride;
  ls_ray_probe(ray, ray->t[end] * exp(sign * stride));
}

/* Downhill first, so that the bounds have a good value to beat. */
static void walk(const scan *self) {
  const ls_ray *ray = self->ray;
  while (ray->count < SCAN_ROOM) {
    const int top = ray->count - 2;
    const bool below = is_open_below(self);
    const bool above = is_open_above(self);
    if (below && (!above || ls_ray_value(ray, 0) <= ls_ray_value(ray, top))) {
      extend(self, 0, 1);
    } else if (above) {
      extend(self, top, top - 1);
    } else {
      return;
    }
  }
}

static void fill_gaps(const scan *self) {
  ls_ray *ray = self->ray;
  for (int at = 1; at < ray->count - 1 && ray->count < SCAN_ROOM;) {
    const double width = log(ray->t[at] / ray->t[at - 1]);
    const bool changes = !(score_at(self, at - 1).edf - score_at(self, at).edf < self->idle_edf);
    if (width > 1.5 * self->stride && changes &&
        could_win(self, at, score_at(self, at - 1).misfit)) {
      ls_ray_probe(ray, ray->t[at - 1] * exp(0.5 * width));
    } else {
      at++;
    }
  }
}

static bool is_level_with_best(const scan *self, int at) {
  const double best = best_value(self);
  return ls_ray_value(self->ray, at) < best + 1e-3 * ls_indistinct_loss(self->ray->search, best);
}

/* Also where the walk ended at a fit that failed. */
static bool is_zero_worth_trying(const scan *self) {
  const ls_ray *ray = self->ray;
  return ls_ray_value(ray, 0) < ls_ray_value(ray, 1) || is_level_with_best(self, 0) ||
         ray->trial[0]->status == LS_NOT_CONVERGED;
}

/* A dip is taken to go no deeper than its higher side rises. */
static bool is_promising_dip(const scan *self, int at) {
  const ls_ray *ray = self->ray;
  const double value = ls_ray_value(ray, at);
  const double below = ls_ray_value(ray, at > 0 ? at - 1 : at);
  const double above = ls_ray_value(ray, at + 1 < ray->count ? at + 1 : at);
  return isfinite(value) && value <= below && value <= above &&
         2.0 * value - fmax(below, above) <= best_value(self);
}

static void refine_dips(const scan *self) {
  ls_ray *ray = self->ray;
  double dips[LS_RAY_CAPACITY];
  int count = 0;
  for (int at = 0; at < ray->count; at++) {
    if (is_promising_dip(self, at)) dips[count++] = ray->t[at];
  }
  for (int dip = 0; dip < count; dip++) {
    int at = 0;
    while (ray->t[at] < dips[dip]) at++;
    if (is_promising_dip(self, at)) ls_ray_refine(ray, at, self->tolerance);
  }
}

/* A curved predictor's parameters have their own units, and a typical strength can collapse it
   to a fit that leads nowhere. So its walk starts from Stein's strength for the fit at 0. */
static double first_strength(const scan *self) {
  ls_search *search = self->ray->search;
  const ls_problem *problem = search->engine->problem;
  if (problem->predictor->add_curvature == NULL) return self->reach.typical;
  const ls_trial *free = ls_try(search, ls_zeros((size_t)problem->penalties.count), problem->start);
  const double size = 2.0 * ls_penalties_value(problem->penalties, self->ray->shape, free->theta);
  const double stein = (free->score.value - free->score.misfit) / size;
  return isnormal(stein) && stein > 0.0 ? stein : self->reach.typical;
}

/* Tries Inf, then a typical strength. False if that changes nothing, as with a
   constant response, where the criterion is all rounding. */
static bool begin(const scan *self) {
  const ls_engine *engine = self->ray->search->engine;
  const size_t size = ls_eta_size(engine->problem);
  ls_ray_probe(self->ray, INFINITY);
  /* What separates the data here is unpenalized, so no strength can help. */
  const bool hopeless =
      self->ray->trial[0]->status == LS_DIVERGES && isinf(engine->point.lambda[0]);
  if (hopeless || !(self->reach.highest > 0.0)) return false;
  const double *null_eta = ls_clone(engine->point.eta, size);
  ls_ray_probe(self->ray, first_strength(self));
  return self->ray->trial[1]->status != LS_OK || self->ray->trial[0]->status != LS_OK ||
         ls_max_gap(null_eta, engine->point.eta, size) > 1e-13 * ls_max_abs(null_eta, size);
}

/* Whether the criterion is lowest where coefficients grow without bound, as it is
   when some rows, but not all, can be separated. */
static bool runs_off(const scan *self) {
  return self->ray->trial[0]->status == LS_DIVERGES && is_level_with_best(self, 1);
}

/* There is then no minimum to find. */
static const ls_trial *strongest_near_best(const scan *self) {
  const double best = best_value(self);
  const double enough = best + ls_indistinct_loss(self->ray->search, best);
  int at = self->ray->count - 1;
  while (ls_ray_value(self->ray, at) > enough) at--;
  return self->ray->trial[at];
}

static const ls_trial *tune(ls_search *search, const double *shape, bool guided) {
  const scan self = plan_scan(search, shape);
  ls_ray *ray = self.ray;
  if (!begin(&self)) return ray->trial[ray->count - 1];
  if (guided && ls_ray_follow_forecasts(ray, self.reach, self.tolerance))
    return ray->trial[ls_ray_best(ray)];
  walk(&self);
  if (is_perfect(&self)) return ray->trial[ls_ray_best(ray)];
  fill_gaps(&self);
  if (is_zero_worth_trying(&self)) ls_ray_probe(ray, 0.0);
  if (runs_off(&self)) return strongest_near_best(&self);
  refine_dips(&self);
  return ray->trial[ls_ray_best(ray)];
}

const ls_trial *ls_tune_ray(ls_search *search, const double *shape) {
  return tune(search, shape, false);
}

const ls_trial *ls_tune_guided(ls_search *search, const double *shape) {
  return tune(search, shape, search->criterion == LS_LOO);
}
