#include "solve/solver_proximal.h"

/* Of equally good fits, as with duplicated columns, a ridge this small beside the
   thresholds picks the one that shares the coefficient equally. */
static const double TIE_BREAK = 1e-8;
/* Shares of the curvature. Damping shortens steps, and does not move the minimum. */
static const double LEAST_DAMPING = 1e-13;
enum { DAMPINGS = 14, MOST_CORRECTIONS = 12 };

static const ls_problem *problem_of(const ls_proximal_step *step) {
  return step->curvature->base.problem;
}

double ls_promised_fall(const ls_proximal_step *step) {
  const ls_penalty *penalty = problem_of(step)->penalties.each[0];
  double rise = 0.0;
  for (int j = 0; j < penalty->m; j++) {
    const double from = step->point->theta[j];
    const double to = step->target[j];
    if (to == from) continue;
    const double penalized = penalty->kink[j] * (fabs(to) - fabs(from)) +
                             0.5 * penalty->diagonal[j] * (to + from) * (to - from);
    rise += step->curvature->gradient[j] * (to - from) + step->point->lambda[0] * penalized;
  }
  return -rise;
}

static bool minimise_model(const ls_proximal_step *step, double spread, double share) {
  const ls_index set = step->curvature->covered;
  const void *mark = ls_scratch_mark();
  const ls_lasso_quadratic model =
      ls_lasso_model(step->curvature, step->point, set, step->curvature->data, share);
  for (int at = 0; at < set.count; at++) {
    const double information = step->information[set.at[at]];
    model.ridge[at] += TIE_BREAK * model.threshold[at] * sqrt(information) / sqrt(spread);
    model.damping[at] = fmax(model.damping[at], share * 1e-6 * information);
  }
  const bool solved = ls_minimise_quadratic(model);
  ls_copy(step->point->theta, step->target, (size_t)problem_of(step)->predictor->m);
  ls_scatter(model.x, set, step->target);
  ls_scratch_release(mark);
  return solved;
}

/* A loss that is not convex needs damping until its model is. */
ls_status ls_aim_in_working_set(const ls_proximal_step *step, double spread) {
  for (int attempt = 0; attempt < DAMPINGS; attempt++) {
    const double share = LEAST_DAMPING * pow(30.0, attempt);
    if (minimise_model(step, spread, share) && ls_promised_fall(step) > -1e-9 * spread)
      return LS_OK;
  }
  return LS_NOT_CONVERGED;
}

/* The target with each coordinate moved as if it were alone. It always descends. */
static void aim_by_diagonal(const ls_proximal_step *step) {
  const ls_penalty *penalty = problem_of(step)->penalties.each[0];
  const double lambda = step->point->lambda[0];
  for (int j = 0; j < penalty->m; j++) {
    const double pull = step->information[j] * step->point->theta[j] - step->curvature->gradient[j];
    const double excess = fmax(0.0, fabs(pull) - lambda * penalty->kink[j]);
    step->target[j] =
        copysign(excess, pull) / (step->information[j] + lambda * penalty->diagonal[j]);
  }
}

/* The model's minimum when each coordinate keeps its `side`, and is zero if it has none. */
static ls_status aim_on_face(const ls_proximal_step *step, double *side, double *eta) {
  const ls_problem *problem = problem_of(step);
  const ls_penalty *penalty = problem->penalties.each[0];
  ls_curvature *curvature = &step->curvature->base;
  ls_predictor *predictor = problem->predictor;
  const double *theta = step->point->theta;
  double *target = step->target;
  ls_point face = *step->point;
  face.theta = side;
  const ls_status status = curvature->factor(curvature, &face, face.lambda, true);
  if (status == LS_NOT_FINITE || status == LS_TOO_LARGE) return status;
  for (int j = 0; j < penalty->m; j++) target[j] = side[j] == 0.0 ? -theta[j] : 0.0;
  predictor->push(predictor, target, eta);
  for (int i = 0; i < predictor->n; i++) eta[i] = face.l1[i] + face.l2[i] * eta[i];
  predictor->pull(predictor, eta, target);
  for (int j = 0; j < penalty->m; j++)
    target[j] += face.lambda[0] * (side[j] * penalty->kink[j] + penalty->diagonal[j] * theta[j]);
  curvature->solve(curvature, target);
  for (int j = 0; j < penalty->m; j++) target[j] = side[j] == 0.0 ? 0.0 : theta[j] - target[j];
  return LS_OK;
}

/* Newton's step for guessed signs. Coordinates that it takes across zero are held
   at zero, and the step is found again. */
ls_status ls_aim_in_orthant(const ls_proximal_step *step) {
  const ls_problem *problem = problem_of(step);
  const ls_penalty *penalty = problem->penalties.each[0];
  const double *theta = step->point->theta;
  double *side = step->signs;
  for (int j = 0; j < penalty->m; j++) {
    const double lead = theta[j] != 0.0 ? theta[j] : -step->curvature->gradient[j];
    side[j] = ls_kkt_ratio(step->curvature, step->point, j) > 1.0 ? copysign(1.0, lead) : 0.0;
  }
  bool crossed = true;
  for (int round = 0; crossed && round < MOST_CORRECTIONS; round++) {
    const ls_status status = aim_on_face(step, side, step->eta);
    if (status != LS_OK) return status;
    crossed = false;
    for (int j = 0; j < penalty->m; j++) {
      if (penalty->kink[j] == 0.0 || side[j] * step->target[j] >= 0.0) continue;
      side[j] = step->target[j] = 0.0;
      crossed = true;
    }
  }
  const double fall = ls_promised_fall(step);
  ls_copy(step->target, side, (size_t)penalty->m);
  aim_by_diagonal(step);
  if (fall > 1e-3 * ls_promised_fall(step)) ls_copy(side, step->target, (size_t)penalty->m);
  return LS_OK;
}
