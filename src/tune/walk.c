/* The cost can have several minima. So the walk goes out in both directions from its first
   strength, skips only what a bound rules out, and then refines each dip that could be lowest. */
#include "tune/walk.h"

/* How far the walk may go above the penalty's range of strengths. */
static const double MARGIN = 1e10;
static const double LONGEST_STRIDE = 8.0;
/* Up to this many observations a sample is small. Its roughness then falls as a standard error
 * does. */
static const double SMALL_SAMPLE = 64.0;
/* A change in edf too small to hide a minimum, in small samples and in large ones. */
static const double IDLE_EDF[2] = {0.001, 0.5};
/* Nats that no sample can tell apart. */
static const double LEVEL = 0.02;
/* Standard deviations of the criterion's noise within which a trial is near the best. */
static const double NEAR = 2.5;
/* Optimism beyond this multiple of what the edf accounts for comes from a few rows, and says
   nothing of weaker strengths. */
static const double PLAUSIBLE = 3.0;
/* Residual degrees of freedom below which the residuals are all rounding. */
static const double INTERPOLATING = 1e-5;
/* Leaves the rest of the ray's room for refining. */
enum { WALK_ROOM = LS_RAY_CAPACITY / 2 };

typedef struct {
  ls_ray *ray;
  const ls_problem *problem;
  ls_strength_scale range;
  double stride, resolution, patience, depth, idle_edf;
  double lasting; /* the share of a trial's optimism that weaker strengths are taken to keep */
} walker;

static double mix(const double *pair, double share) {
  return pair[0] + share * (pair[1] - pair[0]);
}

static walker new_walker(ls_ray *ray, const ls_walk *settings) {
  const ls_engine *engine = ray->record->engine;
  const double smoothness = fmax(1.0 - sqrt(SMALL_SAMPLE / ray->record->rule.observations), 0.0);
  /* NIC's optimism vanishes with the gradients, as the fit nears interpolation. */
  const bool lasts = ray->record->criterion == LS_LOO || ray->record->criterion == LS_REML;
  return (walker){.ray = ray,
                  .problem = engine->problem,
                  .range = ls_find_strength_scale(engine, ray->proportions),
                  .stride = mix(settings->stride, smoothness),
                  .resolution = mix(settings->resolution, smoothness * smoothness),
                  .patience = settings->patience,
                  .depth = settings->depth,
                  .idle_edf = mix(IDLE_EDF, smoothness * smoothness),
                  .lasting = lasts ? smoothness : 0.0};
}

static ls_score score_at(const walker *self, int at) { return self->ray->trial[at]->score; }

static const ls_trial *best_trial(const walker *self) {
  return self->ray->trial[ls_ray_best(self->ray)];
}

static double nat(const walker *self) { return ls_nat(self->ray->record, best_trial(self)); }

/* Whether a range below position `at`, with at least this misfit, could hold the lowest cost. */
static bool could_win(const walker *self, int at, double misfit) {
  const ls_record *record = self->ray->record;
  const ls_trial *best = best_trial(self);
  ls_trial hope = *self->ray->trial[at];
  if (!isfinite(hope.score.value)) return true;
  double optimism = hope.score.value - hope.score.misfit;
  if (record->criterion == LS_LOO) {
    const double inflation = ls_inflation(hope.score.edf, record->rule.observations);
    optimism = fmin(optimism, PLAUSIBLE * fabs(best->score.value) * inflation);
  }
  hope.score.misfit = misfit;
  hope.score.value = misfit + self->lasting * optimism;
  hope.score.penalty = INFINITY;
  return !(ls_cost(&record->rule, &hope) > best->cost);
}

/* The criterion's noise grows as the root of the edf between two trials. One that has freed
   nothing yet is no evidence against weaker strengths. */
static bool is_near_best(const walker *self, int at) {
  const ls_trial *best = best_trial(self);
  const double edf = score_at(self, at).edf;
  const double noise = nat(self) * sqrt(1.0 + fabs(edf - best->score.edf));
  return ls_ray_cost(self->ray, at) <= best->cost + NEAR * noise ||
         edf < score_at(self, self->ray->count - 1).edf + IDLE_EDF[1];
}

static bool has_patience(const walker *self) {
  const ls_ray *ray = self->ray;
  for (int at = 0; isfinite(self->patience) && at < ray->count; at++) {
    if (log(ray->t[at] / ray->t[0]) >= self->patience) return false;
    if (is_near_best(self, at)) break;
  }
  return true;
}

/* A concave penalty takes the edf above its limit. */
static double unused_edf(const walker *self) {
  const ls_engine *engine = self->ray->record->engine;
  const int free = self->problem->penalties.each[0]->corners ? self->problem->predictor->m
                                                             : engine->curvature->active.count;
  return fabs(fmin(free, ls_entry_count(self->problem)) - score_at(self, 0).edf);
}

/* A linear ridge's leverages only grow as it weakens, so a row that it cannot predict stays so. */
static bool has_lost_a_row(const walker *self) {
  const ls_problem *problem = self->problem;
  const ls_penalty *penalty = problem->penalties.each[0];
  return self->ray->record->criterion == LS_LOO && isinf(score_at(self, 0).value) &&
         problem->loss->quadratic && !problem->predictor->add_curvature && penalty->diagonal &&
         penalty->quadratic;
}

