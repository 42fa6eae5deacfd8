#include "theory/moments_parts.h"
#include "theory/moments_bias.h"

typedef struct {
  ls_moments base;
  ls_moment_source source;
} of_parts;

static ls_status tilt_parts(const ls_moments *base, const double *u, double epsilon,
                            ls_moments **out) {
  double *tilt = ls_clone(u, (size_t)base->m);
  ls_scale(tilt, epsilon, base->m);
  return ls_moments_of_parts(((const of_parts *)base)->source, base->penalties, base->m,
                             ls_tilted_optimum(base, u, epsilon), tilt, out);
}

static ls_moments view_moments(ls_matrix sums) {
  const int m = sums.rows;
  return (ls_moments){.m = m,
                      .q = ls_columns(sums, 0, m),
                      .g = ls_columns(sums, m, m),
                      .bias = ls_column(sums, 2 * m)};
}

ls_status ls_moments_of_parts(ls_moment_source source, ls_penalties penalties, int m,
                              const double *theta, const double *tilt, ls_moments **out) {
  const ls_matrix sums = ls_new_matrix(m, 2 * m + 1);
  of_parts *self = LS_NEW(of_parts);
  *self = (of_parts){view_moments(sums), source};
  self->base.penalties = penalties;
  self->base.theta = ls_clone(theta, (size_t)m);
  self->base.shared = ls_zeros((size_t)penalties.count);
  self->base.tilt = tilt_parts;
  *out = &self->base;
  source.take(source.context, theta, tilt ? tilt : ls_zeros((size_t)m), sums);
  const ls_status status = ls_invert_moments(&self->base, ls_new_root(m));
  return status != LS_OK || isfinite(ls_sum(self->base.bias, (size_t)m)) ? status : LS_NOT_FINITE;
}

void ls_part_moments(const ls_problem *problem, const double *theta, const double *tilt,
                     const double *probability, ls_matrix whole, ls_matrix out) {
  const int n = problem->predictor->n, m = problem->predictor->m;
  double *tilted = ls_doubles((size_t)n);
  ls_weighted_rows rows = {problem, tilted, ls_new_point(problem)};
  ls_objective_value(problem, &rows.point);
  ls_row_slopes(&rows, tilt, tilted);
  for (int i = 0; i < n; i++) tilted[i] = probability[i] * (1.0 + tilted[i]);
  ls_copy(theta, rows.point.theta, (size_t)m);
  ls_objective_value(problem, &rows.point);
  ls_moments own = view_moments(out);
  if (whole.at == NULL) {
    ls_summed_moments.q(&rows, own.q);
    ls_summed_moments.g(&rows, own.g);
    return;
  }
  ls_moments all = view_moments(whole);
  ls_root *root = ls_new_root(m);
  all.bias = own.bias;
  if (ls_invert_moments(&all, root) != LS_OK || ls_find_bias(&rows, root, &all) != LS_OK)
    ls_fill(own.bias, NAN, (size_t)m);
}
