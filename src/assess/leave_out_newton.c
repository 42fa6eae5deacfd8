/* theta + (H - H_i)^-1 g_i, with the row's loss evaluated there. For a linear
   predictor this is the step that assess/leave_out_rows.c takes in eta. */
#include "assess/leave_out.h"
#include "model/predictor_opaque.h"

/* A row whose g' H^-1 g is below this share of the mean is fitted exactly. */
static const double FITTED = 1e-14;

typedef struct {
  ls_index active;
  ls_matrix inverse; /* of H */
  ls_matrix hessian, system;
  double *gradient, *step;
} workspace;

static void read_row(const workspace *work, const ls_problem *problem, int i) {
  const ls_index active = work->active;
  const ls_matrix gradients = ls_opaque_derivatives(problem->predictor, 1);
  const ls_matrix hessians = ls_opaque_derivatives(problem->predictor, 2);
  const double w = problem->units.share[i] * problem->loss->w[i];
  for (int k = 0; k < active.count; k++) {
    const ls_matrix slice = ls_columns(hessians, active.at[k] * gradients.cols, gradients.cols);
    work->gradient[k] = w * ls_column(gradients, active.at[k])[i];
    for (int j = 0; j < active.count; j++)
      ls_column(work->hessian, k)[j] = w * ls_column(slice, active.at[j])[i];
  }
}

/* Sets up (I - H^-1 H_i) step = H^-1 g_i, and returns the row's leverage. */
static double pose_step(const workspace *work) {
  double hat = 0.0;
  ls_gemv(1.0, work->inverse, LS_PLAIN, work->gradient, 0.0, work->step);
  ls_gemm(-1.0, work->inverse, LS_PLAIN, work->hessian, LS_PLAIN, 0.0, work->system);
  for (int j = 0; j < work->active.count; j++) hat -= ls_column(work->system, j)[j]++;
  return hat;
}

/* False if the other rows leave no minimum to step towards. */
static bool take_step(const workspace *work, double *theta) {
  const int count = work->active.count;
  if (!ls_lu_solve(work->system, ls_view(work->step, count, 1))) return false;
  for (int j = 0; j < count; j++) theta[work->active.at[j]] += work->step[j];
  return ls_dot(work->gradient, work->step, count) >= 0.0;
}

static void assess(ls_leave_out *self, ls_curvature *curvature, const ls_point *point) {
  const ls_problem *problem = curvature->problem;
  const int n = problem->predictor->n;
  const int count = curvature->active.count;
  const void *mark = ls_scratch_mark();
  const workspace work = {curvature->active,           ls_new_matrix(count, count),
                          ls_new_matrix(count, count), ls_new_matrix(count, count),
                          ls_doubles((size_t)count),   ls_doubles((size_t)count)};
  const ls_matrix thetas = ls_new_matrix(problem->predictor->m, n);
  double *pulls = ls_doubles((size_t)n);
  bool *stepped = ls_alloc((size_t)n, sizeof(bool));
  ls_root_inverse(curvature->root, work.inverse);
  for (int i = 0; i < n; i++) {
    ls_allow_interrupt();
    read_row(&work, problem, i);
    self->hat[i] = pose_step(&work) / problem->units.share[i];
    pulls[i] = ls_dot(work.gradient, work.step, count) / problem->units.share[i];
    ls_copy(point->theta, ls_column(thetas, i), (size_t)thetas.rows);
    stepped[i] = take_step(&work, ls_column(thetas, i));
    if (!stepped[i]) ls_copy(point->theta, ls_column(thetas, i), (size_t)thetas.rows);
  }
  self->trace = ls_sum(pulls, (size_t)n);
  self->edf = ls_sum(self->hat, (size_t)n);
  const ls_opaque_source source = ls_opaque_source_of(problem->predictor);
  source.apart(source.host, thetas, self->eta);
  for (int i = 0; i < n; i++) {
    if (!stepped[i] && pulls[i] > FITTED * self->trace / n) self->eta[i] = NAN;
  }
  ls_scratch_release(mark);
}

ls_leave_out *ls_leave_out_newton(const ls_problem *problem) {
  ls_leave_out *self = LS_NEW(ls_leave_out);
  *self = ls_new_leave_out(problem, assess);
  return self;
}
