/* Moments over rows, for any predictor and any number of outputs. */
#include "model/penalty_rows.h"
#include "theory/moments_bias.h"

typedef struct {
  ls_moments base;
  ls_weighted_rows rows;
  const ls_row_moments *find;
} population;

/* Each of the `count` columns of `values` times the rows' probabilities. */
static double *weigh(const ls_weighted_rows *rows, const double *values, int count) {
  const int n = rows->problem->predictor->n;
  double *weighed = ls_clone(values, (size_t)n * (size_t)count);
  ls_scale_rows(ls_view(weighed, n, count), rows->probability);
  return weighed;
}

static void find_q(const ls_weighted_rows *rows, ls_matrix out) {
  const ls_predictor *predictor = rows->problem->predictor;
  const void *mark = ls_scratch_mark();
  ls_point weighed = rows->point;
  weighed.l1 = weigh(rows, rows->point.l1, predictor->outputs);
  weighed.l2 = weigh(rows, rows->point.l2, predictor->outputs * predictor->outputs);
  ls_loss_hessian(rows->problem, &weighed, ls_all(predictor->m), out);
  ls_mirror_upper(out);
  ls_scratch_release(mark);
}

static void find_g(const ls_weighted_rows *rows, ls_matrix out) {
  ls_predictor *predictor = rows->problem->predictor;
  const int k = predictor->outputs;
  const void *mark = ls_scratch_mark();
  const ls_matrix l1 = ls_view(weigh(rows, rows->point.l1, k), predictor->n, k);
  const ls_matrix products = ls_new_matrix(predictor->n, k * k);
  for (int a = 0; a < k; a++) {
    ls_copy_matrix(ls_view(rows->point.l1, predictor->n, k), ls_columns(products, a * k, k));
    ls_scale_rows(ls_columns(products, a * k, k), ls_column(l1, a));
  }
  ls_fill_matrix(out, 0.0);
  predictor->add_gram(predictor, products.at, ls_all(predictor->m), out);
  ls_mirror_upper(out);
  ls_scratch_release(mark);
}

const ls_row_moments ls_summed_moments = {find_q, find_g, ls_row_slopes, ls_find_bias};

static bool find_axes(ls_moments *self, ls_root *root) {
  self->axes = ls_new_matrix(self->m, self->m);
  self->variances = ls_doubles((size_t)self->m);
  ls_copy_matrix(self->g, self->axes);
  ls_root_whiten_form(root, self->axes);
  if (!ls_eigen(self->axes, self->variances)) return false;
  ls_root_color(root, self->axes);
  return true;
}

/* Through its root, since the product Q^-1 G Q^-1 loses the digits of Q^-1 twice. */
static void find_sandwich(ls_moments *self, ls_root *root) {
  self->q_inverse = ls_new_matrix(self->m, self->m);
  ls_root_inverse(root, self->q_inverse);
  self->noise = root->noise;
  self->v_root = ls_clone_matrix(self->axes);
  for (int j = 0; j < self->m; j++)
    ls_scale(ls_column(self->v_root, j), sqrt(fmax(self->variances[j], 0.0)), self->m);
  self->v = ls_zero_matrix(self->m, self->m);
  ls_add_outer(1.0, self->v_root, LS_PLAIN, self->v);
  ls_mirror_upper(self->v);
}

/* C', the mean of the penalty's row gradient times the loss's. */
static ls_matrix mean_cross(ls_penalty *penalty, ls_predictor *predictor, const ls_point *point) {
  const int m = predictor->m;
  const int size = ls_block_rows(m);
  const ls_matrix cross = ls_zero_matrix(m, m);
  for (int first = 0; first < predictor->n; first += size) {
    const ls_span rows = ls_block(first, size, predictor->n);
    const void *mark = ls_scratch_mark();
    const ls_matrix own = ls_new_matrix(rows.count, m);
    const ls_matrix scores = ls_new_matrix(rows.count, m);
    penalty->rows->influence(penalty, point->theta, rows, own);
    ls_scale_rows(own, penalty->rows->share + first);
    predictor->rows(predictor, rows, 0, ls_all(m), point->l1 + first, scores);
    ls_gemm(1.0, own, LS_TRANSPOSED, scores, LS_PLAIN, 1.0, cross);
    ls_scratch_release(mark);
  }
  return cross;
}

