/* A Newton step on the support lets coefficients cross zero, and lets none enter. So it cannot see
   that the left-out row helped to choose that support, and with many columns it finds signal in
   noise. Here the unit leaves the lasso's quadratic model itself, whose new minimum is found
   exactly. For squared loss that is the refit. */
#include "assess/leave_out_lasso.h"
#include "assess/leave_out_blocks.h"
#include "linalg/lasso_homotopy.h"
#include "linalg/small.h"
#include "solve/curvature_active.h"

/* The Newton step serves a unit whose leverage would be below this with every column free. The
   coordinates that it wrongly keeps and wrongly holds out then balance. */
static const double INFLUENTIAL = 0.1;
/* Coordinates outside the support that may enter: these, and some for each one inside. */
static const double SPARE_CANDIDATES = 60.0;
static const double CANDIDATES_PER_MEMBER = 1.5;
/* A share of the curvature, for duplicated columns. */
static const double DAMPING = 1e-11;

static ls_index influential_units(const ls_curvature *curvature, const double *hat) {
  const ls_problem *problem = curvature->problem;
  const ls_units units = problem->units;
  const double *w = problem->loss->w;
  const double held_out =
      (problem->predictor->m - curvature->active.count) / ls_total_weight(problem);
  ls_index chosen = {ls_all(units.count).at, 0};
  for (int u = 0; u < units.count; u++) {
    const ls_index rows = ls_unit_rows(units, u);
    double leverage = 0.0;
    for (int i = 0; i < rows.count; i++)
      leverage += units.share[rows.at[i]] * (hat[rows.at[i]] + held_out * w[rows.at[i]]);
    if (!(leverage < INFLUENTIAL)) chosen.at[chosen.count++] = u;
  }
  return chosen;
}

ls_lasso_scope ls_find_lasso_scope(const ls_curvature *curvature, const ls_point *point,
                                   const double *hat) {
  const ls_problem *problem = curvature->problem;
  ls_lasso_scope scope = {{NULL, 0}, {NULL, 0}};
  if (!problem->penalties.each[0]->kink || !curvature->root || !isnormal(point->lambda[0]))
    return scope;
  scope.units = influential_units(curvature, hat);
  if (scope.units.count == 0) return scope;
  const ls_active *active = (const ls_active *)curvature;
  const double wanted = SPARE_CANDIDATES + (1.0 + CANDIDATES_PER_MEMBER) * curvature->active.count;
  scope.candidates = ls_all(problem->predictor->m);
  ls_nearest_to_support(active, point, (int)fmin(wanted, active->limit), &scope.candidates);
  return scope;
}

typedef struct {
  const ls_point *point;
  ls_lasso_rows rows;
  ls_units units;
  int size;
  int *order; /* the candidates' positions, with the support first */
  ls_homotopy *homotopy;
} follower;

static int put_support_first(const ls_penalty *penalty, const double *theta, ls_index candidates,
                             int *order) {
  int members = 0;
  for (int at = 0, end = candidates.count; at < candidates.count; at++) {
    const int j = candidates.at[at];
    order[theta[j] != 0.0 || penalty->kink[j] == 0.0 ? members++ : --end] = at;
  }
  return members;
}

static ls_homotopy *open_homotopy(const ls_active *curvature, const ls_point *point,
                                  ls_index candidates, int *order) {
  const ls_problem *problem = curvature->base.problem;
  const int members =
      put_support_first(problem->penalties.each[0], point->theta, candidates, order);
  const ls_matrix data = ls_active_hessian(curvature, point, candidates);
  const ls_matrix hessian = ls_new_matrix(data.rows, data.cols);
  const ls_index by_position = {order, candidates.count};
  ls_index sorted = ls_all(candidates.count);
  for (int c = 0; c < data.cols; c++) {
    ls_gather(ls_column(data, order[c]), by_position, ls_column(hessian, c));
    sorted.at[c] = candidates.at[order[c]];
  }
  return ls_new_homotopy(ls_lasso_model(curvature, point, sorted, hessian, DAMPING), members);
}

static size_t entry(const follower *self, int row, int output) {
  return ls_pair(self->rows.predictor, output, 0) + (size_t)row;
}

/* out = J' l1, and then F with F F' = J' l2 J, in the homotopy's order. */
static void describe_unit(const follower *self, ls_index rows, ls_matrix jacobian, ls_matrix l2,
                          ls_matrix out) {
  const ls_predictor *predictor = self->rows.predictor;
  const int q = predictor->outputs;
  ls_fill_matrix(out, 0.0);
  for (int i = 0; i < rows.count; i++) {
    const double share = self->units.share[rows.at[i]];
    ls_gather_square(self->rows.l2, predictor->n, rows.at[i], l2);
    ls_small_root(l2);
    for (int k = 0; k < q; k++) {
      const double *row = ls_column(jacobian, i + rows.count * k);
      ls_axpy(share * self->point->l1[entry(self, rows.at[i], k)], row, out.at, self->size);
      for (int l = 0; l <= k; l++)
        ls_axpy(sqrt(share) * ls_column(l2, k)[l], row, ls_column(out, 1 + i * q + l), self->size);
    }
  }
}

