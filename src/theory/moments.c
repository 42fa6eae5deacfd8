/* Products with the moments, and the moments of normal means. */
#include "theory/moments.h"

static bool is_spherical(const ls_moments *self) { return self->v.at == NULL; }

static void multiply(ls_matrix by, double or_scalar, ls_matrix x, ls_matrix out) {
  if (by.at) {
    ls_gemm(1.0, by, LS_PLAIN, x, LS_PLAIN, 0.0, out);
    return;
  }
  ls_copy_matrix(x, out);
  for (int j = 0; j < out.cols; j++) ls_scale(ls_column(out, j), or_scalar, out.rows);
}

void ls_moments_solve(const ls_moments *self, ls_matrix x, ls_matrix out) {
  multiply(self->q_inverse, 1.0, x, out);
}

void ls_moments_covary(const ls_moments *self, ls_matrix x, ls_matrix out) {
  multiply(self->v, self->variance, x, out);
}

double ls_moments_trace(const ls_moments *self, ls_penalty *penalty) {
  if (!is_spherical(self)) return ls_penalty_trace(penalty, self->theta, self->v);
  double *diagonal = ls_doubles((size_t)self->m);
  ls_penalty_diagonal(penalty, self->theta, diagonal);
  return self->variance * ls_sum(diagonal, (size_t)self->m);
}

/* Tilting a normal distribution only moves its mean. */
static ls_status tilt_means(const ls_moments *self, const double *u, double epsilon,
                            ls_moments **out) {
  *out = ls_normal_means_moments(self->m, self->theta, self->variance, self->penalties);
  ls_axpy(-epsilon * self->variance, u, (*out)->theta, self->m);
  return LS_OK;
}

ls_moments *ls_normal_means_moments(int m, const double *theta, double variance,
                                    ls_penalties penalties) {
  ls_moments *self = LS_NEW(ls_moments);
  *self = (ls_moments){.m = m,
                       .penalties = penalties,
                       .theta = ls_clone(theta, (size_t)m),
                       .variance = variance,
                       .bias = ls_zeros((size_t)m),
                       .shared = ls_zeros((size_t)penalties.count),
                       .tilt = tilt_means};
  return self;
}
