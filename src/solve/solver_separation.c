#include "solve/solver_separation.h"
#include "linalg/small.h"

bool ls_is_separated(const ls_problem *problem, const ls_point *point) {
  const ls_penalties set = problem->penalties;
  /* A generative model holds the fit even where its own value is zero. */
  for (int a = 0; a < set.count; a++) {
    if (set.each[a]->rows && point->lambda[a] > 0.0) return false;
  }
  return point->loss < 1e-6 * ls_unit_weight(problem->loss) &&
         fabs(point->penalty) < 1e-3 * point->loss + 1e-300;
}

/* Whether some row's loss has less curvature than this, in some direction of its outputs. */
static bool has_flat_row(const ls_predictor *predictor, const ls_point *point, double least) {
  const void *mark = ls_scratch_mark();
  const ls_matrix l2 = ls_new_matrix(predictor->outputs, predictor->outputs);
  bool found = false;
  for (int i = 0; i < predictor->n && !found; i++) {
    ls_gather_square(point->l2, predictor->n, i, l2);
    found = ls_small_cholesky(l2) < least;
  }
  ls_scratch_release(mark);
  return found;
}

ls_status ls_explain_lost_rank(const ls_problem *problem, const ls_point *point) {
  const double vanished = 1e-12 * ls_max_abs(point->l2, ls_eta_size(problem));
  /* With several classes, a row can rule one out and still weigh the others. */
  if (problem->predictor->outputs > 1)
    return has_flat_row(problem->predictor, point, vanished) ? LS_DIVERGES : LS_OK;
  ls_status status = LS_OK;
  for (int i = 0; i < problem->predictor->n; i++) {
    if (fabs(point->l1[i]) + fabs(point->l2[i]) < vanished) return LS_DIVERGES;
    if (point->l2[i] > 0.0 && point->l2[i] < vanished) status = LS_NOT_CONVERGED;
  }
  return status;
}
