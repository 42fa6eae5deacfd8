#include "solve/curvature.h"

#include <string.h>

typedef struct {
  ls_curvature base;
  ls_matrix data;   /* the loss's Hessian ... */
  ls_index covered; /* ... in these coordinates */
  double *packed;
  ls_hessian_source *source; /* or NULL */
} dense;

static void take_data_part(dense *self, const ls_point *point) {
  const ls_index active = self->base.active;
  self->covered.count = active.count;
  memcpy(self->covered.at, active.at, (size_t)active.count * sizeof(int));
  self->data = ls_view(self->data.at, active.count, active.count);
  if (self->source) {
    self->source->take(self->source, self->base.problem, point, active, self->data);
  } else {
    ls_loss_hessian(self->base.problem, point, active, self->data);
  }
}

static ls_status factor(ls_curvature *base, const ls_point *point, const double *lambda,
                        bool refresh) {
  dense *self = (dense *)base;
  const ls_problem *problem = base->problem;
  ls_penalties_active(problem->penalties, lambda, problem->predictor->m, &base->active);
  if (refresh || !ls_same_index(base->active, self->covered)) take_data_part(self, point);
  const ls_matrix hessian = ls_root_reset(base->root, base->active.count);
  ls_copy_matrix(self->data, hessian);
  ls_penalties_add_hessian(problem->penalties, lambda, point->theta, base->active, hessian);
  const ls_status status = ls_root_factor(base->root);
  base->log_det = base->root->log_det;
  base->rank = base->root->rank;
  return status;
}

void ls_solve_on_active(const ls_curvature *base, double *v, double *packed) {
  ls_gather(v, base->active, packed);
  ls_root_solve(base->root, packed);
  ls_fill(v, 0.0, (size_t)base->problem->predictor->m);
  ls_scatter(packed, base->active, v);
}

static void solve(ls_curvature *base, double *v) {
  ls_solve_on_active(base, v, ((dense *)base)->packed);
}

static const double *leverages(ls_curvature *base, const ls_point *point, double *h) {
  (void)point;
  ls_predictor *predictor = base->problem->predictor;
  predictor->leverages(predictor, base->root, base->active, h);
  return NULL;
}

ls_curvature *ls_dense_curvature(const ls_problem *problem) {
  const int m = problem->predictor->m;
  dense *self = LS_NEW(dense);
  self->base = (ls_curvature){.problem = problem,
                              .name = "dense",
                              .factor = factor,
                              .solve = solve,
                              .leverages = leverages,
                              .active = ls_all(m),
                              .root = ls_new_root(m),
                              .refresh_cost = 5 + m / 12};
  self->data = ls_new_matrix(m, m);
  self->covered = (ls_index){ls_all(m).at, -1};
  self->packed = ls_doubles((size_t)m);
  return &self->base;
}

ls_curvature *ls_dense_curvature_from(const ls_problem *problem, ls_hessian_source *source) {
  ls_curvature *self = ls_dense_curvature(problem);
  ((dense *)self)->source = source;
  return self;
}
