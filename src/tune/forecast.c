/* Where trials are dear, a forecast proposes the next one, from the Hessian at the last and no
   further pass over the data.

   The loss is taken as quadratic, so one eigendecomposition gives the misfit and the edf at every
   t. The optimism is taken to follow them as in generalized cross-validation, which holds while no
   row has much leverage. The trial before corrects its slope. */
#include "tune/walk.h"

enum { MOST_FORECASTS = 5, HALVINGS = 10 };
/* In log t: the grid, and how far it goes beyond the penalty's range of strengths. */
static const double GRID_STEP = 0.5;
static const double GRID_MARGIN = 12.0;
/* One row with more than this share of the optimism could carve a dip of its own. */
static const double DOMINANT = 0.2;
/* In log t: a trial this near shows the slope beside another. */
static const double NEAR = 1.5;

typedef struct {
  const ls_rule *rule;
  const ls_trial *trial;
  ls_matrix axes;     /* directions that are orthonormal in H, and diagonalize r2 */
  double *mu, *r1;    /* the penalty's curvature and slope along each */
  double *null_slope; /* and that of the loss, with its slopes in eta at the baseline */
  double tilt;        /* the error in the log of the optimism, for each unit of edf */
} forecast;

static forecast new_forecast(const ls_ray *ray) {
  const ls_record *record = ray->record;
  const ls_curvature *curvature = record->engine->curvature;
  const ls_penalties set = curvature->problem->penalties;
  const size_t m = (size_t)curvature->problem->predictor->m;
  const double *theta = record->last->theta;
  const forecast self = {&record->rule,
                         record->last,
                         ls_penalties_hessian(set, ray->proportions, theta, curvature->active),
                         ls_doubles(m),
                         ls_doubles(m),
                         ls_zeros(m),
                         0.0};
  double *r1 = ls_zeros(m);
  ls_root_whiten_form(curvature->root, self.axes);
  ls_eigen(self.axes, self.mu);
  ls_root_color(curvature->root, self.axes);
  ls_penalties_add_gradient(set, ray->proportions, theta, r1);
  ls_gemv(1.0, self.axes, LS_TRANSPOSED, r1, 0.0, self.r1);
  ls_baseline_gradient(record->engine, r1);
  ls_gemv(1.0, self.axes, LS_TRANSPOSED, r1, 0.0, self.null_slope);
  return self;
}

/* The loss's share of the curvature along axis j, at the forecast's own t. */
static double data_share(const forecast *self, int j) {
  return fmax(1.0 - self->trial->strength * self->mu[j], 0.0);
}

static double curvature_at(const forecast *self, int j, double t) {
  return data_share(self, j) + t * fmax(self->mu[j], 0.0);
}

static double move_at(const forecast *self, int j, double t) {
  return (self->trial->strength - t) * self->r1[j] / curvature_at(self, j, t);
}

static ls_trial foresee(const forecast *self, double t) {
  const ls_score known = self->trial->score;
  const double n = self->rule->observations;
  ls_trial trial = *self->trial;
  ls_score *score = &trial.score;
  for (int j = 0; j < self->axes.cols; j++) {
    const double share = data_share(self, j);
    const double move = move_at(self, j, t);
    score->misfit += move * (0.5 * share * move - trial.strength * self->r1[j]);
    score->edf += share / curvature_at(self, j, t) - share;
    score->divergence -= move * self->null_slope[j];
  }
  const double rate = (known.value / known.misfit - 1.0) / ls_inflation(known.edf, n);
  const double correction = exp(fmin(fmax(self->tilt * (score->edf - known.edf), -1.0), 1.0));
  score->optimism = score->misfit * rate * ls_inflation(score->edf, n) * correction;
  score->value = score->misfit + score->optimism;
  score->divergence += score->misfit - known.misfit;
  trial.cost = ls_cost(self->rule, &trial);
  return trial;
}

static void learn_tilt(forecast *self, const ls_trial *before) {
  const ls_score expected = foresee(self, before->strength).score;
  self->tilt =
      log(before->score.optimism / expected.optimism) / (expected.edf - self->trial->score.edf);
}

static double cheaper_of(const forecast *self, double t, double other) {
  return foresee(self, other).cost < foresee(self, t).cost ? other : t;
}

static double cheapest_strength(const forecast *self, ls_strength_scale range) {
  const double top = log(range.highest) + GRID_MARGIN;
  const int steps = (int)((top - log(range.lowest) + GRID_MARGIN) / GRID_STEP);
  double t = self->trial->strength;
  for (int step = 0; step <= steps; step++) t = cheaper_of(self, t, exp(top - step * GRID_STEP));
  for (int halving = 1; halving <= HALVINGS; halving++) {
    const double by = exp(ldexp(GRID_STEP, -halving));
    t = cheaper_of(self, t, cheaper_of(self, t / by, t * by));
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
  return gain < LS_NEGLIGIBLE_GAIN * ls_nat(ray->record, self->trial);
}

bool ls_follow_forecasts(ls_ray *ray) {
  const ls_record *record = ray->record;
  const ls_strength_scale range = ls_find_strength_scale(record->engine, ray->proportions);
  for (int round = 0; round < MOST_FORECASTS && suits_forecast(record); round++) {
    const ls_trial *before = record->last->previous;
    forecast self = new_forecast(ray);
    double t = cheapest_strength(&self, range);
    bool settled = gains_little(&self, ray, t);
    if (round > 0) {
      /* A distant trial's correction may be wrong, so then both forecasts must agree. */
      settled = settled || fabs(log(before->strength / self.trial->strength)) < NEAR;
      learn_tilt(&self, before);
      t = cheapest_strength(&self, range);
      settled = settled && gains_little(&self, ray, t);
    }
    /* The first strength was a guess, so it does not stand untested, unless Inf beats it. */
    if (settled && (round > 0 || t > range.highest)) return true;
    if (t == self.trial->strength) return false;
    try_as_foreseen(&self, ray, t);
  }
  return false;
}
