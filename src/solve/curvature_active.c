#include "solve/curvature_active.h"

#include <string.h>

typedef struct {
  ls_active shared;
  int room;         /* the side that `data` and the root can hold */
  ls_root *root;    /* base.root, unless the wide form is in use */
  double *taken_l2; /* where `data` was taken */
  int flat;         /* directions in which `data` was given curvature that the loss lacks */
  int *place;       /* of each coordinate in the support, or -1 */
  int *position;    /* of each coordinate in the working set, or -1 */
  double *packed;
  /* The wide form sees a smooth problem, in which a second penalty of infinite
     strength pins whatever lies outside the support. */
  ls_curvature *wide;
  ls_problem masked;
  double *outside;
  double strengths[2];
} active;

static size_t l2_size(const ls_problem *problem) {
  return ls_eta_size(problem) * (size_t)problem->predictor->outputs;
}

static void make_room(active *self, int side) {
  if (side <= self->room) return;
  self->room = side < self->shared.limit / 2 ? 2 * side : self->shared.limit;
  self->shared.data = ls_new_matrix(self->room, self->room);
  self->root = ls_new_root(self->room);
}

static bool is_free(const ls_penalty *penalty, int j) {
  const ls_kink kink = penalty->corners->kink[j];
  return !ls_is_penalized(penalty, j) && isinf(kink.lower) && isinf(kink.upper);
}

/* Adding one number to a column's coefficient in every class leaves a multinomial
   loss flat. Gives each such direction curvature, which keeps the matrix definite
   and changes no solve across it. `position` is where the coordinates are in `a`,
   or -1. Returns the number of directions. */
static int fill_flat_directions(const ls_problem *problem, const int *position, bool penalized,
                                ls_matrix a) {
  const int classes = ls_blocks(problem->predictor);
  const int p = problem->predictor->m / classes;
  int count = 0;
  for (int j = 0; classes > 1 && j < p; j++) {
    bool whole = is_free(problem->penalties.each[0], j) != penalized;
    for (int k = 0; whole && k < classes; k++)
      whole =
          position[j + k * p] >= 0 && (penalized || is_free(problem->penalties.each[0], j + k * p));
    if (!whole) continue;
    double trace = 0.0, sum = 0.0;
    for (int k = 0; k < classes; k++) {
      const double *column = ls_column(a, position[j + k * p]);
      trace += column[position[j + k * p]];
      for (int l = 0; l < classes; l++) sum += column[position[j + l * p]];
    }
    if (!(fabs(sum) < 1e-11 * trace)) continue;
    for (int k = 0; k < classes; k++) {
      double *column = ls_column(a, position[j + k * p]);
      for (int l = 0; l < classes; l++) column[position[j + l * p]] += trace / classes / classes;
    }
    count++;
  }
  return count;
}

/* Returns the number of flat directions. */
static int take_hessian(const ls_problem *problem, const ls_point *point, ls_index set,
                        const int *position, ls_matrix out) {
  ls_loss_hessian(problem, point, set, out);
  ls_mirror_upper(out);
  return fill_flat_directions(problem, position, false, out);
}

static bool is_covered(const active *self, ls_index set) {
  for (int at = 0; at < set.count; at++)
    if (self->position[set.at[at]] < 0) return false;
  return true;
}

void ls_active_cover(ls_active *shared, const ls_point *point, ls_index wanted) {
  active *self = (active *)shared;
  if (is_covered(self, wanted) && ls_active_is_current(shared, point)) return;
  for (int at = 0; at < shared->covered.count; at++) self->position[shared->covered.at[at]] = -1;
  shared->covered.count = wanted.count;
  memmove(shared->covered.at, wanted.at, (size_t)wanted.count * sizeof(int));
  for (int at = 0; at < wanted.count; at++) self->position[wanted.at[at]] = at;
  make_room(self, wanted.count);
  shared->data = ls_view(shared->data.at, wanted.count, wanted.count);
  self->flat = take_hessian(shared->base.problem, point, wanted, self->position, shared->data);
  ls_copy(point->l2, self->taken_l2, l2_size(shared->base.problem));
}

bool ls_active_is_current(const ls_active *shared, const ls_point *point) {
  const size_t bytes = l2_size(shared->base.problem) * sizeof(double);
  return memcmp(((const active *)shared)->taken_l2, point->l2, bytes) == 0;
}

ls_matrix ls_active_hessian(const ls_active *self, const ls_point *point, ls_index set) {
  const ls_problem *problem = self->base.problem;
  const ls_matrix hessian = ls_new_matrix(set.count, set.count);
  int *position = ls_all(problem->predictor->m).at;
  for (int j = 0; j < problem->predictor->m; j++) position[j] = -1;
  for (int at = 0; at < set.count; at++) position[set.at[at]] = at;
  take_hessian(problem, point, set, position, hessian);
  return hessian;
}

