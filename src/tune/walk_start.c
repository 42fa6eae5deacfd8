#include "model/corners.h"
#include "tune/walk.h"

/* Keeps rounding from deciding whether the first coordinate has entered. */
static const double JUST_ABOVE = 1.0 + 1e-6;

double ls_typical_strength(ls_ray *ray) {
  return ls_find_strength_scale(ray->record->engine, ray->proportions).typical;
}

/* The weakest that holds every coordinate at its corner. */
double ls_entry_strength(ls_ray *ray) {
  const ls_engine *engine = ray->record->engine;
  const ls_problem *problem = engine->problem;
  const ls_penalty *penalty = problem->penalties.each[0];
  double *gradient = ls_doubles((size_t)penalty->m), *violation = ls_doubles((size_t)penalty->m);
  ls_objective_gradient(problem, &engine->point, gradient);
  /* A violation is the slope over the threshold, less 1, so it keeps its digits at a low one. */
  const double low = 1e-10 * ls_max_abs(gradient, (size_t)penalty->m);
  penalty->corners->violations(penalty, low, engine->point.theta, gradient, violation);
  double strength = 0.0;
  for (int j = 0; low > 0.0 && j < penalty->m; j++) {
    if (penalty->corners->kink[j].weight > 0.0)
      strength = fmax(strength, low * (violation[j] + 1.0));
  }
  return JUST_ABOVE * strength / ray->proportions[0];
}

/* With standardized columns, little survives a decay as strong as the loss's curvature. */
double ls_collapsing_strength(ls_ray *ray) {
  const ls_engine *engine = ray->record->engine;
  return ls_summed_curvature(engine->problem, &engine->point) /
         ls_max_abs(ray->proportions, (size_t)engine->problem->penalties.count);
}

/* A curved predictor's parameters have their own units, and a typical strength can collapse it
   to a fit that leads nowhere. So this is Stein's strength for the fit at 0. */
double ls_stein_strength(ls_ray *ray) {
  const ls_problem *problem = ray->record->engine->problem;
  const ls_trial *free = ls_try(ray->record, ls_zeros((size_t)problem->penalties.count),
                                problem->start, (ls_trial){.strength = 0.0});
  const double size = 2.0 * ls_penalties_value(problem->penalties, ray->proportions, free->theta);
  const double stein = (free->score.value - free->score.misfit) / size;
  return isnormal(stein) && stein > 0.0 ? stein : ls_typical_strength(ray);
}
