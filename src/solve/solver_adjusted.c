/* Fisher scoring with secant corrections. With a link that is not canonical the
   adjusted score is the gradient of nothing, so steps are judged by its slope. */
#include "solve/solver_adjusted.h"
#include "linalg/line_search.h"
#include "solve/solver_descent.h"
#include "solve/solver_secants.h"

ls_status ls_firth_adjustment(ls_predictor *predictor, const double *information,
                              const double *skew, ls_root *root, double *out) {
  const ls_matrix fisher = ls_root_reset(root, predictor->m);
  const void *mark = ls_scratch_mark();
  const ls_index all = ls_all(predictor->m);
  double *h = ls_doubles((size_t)predictor->n);
  ls_fill_matrix(fisher, 0.0);
  predictor->add_gram(predictor, information, all, fisher);
  const ls_status status = ls_root_factor(root);
  if (status == LS_OK) {
    predictor->leverages(predictor, root, all, h);
    for (int i = 0; i < predictor->n; i++) h[i] *= -0.5 * information[i] * skew[i];
    predictor->pull(predictor, h, out);
  }
  ls_scratch_release(mark);
  return status;
}

typedef struct {
  const ls_problem *problem;
  ls_root *root; /* of n Q */
  ls_adjustment *adjustment;
  ls_point *point;
  double *score, *old_score, *direction, *old_theta;
  double decrement, highest_loss; /* of the step in hand */
} scoring;

static ls_status take_score(scoring *self) {
  const ls_problem *problem = self->problem;
  const int m = problem->predictor->m;
  if (!isfinite(ls_objective_value(problem, self->point))) return LS_NOT_FINITE;
  const void *mark = ls_scratch_mark();
  double *added = ls_zeros((size_t)m);
  ls_objective_gradient(problem, self->point, self->score);
  const ls_status status = self->adjustment->take(self->adjustment, self->point, self->root, added);
  ls_axpy(1.0, added, self->score, m);
  ls_scratch_release(mark);
  return status;
}

/* The score's integral along the step, by the trapezoid rule. A step may spoil the fit by no
   more than the adjustment could ask for. */
static double change_along(void *context, double length) {
  scoring *self = context;
  const int m = self->problem->predictor->m;
  ls_copy(self->old_theta, self->point->theta, (size_t)m);
  ls_axpy(length, self->direction, self->point->theta, m);
  if (take_score(self) != LS_OK || self->point->loss > self->highest_loss) return INFINITY;
  return 0.5 * length * (ls_dot(self->score, self->direction, m) - self->decrement);
}

/* Shortens the step until it overshoots by little. Returns its length, 0 if none does. */
static double advance(scoring *self, double decrement) {
  const size_t m = (size_t)self->problem->predictor->m;
  self->decrement = decrement;
  self->highest_loss = self->point->loss + fabs(self->point->loss) + decrement;
  ls_copy(self->point->theta, self->old_theta, m);
  ls_copy(self->score, self->old_score, m);
  return ls_backtrack((ls_line){change_along, self, decrement, 0.25, 0.0, 0.0});
}

ls_status ls_solve_adjusted(const ls_problem *problem, ls_adjustment *adjustment, ls_point *point) {
  const int m = problem->predictor->m;
  scoring self = {.problem = problem,
                  .root = ls_new_root(m),
                  .adjustment = adjustment,
                  .point = point,
                  .score = ls_doubles((size_t)m),
                  .old_score = ls_doubles((size_t)m),
                  .direction = ls_doubles((size_t)m),
                  .old_theta = ls_doubles((size_t)m)};
  ls_secants secants = ls_new_secants(m);
  const ls_status status = take_score(&self);
  const double first_loss = fabs(point->loss);
  for (int step = 0; status == LS_OK && step < problem->max_steps; step++) {
    for (int j = 0; j < m; j++) self.direction[j] = -self.score[j];
    ls_secants_before(&secants, self.direction);
    ls_root_solve(self.root, self.direction);
    ls_secants_after(&secants, self.direction);
    const double decrement = -ls_dot(self.score, self.direction, m);
    const double row_loss = ls_loss_per_row(problem, point->loss, first_loss);
    /* An exact fit has no loss to measure the decrement against. */
    const bool stuck =
        ls_max_abs(self.direction, (size_t)m) <= 1e-13 * ls_max_abs(point->theta, (size_t)m);
    if (decrement <= problem->tolerance * row_loss || (stuck && isfinite(decrement))) {
      ls_axpy(1.0, self.direction, point->theta, m);
      return LS_OK;
    }
    const double length = advance(&self, decrement);
    if (length == 0.0) break;
    ls_secants_add(&secants, self.direction, length, self.old_score, self.score);
    /* A long step says little about the curvature at its end. */
    if (decrement > row_loss) secants.seen = 0;
  }
  return status == LS_OK ? LS_NOT_CONVERGED : status;
}
