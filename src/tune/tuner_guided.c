/* Where trials are dear, a forecast scans the spectrum in their place. Rehearsals correct
   it beside its minimum, and real trials, as few as one, correct them. */
#include "tune/tuner_correction.h"
#include "tune/tuner_rehearsal.h"

enum { MOST_FORECASTS = 4, MOST_CORRECTIONS = 6 };

/* All in log t: the forecast's grid, how far it is trusted to place a minimum, and the
   least gap between two rehearsals that still shows a slope. */
static const double GRID_STEP = 0.25;
static const double TRUSTED = 1.8;
static const double REHEARSAL_GAP = 0.02;
/* A second dip counts unless it is worse by this share of the price. */
static const double CLEARANCE = 0.25;
/* One row with more than this share of the price could carve a dip of its own. */
static const double DOMINANT = 0.2;
/* Rehearsals that cannot place the minimum this well could not see a second one. */
static const double MOST_DOUBT = 0.05;
static const double SHALLOW = 1e-4;
static const double NEGLIGIBLE_GAIN = 5e-7;

/* As ls_downhill(), but NaN if that leads to an end. */
static double local_minimum(const ls_guide *self, double center, double width) {
  const double lowest = ls_downhill(self, center, width);
  return fabs(lowest - center) < width - 1e-6 ? lowest : NAN;
}

/* The log t of the forecast's one clear dip; NaN if it has none, or two. */
static double clear_dip(const ls_guide *self, ls_reach reach) {
  const double margin = CLEARANCE * (self->forecast.score.value - self->forecast.score.misfit);
  const double top = log(reach.highest) + 5.0;
  const int steps = (int)((top - log(reach.lowest) + 23.0) / GRID_STEP);
  double best = INFINITY, runner_up = INFINITY, where = NAN;
  double peak = -INFINITY; /* the highest value since the last dip */
  double before = INFINITY, value = ls_corrected(self, top);
  for (int step = 0; step <= steps; step++) {
    const double after = step < steps ? ls_corrected(self, top - (step + 1) * GRID_STEP) : INFINITY;
    peak = fmax(peak, value);
    const bool distinct = isinf(best) || peak > fmax(value, best) + 1e-9 * best;
    if (value <= before && value < after && (distinct || value < best)) {
      if (distinct) runner_up = fmin(runner_up, fmax(best, value));
      if (value < best) where = step > 0 && step < steps ? top - step * GRID_STEP : NAN;
      best = fmin(best, value);
      peak = value;
    }
    before = value;
    value = after;
  }
  return runner_up > best + margin && best > 0.0 ? local_minimum(self, where, GRID_STEP) : NAN;
}

/* Tries t on a ray, from the latest fit moved as forecast. */
static int probe(ls_guide *self, ls_ray *ray, double log_t) {
  ls_copy(self->latest->theta, ray->start, (size_t)self->forecast.axes.rows);
  ls_forecast_move(&self->forecast, self->latest_t, exp(log_t), ray->start);
  const int at = ls_ray_probe_from(ray, exp(log_t), ray->start);
  if (ray->trial[at]->status == LS_OK) {
    self->latest = ray->trial[at];
    self->latest_t = ray->t[at];
  }
  return at;
}

/* To first order, the most that leaving a row out adds to its loss. */
static double largest_price(const ls_engine *engine) {
  const ls_point *point = &engine->point;
  double largest = 0.0;
  for (size_t i = 0; i < ls_eta_size(engine->problem); i++) {
    const double price = point->l1[i] * (engine->leave_out->eta[i] - point->eta[i]);
    if (price > largest) largest = price;
  }
  return largest;
}

/* A loss that curves downwards in some row can have minima that no forecast sees. */
static bool is_convex_here(const ls_engine *engine) {
  for (int i = 0; i < engine->problem->predictor->n; i++) {
    if (engine->point.l2[i] < 0.0) return false;
  }
  return true;
}

static bool suits_forecast(const ls_ray *ray, int at) {
  const ls_engine *engine = ray->search->engine;
  const ls_predictor *predictor = engine->problem->predictor;
  const ls_score score = ray->trial[at]->score;
  return isfinite(score.value) && score.value > score.misfit && score.misfit > 0.0 &&
         engine->curvature->root && engine->curvature->rank == predictor->m &&
         is_convex_here(engine) && largest_price(engine) < DOMINANT * (score.value - score.misfit);
}