/* A large cluster's F gives way to a square one. */
static ls_matrix narrow(ls_matrix unit) {
  if (unit.cols <= unit.rows + 1) return unit;
  const ls_matrix square = ls_zero_matrix(unit.rows, unit.rows);
  ls_add_outer(1.0, ls_columns(unit, 1, unit.cols - 1), LS_PLAIN, square);
  ls_small_root(square);
  ls_transpose(square);
  ls_copy_matrix(square, ls_columns(unit, 1, unit.rows));
  return ls_columns(unit, 0, unit.rows + 1);
}

/* The rows of J for these units, as columns in the homotopy's order. */
static ls_matrix read_units(const follower *self, ls_index batch, int entries) {
  ls_predictor *predictor = self->rows.predictor;
  const ls_matrix read = ls_new_matrix(entries, self->size);
  const ls_matrix out = ls_new_matrix(self->size, entries);
  for (int at = 0, first = 0; at < batch.count; at++) {
    const ls_index rows = ls_unit_rows(self->units, batch.at[at]);
    const ls_span span = {first, rows.count * predictor->outputs};
    ls_read_unit(predictor, rows, self->rows.columns, ls_rows(read, span));
    first += span.count;
  }
  for (int j = 0; j < self->size; j++) {
    const double *column = ls_column(read, self->order[j]);
    for (int at = 0; at < entries; at++) ls_column(out, at)[j] = column[at];
  }
  return out;
}

static void follow_batch(const follower *self, ls_index batch, int entries, double *eta) {
  const int q = self->rows.predictor->outputs;
  const void *mark = ls_scratch_mark();
  const ls_matrix jacobian = read_units(self, batch, entries);
  const ls_matrix described = ls_new_matrix(self->size, entries + batch.count);
  const ls_matrix swept = ls_new_matrix(self->size, described.cols);
  const ls_matrix l2 = ls_new_matrix(q, q);
  ls_span *spans = ls_alloc((size_t)batch.count, sizeof(ls_span));
  int used = 0;
  for (int at = 0, first = 0; at < batch.count; used += spans[at++].count) {
    const ls_index rows = ls_unit_rows(self->units, batch.at[at]);
    const ls_matrix own = ls_columns(described, used, 1 + rows.count * q);
    describe_unit(self, rows, ls_columns(jacobian, first, rows.count * q), l2, own);
    spans[at] = (ls_span){used, narrow(own).cols};
    first += rows.count * q;
  }
  ls_sweep_columns(self->homotopy, ls_columns(described, 0, used), ls_columns(swept, 0, used));
  for (int at = 0, first = 0; at < batch.count; at++) {
    const ls_index rows = ls_unit_rows(self->units, batch.at[at]);
    ls_allow_interrupt();
    const double *move =
        ls_take_rows_out(self->homotopy, ls_columns(described, spans[at].first, spans[at].count),
                         ls_columns(swept, spans[at].first, spans[at].count));
    for (int c = 0; c < rows.count * q; c++, first++) {
      const size_t place = entry(self, rows.at[c % rows.count], c / rows.count);
      eta[place] = self->point->eta[place] + ls_dot(ls_column(jacobian, first), move, self->size);
    }
  }
  ls_scratch_release(mark);
}

void ls_follow_supports(const ls_curvature *curvature, const ls_point *point, ls_lasso_scope scope,
                        ls_lasso_rows rows, double *eta) {
  const ls_index chosen = scope.units, candidates = scope.candidates;
  follower self = {
      point, rows, curvature->problem->units, candidates.count, ls_all(candidates.count).at, NULL};
  self.homotopy = open_homotopy((const ls_active *)curvature, point, candidates, self.order);
  const int room = ls_block_rows(4 * self.size);
  for (int first = 0, end = 0; self.homotopy && first < chosen.count; first = end) {
    int entries = 0;
    while (end < chosen.count && entries < room)
      entries += ls_unit_rows(self.units, chosen.at[end++]).count * rows.predictor->outputs;
    follow_batch(&self, (ls_index){chosen.at + first, end - first}, entries, eta);
  }
}

typedef struct {
  ls_leave_out base;
  ls_leave_out *newton;
} by_homotopy;

static void assess(ls_leave_out *base, ls_curvature *curvature, const ls_point *point) {
  ls_leave_out *newton = ((by_homotopy *)base)->newton;
  newton->assess(newton, curvature, point);
  *base = *newton;
  base->assess = assess;
  const void *mark = ls_scratch_mark();
  const ls_lasso_scope scope = ls_find_lasso_scope(curvature, point, base->hat);
  const ls_lasso_rows rows = {curvature->problem->predictor, scope.candidates, point->l2};
  if (scope.units.count > 0) ls_follow_supports(curvature, point, scope, rows, base->eta);
  ls_scratch_release(mark);
}

ls_leave_out *ls_leave_out_lasso(const ls_problem *problem) {
  const bool blocks = problem->predictor->outputs > 1 || problem->units.largest > 1;
  by_homotopy *self = LS_NEW(by_homotopy);
  self->newton = (blocks ? ls_leave_out_blocks : ls_leave_out_rows)(problem);
  self->base = *self->newton;
  self->base.assess = assess;
  return &self->base;
}
