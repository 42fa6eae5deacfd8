/* Where trials are dear, a forecast proposes the next one, with no further pass over the data.

   The loss is taken as quadratic, so one eigendecomposition at the first trial gives the fit, its
   misfit and its edf at every t. The optimism is taken to follow them as in generalized
   cross-validation, which holds while no row has much leverage. Each later trial moves the
   forecast to its own score and slope, and the trial before it corrects the optimism's slope. */
#include "linalg/scalar.h"
#include "tune/walk.h"

enum { MOST_FORECASTS = 6, HALVINGS = 10 };
/* In log t: the grid, and how far it goes beyond the penalty's range of strengths. */
static const double GRID_STEP = 0.5;
static const double GRID_MARGIN = 12.0;
/* One row with more than this share of the optimism could carve a dip of its own. */
static const double DOMINANT = 0.2;
/* In log t: a trial this near shows the slope beside another. */
static const double NEAR = 1.5;

typedef struct {
  const ls_ray *ray;
  ls_matrix axes; /* directions that diagonalize both parts of H */
  /* Along each: the curvature of the loss and of the penalty, and the loss's slope at the baseline.
   */
  double *data, *mu, *null_slope;
  /* What is known at the latest trial. */
  const ls_trial *trial;
  double *r1;     /* the penalty's slope along each axis */
  double stretch; /* of the loss's curvature, so that the edf is the trial's own */
  double tilt;    /* the error in the log of the optimism, for each unit of edf */
} forecast;

static forecast new_forecast(const ls_ray *ray) {
  const ls_engine *engine = ray->record->engine;
  const ls_problem *problem = engine->problem;
  const ls_trial *trial = ray->record->last;
  const size_t m = (size_t)problem->predictor->m;
  const forecast self = {.ray = ray,
                         .axes = ls_penalties_hessian(problem->penalties, ray->proportions,
                                                      trial->theta, engine->curvature->active),
                         .data = ls_doubles(m),
                         .mu = ls_doubles(m),
                         .null_slope = ls_zeros(m),
                         .r1 = ls_doubles(m)};
  ls_root_whiten_form(engine->curvature->root, self.axes);
  ls_eigen(self.axes, self.mu);
  ls_root_color(engine->curvature->root, self.axes);
  for (size_t j = 0; j < m; j++) {
    self.mu[j] = fmax(self.mu[j], 0.0);
    self.data[j] = fmax(1.0 - trial->strength * self.mu[j], 0.0);
  }
  ls_baseline_gradient(engine, self.r1);
  ls_gemv(1.0, self.axes, LS_TRANSPOSED, self.r1, 0.0, self.null_slope);
  return self;
}

static double curvature_at(const forecast *self, int j, double t) {
  return self->stretch * self->data[j] + t * self->mu[j];
}

static double move_at(const forecast *self, int j, double t) {
  return (self->trial->strength - t) * self->r1[j] / curvature_at(self, j, t);
}

static ls_trial foresee(const forecast *self, double t) {
  const ls_rule *rule = &self->ray->record->rule;
  const ls_score known = self->trial->score;
  ls_trial trial = *self->trial;
  ls_score *score = &trial.score;
  for (int j = 0; j < self->axes.cols; j++) {
    const double data = self->stretch * self->data[j];
    const double move = move_at(self, j, t);
    score->misfit += move * (0.5 * data * move - trial.strength * self->r1[j]);
    score->edf += data / curvature_at(self, j, t) - data / curvature_at(self, j, trial.strength);
    score->divergence -= move * self->null_slope[j];
  }
  const double growth =
      ls_inflation(score->edf, rule->observations) / ls_inflation(known.edf, rule->observations);
  const double correction = exp(fmin(fmax(self->tilt * (score->edf - known.edf), -1.0), 1.0));
  score->optimism *= score->misfit / known.misfit * growth * correction;
  score->value = score->misfit + score->optimism;
  score->divergence += score->misfit - known.misfit;
  trial.cost = ls_cost(rule, &trial);
  return trial;
}

static ls_tangent edf_excess(void *context, double log_stretch) {
  forecast *self = context;
  ls_tangent excess = {-self->trial->score.edf, 0.0};
  self->stretch = exp(log_stretch);
  for (int j = 0; j < self->axes.cols; j++) {
    const double kept =
        self->stretch * self->data[j] / curvature_at(self, j, self->trial->strength);
    excess.value += kept;
    excess.slope += kept * (1.0 - kept);
  }
  return excess;
}

