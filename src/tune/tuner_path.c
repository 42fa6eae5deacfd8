/* The search over a lasso's strength. The criterion jumps whenever the support
   changes, and its lowest value is often a lucky dip just before a coordinate
   enters. So this walks down a grid from the strength that frees the first
   coordinate, and chooses by a local average. */
#include "tune/tuner.h"

enum { MOST_TRIALS = 200 };
/* The weakest strength tried, as a share of the strongest. */
static const double DEPTH = 1e-7;
/* The standard deviation of the average's weights, in log lambda. */
static const double BANDWIDTH = 0.35;
/* The average leaves a trial this share of its own price, which may have risen in earnest. */
static const double LEAST_KEPT = 0.8;
/* The walk goes at least this far beyond the best strength, in log lambda. */
static const double PATIENCE = 1.0;
/* Beyond this share of the rows in the edf, the fit is about to interpolate. */
static const double SATURATED = 0.9;
/* A misfit below this share of the criterion is a sign of overfitting. */
static const double OVERFITTED = 0.1;
/* With a larger support, trials are too dear to wait for an infinite criterion to recover. */
static const double DEAR = 500.0;
/* Rows for each coefficient. */
static const double TALL = 30.0;

typedef struct {
  ls_search *search;
  double rows_each; /* for each coefficient */
  double stride;    /* in log lambda */
  int count;
  const ls_trial *trial[MOST_TRIALS]; /* the first is at Inf */
} path;

/* With the engine at the fully penalized fit. 0 if no strength changes that fit. */
static double entry_strength(const ls_engine *engine) {
  ls_predictor *predictor = engine->problem->predictor;
  const double *kink = engine->problem->penalties.each[0]->kink;
  const ls_point *point = &engine->point;
  const size_t size = ls_eta_size(engine->problem);
  const double rounding = 1e-13 * ls_max_abs(point->eta, size) *
                          ls_max_abs(point->l2, size * (size_t)predictor->outputs);
  if (ls_max_abs(point->l1, size) <= rounding) return 0.0;
  double *gradient = ls_doubles((size_t)predictor->m);
  predictor->pull(predictor, point->l1, gradient);
  double strength = 0.0;
  for (int j = 0; j < predictor->m; j++) {
    if (kink[j] > 0.0) strength = fmax(strength, fabs(gradient[j]) / kink[j]);
  }
  return strength;
}

static double price(const path *self, int at) {
  return self->trial[at]->score.value - self->trial[at]->score.misfit;
}

/* The misfit is continuous, so only the price of flexibility is averaged, and in
   logs, since it has spikes. */
static double averaged(const path *self, int at) {
  if (!isfinite(self->trial[at]->score.value)) return INFINITY;
  const int reach = (int)(2.5 * BANDWIDTH / self->stride);
  double sum = 0.0;
  double total = 0.0;
  for (int other = at - reach; other <= at + reach; other++) {
    const int inside = other < 0 ? 0 : other;
    if (inside >= self->count || !isnormal(fmax(price(self, inside), 0.0))) continue;
    const double distance = (other - at) * self->stride / BANDWIDTH;
    const double weight = exp(-0.5 * distance * distance);
    sum += weight * log(price(self, inside));
    total += weight;
  }
  return self->trial[at]->score.misfit +
         fmax(total > 0.0 ? exp(sum / total) : 0.0, LEAST_KEPT * price(self, at));
}

static int best_position(const path *self) {
  int best = 0;
  double lowest = averaged(self, 0);
  for (int at = 1; at < self->count; at++) {
    const double value = averaged(self, at);
    if (value < lowest) {
      lowest = value;
      best = at;
    }
  }
  return best;
}

/* The price of one coefficient is the unit of the criterion's noise. */
static double unit_price(const path *self, int at) {
  return price(self, at) / fmax(1.0, self->trial[at]->score.edf);
}

static bool is_saturated(const path *self) {
  const ls_problem *problem = self->search->engine->problem;
  const ls_score score = self->trial[self->count - 1]->score;
  const double most = problem->predictor->n * fmax(1, problem->predictor->outputs - 1);
  return score.value <= problem->loss->perfect || score.edf > SATURATED * most - 1e-3;
}

