#include "tune/record.h"
#include "model/corners.h"

static const ls_trial *make_trial(ls_record *self, const double *lambda, const double *start,
                                  ls_trial trial) {
  ls_engine *engine = self->engine = trial.engine;
  engine->relax = trial.relax;
  trial.score = (ls_score){.value = INFINITY, .misfit = -INFINITY, .se = NAN, .edf = NAN};
  if (self->judge) {
    self->judge->run(self->judge, self, lambda, &trial);
  } else {
    trial.status = ls_engine_fit(engine, lambda, start);
    if (trial.status == LS_OK && !self->is_unscored)
      trial.score = ls_criterion_score(self->criterion, engine);
  }
  if (isnan(trial.score.value) || !isfinite(trial.score.edf)) trial.score.value = INFINITY;
  trial.size = ls_count_variables(engine->problem->penalties, engine->point.theta);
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

/* Each step away from the plain lasso is flexibility, and pays as a strength that moves does. */
const ls_trial *ls_try(ls_record *self, const double *lambda, const double *start, ls_trial trial) {
  const ls_selection selection = ls_selection_of(self->engine->problem->penalties);
  const double hyperprior = trial.hyperprior;
  const ls_trial *best = NULL;
  trial.engine = self->engine;
  trial.variant = self->variant;
  for (int step = 0; step == 0 || step < selection.relaxations; step++) {
    trial.relax = selection.relaxations > 0 ? selection.relax[step] : 0.0;
    trial.hyperprior = hyperprior + ls_hyperprior(step + self->variant, 1);
    const ls_trial *made = make_trial(self, lambda, start, trial);
    if (best == NULL || made->cost < best->cost) best = made;
  }
  return best;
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
  return make_trial(self, trial->lambda, trial->theta, *trial)->status;
}

ls_status ls_return_to_choice(ls_record *self, ls_choice *choice) {
  for (;;) {
    const ls_status status = ls_revisit(self, choice->trial);
    if (status == choice->trial->status) return status;
    ls_trial *lost = (ls_trial *)choice->trial; /* the record owns its trials */
    lost->status = status;
    lost->score = self->last->score;
    lost->cost = self->last->cost;
    *choice = ls_choose(&self->rule, self->last);
  }
}
