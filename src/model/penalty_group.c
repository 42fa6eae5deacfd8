/* The group lasso (Yuan and Lin, 2006): a corner where a whole group is zero. */
#include "model/corners.h"

typedef struct {
  ls_corners base;
  ls_groups all;
} grouped;

static ls_groups groups_of(const ls_corners *self) { return ((const grouped *)self)->all; }

static double weight_of(const ls_corners *self, ls_index own) {
  return self->kink[own.at[0]].weight;
}

static double value(ls_penalty *self, const double *theta) {
  const ls_groups groups = groups_of(self->corners);
  double sum = 0.5 * ls_weighted_squares(theta, self->diagonal, self->m, 0.0);
  for (int g = 0; g < groups.count; g++) {
    const ls_index own = ls_members(groups, g);
    sum += weight_of(self->corners, own) * ls_group_length(theta, own);
  }
  return sum;
}

/* At zero this takes the slope to be zero. */
static void add_gradient(ls_penalty *self, const double *theta, double strength, double *out) {
  const ls_groups groups = groups_of(self->corners);
  for (int g = 0; g < groups.count; g++) {
    const ls_index own = ls_members(groups, g);
    const double length = ls_group_length(theta, own);
    for (int i = 0; length > 0.0 && i < own.count; i++) {
      const int j = own.at[i];
      out[j] += strength * (weight_of(self->corners, own) / length + self->diagonal[j]) * theta[j];
    }
  }
}

static double rise(const ls_corners *self, const double *from, const double *to) {
  const ls_groups groups = groups_of(self);
  double sum = 0.0;
  for (int g = 0; g < groups.count; g++) {
    const ls_index own = ls_members(groups, g);
    sum += weight_of(self, own) * ls_length_change(from, to, own);
  }
  return sum;
}

static void violations(const ls_penalty *penalty, double strength, const double *theta,
                       const double *gradient, double *out) {
  const ls_groups groups = groups_of(penalty->corners);
  for (int g = 0; g < groups.count; g++) {
    const ls_index own = ls_members(groups, g);
    const ls_kink kink = ls_kink_at(penalty, strength, own.at[0]);
    const double violation = !ls_is_corner(kink, ls_group_length(theta, own)) ? INFINITY
                             : kink.weight > 0.0
                                 ? ls_group_length(gradient, own) / kink.weight - 1.0
                                 : -INFINITY;
    for (int i = 0; i < own.count; i++) out[own.at[i]] = violation;
  }
}

/* The length curves only across its own direction u, by (I - u u') / length. */
static void add_hessian(const ls_corners *self, double strength, const double *theta,
                        ls_index active, ls_matrix out) {
  const void *mark = ls_scratch_mark();
  const ls_groups groups = ls_find_groups(self->group, active);
  double *x = ls_doubles((size_t)active.count);
  ls_gather(theta, active, x);
  for (int g = 0; g < groups.count; g++) {
    const ls_index own = ls_members(groups, g);
    const double length = ls_group_length(x, own);
    const double weight = strength * self->kink[active.at[own.at[0]]].weight;
    for (int i = 0; length > 0.0 && i < own.count; i++) {
      for (int k = 0; k < own.count; k++) {
        const double across = (i == k) - (x[own.at[i]] / length) * (x[own.at[k]] / length);
        ls_column(out, own.at[i])[own.at[k]] += weight / length * across;
      }
    }
  }
  ls_scratch_release(mark);
}

static bool proximal_map(const ls_corners *self, ls_index set, ls_lasso_quadratic model) {
  return ls_minimise_grouped(model, ls_find_groups(self->group, set));
}

ls_penalty *ls_group_penalty(int m, const double *weight, const double *diagonal,
                             const int *group) {
  ls_penalty *self = ls_lasso_penalty(m, weight, diagonal);
  grouped *corners = LS_NEW(grouped);
  *corners = (grouped){*self->corners, ls_find_groups(group, ls_all(m))};
  corners->base.group = group;
  corners->base.rise = rise;
  corners->base.violations = violations;
  corners->base.add_hessian = add_hessian;
  corners->base.proximal_map = proximal_map;
  self->value = value;
  self->add_gradient = add_gradient;
  self->corners = &corners->base;
  return self;
}
