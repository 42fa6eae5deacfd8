/* Leaving a row out of all tasks at once, one axis of the tasks at a time. */
#include "assess/leave_out.h"
#include "solve/curvature_tasks.h"

/* How far eta moves, for each unit of l1, when a row is left out. */
static double eta_rate(double h, double weight, double share) {
  const double slack = 1.0 - share * weight * h;
  return slack > LS_CANCELLED ? share * h / slack : NAN;
}

/* Every direction has the intercept's leverage; the axes have their own too. */
static void assess(ls_leave_out *out, ls_curvature *curvature, const ls_point *point) {
  const ls_task_curvature *self = (const ls_task_curvature *)curvature;
  const ls_matrix by_axis = ls_task_axis_leverages(curvature);
  const ls_loss *loss = curvature->problem->loss;
  const ls_matrix axes = self->tasks->axes;
  const double *share = curvature->problem->units.share;
  const int n = by_axis.rows;
  const double mean = ls_task_mean_leverage(self, 0);
  const void *mark = ls_scratch_mark();
  const ls_matrix pulls = ls_new_matrix(n, self->has_slopes ? axes.cols : 0);
  curvature->leverages(curvature, point, out->hat);
  out->trace = mean * ls_weighted_squares(point->l1, share, loss->n, 0.0);
  for (int i = 0; i < loss->n; i++) {
    out->hat[i] *= loss->w[i];
    out->eta[i] = point->eta[i] + point->l1[i] * eta_rate(mean, loss->w[i], share[i]);
  }
  ls_gemm(1.0, ls_view(point->l1, n, axes.rows), LS_PLAIN, axes, LS_PLAIN, 0.0, pulls);
  for (int c = 0; c < pulls.cols; c++) {
    const double *h = ls_column(by_axis, c);
    double *pull = ls_column(pulls, c);
    for (int i = 0; i < n; i++) {
      out->trace += share[i] * pull[i] * pull[i] * h[i];
      pull[i] *= eta_rate(mean + h[i], loss->w[i], share[i]) - eta_rate(mean, loss->w[i], share[i]);
    }
  }
  ls_gemm(1.0, pulls, LS_PLAIN, axes, LS_TRANSPOSED, 1.0, ls_view(out->eta, n, axes.rows));
  out->edf = ls_sum(out->hat, (size_t)loss->n);
  ls_scratch_release(mark);
}

ls_leave_out *ls_leave_out_task_rows(const ls_problem *problem) {
  ls_leave_out *self = LS_NEW(ls_leave_out);
  *self = ls_new_leave_out(problem, assess);
  return self;
}