static bool ends_in_spike(const path *self, int best) {
  const int last = self->count - 1;
  const ls_score score = self->trial[last]->score;
  const double level = fmin(self->trial[best]->score.value, 3.0 * fabs(score.misfit));
  return isfinite(score.value) &&
         price(self, last) > ls_plausible_price(self->search, score.edf, level);
}

/* Where classes are nearly separated the criterion levels off while the real loss
   grows, so a fit that has next to no misfit gets no benefit of the doubt. */
static bool has_turned(const path *self, int best) {
  const int last = self->count - 1;
  const ls_score score = self->trial[last]->score;
  const double distance = (last - best) * self->stride;
  const bool overfitted =
      isfinite(score.value) &&
      score.misfit < OVERFITTED * fmin(score.value, self->trial[0]->score.value);
  const bool can_separate = self->search->engine->problem->loss->perfect > 0.0;
  if (ends_in_spike(self, best) && !(overfitted && can_separate)) return false;
  if (overfitted) return distance >= 0.5 * PATIENCE;
  if (isinf(score.value) && score.edf > DEAR) return distance >= 0.3 * PATIENCE;
  const double rise = averaged(self, last) - averaged(self, best);
  const double entered = fabs(score.edf - self->trial[best]->score.edf);
  return distance >= PATIENCE && !(rise < 3.0 * unit_price(self, best) * sqrt(1.0 + entered));
}

/* Whether the fit has stopped changing. That takes longer to tell while some
   coordinate could still enter. */
static bool has_settled(const path *self, int best) {
  const ls_engine *engine = self->search->engine;
  const bool tall = self->rows_each >= TALL;
  const bool all_free =
      engine->curvature->active.count >= (tall ? 0.95 : 1.0) * engine->problem->predictor->m;
  const int before = self->count - 1 - (int)ceil((all_free ? 0.5 : 2.5) / self->stride);
  if (before < 0) return false;
  const ls_score then = self->trial[before]->score;
  const ls_score now = self->trial[self->count - 1]->score;
  /* In a tall problem, less than one coefficient's price is not worth more trials. */
  if (tall && all_free) return then.misfit - now.misfit < unit_price(self, best) * 0.5;
  return then.misfit - now.misfit < 0.02 * unit_price(self, best) && now.edf - then.edf < 0.02;
}

/* In a tall problem the price is small and smooth, and a criterion that is still
   falling by a good share of it is far from its minimum. */
static double next_stride(const path *self) {
  const int last = self->count - 1;
  const double fall = self->trial[last - 1]->score.value - self->trial[last]->score.value;
  return self->rows_each >= TALL && fall > 0.5 * price(self, last) ? 3.0 * self->stride
                                                                   : self->stride;
}

const ls_trial *ls_tune_path(ls_search *search, const double *shape) {
  (void)shape;
  /* With many rows for each coefficient, the criterion is flat about its minimum. */
  const ls_predictor *predictor = search->engine->problem->predictor;
  const double rows_each = predictor->n / fmax(1, predictor->m);
  path self = {.search = search,
               .rows_each = rows_each,
               .stride = fmin(0.25, fmax(0.1, 0.035 * sqrt(rows_each)))};
  double lambda = INFINITY;
  self.trial[self.count++] = ls_try(search, &lambda, NULL);
  if (self.trial[0]->status != LS_OK) return self.trial[0];
  const double top = entry_strength(search->engine);
  for (lambda = top * exp(-self.stride); lambda > DEPTH * top && self.count < MOST_TRIALS;
       lambda *= exp(-next_stride(&self))) {
    const ls_trial *trial = ls_try(search, &lambda, NULL);
    if (trial->status == LS_TOO_LARGE && best_position(&self) == self.count - 1) return trial;
    if (trial->status != LS_OK) break;
    self.trial[self.count++] = trial;
    const int best = best_position(&self);
    if (is_saturated(&self) || has_turned(&self, best) || has_settled(&self, best)) break;
  }
  return self.trial[best_position(&self)];
}
