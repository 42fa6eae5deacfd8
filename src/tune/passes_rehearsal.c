/* With many units a search need not take a pass for each trial. It is rehearsed on the last pass's
   sums, and only the strengths that it chooses are tried, until a rehearsal finds nothing to gain.

   The sums miss how H and the units' gradients move with theta, which is as large as the gain from
   a penalty. So the pass also assesses a nearby value of each strength, and the forecasts are
   tilted to agree with those. */
#include "tune/passes.h"

enum { MOST_REHEARSALS = 8 };
/* In log lambda: far enough to rise above rounding. */
static const double NEARBY = 0.02;

typedef struct {
  ls_judge base;
  ls_surrogate *surrogate;
  double *tilt; /* the slope in theta of what the forecasts miss */
} forecaster;

static void forecast(ls_judge *base, const ls_record *record, const double *lambda,
                     ls_trial *trial) {
  const forecaster *self = (const forecaster *)base;
  ls_surrogate *surrogate = self->surrogate;
  const double *theta = surrogate->engine->point.theta;
  trial->status = ls_engine_fit(surrogate->engine, lambda, surrogate->anchor.theta);
  if (trial->status != LS_OK) return;
  trial->score = ls_surrogate_score(surrogate, record->criterion);
  for (int j = 0; j < surrogate->whole->predictor->m; j++)
    trial->score.value += self->tilt[j] * (theta[j] - surrogate->anchor.theta[j]);
}

static double forecast_cost(forecaster *self, const ls_record *record, const double *lambda) {
  ls_trial trial = {.strength = 1.0};
  forecast(&self->base, record, lambda, &trial);
  return trial.status == LS_OK ? ls_cost(&record->rule, &trial) : NAN;
}

/* The least tilt, measured by H, that takes away the errors at the nearby probes. */
static void learn_tilt(forecaster *self, const ls_record *record, const ls_anchor *probes) {
  ls_surrogate *surrogate = self->surrogate;
  const int m = surrogate->whole->predictor->m, k = surrogate->whole->penalties.count;
  const ls_matrix moves = ls_new_matrix(m, k), pushed = ls_new_matrix(m, k);
  double *errors = ls_doubles((size_t)k);
  ls_fill(self->tilt, 0.0, (size_t)m);
  for (int a = 0; a < k; a++) {
    errors[a] = -forecast_cost(self, record, probes[1 + a].lambda);
    for (int j = 0; j < m; j++) ls_column(moves, a)[j] = probes[1 + a].theta[j] - probes->theta[j];
  }
  for (int a = 0; a < k; a++) {
    ls_move_surrogate(surrogate, probes + 1 + a);
    errors[a] += forecast_cost(self, record, probes[1 + a].lambda);
    if (!isfinite(errors[a])) errors[a] = 0.0;
  }
  ls_move_surrogate(surrogate, probes);
  ls_root *root = ls_new_root(k);
  ls_gemm(1.0, probes->sums.hessian, LS_PLAIN, moves, LS_PLAIN, 0.0, pushed);
  ls_gemm(1.0, moves, LS_TRANSPOSED, pushed, LS_PLAIN, 0.0, ls_root_reset(root, k));
  if (ls_root_factor(root) == LS_NOT_FINITE) return;
  ls_root_solve(root, errors);
  ls_gemv(1.0, pushed, LS_PLAIN, errors, 0.0, self->tilt);
}

/* Whether it ended at a trial that leaves nothing to gain. */
static bool rehearse(ls_record *record, const ls_plan *plan, ls_scope scope,
                     const double *proportions) {
  ls_passes *passes = (ls_passes *)record->judge;
  const ls_problem *whole = passes->surrogate->whole;
  forecaster self = {{forecast}, passes->surrogate, ls_zeros((size_t)whole->predictor->m)};
  ls_ray_probe(ls_new_ray(record, proportions), INFINITY);
  const ls_trial *baseline = record->last;
  passes->nearby = fmax(NEARBY, plan->walk.resolution[1]);
  for (int round = 0; round < MOST_REHEARSALS && isfinite(record->last->cost); round++) {
    ls_record rehearsal = {record->engine, record->criterion, record->rule, .judge = &self.base};
    const ls_trial *wanted = ls_search(&rehearsal, plan, scope, proportions).trial;
    if (wanted->status != LS_OK) return false;
    /* The first proposal had no tilt, so it stands only if it is proposed again. */
    const double gain = ls_choose(&record->rule, record->last).cheapest->cost - wanted->cost;
    const double enough = round > 1 ? LS_NEGLIGIBLE_GAIN * ls_nat(record, wanted) : 0.0;
    if (round > 0 && (wanted->hyperprior > 0.0 ? fabs(gain) : gain) <= enough) return true;
    /* Each search measures its hyperprior from its own start, so those do not compare. */
    if (record->last->hyperprior > 0.0) {
      record->last = baseline;
      record->count = 1;
    }
    const ls_trial trial = {.strength = wanted->strength, .hyperprior = wanted->hyperprior};
    if (ls_try(record, wanted->lambda, NULL, trial)->status == LS_OK)
      learn_tilt(&self, record, passes->probes);
  }
  return false;
}

ls_choice ls_search_in_passes(ls_record *record, const ls_plan *plan, ls_scope scope,
                              const double *proportions) {
  ls_passes *passes = (ls_passes *)record->judge;
  const bool is_short = plan->walk.forecasts && record->engine->problem->penalties.count == 1;
  /* A strength one standard error from the minimum is too far from any pass to be forecast. */
  if (passes->is_large && !is_short && scope != LS_TUNE_NONE && record->rule.kind != LS_ONE_SE) {
    ls_plan walking = *plan;
    walking.walk.forecasts = false;
    const bool settled = rehearse(record, &walking, scope, proportions);
    passes->nearby = 0.0;
    if (settled) {
      /* The rehearsal moved the engine. The last trial's sums are at hand, so this takes no pass.
       */
      ls_trial again = *record->last;
      record->judge->run(record->judge, record, again.lambda, &again);
      return ls_choose(&record->rule, record->last);
    }
  }
  return ls_search(record, plan, scope, proportions);
}
