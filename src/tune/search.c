#include "tune/search.h"
#include "model/corners.h"

ls_record ls_new_record(const ls_plan *plan, ls_engine *engine) {
  const ls_request request = plan->request;
  return (ls_record){.engine = engine,
                     .criterion = request.criterion,
                     .rule = ls_new_rule(request.rule, request.criterion, engine->problem)};
}

/* The ray through a trial whose strengths were moved apart, on the first ray's scale. */
static ls_ray *ray_through(ls_record *record, const ls_trial *trial) {
  const int count = record->engine->problem->penalties.count;
  double *proportions = ls_clone(trial->lambda, (size_t)count);
  ls_scale(proportions, 1.0 / trial->strength, count);
  ls_ray *ray = ls_new_ray(record, proportions);
  ray->t[0] = trial->strength;
  ray->trial[ray->count++] = trial;
  ls_ray_probe(ray, INFINITY);
  return ray;
}

/* Walks a ray for the penalty and for each of its alternatives, and stays with the cheapest. */
static ls_ray *walk_variants(ls_record *record, const ls_plan *plan, const double *proportions) {
  ls_ray *best = NULL;
  for (;; record->variant++) {
    ls_ray *ray = ls_new_ray(record, proportions);
    ls_walk_ray(ray, &plan->walk);
    if (best == NULL || ls_ray_cost(ray, ls_ray_best(ray)) < ls_ray_cost(best, ls_ray_best(best)))
      best = ray;
    ls_penalty *alternative = ls_selection_of(record->engine->problem->penalties).alternative;
    if (alternative == NULL) break;
    ls_problem *problem = LS_NEW(ls_problem);
    const ls_rotation *none = NULL;
    *problem = *record->engine->problem;
    problem->penalties.each = ls_alloc(1, sizeof(ls_penalty *));
    problem->penalties.each[0] = alternative;
    record->engine = ls_build_engine(plan, problem, &none);
  }
  record->engine = best->trial[0]->engine;
  record->variant = best->trial[0]->variant;
  return best;
}

ls_choice ls_search(ls_record *record, const ls_plan *plan, ls_scope scope,
                    const double *proportions) {
  if (scope == LS_TUNE_NONE) {
    const ls_trial *given = ls_try_given(record, proportions);
    return (ls_choice){given, given, given->status == LS_OK ? LS_AT_MINIMUM : LS_NO_FIT};
  }
  ls_ray *ray = walk_variants(record, plan, proportions);
  if (scope == LS_TUNE_EACH && record->engine->problem->penalties.count > 1)
    ls_descend_strengths(ray, plan);
  if (record->rule.kind == LS_ONE_SE) {
    const ls_trial *best = ls_choose(&record->rule, record->last).cheapest;
    const bool is_apart = best != ray->trial[ls_ray_best(ray)] && isnormal(best->strength);
    ls_refine_limit(is_apart ? ray_through(record, best) : ray, best->cost + best->score.se);
  }
  return ls_choose(&record->rule, record->last);
}