/* Returns whether the working set holds all of it. */
static bool find_support(active *self, const double *theta, const double *lambda) {
  const ls_problem *problem = self->shared.base.problem;
  const ls_penalty *penalty = ls_active_penalty(&self->shared);
  double *violation = self->packed;
  penalty->corners->violations(penalty, lambda[0], theta, self->shared.gradient, violation);
  ls_index *support = &self->shared.base.active;
  bool covered = true;
  support->count = 0;
  for (int j = 0; j < problem->predictor->m; j++) {
    const bool inside = violation[j] == INFINITY;
    self->place[j] = inside ? support->count : -1;
    if (inside) support->at[support->count++] = j;
    covered = covered && (!inside || self->position[j] >= 0);
  }
  return covered;
}

static void open_wide_form(active *self) {
  const ls_problem *problem = self->shared.base.problem;
  const int m = problem->predictor->m;
  self->outside = ls_zeros((size_t)m);
  self->masked = *problem;
  self->masked.penalties = (ls_penalties){ls_alloc(2, sizeof(ls_penalty *)), 2};
  self->masked.penalties.each[0] = ls_ridge_penalty(m, problem->penalties.each[0]->diagonal, NULL);
  self->masked.penalties.each[1] = ls_ridge_penalty(m, self->outside, NULL);
  self->wide = self->shared.wide(&self->masked);
}

static ls_point masked_point(active *self, const ls_point *point) {
  ls_point masked = *point;
  masked.lambda = self->strengths;
  return masked;
}

static ls_status factor_wide(active *self, const ls_point *point, double strength) {
  ls_curvature *base = &self->shared.base;
  if (self->shared.wide == NULL) return LS_TOO_LARGE;
  if (self->wide == NULL) open_wide_form(self);
  ls_fill(self->outside, 1.0, (size_t)base->problem->predictor->m);
  for (int at = 0; at < base->active.count; at++) self->outside[base->active.at[at]] = 0.0;
  self->strengths[0] = strength;
  self->strengths[1] = INFINITY;
  const ls_point masked = masked_point(self, point);
  const ls_status status = self->wide->factor(self->wide, &masked, self->strengths, true);
  base->root = NULL;
  base->log_det = self->wide->log_det;
  base->rank = self->wide->rank;
  return status;
}

static ls_status factor(ls_curvature *base, const ls_point *point, const double *lambda,
                        bool refresh) {
  active *self = (active *)base;
  const bool covered = find_support(self, point->theta, lambda);
  const ls_index support = base->active;
  if (support.count > self->shared.limit) return factor_wide(self, point, lambda[0]);
  if (!covered || (refresh && !ls_active_is_current(&self->shared, point)))
    ls_active_cover(&self->shared, point, support);
  const ls_matrix hessian = ls_root_reset(self->root, support.count);
  for (int c = 0; c < support.count; c++) {
    const double *from = ls_column(self->shared.data, self->position[support.at[c]]);
    for (int r = 0; r < support.count; r++)
      ls_column(hessian, c)[r] = from[self->position[support.at[r]]];
  }
  ls_penalties_add_hessian(base->problem->penalties, lambda, point->theta, support, hessian);
  const int flat = self->flat + fill_flat_directions(base->problem, self->place, true, hessian);
  const ls_status status = ls_root_factor(self->root);
  base->root = self->root;
  base->log_det = self->root->log_det;
  base->rank = self->root->rank - flat;
  return status;
}

static void solve(ls_curvature *base, double *v) {
  active *self = (active *)base;
  if (base->root) {
    ls_solve_on_active(base, v, self->packed);
  } else {
    self->wide->solve(self->wide, v);
  }
}

static const double *leverages(ls_curvature *base, const ls_point *point, double *h) {
  active *self = (active *)base;
  if (base->root == NULL) {
    const ls_point masked = masked_point(self, point);
    return self->wide->leverages(self->wide, &masked, h);
  }
  base->problem->predictor->leverages(base->problem->predictor, base->root, base->active, h);
  return NULL;
}

ls_curvature *ls_active_curvature(const ls_problem *problem, int limit, ls_curvature_maker wide) {
  const int m = problem->predictor->m;
  active *self = LS_NEW(active);
  self->shared = (ls_active){.base = {.problem = problem,
                                      .name = "active",
                                      .factor = factor,
                                      .solve = solve,
                                      .leverages = leverages,
                                      .active = ls_all(m),
                                      .refresh_cost = 5},
                             .limit = limit < m ? limit : m,
                             .wide = wide,
                             .covered = {ls_all(m).at, 0},
                             .data = ls_new_matrix(0, 0),
                             .gradient = ls_zeros((size_t)m),
                             .violation = ls_zeros((size_t)m)};
  self->root = ls_new_root(0);
  self->taken_l2 = ls_zeros(l2_size(problem));
  self->place = ls_all(m).at;
  self->position = ls_all(m).at;
  for (int j = 0; j < m; j++) self->position[j] = -1;
  self->packed = ls_doubles((size_t)m);
  return &self->shared.base;
}
