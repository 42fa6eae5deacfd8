#include "solve/curvature_lone_rows.h"
#include "linalg/small.h"

/* A row counts as lone from this share of the edf, if the typical row has far less. */
static const double LONE = 0.9;
static const double CROWDED = 0.75;

/* The largest eigenvalue of l2_i h_i. Below LONE, their sum stands in for it. */
static double row_share(const ls_predictor *predictor, const double *l2, const double *h, int i) {
  const size_t n = (size_t)predictor->n;
  const int q = predictor->outputs;
  double sum = 0.0;
  for (int entry = 0; entry < q * q; entry++) sum += l2[i + entry * n] * h[i + entry * n];
  if (q == 1 || !(sum >= LONE)) return sum;
  const void *mark = ls_scratch_mark();
  const ls_matrix root = ls_new_matrix(q, q), a = ls_new_matrix(q, q), half = ls_new_matrix(q, q);
  ls_gather_square(l2, predictor->n, i, root);
  ls_gather_square(h, predictor->n, i, a);
  ls_small_root(root);
  ls_gemm(1.0, root, LS_PLAIN, a, LS_PLAIN, 0.0, half);
  ls_gemm(1.0, half, LS_PLAIN, root, LS_TRANSPOSED, 0.0, a);
  const double largest = ls_eigen(a, half.at) ? half.at[q - 1] : sum;
  ls_scratch_release(mark);
  return largest;
}

/* The multiple of H^-1 g_i at which the coordinate that carries most of that
   step reaches zero. +Inf if no coordinate with a kink carries much of it. */
static double distance_to_kink(const ls_curvature *curvature, const ls_point *point, int i) {
  ls_predictor *predictor = curvature->problem->predictor;
  const double *kink = curvature->problem->penalties.each[0]->kink;
  const ls_index support = curvature->active;
  const void *mark = ls_scratch_mark();
  const ls_matrix row = ls_new_matrix(1, support.count);
  double *score = ls_zeros((size_t)support.count);
  for (int k = 0; k < predictor->outputs; k++) {
    predictor->rows(predictor, (ls_span){i, 1}, k, support, NULL, row);
    ls_axpy(point->l1[i + (size_t)k * (size_t)predictor->n], row.at, score, support.count);
  }
  double *step = ls_clone(score, (size_t)support.count);
  ls_root_solve(curvature->root, step);
  double carried = 0.1 * ls_dot(score, step, support.count);
  double distance = INFINITY;
  for (int at = 0; at < support.count; at++) {
    const int j = support.at[at];
    if (kink[j] > 0.0 && step[at] * point->theta[j] < 0.0 && score[at] * step[at] > carried) {
      carried = score[at] * step[at];
      distance = -point->theta[j] / step[at];
    }
  }
  ls_scratch_release(mark);
  return distance;
}

/* Scaling h by c turns the step's multiple 1 / (1 - share) into c / (1 - c share).
   Beyond the kink the row is taken to pull as a typical row does. */
void ls_temper_lone_rows(const ls_curvature *curvature, const ls_point *point, double *h) {
  const ls_predictor *predictor = curvature->problem->predictor;
  const size_t n = (size_t)predictor->n;
  const double typical = curvature->rank / ((double)n * fmax(1, predictor->outputs - 1));
  for (int i = 0; typical < CROWDED && i < predictor->n; i++) {
    const double share = fmin(1.0, row_share(predictor, point->l2, h, i));
    if (share < LONE) continue;
    const double multiple = distance_to_kink(curvature, point, i) + typical / (1.0 - typical);
    const double c = fmin(1.0, 1.0 / (1.0 / multiple + share));
    for (int entry = 0; entry < predictor->outputs * predictor->outputs; entry++)
      h[i + entry * n] *= c;
  }
}
