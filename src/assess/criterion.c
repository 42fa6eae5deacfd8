#include "assess/criterion.h"

/* Murata's equation 34 takes the trace with no penalty in H. */
static double unpenalized_trace(ls_engine *engine) {
  ls_curvature *curvature = engine->curvature;
  double *zeros = ls_zeros((size_t)engine->problem->penalties.count);
  ls_point unpenalized = engine->point;
  unpenalized.lambda = zeros;
  curvature->factor(curvature, &unpenalized, zeros, false);
  engine->leave_out->assess(engine->leave_out, curvature, &unpenalized);
  curvature->factor(curvature, &engine->point, engine->point.lambda, false);
  return engine->leave_out->trace;
}

ls_prior ls_find_prior(const ls_engine *engine) {
  int rank = 0;
  const double log_det =
      ls_penalties_log_det(engine->problem->penalties, engine->point.lambda, engine->point.theta,
                           engine->curvature->active, &rank);
  return (ls_prior){engine->curvature->rank - rank, 0.5 * (engine->curvature->log_det - log_det)};
}

/* At a zero strength the prior is infinitely wide, and the evidence nil. */
static ls_score marginal_likelihood(const ls_engine *engine) {
  const ls_loss *loss = engine->problem->loss;
  const ls_point *point = &engine->point;
  const ls_prior prior = ls_find_prior(engine);
  const double misfit = loss->evidence(loss, point->loss + point->penalty, prior.free);
  double price = prior.price;
  for (int a = 0; a < engine->problem->penalties.count; a++) {
    if (point->lambda[a] <= 0.0) price = INFINITY;
  }
  return (ls_score){misfit + price, isfinite(price) ? misfit : -INFINITY, engine->leave_out->edf};
}

ls_score ls_criterion_score(ls_criterion criterion, ls_engine *engine) {
  ls_leave_out *left_out = engine->leave_out;
  const double loss = engine->point.loss;
  const double bias_trace = criterion == LS_BIAS ? unpenalized_trace(engine) : 0.0;
  left_out->assess(left_out, engine->curvature, &engine->point);
  switch (criterion) {
  case LS_NIC:
    return (ls_score){loss + left_out->trace, loss, left_out->edf};
  case LS_MURATA:
    return (ls_score){loss + 0.5 * left_out->trace, loss, left_out->edf};
  case LS_BIAS:
    return (ls_score){loss + 0.5 * bias_trace, loss, left_out->edf};
  case LS_REML:
    return marginal_likelihood(engine);
  default:
    return (ls_score){left_out->loss, loss, left_out->edf};
  }
}

bool ls_price_is_monotone(ls_criterion criterion) {
  return criterion == LS_LOO || criterion == LS_REML;
}
