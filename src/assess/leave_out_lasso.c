/* A Newton step on the support lets coefficients cross zero, and lets none enter. So it cannot see
   that the left-out row helped to choose that support, and with many columns it finds signal in
   noise. Here the unit leaves the lasso's quadratic model itself, whose new minimum is found
   exactly. For squared loss that is the refit. */
#include "assess/leave_out_lasso.h"
#include "assess/leave_out_blocks.h"
#include "linalg/lasso_homotopy.h"
#include "linalg/small.h"
#include "solve/curvature_active.h"

/* A share of the curvature, for duplicated columns. */
static const double DAMPING = 1e-11;

typedef struct {
  bool is_refit;
  const ls_point *point;
  ls_lasso_rows rows;
  ls_units units;
  int size;
  int *order; /* the candidates' positions, with the support first */
  ls_frame frame;
  ls_homotopy *homotopy;
  /* Room for a batch of units: their rows, J as it is read, and as columns in the homotopy's order.
   */
  ls_index batch;
  double *read;
  ls_matrix jacobian, swept;
  int widest; /* of a removal */
  double *root, *slope;
} follower;

static void open_homotopy(follower *self, const ls_active *curvature, ls_index candidates) {
  const ls_matrix data = ls_active_hessian(curvature, self->point, candidates);
  const ls_lasso_quadratic model =
      ls_lasso_model(curvature, self->point, candidates, data, DAMPING);
  self->frame =
      ls_straighten(model, ls_corner_groups(ls_active_penalty(curvature)->corners, candidates));
  int members = 0;
  for (int at = 0, end = self->size; at < self->size; at++)
    self->order[ls_is_corner(model.kink[at], model.x[at]) ? --end : members++] = at;
  self->homotopy = ls_new_homotopy(ls_reorder_quadratic(model, (ls_index){self->order, self->size}),
                                   members, self->widest);
}

static size_t entry(const follower *self, int row, int output) {
  return ls_pair(self->rows.predictor, output, 0) + (size_t)row;
}

/* Row i's slopes, and a root of its l2, go to its own `outputs` places. */
static void describe_row(const follower *self, int i, double *slope, ls_matrix root) {
  const double share = self->units.share[i];
  ls_gather_square(self->rows.l2, self->rows.predictor->n, i, root);
  ls_small_root(root);
  ls_transpose(root);
  for (int k = 0; k < root.cols; k++) {
    slope[k] = share * self->point->l1[entry(self, i, k)];
    if (share != 1.0) ls_scale(ls_column(root, k), sqrt(share), root.rows);
  }
}

/* A cluster with more rows than there are candidates gives way to its gradient and a root of its
   Hessian. They are new, and so is their sweep. */
static void narrow(const follower *self, ls_index rows, ls_removal *unit) {
  const int q = self->rows.predictor->outputs, size = self->size;
  const ls_matrix narrowed = ls_zero_matrix(size, size + 1), square = ls_columns(narrowed, 1, size);
  const ls_matrix root = ls_new_matrix(q, q), weighed = ls_new_matrix(size, unit->rows.cols);
  for (int i = 0; i < rows.count; i++) {
    const ls_matrix own = ls_columns(unit->rows, i * q, q);
    describe_row(self, rows.at[i], self->slope, root);
    ls_gemv(1.0, own, LS_PLAIN, self->slope, 1.0, narrowed.at);
    ls_gemm(1.0, own, LS_PLAIN, root, LS_PLAIN, 0.0, ls_columns(weighed, i * q, q));
  }
  ls_add_outer(1.0, weighed, LS_PLAIN, square);
  ls_small_root(square);
  ls_transpose(square);
  double *slope = ls_zeros((size_t)size + 1);
  *unit = (ls_removal){narrowed, ls_new_matrix(size, size + 1), ls_new_identity(size + 1), slope};
  slope[0] = 1.0;
  unit->root.at[0] = 0.0;
  ls_sweep_columns(self->homotopy, unit->rows, unit->swept);
}

static ls_removal describe_unit(const follower *self, ls_index rows, ls_span span) {
  const int q = self->rows.predictor->outputs;
  ls_removal unit = {ls_columns(self->jacobian, span.first, span.count),
                     ls_columns(self->swept, span.first, span.count),
                     ls_view(self->root, span.count, span.count), self->slope};
  if (span.count > self->widest) {
    narrow(self, rows, &unit);
    return unit;
  }
  ls_fill_matrix(unit.root, 0.0);
  for (int i = 0; i < rows.count; i++)
    describe_row(self, rows.at[i], self->slope + (size_t)i * (size_t)q,
                 ls_rows(ls_columns(unit.root, i * q, q), (ls_span){i * q, q}));
  return unit;
}

