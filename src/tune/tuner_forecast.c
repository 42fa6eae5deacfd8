#include "tune/tuner_forecast.h"

/* R' r2 R, where H^-1 = R R'. */
static ls_matrix whitened_penalty(const ls_ray *ray, const double *theta) {
  const ls_curvature *curvature = ray->search->engine->curvature;
  const ls_matrix a =
      ls_penalties_hessian(curvature->problem->penalties, ray->shape, theta, curvature->active);
  ls_root_whiten_form(curvature->root, a);
  return a;
}

ls_forecast ls_new_forecast(const ls_ray *ray, int at) {
  const ls_engine *engine = ray->search->engine;
  const size_t m = (size_t)engine->problem->predictor->m;
  const ls_trial *trial = ray->trial[at];
  const ls_forecast self = {ray->t[at],    (double)ls_eta_size(engine->problem),
                            trial->score,  whitened_penalty(ray, trial->theta),
                            ls_doubles(m), ls_doubles(m),
                            ls_zeros(m)};
  ls_eigen(self.axes, self.mu);
  ls_root_color(engine->curvature->root, self.axes);
  ls_penalties_add_gradient(engine->problem->penalties, ray->shape, trial->theta, self.scratch);
  ls_gemv(1.0, self.axes, LS_TRANSPOSED, self.scratch, 0.0, self.r1);
  return self;
}

/* The loss's share of the curvature along axis j, at the forecast's own t. */
static double data_share(const ls_forecast *self, int j) {
  return fmax(1.0 - self->t * self->mu[j], 0.0);
}

static double curvature_at(const ls_forecast *self, int j, double t) {
  return data_share(self, j) + t * fmax(self->mu[j], 0.0);
}

static double move_at(const ls_forecast *self, int j, double t) {
  return (self->t - t) * self->r1[j] / curvature_at(self, j, t);
}

ls_score ls_forecast_score(const ls_forecast *self, double t) {
  const ls_score known = self->score;
  ls_score score = known;
  for (int j = 0; j < self->axes.cols; j++) {
    const double share = data_share(self, j);
    const double move = move_at(self, j, t);
    score.misfit += move * (0.5 * share * move - self->t * self->r1[j]);
    score.edf += share / curvature_at(self, j, t) - share;
  }
  const double rate = (known.value / known.misfit - 1.0) / ls_inflation(known.edf, self->rows);
  score.value = score.misfit * (1.0 + rate * ls_inflation(score.edf, self->rows));
  return score;
}

void ls_forecast_solve(const ls_forecast *self, double t, double *v) {
  ls_gemv(1.0, self->axes, LS_TRANSPOSED, v, 0.0, self->scratch);
  for (int j = 0; j < self->axes.cols; j++) self->scratch[j] /= curvature_at(self, j, t);
  ls_gemv(1.0, self->axes, LS_PLAIN, self->scratch, 0.0, v);
}

void ls_forecast_move(const ls_forecast *self, double from, double to, double *theta) {
  for (int j = 0; j < self->axes.cols; j++)
    self->scratch[j] = move_at(self, j, to) - move_at(self, j, from);
  ls_gemv(1.0, self->axes, LS_PLAIN, self->scratch, 1.0, theta);
}
