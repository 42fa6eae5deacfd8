#include "tune/record.h"

const ls_trial *ls_try(ls_record *self, const double *lambda, const double *start, ls_trial trial) {
  ls_engine *engine = self->engine;
  trial.score = (ls_score){.value = INFINITY, .misfit = -INFINITY, .se = NAN, .edf = NAN};
  if (self->judge) {
    self->judge->run(self->judge, self, lambda, &trial);
  } else {
    trial.status = ls_engine_fit(engine, lambda, start);
    if (trial.status == LS_OK) trial.score = ls_criterion_score(self->criterion, engine);
  }
  if (isnan(trial.score.value) || !isfinite(trial.score.edf)) trial.score.value = INFINITY;
  trial.cost = ls_cost(&self->rule, &trial);
  trial.lambda = ls_clone(lambda, (size_t)engine->problem->penalties.count);
  trial.theta = ls_clone(engine->point.theta, (size_t)engine->problem->predictor->m);
  trial.previous = self->last;
  ls_trial *kept = LS_NEW(ls_trial);
  *kept = trial;
  self->last = kept;
  self->count++;
  if (self->report) self->report(self->listener, self->count);
  return kept;
}

const ls_trial *ls_try_given(ls_record *self, const double *lambda) {
  const ls_problem *problem = self->engine->problem;
  double *pinned = ls_doubles((size_t)problem->penalties.count);
  bool can_pin = true;
  for (int a = 0; a < problem->penalties.count; a++) {
    pinned[a] = INFINITY;
    can_pin = can_pin && problem->penalties.each[a]->diagonal;
  }
  /* The fully penalized fit is cheap, a good start, and shows which rows no
     strength can predict. */
  const ls_trial *null =
      can_pin ? ls_try(self, pinned, NULL, (ls_trial){.strength = INFINITY}) : NULL;
  return ls_try(self, lambda, null && null->status == LS_OK ? null->theta : problem->start,
                (ls_trial){.strength = 1.0});
}

ls_status ls_revisit(ls_record *self, const ls_trial *trial) {
  if (trial == self->last || trial->status != LS_OK) return trial->status;
  return ls_try(self, trial->lambda, trial->theta, *trial)->status;
}
