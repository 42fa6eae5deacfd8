/* Corners in each coordinate by itself. */
#include "model/corners.h"

static double value(ls_penalty *self, const double *theta) {
  const ls_kink *kink = self->corners->kink;
  double sum = 0.0;
  for (int j = 0; j < self->m; j++) {
    if (theta[j] != 0.0)
      sum += fabs(theta[j]) * (kink[j].weight + 0.5 * self->diagonal[j] * fabs(theta[j]));
  }
  return sum;
}

/* At zero this takes the slope to be zero. */
static void add_gradient(ls_penalty *self, const double *theta, double strength, double *out) {
  const ls_kink *kink = self->corners->kink;
  for (int j = 0; j < self->m; j++) {
    if (theta[j] == 0.0) continue;
    out[j] += strength * (copysign(kink[j].weight, theta[j]) + self->diagonal[j] * theta[j]);
  }
}

static double rise(const ls_corners *self, const double *from, const double *to) {
  double sum = 0.0;
  for (int j = 0; j < self->m; j++) {
    if (to[j] != from[j]) sum += self->kink[j].weight * (fabs(to[j]) - fabs(from[j]));
  }
  return sum;
}

/* A bound holds any slope from one side, so its violations are shares of the strength. */
static void violations(const ls_penalty *penalty, double strength, const double *theta,
                       const double *gradient, double *out) {
  const double finite = isfinite(strength) ? strength : 0.0;
  const double unit = finite > 0.0 ? finite : 1.0;
  for (int j = 0; j < penalty->m; j++) {
    const ls_kink kink = ls_kink_at(penalty, strength, j);
    const double slope = gradient[j] + finite * penalty->diagonal[j] * theta[j];
    out[j] = ls_is_corner(kink, theta[j])
                 ? ls_excess_slope(kink, theta[j], slope) / (kink.weight > 0.0 ? kink.weight : unit)
                 : INFINITY;
  }
}

static bool proximal_map(const ls_corners *self, ls_index set, ls_lasso_quadratic model) {
  (void)self;
  (void)set;
  return ls_minimise_quadratic(model);
}

ls_penalty *ls_lasso_penalty(int m, const double *weight, const double *diagonal) {
  ls_penalty *self = ls_ridge_penalty(m, diagonal, NULL);
  self->value = value;
  self->add_gradient = add_gradient;
  self->quadratic = false;
  self->corners = LS_NEW(ls_corners);
  *self->corners = (ls_corners){.m = m,
                                .kink = ls_alloc((size_t)m, sizeof(ls_kink)),
                                .selects = ls_max_abs(weight, (size_t)m) > 0.0,
                                .rise = rise,
                                .violations = violations,
                                .proximal_map = proximal_map};
  for (int j = 0; j < m; j++) self->corners->kink[j] = (ls_kink){weight[j], -INFINITY, INFINITY};
  return self;
}
