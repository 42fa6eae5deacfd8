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

/* Below this share of one row's weight a loss has separated its classes. Their intercepts then
   have no curvature, and Laplace's approximation grows without bound. */
static const double SEPARATED = 0.01;

/* At a zero strength the prior is infinitely wide, and the evidence nil. */
static void score_evidence(const ls_engine *engine, ls_score *score) {
  const ls_point *point = &engine->point;
  ls_prior prior = ls_find_prior(engine);
  const double misfit =
      ls_evidence(engine->problem->loss, point->loss + point->penalty, prior.free);
  for (int a = 0; a < engine->problem->penalties.count; a++) {
    if (point->lambda[a] <= 0.0) prior.occam = INFINITY;
  }
  if (point->loss < SEPARATED * ls_unit_weight(engine->problem->loss)) prior.occam = INFINITY;
  score->value = misfit + prior.occam;
  score->misfit = isfinite(prior.occam) ? misfit : -INFINITY;
}

void ls_sum_spread(const ls_engine *engine, double rate, double *out) {
  const ls_units units = engine->problem->units;
  const double *w = engine->problem->loss->w;
  double squares = 0.0, products = 0.0, weights = 0.0;
  for (int u = 0; u < units.count; u++) {
    const double share = units.share[units.member[units.first[u]]];
    double gap = 0.0, weight = 0.0;
    for (int at = units.first[u]; at < units.first[u + 1]; at++) {
      gap += engine->row_losses[units.member[at]] - rate * w[units.member[at]];
      weight += w[units.member[at]];
    }
    squares += gap * gap * share;
    products += gap * weight * share;
    weights += weight * weight * share;
  }
  ls_copy((const double[]){squares, products, weights}, out, 3);
}

/* Each unit's loss is measured from its weight's share of the total. */
static double standard_error(const ls_engine *engine, double total) {
  double spread[3];
  ls_sum_spread(engine, total / engine->total_weight, spread);
  return ls_standard_error(spread[0], engine->problem->units.size);
}

/* The loss's Bregman divergence from the baseline, which for a canonical link is half the deviance
   from the means there. */
static double divergence(const ls_engine *engine, const double *eta, double loss) {
  const ls_point *base = &engine->baseline;
  if (engine->problem->loss->events == 0.0 || !isfinite(loss)) return 0.0;
  const int size = (int)ls_eta_size(engine->problem);
  return loss - base->loss - ls_dot(base->l1, eta, size) + ls_dot(base->l1, base->eta, size);
}

ls_score ls_criterion_score(ls_criterion criterion, ls_engine *engine) {
  const ls_loss *loss = engine->problem->loss;
  const ls_point *point = &engine->point;
  ls_leave_out *left_out = engine->leave_out;
  const double bias_trace = criterion == LS_BIAS ? unpenalized_trace(engine) : 0.0;
  left_out->assess(left_out, engine->curvature, point);
  if (loss->bend_steps) loss->bend_steps(loss, point->eta, left_out->eta);
  const double total =
      loss->evaluate(loss, left_out->eta, (ls_derivatives){.value = engine->row_losses});
  ls_score score = {.value = total,
                    .misfit = point->loss,
                    .se = criterion == LS_LOO ? standard_error(engine, total) : NAN,
                    .edf = left_out->edf,
                    .optimism = total - point->loss,
                    .penalty = point->penalty,
                    .divergence = criterion == LS_LOO
                                      ? divergence(engine, left_out->eta, total)
                                      : divergence(engine, point->eta, point->loss)};
  left_out->loss = total;
  if (criterion == LS_NIC) score.value = point->loss + left_out->trace;
  if (criterion == LS_MURATA) score.value = point->loss + 0.5 * left_out->trace;
  if (criterion == LS_BIAS) score.value = point->loss + 0.5 * bias_trace;
  if (criterion == LS_REML) score_evidence(engine, &score);
  return score;
}
