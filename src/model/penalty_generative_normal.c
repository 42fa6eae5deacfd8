/* With T the feature's covariance over both classes, q = pi (1 - pi) and
   z = sqrt(1 + 4 t):

     phi = pi theta' mean + G(q theta' T theta),  G(t) = (z - 1 - log((1 + z) / 2)) / 2 */
#include "model/penalty_generative.h"

typedef struct {
  ls_feature base;
  ls_matrix x, total;
  ls_feature_vectors vectors;
  double *mean;
  const double *theta;
  double *pushed;          /* T theta */
  double center, variance; /* of theta' x */
  double prior;
  double by_variance; /* 2 q^2 G'', how the row curvature changes with the variance */
  double cross;       /* phi's derivative in pi and the variance */
} normal;

static void place(ls_feature *base, const double *theta) {
  normal *self = (normal *)base;
  self->theta = theta;
  ls_gemv(1.0, self->total, LS_PLAIN, theta, 0.0, self->pushed);
  self->center = ls_dot(theta, self->mean, self->x.cols);
  self->variance = fmax(ls_dot(theta, self->pushed, self->x.cols), 0.0);
}

static ls_profile profile(ls_feature *base, ls_chance prior) {
  normal *self = (normal *)base;
  const double q = prior.p * prior.rest;
  const double t = q * self->variance;
  const double t_slope = (prior.rest - prior.p) * self->variance;
  const double z = sqrt(1.0 + 4.0 * t);
  const double g1 = 1.0 / (1.0 + z);
  const double g2 = -2.0 * g1 * g1 / z;
  const double half_rise = 2.0 * t * g1; /* (z - 1) / 2 */
  self->prior = prior.p;
  base->row_curvature = 2.0 * q * g1;
  self->by_variance = 2.0 * q * q * g2;
  self->cross = (prior.rest - prior.p) * (g1 + t * g2);
  for (int j = 0; j < self->x.cols; j++) {
    self->vectors.expected[j] = prior.p * self->mean[j] + base->row_curvature * self->pushed[j];
    self->vectors.drift[j] = self->mean[j] + 2.0 * self->cross * self->pushed[j];
  }
  return (ls_profile){prior.p * self->center + half_rise - 0.5 * log1p(half_rise),
                      self->center + g1 * t_slope,
                      g2 * t_slope * t_slope - 2.0 * g1 * self->variance};
}

static void add_hessian(const ls_feature *base, double strength, ls_matrix out) {
  const normal *self = (const normal *)base;
  ls_add_upper(strength * base->row_curvature, self->total, out);
  ls_add_outer(2.0 * strength * self->by_variance, ls_view(self->pushed, out.rows, 1), LS_PLAIN,
               out);
}

static void influence(const ls_feature *base, ls_span rows, ls_matrix out, double *slopes) {
  const normal *self = (const normal *)base;
  const ls_matrix x = ls_rows(self->x, rows);
  const void *mark = ls_scratch_mark();
  double *score = ls_doubles((size_t)rows.count);
  double *excess = ls_doubles((size_t)rows.count);
  ls_gemv(1.0, x, LS_PLAIN, self->theta, 0.0, score);
  for (int i = 0; i < rows.count; i++) {
    score[i] -= self->center;
    excess[i] = score[i] * score[i] - self->variance;
    slopes[i] += score[i] + self->cross * excess[i];
  }
  for (int j = 0; j < x.cols; j++) {
    const double *from = ls_column(x, j);
    double *to = ls_column(out, j);
    for (int i = 0; i < rows.count; i++) {
      to[i] = (from[i] - self->mean[j]) * (self->prior + base->row_curvature * score[i]) +
              self->pushed[j] * (self->by_variance * excess[i] - base->row_curvature);
    }
  }
  ls_scratch_release(mark);
}

static void take_moments(normal *self, ls_sample sample) {
  ls_predictor *columns = ls_linear_predictor(sample.x);
  double *in_class = ls_doubles((size_t)sample.x.rows);
  for (int i = 0; i < sample.x.rows; i++) in_class[i] = sample.share[i] * sample.y[i];
  columns->pull(columns, in_class, self->vectors.observed);
  columns->pull(columns, sample.share, self->mean);
  ls_fill_matrix(self->total, 0.0);
  columns->add_gram(columns, sample.share, ls_all(sample.x.cols), self->total);
  ls_add_outer(-1.0, ls_view(self->mean, sample.x.cols, 1), LS_PLAIN, self->total);
  ls_mirror_upper(self->total);
}

/* Fisher's direction, as T^-1 u / (q - u' T^-1 u) with u = cov(y, x). */
static void find_best(const normal *self, ls_chance prior) {
  const int width = self->x.cols;
  double *best = self->vectors.best;
  double *covariance = ls_clone(self->vectors.observed, (size_t)width);
  ls_axpy(-prior.p, self->mean, covariance, width);
  ls_root *root = ls_new_root(width);
  ls_copy_matrix(self->total, ls_root_reset(root, width));
  ls_root_factor(root);
  ls_copy(covariance, best, (size_t)width);
  ls_root_solve(root, best);
  ls_scale(best, 1.0 / (prior.p * prior.rest - ls_dot(covariance, best, width)), width);
}

ls_feature *ls_normal_feature(ls_sample sample, ls_feature_vectors vectors) {
  const int width = sample.x.cols;
  normal *self = LS_NEW(normal);
  *self = (normal){.base = {place, profile, add_hessian, influence, 0.0},
                   .x = sample.x,
                   .total = ls_new_matrix(width, width),
                   .vectors = vectors,
                   .mean = ls_doubles((size_t)width),
                   .pushed = ls_doubles((size_t)width)};
  const void *mark = ls_scratch_mark();
  take_moments(self, sample);
  find_best(self, sample.prior);
  ls_scratch_release(mark);
  return &self->base;
}
