#include "solve/solver_proximal.h"

#include <float.h>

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
  const double lambda = ls_finite_strength(step->point);
  double rise = lambda * penalty->corners->rise(penalty->corners, step->point->theta, step->target);
  for (int j = 0; j < penalty->m; j++) {
    const double from = step->point->theta[j];
    const double to = step->target[j];
    if (to == from) continue;
    const double ridge = 0.5 * lambda * penalty->diagonal[j] * (to + from);
    rise += (step->curvature->gradient[j] + ridge) * (to - from);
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
    model.ridge[at] += TIE_BREAK * model.kink[at].weight * sqrt(information) / sqrt(spread);
    model.damping[at] = fmax(model.damping[at], share * 1e-6 * information);
  }
  const ls_corners *corners = ls_active_penalty(step->curvature)->corners;
  const bool solved = corners->proximal_map(corners, set, model);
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
  const double lambda = ls_finite_strength(step->point);
  for (int j = 0; j < penalty->m; j++) {
    const double pull = step->information[j] * step->point->theta[j] - step->curvature->gradient[j];
    step->target[j] = ls_shrink(ls_kink_at(penalty, step->point->lambda[0], j), pull,
                                step->information[j] + lambda * penalty->diagonal[j]);
  }
}

static bool is_held(ls_piece piece) { return piece.low == piece.high; }

/* Any value at no corner, or else the corner that holds it. */
static double inside(ls_piece piece) {
  if (isfinite(piece.low) && isfinite(piece.high)) return 0.5 * (piece.low + piece.high);
  return isfinite(piece.high) ? -DBL_MAX : DBL_MAX;
}

/* The model's minimum with each coordinate on the line of its piece. */
static ls_status aim_on_face(const ls_proximal_step *step) {
  const ls_problem *problem = problem_of(step);
  const ls_penalty *penalty = problem->penalties.each[0];
  const ls_piece *piece = step->pieces;
  ls_curvature *curvature = &step->curvature->base;
  ls_predictor *predictor = problem->predictor;
  const double *theta = step->point->theta;
  double *target = step->target;
  ls_point face = *step->point;
  face.theta = step->inside;
  for (int j = 0; j < penalty->m; j++) face.theta[j] = inside(piece[j]);
  const ls_status status = curvature->factor(curvature, &face, face.lambda, true);
  if (status == LS_NOT_FINITE || status == LS_TOO_LARGE) return status;
  for (int j = 0; j < penalty->m; j++)
    target[j] = is_held(piece[j]) ? piece[j].low - theta[j] : 0.0;
  predictor->push(predictor, target, step->eta);
  for (int i = 0; i < predictor->n; i++) step->eta[i] = face.l1[i] + face.l2[i] * step->eta[i];
  predictor->pull(predictor, step->eta, target);
  for (int j = 0; j < penalty->m; j++)
    target[j] += piece[j].slope + ls_finite_strength(&face) * penalty->diagonal[j] * theta[j];
  curvature->solve(curvature, target);
  for (int j = 0; j < penalty->m; j++)
    target[j] = is_held(piece[j]) ? piece[j].low : theta[j] - target[j];
  return LS_OK;
}

/* Holds each coordinate that has left its piece at the corner that it crossed. */
static bool hold_crossers(const ls_proximal_step *step) {
  bool crossed = false;
  for (int j = 0; j < problem_of(step)->predictor->m; j++) {
    const double corner = ls_clamp(step->target[j], step->pieces[j].low, step->pieces[j].high);
    if (corner == step->target[j]) continue;
    step->target[j] = corner;
    step->pieces[j] = (ls_piece){corner, corner, 0.0};
    crossed = true;
  }
  return crossed;
}

/* Newton's step for guessed pieces, found again while it crosses corners. */
ls_status ls_aim_in_orthant(ls_proximal_step *step) {
  const ls_penalty *penalty = ls_active_penalty(step->curvature);
  const size_t m = (size_t)penalty->m;
  const double *theta = step->point->theta;
  if (step->curvature->wide == NULL) return LS_TOO_LARGE;
  if (step->pieces == NULL) {
    step->pieces = ls_alloc(m, sizeof(ls_piece));
    step->inside = ls_doubles(m);
  }
  for (int j = 0; j < penalty->m; j++) {
    const ls_kink kink = ls_kink_at(penalty, step->point->lambda[0], j);
    step->pieces[j] = step->curvature->violation[j] > 0.0
                          ? ls_piece_at(kink, theta[j], -step->curvature->gradient[j])
                          : (ls_piece){theta[j], theta[j], 0.0};
  }
  for (int round = 0; round < MOST_CORRECTIONS; round++) {
    const ls_status status = aim_on_face(step);
    if (status != LS_OK) return status;
    if (!hold_crossers(step)) break;
  }
  const double fall = ls_promised_fall(step);
  ls_copy(step->target, step->inside, m);
  aim_by_diagonal(step);
  if (fall > 1e-3 * ls_promised_fall(step)) ls_copy(step->inside, step->target, m);
  return LS_OK;
}