/* To the record's last trial. False if the forecast cannot be made to agree with it. */
static bool move_to_last(forecast *self) {
  const ls_record *record = self->ray->record;
  const int m = self->axes.cols;
  ls_curvature *curvature = record->engine->curvature;
  double *r1 = ls_zeros((size_t)m);
  self->trial = record->last;
  self->tilt = 0.0;
  if (isnan(ls_find_crossing(edf_excess, self, 0.0))) return false;
  ls_penalties_add_gradient(curvature->problem->penalties, self->ray->proportions,
                            self->trial->theta, r1);
  ls_gemv(1.0, self->axes, LS_TRANSPOSED, r1, 0.0, self->r1);
  /* The misfit's slope in t is t r1' H^-1 r1, which the real H gives exactly. */
  double *solved = ls_clone(r1, (size_t)m);
  double foreseen = 0.0;
  curvature->solve(curvature, solved);
  for (int j = 0; j < m; j++)
    foreseen += self->r1[j] * self->r1[j] / curvature_at(self, j, self->trial->strength);
  ls_scale(self->r1, sqrt(ls_dot(r1, solved, m) / foreseen), m);
  return foreseen > 0.0;
}

static void learn_tilt(forecast *self, const ls_trial *before) {
  const ls_score expected = foresee(self, before->strength).score;
  self->tilt =
      log(before->score.optimism / expected.optimism) / (expected.edf - self->trial->score.edf);
}

static void keep_cheaper(const forecast *self, double t, double *best, double *cost) {
  const double found = foresee(self, t).cost;
  if (!(found < *cost)) return;
  *best = t;
  *cost = found;
}

static double cheapest_strength(const forecast *self, ls_strength_scale range) {
  const double top = log(range.highest) + GRID_MARGIN;
  const int steps = (int)((top - log(range.lowest) + GRID_MARGIN) / GRID_STEP);
  double t = self->trial->strength, cost = self->trial->cost;
  for (int step = 0; step <= steps; step++)
    keep_cheaper(self, exp(top - step * GRID_STEP), &t, &cost);
  for (int halving = 1; halving <= HALVINGS; halving++) {
    const double centre = t, by = exp(ldexp(GRID_STEP, -halving));
    keep_cheaper(self, centre / by, &t, &cost);
    keep_cheaper(self, centre * by, &t, &cost);
  }
  return t;
}

static void try_as_foreseen(const forecast *self, ls_ray *ray, double t) {
  double *moves = ls_doubles((size_t)self->axes.cols);
  for (int j = 0; j < self->axes.cols; j++) moves[j] = move_at(self, j, t);
  ls_copy(self->trial->theta, ray->start, (size_t)self->axes.rows);
  ls_gemv(1.0, self->axes, LS_PLAIN, moves, 1.0, ray->start);
  ls_ray_probe_from(ray, t, ray->start);
}

static bool suits_forecast(const ls_record *record) {
  const ls_engine *engine = record->engine;
  const ls_score score = record->last->score;
  return isfinite(record->last->cost) && score.misfit > 0.0 &&
         engine->curvature->rank == engine->problem->predictor->m &&
         ls_largest_optimism(engine) < DOMINANT * score.optimism;
}

static bool gains_little(const forecast *self, const ls_ray *ray, double t) {
  const double gain = ls_ray_cost(ray, ls_ray_best(ray)) - foresee(self, t).cost;
  /* The criterion's noise grows as the root of the edf. */
  const double noise = 0.5 * sqrt(self->trial->score.edf) * ls_nat(ray->record, self->trial);
  return gain < LS_NEGLIGIBLE_GAIN * noise;
}

bool ls_follow_forecasts(ls_ray *ray) {
  const ls_record *record = ray->record;
  if (!suits_forecast(record)) return false;
  const ls_strength_scale range = ls_find_strength_scale(record->engine, ray->proportions);
  forecast self = new_forecast(ray);
  for (int round = 0; round < MOST_FORECASTS && suits_forecast(record) && move_to_last(&self);
       round++) {
    const ls_trial *before = record->last->previous;
    double t = cheapest_strength(&self, range);
    bool settled = gains_little(&self, ray, t);
    if (round > 0) {
      /* A distant trial's correction may be wrong, so then both forecasts must agree. */
      settled = settled || fabs(log(before->strength / self.trial->strength)) < NEAR;
      learn_tilt(&self, before);
      t = cheapest_strength(&self, range);
      settled = settled && gains_little(&self, ray, t);
    }
    /* The first strength was a guess, so it does not stand untested. */
    if (settled && round > 0) return true;
    if (t == self.trial->strength) return false;
    try_as_foreseen(&self, ray, t);
  }
  return false;
}
