/* With q_i = x_i' (H without row i)^-1 x_i, a row's leverage is l2 q / (1 + l2 q). No q
   depends on its own row's weight, so all change by nearly one factor. The weights act as
   the old ones would if grown by another factor, and so as a strength shrunk by it. Both
   factors follow from equating the summed leverages with the forecast's edf. */
#include "tune/tuner_rehearsal.h"
#include "linalg/scalar.h"

#include <limits.h>

/* A rehearsal's value is itself no better than a fit to this tolerance gives. */
static const double TOLERANCE = 1e-6;
/* Of any iteration here: a rehearsal that needs more is no bargain. */
enum { MOST_STEPS = 30 };

typedef struct {
  ls_curvature base;
  const ls_forecast *forecast;
  double *q, *l2; /* at the forecast's trial */
  double edf;     /* what they sum to */
  int lead;       /* a penalty whose strength tells t */
  double unit;    /* its strength at t = 1 */
  double t;
} frozen;

static ls_status factor(ls_curvature *base, const ls_point *point, const double *lambda,
                        bool refresh) {
  (void)point;
  (void)refresh;
  frozen *self = (frozen *)base;
  self->t = lambda[self->lead] / self->unit;
  return LS_OK;
}

static void solve(ls_curvature *base, double *v) {
  const frozen *self = (const frozen *)base;
  ls_forecast_solve(self->forecast, self->t, v);
}

/* The summed leverage with these weights and each q times exp(log_scale), with its slope. */
static ls_tangent summed_leverage(const frozen *self, const double *l2, double log_scale) {
  const double scale = exp(log_scale);
  ls_tangent sum = {0.0, 0.0};
  for (int i = 0; i < self->base.problem->loss->n; i++) {
    const double odds = scale * l2[i] * self->q[i];
    const double slack = 1.0 / (1.0 + odds);
    sum.value += odds * slack;
    sum.slope += odds * slack * slack;
  }
  return sum;
}

/* The forecast's edf in log t, on the footing of `self->edf`. */
static ls_tangent forecast_edf(const frozen *self, double log_t) {
  const double step = 1e-4;
  const double here = ls_forecast_score(self->forecast, exp(log_t)).edf;
  const double next = ls_forecast_score(self->forecast, exp(log_t + step)).edf;
  return (ls_tangent){self->edf + here - self->forecast->score.edf, (next - here) / step};
}

/* Newton's method in the logarithms of q's factor, and of that times the weights'. */
static double common_factor(const frozen *self, const double *l2) {
  double own = 0.0, grown = 0.0;
  for (int step = 0; step < MOST_STEPS; step++) {
    const ls_tangent now = summed_leverage(self, l2, own);
    const ls_tangent old = summed_leverage(self, self->l2, grown);
    const ls_tangent edf = forecast_edf(self, log(self->t) + own - grown);
    const double ratio = now.slope / old.slope, lag = (now.value - old.value) / old.slope;
    const double move =
        (edf.value - now.value - edf.slope * lag) / (now.slope - edf.slope * (1.0 - ratio));
    const double other = lag + ratio * move;
    const double longest = fmax(fabs(move), fabs(other));
    own += move / fmax(longest, 1.0);
    grown += other / fmax(longest, 1.0);
    if (!(longest > 1e-3)) return exp(own);
  }
  return NAN;
}

static const double *leverages(ls_curvature *base, const ls_point *point, double *h) {
  const frozen *self = (const frozen *)base;
  const double scale = common_factor(self, point->l2);
  for (int i = 0; i < base->problem->loss->n; i++)
    h[i] = scale * self->q[i] / (1.0 + scale * point->l2[i] * self->q[i]);
  return NULL;
}

/* How far leaving row i out moves its eta, which is l1 q. */
static double shift(const ls_engine *engine, int i) {
  return engine->leave_out->eta[i] - engine->point.eta[i];
}

static ls_curvature *freeze(const ls_ray *ray, const ls_forecast *forecast) {
  const ls_engine *engine = ray->search->engine;
  const int n = engine->problem->loss->n;
  frozen *self = LS_NEW(frozen);
  *self = (frozen){.base = {.problem = engine->problem,
                            .factor = factor,
                            .solve = solve,
                            .leverages = leverages,
                            .refresh_cost = INT_MAX},
                   .forecast = forecast,
                   .q = ls_doubles((size_t)n),
                   .l2 = ls_clone(engine->point.l2, (size_t)n)};
  for (int i = 0; i < n; i++)
    self->q[i] = shift(engine, i) == 0.0 ? 0.0 : shift(engine, i) / engine->point.l1[i];
  self->edf = summed_leverage(self, self->l2, 0.0).value;
  while (!isnormal(ray->shape[self->lead])) self->lead++;
  self->unit = ray->shape[self->lead];
  return &self->base;
}

static ls_engine *new_understudy(const ls_engine *engine, ls_curvature *curvature) {
  ls_problem *loose = LS_NEW(ls_problem);
  *loose = *engine->problem;
  loose->tolerance = fmax(loose->tolerance, TOLERANCE);
  loose->max_steps = MOST_STEPS;
  ls_engine *self = LS_NEW(ls_engine);
  *self = *engine;
  self->curvature = curvature;
  self->solver = ls_newton_solver(loose);
  self->leave_out = ls_leave_out_rows(loose);
  self->point = ls_new_point(loose);
  return self;
}

ls_ray *ls_new_rehearsals(const ls_ray *ray, int at, const ls_forecast *forecast) {
  const ls_engine *engine = ray->search->engine;
  if (engine->problem->predictor->outputs > 1 || engine->problem->loss->add_coupling) return NULL;
  ls_search *search = LS_NEW(ls_search);
  search->engine = new_understudy(engine, freeze(ray, forecast));
  search->criterion = LS_LOO;
  ls_ray *rehearsals = ls_new_ray(search, ray->shape);
  rehearsals->count = 1;
  rehearsals->t[0] = ray->t[at];
  rehearsals->trial[0] = ray->trial[at];
  return rehearsals;
}

double ls_rehearsal_scatter(const ls_ray *rehearsals, const ls_engine *engine) {
  const double *q = ((const frozen *)rehearsals->search->engine->curvature)->q;
  const double *l1 = engine->point.l1;
  double price = 0.0, old_price = 0.0, squares = 0.0;
  for (int i = 0; i < engine->problem->loss->n; i++) {
    price += l1[i] * shift(engine, i);
    old_price += l1[i] * l1[i] * q[i];
  }
  const double scale = price / old_price;
  for (int i = 0; i < engine->problem->loss->n; i++) {
    const double error = l1[i] * (shift(engine, i) - scale * l1[i] * q[i]);
    squares += error * error;
  }
  return sqrt(squares);
}
