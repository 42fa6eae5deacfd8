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
  const double *kink = problem->penalties.each[0]->kink;
  double *gradient = ls_doubles((size_t)problem->predictor->m);
  ls_objective_gradient(problem, &engine->point, gradient);
  double strength = 0.0;
  for (int j = 0; j < problem->predictor->m; j++) {
    if (kink[j] > 0.0) strength = fmax(strength, fabs(gradient[j]) / kink[j]);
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