/* The second derivative in log t. */
static double bend(const ls_guide *self, double log_t) {
  const double sides = ls_corrected(self, log_t - 0.1) + ls_corrected(self, log_t + 0.1);
  return fabs(sides - 2.0 * ls_corrected(self, log_t)) / 0.01;
}

/* So shallow a dip leaves nothing to lose by an error in the slope. */
static bool is_shallow(const ls_guide *self, double log_t) {
  return bend(self, log_t) < SHALLOW * self->forecast.score.value;
}

/* `to`, unless that is too near `from` to show a slope. */
static double apart(double from, double to, double gap) {
  return fabs(to - from) < gap ? from + copysign(gap, to - from) : to;
}

/* Moves the dip to where rehearsals put it. If one fails, they are all set aside. */
static double rehearse(ls_guide *self, double dip) {
  ls_correction *own = &self->rehearsed;
  if (own->ray == NULL) return dip;
  const double anchor = log(self->forecast.t);
  double next = dip;
  ls_learn_from(self, own, 0);
  for (int step = 0; step < MOST_CORRECTIONS && fabs(next - anchor) < 2.0 * TRUSTED; step++) {
    const double log_t = apart(log(own->nodes[0].t), next, REHEARSAL_GAP);
    const int at = probe(self, own->ray, log_t);
    if (!isfinite(ls_ray_value(own->ray, at))) {
      *own = (ls_correction){0};
      return dip;
    }
    ls_learn_from(self, own, at);
    next = ls_downhill(self, log_t, 0.5 * TRUSTED);
    const double move = fabs(next - log_t);
    if (is_shallow(self, next) ? move < 0.5 : move < 0.05 && ls_knows_slope(own, 0.2)) break;
  }
  return next;
}

/* How far in log t the rehearsals may have misplaced the minimum, now that a real trial
   has checked them. A straight line takes out about half of their error's slope. */
static double doubt(const ls_guide *self, double log_t) {
  if (self->rehearsed.ray == NULL) return INFINITY;
  const double error = fabs(self->real.nodes[0].error) +
                       ls_rehearsal_scatter(self->rehearsed.ray, self->real.ray->search->engine);
  return 0.5 * error / bend(self, log_t);
}

/* Whether the minimum at `next`, give or take `unsure`, is too near the latest trial to be worth
   another. A fine tolerance marks a small sample, which needs nearer trials for a slope. */
static bool has_arrived(const ls_guide *self, double next, double unsure, double tolerance) {
  double distance = fabs(next - log(self->latest_t));
  if (distance < tolerance && is_shallow(self, next)) return true;
  if (!ls_knows_slope(&self->real, fmax(7.5e4 * tolerance * tolerance, 0.045))) distance += unsure;
  if (!(distance < 5.0 * tolerance)) return false;
  return distance < tolerance ||
         1.0 - ls_corrected(self, next) / ls_corrected(self, next + distance) < NEGLIGIBLE_GAIN;
}

/* Follows the corrected forecast until it points at the trial just made. */
static bool close_in(ls_guide *self, double next, double tolerance) {
  ls_ray *ray = self->real.ray;
  for (int step = 0; step < MOST_CORRECTIONS; step++) {
    const int at = probe(self, ray, apart(log(self->real.nodes[0].t), next, LS_LEAST_GAP));
    if (!suits_forecast(ray, at)) return false;
    ls_learn_from(self, &self->real, at);
    next = local_minimum(self, log(ray->t[at]), 0.5 * TRUSTED);
    if (isnan(next)) return false;
    const double unsure = doubt(self, next);
    if (self->rehearsed.ray && unsure > MOST_DOUBT) return false;
    if (has_arrived(self, next, unsure, tolerance)) return isfinite(ray->t[ls_ray_best(ray)]);
  }
  return false;
}

bool ls_ray_follow_forecasts(ls_ray *ray, ls_reach reach, double tolerance) {
  int at = 0;
  for (int round = 0; round < MOST_FORECASTS && suits_forecast(ray, at); round++) {
    ls_guide self = {.forecast = ls_new_forecast(ray, at),
                     .real = {.ray = ray},
                     .latest = ray->trial[at],
                     .latest_t = ray->t[at]};
    const double rough_dip = clear_dip(&self, reach);
    if (isnan(rough_dip)) return false;
    ls_learn_from(&self, &self.real, at);
    self.rehearsed.ray = ls_new_rehearsals(ray, at, &self.forecast);
    const double dip = rehearse(&self, rough_dip);
    if (fabs(dip - log(ray->t[at])) < TRUSTED) return close_in(&self, dip, tolerance);
    at = probe(&self, ray, dip);
  }
  return false;
}
