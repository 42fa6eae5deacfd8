/* H for Cox's loss on a wide design, whose weights A couple the rows.

   With the kernel of solve/row_kernel.h as G G', the design Y = [X_F, G] under a unit ridge on G
   has the same J H^-1 J' as the problem itself, and little more than a column for each row. */
#include "model/loss_cox.h"
#include "solve/row_kernel.h"

#include <float.h>

typedef struct {
  ls_curvature base;
  ls_row_kernel kernel;
  /* Its loss is a copy, which stays where H was factored while the solver moves on. */
  ls_problem narrow;
  ls_curvature reduced;
  int room; /* for columns of Y */
  ls_matrix y;
} reduced;

static void make_room(reduced *self, int columns) {
  if (self->y.at == NULL || columns > self->room) {
    self->room = columns;
    self->y = ls_new_matrix(self->kernel.x->n, columns);
    self->reduced.root = ls_new_root(columns);
    self->reduced.active = ls_all(columns);
  }
  self->y.cols = self->reduced.active.count = columns;
  self->narrow.predictor = ls_linear_predictor(self->y);
}

/* A kernel is singular, so its diagonal is raised by its own rounding. */
static bool build_design(reduced *self) {
  const ls_row_kernel *kernel = &self->kernel;
  const int n = kernel->x->n, free = kernel->free.count;
  double largest = 0.0;
  for (int i = 0; i < n; i++) largest = fmax(largest, ls_column(kernel->matrix, i)[i]);
  make_room(self, free + (largest > 0.0 ? n : 0));
  kernel->x->rows(kernel->x, (ls_span){0, n}, 0, kernel->free, NULL, ls_columns(self->y, 0, free));
  if (self->y.cols == free) return true;
  const ls_matrix g = ls_columns(self->y, free, n);
  ls_fill_matrix(g, 0.0);
  ls_add_upper(1.0, kernel->matrix, g);
  for (int i = 0; i < n; i++) ls_column(g, i)[i] += 4.0 * n * DBL_EPSILON * largest;
  const bool factored = ls_cholesky(g);
  ls_transpose(g);
  return factored;
}

static ls_status factor(ls_curvature *base, const ls_point *point, const double *lambda,
                        bool refresh) {
  (void)refresh;
  reduced *self = (reduced *)base;
  const ls_row_kernel *kernel = &self->kernel;
  const bool is_built = ls_kernel_is_current(kernel, lambda, base->active);
  if (!ls_kernel_update(&self->kernel, point, lambda, &base->active)) return LS_INDEFINITE;
  if (!is_built && !build_design(self)) return LS_NOT_FINITE;
  const void *mark = ls_scratch_mark();
  ls_root *root = self->reduced.root;
  const ls_matrix h = ls_root_reset(root, self->y.cols);
  const ls_loss *loss = self->narrow.loss;
  const ls_point here = {.l2 = ls_doubles((size_t)loss->n)};
  loss->evaluate(loss, point->eta, (ls_derivatives){.l2 = here.l2});
  ls_loss_hessian(&self->narrow, &here, self->reduced.active, h);
  for (int j = 0; j < h.cols; j++)
    ls_column(h, j)[j] += j < kernel->free.count ? kernel->d[kernel->free.at[j]] : 1.0;
  ls_scratch_release(mark);
  const ls_status status = ls_root_factor(root);
  base->log_det = kernel->log_det + root->log_det;
  base->rank = base->active.count - h.cols + root->rank;
  base->noise = kernel->damped ? 1.0 : 0.0;
  return status;
}

/* With t = X_P D^-1 v_P, eta moves by t + Y c, where c solves the narrow problem for
   (v_F, 0) - Y'A t. Then z_F = c_F, and z_P = D^-1 (v_P - X_P' A (t + Y c)). */
static void solve(ls_curvature *base, double *v) {
  const reduced *self = (const reduced *)base;
  const ls_cox *cox = self->narrow.loss->cox;
  const void *mark = ls_scratch_mark();
  const size_t n = (size_t)self->y.rows;
  double *t = ls_doubles(n), *weighted = ls_doubles(n), *means = ls_doubles(n);
  double *c = ls_zeros((size_t)self->y.cols);
  ls_kernel_enter(&self->kernel, v, t, c);
  ls_cox_times(cox, t, means, weighted);
  ls_gemv(-1.0, self->y, LS_TRANSPOSED, weighted, 1.0, c);
  ls_root_solve(self->reduced.root, c);
  ls_gemv(1.0, self->y, LS_PLAIN, c, 1.0, t);
  ls_cox_times(cox, t, means, weighted);
  ls_kernel_leave(&self->kernel, weighted, c, v);
  ls_scratch_release(mark);
}

static const double *leverages(ls_curvature *base, const ls_point *point, double *h) {
  (void)point;
  ls_predictor *y = base->reduced->problem->predictor;
  y->leverages(y, base->reduced->root, base->reduced->active, h);
  return NULL;
}

ls_curvature *ls_reduced_curvature(const ls_problem *problem) {
  reduced *self = LS_NEW(reduced);
  *self = (reduced){.base = {.problem = problem,
                             .name = "reduced",
                             .factor = factor,
                             .solve = solve,
                             .leverages = leverages,
                             .active = ls_all(problem->predictor->m),
                             .reduced = &self->reduced,
                             .never_lags = true,
                             .refresh_cost = 5 + problem->predictor->n / 12},
                    .kernel = ls_new_row_kernel(problem),
                    .narrow = *problem,
                    .reduced = {.problem = &self->narrow}};
  self->narrow.loss = ls_cox_loss(*problem->loss, problem->loss->cox->sets.stays);
  return &self->base;
}
