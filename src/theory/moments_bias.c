#include "theory/moments_bias.h"

/* A step changes no row's loss by more than this share of the dispersion. */
static const double STEP = 0.01;
enum { SHORTER_STEPS = 6 };

void ls_row_slopes(const ls_weighted_rows *rows, const double *v, double *out) {
  ls_predictor *predictor = rows->problem->predictor;
  const void *mark = ls_scratch_mark();
  const ls_matrix moves = ls_new_matrix(predictor->n, predictor->outputs);
  predictor->eta(predictor, rows->point.theta, moves.at);
  predictor->push(predictor, v, moves.at);
  ls_row_dots(ls_view(rows->point.l1, moves.rows, moves.cols), moves, out);
  ls_scratch_release(mark);
}

/* Q b = mean_i x_i (l2_i l1_i x_i' Q^-1 x_i - l3_i x_i' V x_i / 2) */
static void by_leverages(const ls_weighted_rows *rows, const double *l3, ls_root *root,
                         ls_moments *moments) {
  ls_predictor *predictor = rows->problem->predictor;
  const ls_index all = ls_all(predictor->m);
  const size_t n = (size_t)predictor->n;
  double *spread = ls_zeros(n);
  double *weights = ls_doubles(n);
  ls_root of_v = {.factor = moments->v_root, .form = LS_FULL_ROOT};
  if (ls_max_abs(l3, n) > 0.0) ls_leverages_by_rows(predictor, &of_v, all, spread);
  predictor->leverages(predictor, root, all, weights);
  for (size_t i = 0; i < n; i++) {
    weights[i] = rows->probability[i] *
                 (rows->point.l2[i] * rows->point.l1[i] * weights[i] - 0.5 * l3[i] * spread[i]);
  }
  predictor->pull(predictor, weights, moments->bias);
}

/* One term of Q^-1 = sum r r' and V = sum variance r r'. */
typedef struct {
  const double *r;
  double variance;
  double *slopes; /* of the rows' losses along r */
} axis;

/* Moves l1 to the probe along its expansion, so that a loss whose curvature jumps is
   taken at its own l3, and not by differences across the jump. */
static void expand_scores(const ls_point *centre, const double *l3, int n, ls_point *probe) {
  for (int i = 0; i < n; i++) {
    const double move = probe->eta[i] - centre->eta[i];
    probe->l1[i] = centre->l1[i] + move * (centre->l2[i] + 0.5 * move * l3[i]);
  }
}

/* out = mean_i (slope_i g_i' - variance g_i'' / 2), where g_i is row i's gradient
   and the primes are derivatives along the axis, by differences on five points.
   `l3` is NULL for several outputs. False if a point is outside the loss's domain. */
static bool differentiate(const ls_weighted_rows *rows, const double *l3, axis along, double step,
                          ls_point *probe, double *out) {
  static const double FIRST[] = {1.0, -8.0, 0.0, 8.0, -1.0};
  static const double SECOND[] = {-1.0, 16.0, -30.0, 16.0, -1.0};
  ls_predictor *predictor = rows->problem->predictor;
  const int m = predictor->m;
  const void *mark = ls_scratch_mark();
  double *weights = ls_doubles((size_t)predictor->n);
  double *pulled = ls_doubles((size_t)m);
  ls_fill(out, 0.0, (size_t)m);
  for (int at = 0; at < 5; at++) {
    ls_copy(rows->point.theta, probe->theta, (size_t)m);
    ls_axpy((at - 2) * step, along.r, probe->theta, m);
    ls_objective_value(rows->problem, probe);
    if (l3) expand_scores(&rows->point, l3, predictor->n, probe);
    const double bend = 0.5 * along.variance * SECOND[at] / step;
    for (int i = 0; i < predictor->n; i++)
      weights[i] = rows->probability[i] * (FIRST[at] * along.slopes[i] - bend) / (12.0 * step);
    ls_scale_rows(ls_view(probe->l1, predictor->n, predictor->outputs), weights);
    predictor->pull(predictor, probe->l1, pulled);
    ls_axpy(1.0, pulled, out, m);
  }
  ls_scratch_release(mark);
  return isfinite(ls_sum(out, (size_t)m));
}

/* Q b as a sum over the m axes, at five gradients each. */
static bool by_differences(const ls_weighted_rows *rows, const double *l3, ls_moments *moments) {
  const int m = moments->m;
  const size_t n = (size_t)rows->problem->predictor->n;
  double *slopes = ls_doubles(n);
  double *term = ls_doubles((size_t)m);
  ls_point probe = ls_new_point(rows->problem);
  const double dispersion = ls_sum(moments->variances, (size_t)m) / m;
  ls_fill(moments->bias, 0.0, (size_t)m);
  for (int k = 0; k < m && dispersion > 0.0; k++) {
    const axis along = {ls_column(moments->axes, k), moments->variances[k], slopes};
    ls_row_slopes(rows, along.r, slopes);
    double step = STEP * dispersion / fmax(ls_max_abs(slopes, n), sqrt(dispersion));
    for (int tries = 0; !differentiate(rows, l3, along, step, &probe, term); step /= 8.0) {
      if (++tries == SHORTER_STEPS) return false;
    }
    ls_axpy(1.0, term, moments->bias, m);
  }
  ls_copy(rows->point.theta, probe.theta, (size_t)m);
  ls_objective_value(rows->problem, &probe);
  return true;
}

ls_status ls_find_bias(const ls_weighted_rows *rows, ls_root *root, ls_moments *moments) {
  const ls_predictor *predictor = rows->problem->predictor;
  const void *mark = ls_scratch_mark();
  const ls_loss *loss = rows->problem->loss;
  double *l3 = predictor->outputs == 1 ? ls_doubles((size_t)predictor->n) : NULL;
  if (l3) loss->evaluate(loss, rows->point.eta, (ls_derivatives){.l3 = l3});
  bool found = true;
  if (l3 && predictor->design.at) {
    by_leverages(rows, l3, root, moments);
  } else {
    found = moments->m == 0 || by_differences(rows, l3, moments);
  }
  ls_scratch_release(mark);
  if (!found) return LS_NOT_FINITE;
  ls_root_solve(root, moments->bias);
  return LS_OK;
}
