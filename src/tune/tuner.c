#include "tune/tuner.h"

static ls_status fit_and_score(ls_search *self, const double *lambda, const double *start,
                               ls_score *score) {
  const ls_status status = ls_engine_fit(self->engine, lambda, start);
  *score = status == LS_OK ? ls_criterion_score(self->criterion, self->engine)
                           : (ls_score){INFINITY, -INFINITY, NAN};
  if (isnan(score->value) || !isfinite(score->edf)) score->value = INFINITY;
  return status;
}

const ls_trial *ls_try(ls_search *self, const double *lambda, const double *start) {
  const ls_engine *engine = self->engine;
  ls_trial *trial = LS_NEW(ls_trial);
  trial->status = fit_and_score(self, lambda, start, &trial->score);
  trial->lambda = ls_clone(lambda, (size_t)engine->problem->penalties.count);
  trial->theta = ls_clone(engine->point.theta, (size_t)engine->problem->predictor->m);
  trial->loss = engine->point.loss;
  trial->penalty = engine->point.penalty;
  trial->previous = self->last;
  self->last = trial;
  self->count++;
  if (self->report) self->report(self->listener, self->count);
  return trial;
}

ls_status ls_revisit(ls_search *self, const ls_trial *trial) {
  if (trial == self->last || trial->status != LS_OK) return trial->status;
  return ls_try(self, trial->lambda, trial->theta)->status;
}

bool ls_is_perfect(const ls_search *self, const ls_trial *trial) {
  const double perfect = self->engine->problem->loss->perfect;
  /* The evidence is no loss, so there the fit's own loss is the judge. */
  const double value = self->criterion == LS_REML ? 100.0 * trial->loss : trial->score.value;
  return perfect > 0.0 && trial->status == LS_OK && value <= perfect;
}

double ls_plausible_price(const ls_search *self, double edf, double best) {
  if (self->criterion != LS_LOO) return INFINITY;
  return 3.0 * fabs(best) * ls_inflation(edf, (double)ls_eta_size(self->engine->problem));
}

double ls_indistinct_loss(const ls_search *self, double value) {
  const ls_loss *loss = self->engine->problem->loss;
  return fmin(0.1 * ls_sum(loss->w, (size_t)loss->n), fabs(value)) / loss->n;
}

const ls_trial *ls_tune_nothing(ls_search *search, const double *shape) {
  const ls_problem *problem = search->engine->problem;
  double *pinned = ls_doubles((size_t)problem->penalties.count);
  bool can_pin = true;
  for (int a = 0; a < problem->penalties.count; a++) {
    pinned[a] = INFINITY;
    can_pin = can_pin && problem->penalties.each[a]->diagonal;
  }
  /* The fully penalized fit is cheap, a good start, and shows which rows no
     strength can predict. */
  const ls_trial *null = can_pin ? ls_try(search, pinned, NULL) : NULL;
  return ls_try(search, shape, null && null->status == LS_OK ? null->theta : problem->start);
}