/* Moves the penalties to the population, and fills in `shared` and `coupling`. Needs Q^-1. */
static void find_shared_noise(ls_moments *moments, const ls_problem *problem, const ls_point *point,
                              const double *probability) {
  const int count = problem->penalties.count;
  moments->penalties.each = ls_alloc((size_t)count, sizeof(ls_penalty *));
  moments->coupling = ls_alloc((size_t)count, sizeof(ls_matrix));
  for (int a = 0; a < count; a++) {
    ls_penalty *penalty = problem->penalties.each[a];
    if (penalty->rows) {
      penalty = penalty->rows->in_population(penalty, probability);
      const ls_matrix coupling = moments->coupling[a] = ls_new_matrix(moments->m, moments->m);
      ls_gemm(1.0, mean_cross(penalty, problem->predictor, point), LS_PLAIN, moments->q_inverse,
              LS_PLAIN, 0.0, coupling);
      for (int j = 0; j < moments->m; j++) moments->shared[a] += ls_column(coupling, j)[j];
    }
    moments->penalties.each[a] = penalty;
  }
}

ls_status ls_invert_moments(ls_moments *self, ls_root *root) {
  ls_copy_matrix(self->q, ls_root_reset(root, self->m));
  const ls_status status = ls_root_factor(root);
  if (status != LS_OK) return status;
  if (!find_axes(self, root)) return LS_NOT_FINITE;
  find_sandwich(self, root);
  return LS_OK;
}

/* To first order it moves by -epsilon Q^-1 G u, so no refit is needed. */
double *ls_tilted_optimum(const ls_moments *self, const double *u, double epsilon) {
  double *theta = ls_clone(self->theta, (size_t)self->m);
  double *pushed = ls_doubles((size_t)self->m);
  ls_gemv(1.0, self->g, LS_PLAIN, u, 0.0, pushed);
  ls_gemv(-epsilon, self->q_inverse, LS_PLAIN, pushed, 1.0, theta);
  return theta;
}

static ls_status tilt(const ls_moments *base, const double *u, double epsilon, ls_moments **out) {
  const ls_weighted_rows *rows = &((const population *)base)->rows;
  const ls_row_moments *find = ((const population *)base)->find;
  const ls_predictor *predictor = rows->problem->predictor;
  double *probability = ls_doubles((size_t)predictor->n);
  find->slopes(rows, u, probability);
  for (int i = 0; i < predictor->n; i++)
    probability[i] = rows->probability[i] * (1.0 + epsilon * probability[i]);
  return ls_population_moments(rows->problem, find, ls_tilted_optimum(base, u, epsilon),
                               probability, out);
}

ls_status ls_population_moments(const ls_problem *problem, const ls_row_moments *find,
                                const double *theta, const double *probability, ls_moments **out) {
  const int m = problem->predictor->m;
  population *self = LS_NEW(population);
  self->rows = (ls_weighted_rows){problem, probability, ls_new_point(problem)};
  self->find = find;
  self->base = (ls_moments){.m = m,
                            .penalties = problem->penalties,
                            .theta = self->rows.point.theta,
                            .q = ls_new_matrix(m, m),
                            .g = ls_new_matrix(m, m),
                            .bias = ls_doubles((size_t)m),
                            .shared = ls_zeros((size_t)problem->penalties.count),
                            .tilt = tilt};
  *out = &self->base;
  ls_copy(theta, self->rows.point.theta, (size_t)m);
  ls_objective_value(problem, &self->rows.point);
  find->q(&self->rows, self->base.q);
  find->g(&self->rows, self->base.g);
  ls_root *root = ls_new_root(m);
  const ls_status status = ls_invert_moments(&self->base, root);
  if (status != LS_OK) return status;
  find_shared_noise(&self->base, problem, &self->rows.point, probability);
  return find->bias(&self->rows, root, &self->base);
}
