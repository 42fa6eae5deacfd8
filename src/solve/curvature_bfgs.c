/* The loss's Hessian by BFGS, as Murata suggests: computed at the first point,
   and from then on only updated from the gradients that the solver meets. */
#include "solve/curvature.h"

typedef struct {
  ls_hessian_source base;
  ls_matrix estimate;                  /* both triangles */
  double *theta, *gradient, *diagonal; /* where it was last updated */
  double *step, *change, *expected;
  bool started;
} bfgs;

/* Updates correct only the directions that steps explore. In the others, the
   estimate shrinks or grows with the diagonal, which costs about a gradient. */
static void resize(bfgs *self, const double *diagonal) {
  const int m = self->estimate.cols;
  double *by = self->expected;
  for (int j = 0; j < m; j++) {
    const double ratio = diagonal[j] / self->diagonal[j];
    by[j] = ratio > 0.0 && isfinite(ratio) ? sqrt(ratio) : 1.0;
  }
  ls_scale_rows(self->estimate, by);
  for (int j = 0; j < m; j++) ls_scale(ls_column(self->estimate, j), by[j], m);
}

/* Skips a step that is all rounding, or that shows no positive curvature. */
static void update(bfgs *self) {
  const int m = self->estimate.cols;
  ls_gemv(1.0, self->estimate, LS_PLAIN, self->step, 0.0, self->expected);
  const double found = ls_dot(self->step, self->change, m);
  const double expected = ls_dot(self->step, self->expected, m);
  const bool moved = ls_max_abs(self->step, (size_t)m) > 1e-8 * ls_max_abs(self->theta, (size_t)m);
  if (!moved || !(found > 0.0 && isfinite(found)) || expected == 0.0) return;
  ls_add_outer(1.0 / found, ls_view(self->change, m, 1), LS_PLAIN, self->estimate);
  ls_add_outer(-1.0 / expected, ls_view(self->expected, m, 1), LS_PLAIN, self->estimate);
}

static void take(ls_hessian_source *base, const ls_problem *problem, const ls_point *point,
                 ls_index active, ls_matrix out) {
  bfgs *self = (bfgs *)base;
  const int m = self->estimate.cols;
  problem->predictor->pull(problem->predictor, point->l1, self->change);
  for (int j = 0; j < m; j++) {
    const double gradient = self->change[j];
    self->step[j] = point->theta[j] - self->theta[j];
    self->change[j] -= self->gradient[j];
    self->theta[j] = point->theta[j];
    self->gradient[j] = gradient;
  }
  const void *mark = ls_scratch_mark();
  double *diagonal = ls_doubles((size_t)m);
  problem->predictor->squares(problem->predictor, point->l2, diagonal);
  if (self->started) {
    resize(self, diagonal);
    update(self);
  } else {
    ls_loss_hessian(problem, point, ls_all(m), self->estimate);
  }
  ls_copy(diagonal, self->diagonal, (size_t)m);
  ls_scratch_release(mark);
  /* A point with coordinates pinned may be degenerate, and is no basis for the rest. */
  self->started = self->started || active.count == m;
  ls_mirror_upper(self->estimate);
  ls_fill_matrix(out, 0.0);
  ls_add_chosen(self->estimate, active, out);
}

ls_curvature *ls_bfgs_curvature(const ls_problem *problem) {
  const size_t m = (size_t)problem->predictor->m;
  bfgs *self = LS_NEW(bfgs);
  *self = (bfgs){.base = {take},
                 .estimate = ls_new_matrix((int)m, (int)m),
                 .theta = ls_zeros(m),
                 .gradient = ls_zeros(m),
                 .diagonal = ls_zeros(m),
                 .step = ls_doubles(m),
                 .change = ls_doubles(m),
                 .expected = ls_doubles(m)};
  ls_curvature *curvature = ls_dense_curvature_from(problem, &self->base);
  curvature->name = "bfgs";
  curvature->refresh_cost = 0;
  return curvature;
}