/* A row's outputs come to lie side by side. */
static void read_batch(const follower *self) {
  const int q = self->rows.predictor->outputs, count = self->batch.count;
  const ls_matrix read = ls_view(self->read, count * q, self->size);
  const ls_matrix out = ls_columns(self->jacobian, 0, read.rows);
  ls_read_unit(self->rows.predictor, self->batch, self->rows.columns, read);
  ls_reflect_rows(self->frame, read);
  ls_fill_matrix(out, 0.0);
  for (int j = 0; j < self->size; j++) {
    const double *from = ls_column(read, self->order[j]);
    for (int k = 0; k < q; k++, from += count) {
      for (int i = 0; i < count; i++)
        if (from[i] != 0.0) ls_column(out, i * q + k)[j] = from[i];
    }
  }
  ls_sweep_columns(self->homotopy, out, ls_columns(self->swept, 0, out.cols));
}

static void follow_unit(const follower *self, int u, ls_span span, const ls_leave_out *out) {
  const int q = self->rows.predictor->outputs;
  const ls_index rows = ls_unit_rows(self->units, u);
  const void *mark = ls_scratch_mark();
  const ls_removal unit = describe_unit(self, rows, span);
  bool *turned = out->changes ? out->changes->turned + (size_t)u * (size_t)self->size : NULL;
  const double *move = self->is_refit ? ls_force_turns(self->homotopy, unit, turned)
                                      : ls_take_rows_out(self->homotopy, unit, turned);
  for (int c = 0; c < span.count; c++) {
    const size_t place = entry(self, rows.at[c / q], c % q);
    const double *row = ls_column(self->jacobian, span.first + c);
    out->eta[place] = self->point->eta[place] + ls_dot(row, move, self->size);
  }
  ls_scratch_release(mark);
}

/* Returns how many of the units it had room for. */
static int follow_batch(follower *self, ls_index units, const ls_leave_out *out) {
  const int q = self->rows.predictor->outputs;
  int taken = 0;
  for (self->batch.count = 0; taken < units.count; taken++) {
    const ls_index rows = ls_unit_rows(self->units, units.at[taken]);
    if ((self->batch.count + rows.count) * q > self->jacobian.cols) break;
    for (int i = 0; i < rows.count; i++) self->batch.at[self->batch.count++] = rows.at[i];
  }
  read_batch(self);
  for (int at = 0, first = 0; at < taken; at++) {
    const ls_span span = {first, ls_unit_rows(self->units, units.at[at]).count * q};
    ls_allow_interrupt();
    follow_unit(self, units.at[at], span, out);
    first += span.count;
  }
  return taken;
}

static follower new_follower(const ls_problem *problem, const ls_point *point, ls_lasso_rows rows,
                             int size) {
  const int q = rows.predictor->outputs, largest = problem->units.largest * q;
  const int room = (int)fmax(largest, fmin(ls_block_rows(4 * size), (double)ls_eta_size(problem)));
  const int widest = (int)fmax(q, fmin(largest, size + 1));
  return (follower){.is_refit = problem->penalties.each[0]->corners->is_given,
                    .point = point,
                    .rows = rows,
                    .units = problem->units,
                    .size = size,
                    .order = ls_all(size).at,
                    .batch = ls_all(room),
                    .read = ls_new_matrix(room, size).at,
                    .jacobian = ls_new_matrix(size, room),
                    .swept = ls_new_matrix(size, room),
                    .widest = widest,
                    .root = ls_new_matrix(widest, widest).at,
                    .slope = ls_doubles((size_t)widest)};
}

void ls_follow_supports(const ls_curvature *curvature, const ls_point *point, ls_lasso_scope scope,
                        ls_lasso_rows rows, const ls_leave_out *out) {
  follower self = new_follower(curvature->problem, point, rows, scope.candidates.count);
  if (self.size == 0) return;
  open_homotopy(&self, (const ls_active *)curvature, scope.candidates);
  for (int done = 0; self.homotopy && done < scope.units.count;)
    done += follow_batch(&self, (ls_index){scope.units.at + done, scope.units.count - done}, out);
}

typedef struct {
  ls_leave_out base;
  ls_leave_out *newton;
} by_homotopy;

static void assess(ls_leave_out *base, ls_curvature *curvature, const ls_point *point) {
  ls_leave_out *newton = ((by_homotopy *)base)->newton;
  newton->changes = base->changes;
  newton->assess(newton, curvature, point);
  *base = *newton;
  base->assess = assess;
  const void *mark = ls_scratch_mark();
  const ls_lasso_scope scope = ls_find_lasso_scope(curvature, point, base);
  const ls_lasso_rows rows = {curvature->problem->predictor, scope.candidates, point->l2};
  if (scope.units.count > 0) ls_follow_supports(curvature, point, scope, rows, base);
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