static bool is_open_below(const walker *self) {
  const ls_ray *ray = self->ray;
  /* One fit that runs out of steps says nothing of the next. */
  if (ray->trial[0]->status == LS_NOT_CONVERGED)
    return ls_ray_best(ray) == 1 && ray->trial[1]->status == LS_OK;
  const ls_score score = score_at(self, 0);
  /* The evidence has no floor, and a custom loss may be negative. */
  const double least =
      ray->record->criterion == LS_REML ? -INFINITY : fmin(0.0, 2.0 * score.misfit);
  return ray->trial[0]->status == LS_OK && ray->t[0] > self->range.lowest * self->depth &&
         score.edf < ls_entry_count(self->problem) - INTERPOLATING &&
         unused_edf(self) > self->idle_edf && could_win(self, 0, least) && has_patience(self) &&
         !has_lost_a_row(self);
}

static bool is_open_above(const walker *self) {
  const ls_ray *ray = self->ray;
  const int top = ray->count - 2;
  const ls_score score = score_at(self, top);
  const double idle = ls_ray_best(ray) >= top ? fmin(self->idle_edf, LEVEL) : self->idle_edf;
  return ray->t[top] < self->range.highest * MARGIN && score.misfit <= best_trial(self)->cost &&
         !(score.edf - score_at(self, top + 1).edf <= idle);
}

/* The stride doubles across a gap in the spectrum, and while the cost falls by more than all the
   optimism. fill_gaps() comes back if something was missed. */
static double next_stride(const walker *self, int end, int inner) {
  const ls_ray *ray = self->ray;
  if (inner < 0 || isinf(ray->t[inner])) return self->stride;
  const ls_score score = score_at(self, end);
  const double fall = ls_ray_cost(ray, inner) - ls_ray_cost(ray, end);
  const double freed = score.edf - score_at(self, ray->count - 1).edf;
  if (fabs(score.edf - score_at(self, inner).edf) < self->idle_edf && fall < LEVEL * nat(self) &&
      (end > inner || freed > self->idle_edf || isinf(self->patience)))
    return fmin(2.0 * fabs(log(ray->t[end] / ray->t[inner])), LONGEST_STRIDE);
  return isfinite(fall) && fall > score.value - score.misfit ? 2.0 * self->stride : self->stride;
}

/* Downhill first, so that the bounds have a good cost to beat. */
static void spread_out(const walker *self) {
  ls_ray *ray = self->ray;
  while (ray->count < WALK_ROOM) {
    const int top = ray->count - 2;
    const bool below = is_open_below(self);
    const bool above = is_open_above(self);
    if (below && (!above || ls_ray_cost(ray, 0) <= ls_ray_cost(ray, top))) {
      ls_ray_probe(ray, ray->t[0] * exp(-next_stride(self, 0, 1)));
    } else if (above) {
      ls_ray_probe(ray, ray->t[top] * exp(next_stride(self, top, top - 1)));
    } else {
      return;
    }
  }
}

static void fill_gaps(const walker *self) {
  ls_ray *ray = self->ray;
  for (int at = 1; at < ray->count - 1 && ray->count < WALK_ROOM;) {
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

/* Where weak strengths are dear, zero is tried only once every coordinate is free. */
static bool is_zero_worth_trying(const walker *self) {
  const ls_ray *ray = self->ray;
  const bool all_free = score_at(self, 0).edf > self->problem->predictor->m - IDLE_EDF[1];
  return (isinf(self->patience) || all_free) &&
         (ls_ray_cost(ray, 0) < ls_ray_cost(ray, 1) ||
          ls_ray_cost(ray, 0) < best_trial(self)->cost + LEVEL * nat(self) ||
          ray->trial[0]->status == LS_NOT_CONVERGED);
}

/* A dip is taken to go no deeper than its higher side rises. */
static bool is_promising_dip(const walker *self, int at) {
  const ls_ray *ray = self->ray;
  const double cost = ls_ray_cost(ray, at);
  const double below = ls_ray_cost(ray, at > 0 ? at - 1 : at);
  const double above = ls_ray_cost(ray, at + 1 < ray->count ? at + 1 : at);
  const double rise = fmax(isfinite(below) ? below : cost, isfinite(above) ? above : cost) - cost;
  const double depth = isinf(self->patience) ? rise : 0.0;
  return isfinite(cost) && cost <= below && cost <= above && cost - depth <= best_trial(self)->cost;
}

static void refine_dips(const walker *self) {
  ls_ray *ray = self->ray;
  double dips[LS_RAY_CAPACITY];
  int count = 0;
  for (int at = 0; at < ray->count; at++) {
    if (is_promising_dip(self, at)) dips[count++] = ray->t[at];
  }
  for (int dip = 0; dip < count; dip++) {
    int at = 0;
    while (ray->t[at] < dips[dip]) at++;
    if (is_promising_dip(self, at)) ls_refine_minimum(ray, at, self->resolution);
  }
}

/* Given the trial at Inf. No strength can help where what separates the data is unpenalized, or
   where that trial leaves nothing to explain. */
static bool is_worth_walking(const walker *self) {
  const ls_point *point = &self->ray->record->engine->point;
  const ls_status status = self->ray->trial[0]->status;
  if (status == LS_OK) return !ls_fits_exactly(self->problem, point);
  return isinf(self->patience) && !(status == LS_DIVERGES && isinf(point->lambda[0]));
}

void ls_walk_ray(ls_ray *ray, const ls_walk *settings) {
  walker self = new_walker(ray, settings);
  ls_ray_probe(ray, INFINITY);
  const double first = is_worth_walking(&self) ? settings->first(ray) : 0.0;
  if (!(first > 0.0)) return;
  self.range =
      (ls_strength_scale){first, fmin(first, self.range.lowest), fmax(first, self.range.highest)};
  ls_ray_probe(ray, first);
  if (settings->forecasts && ls_follow_forecasts(ray)) return;
  spread_out(&self);
  fill_gaps(&self);
  if (is_zero_worth_trying(&self)) ls_ray_probe(ray, 0.0);
  ls_refine_size(ray);
  refine_dips(&self);
}
