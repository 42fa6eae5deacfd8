/* Cox's partial likelihood is no sum over rows. But a row's probability multiplies
   its weight, and derivatives in that weight stand for its gradient g_i and its
   Hessian. With Q^-1 = sum r r',

     Q b = sum over r of (the Hessian's derivative as the probabilities are tilted
                          by g_i' r and theta moves by -Q^-1 G r / 2) r.

   Second derivatives in one weight have mean zero if hazards are proportional, and
   are left out: in a sample they are all noise. */
#include "model/loss_cox.h"
#include "theory/moments_bias.h"

/* No weight changes by more than this share, and no eta by more than this. */
static const double STEP = 1e-4;

/* The loss with each weight times its probability, evaluated at eta. */
static const ls_cox *weighed_loss(const ls_weighted_rows *rows, const double *probability,
                                  const double *eta) {
  const ls_cox *cox = rows->problem->loss->cox;
  ls_loss base = cox->base;
  double *w = ls_clone(base.w, (size_t)base.n);
  ls_scale_rows(ls_view(w, base.n, 1), probability);
  base.w = w;
  const ls_loss *loss = ls_cox_loss(base, cox->sets.stays);
  loss->evaluate(loss, eta, (ls_derivatives){.l2 = ls_doubles((size_t)base.n)});
  return loss->cox;
}

static void find_q(const ls_weighted_rows *rows, ls_matrix out) {
  const void *mark = ls_scratch_mark();
  const ls_cox *cox = weighed_loss(rows, rows->probability, rows->point.eta);
  ls_problem weighed = *rows->problem;
  weighed.loss = (ls_loss *)&cox->base;
  ls_loss_hessian(&weighed, &(ls_point){.l2 = cox->at.l2}, ls_all(out.cols), out);
  ls_mirror_upper(out);
  ls_scratch_release(mark);
}

/* out = g_i' v, for each column of v. */
static void find_slopes(const ls_weighted_rows *rows, ls_matrix v, ls_matrix out) {
  ls_predictor *predictor = rows->problem->predictor;
  const void *mark = ls_scratch_mark();
  const ls_cox *cox = weighed_loss(rows, rows->probability, rows->point.eta);
  double *move = ls_doubles((size_t)out.rows);
  double *means = ls_doubles((size_t)out.rows);
  for (int j = 0; j < v.cols; j++) {
    double *slopes = ls_column(out, j);
    ls_allow_interrupt();
    predictor->push(predictor, ls_column(v, j), move);
    ls_cox_times(cox, move, means, slopes);
    ls_cox_scores(cox, move, means, slopes);
    for (int i = 0; i < out.rows; i++) slopes[i] /= rows->probability[i];
  }
  ls_scratch_release(mark);
}

static void row_slopes(const ls_weighted_rows *rows, const double *v, double *out) {
  const ls_predictor *predictor = rows->problem->predictor;
  find_slopes(rows, ls_view((double *)v, predictor->m, 1), ls_view(out, predictor->n, 1));
}

static void find_g(const ls_weighted_rows *rows, ls_matrix out) {
  const void *mark = ls_scratch_mark();
  const ls_matrix scores = ls_new_matrix(rows->problem->predictor->n, out.cols);
  double *roots = ls_doubles((size_t)scores.rows);
  find_slopes(rows, ls_new_identity(out.cols), scores);
  for (int i = 0; i < scores.rows; i++) roots[i] = sqrt(rows->probability[i]);
  ls_scale_rows(scores, roots);
  ls_fill_matrix(out, 0.0);
  ls_add_long_outer(1.0, scores, LS_TRANSPOSED, out);
  ls_mirror_upper(out);
  ls_scratch_release(mark);
}

/* out += the derivative of A x as the probabilities tilt and eta moves. */
static void add_derivative(const ls_weighted_rows *rows, const double *x, const double *tilt,
                           const double *move, double *out) {
  const size_t n = (size_t)rows->problem->predictor->n;
  const double size = fmax(ls_max_abs(tilt, n), ls_max_abs(move, n));
  const void *mark = ls_scratch_mark();
  double *probability = ls_doubles(n);
  double *eta = ls_doubles(n);
  double *means = ls_doubles(n);
  double *product = ls_doubles(n);
  for (int sign = -1; sign <= 1 && size > 0.0; sign += 2) {
    const double step = sign * STEP / size;
    for (size_t i = 0; i < n; i++) {
      probability[i] = rows->probability[i] * (1.0 + step * tilt[i]);
      eta[i] = rows->point.eta[i] + step * move[i];
    }
    ls_cox_times(weighed_loss(rows, probability, eta), x, means, product);
    ls_axpy(0.5 / step, product, out, (int)n);
  }
  ls_scratch_release(mark);
}

static ls_status find_bias(const ls_weighted_rows *rows, ls_root *root, ls_moments *moments) {
  ls_predictor *predictor = rows->problem->predictor;
  const void *mark = ls_scratch_mark();
  const ls_matrix axes = ls_new_identity(moments->m);
  const ls_matrix tilts = ls_new_matrix(predictor->n, moments->m);
  double *shift = ls_doubles((size_t)moments->m);
  double *x = ls_doubles((size_t)predictor->n);
  double *move = ls_doubles((size_t)predictor->n);
  double *sum = ls_zeros((size_t)predictor->n);
  ls_root_whiten(root, axes);
  find_slopes(rows, axes, tilts);
  for (int k = 0; k < moments->m; k++) {
    ls_allow_interrupt();
    ls_gemv(-0.5, moments->g, LS_PLAIN, ls_column(axes, k), 0.0, shift);
    ls_root_solve(root, shift);
    predictor->push(predictor, shift, move);
    predictor->push(predictor, ls_column(axes, k), x);
    add_derivative(rows, x, ls_column(tilts, k), move, sum);
  }
  predictor->pull(predictor, sum, moments->bias);
  ls_root_solve(root, moments->bias);
  ls_scratch_release(mark);
  return isfinite(ls_sum(moments->bias, (size_t)moments->m)) ? LS_OK : LS_NOT_FINITE;
}

const ls_row_moments ls_cox_moments = {find_q, find_g, row_slopes, find_bias};
