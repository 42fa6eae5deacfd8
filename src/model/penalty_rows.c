#include "model/penalty_rows.h"

double ls_penalty_scores(const ls_problem *problem, const ls_point *point, ls_span rows,
                         ls_matrix out) {
  const void *mark = ls_scratch_mark();
  const ls_matrix own = ls_new_matrix(out.rows, out.cols);
  double curvature = 0.0;
  ls_fill_matrix(out, 0.0);
  for (int a = 0; a < problem->penalties.count; a++) {
    ls_penalty *penalty = problem->penalties.each[a];
    if (penalty->rows == NULL || point->lambda[a] == 0.0) continue;
    curvature += point->lambda[a] * penalty->rows->influence(penalty, point->theta, rows, own);
    ls_scale_rows(own, penalty->rows->share + rows.first);
    for (int j = 0; j < out.cols; j++)
      ls_axpy(point->lambda[a], ls_column(own, j), ls_column(out, j), out.rows);
  }
  ls_scratch_release(mark);
  return curvature;
}
