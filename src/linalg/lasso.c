/* Coordinate descent guesses the pieces cheaply, but crawls on correlated columns.
   An active-set method then ends at the exact minimum, updating one Cholesky
   factor as coordinates come and go. */
#include "linalg/lasso.h"

enum { MOST_SWEEPS = 8 };
/* A slope must pass its threshold by this share, which is more than rounding. */
static const double ENTRY_MARGIN = 1e-11;

typedef struct {
  ls_lasso_quadratic q; /* its gradient follows x, and includes the ridge */
  int count;
  int *member; /* the coordinates that may move, in the factor's order */
  bool *is_member;
  ls_piece *piece;  /* that each member stays on */
  ls_matrix factor; /* has room for every coordinate */
  double *step;
} active_set;

ls_lasso_quadratic ls_new_lasso_quadratic(ls_matrix hessian) {
  const ls_matrix room = ls_new_matrix(hessian.cols, 4);
  return (ls_lasso_quadratic){.hessian = hessian,
                              .kink = ls_alloc((size_t)hessian.cols, sizeof(ls_kink)),
                              .ridge = ls_column(room, 0),
                              .damping = ls_column(room, 1),
                              .x = ls_column(room, 2),
                              .gradient = ls_column(room, 3)};
}

ls_lasso_quadratic ls_reorder_quadratic(ls_lasso_quadratic problem, ls_index order) {
  const ls_lasso_quadratic copy = ls_new_lasso_quadratic(ls_new_matrix(order.count, order.count));
  for (int j = 0; j < order.count; j++) {
    ls_gather(ls_column(problem.hessian, order.at[j]), order, ls_column(copy.hessian, j));
    copy.kink[j] = problem.kink[order.at[j]];
  }
  ls_gather(problem.ridge, order, copy.ridge);
  ls_gather(problem.damping, order, copy.damping);
  ls_gather(problem.x, order, copy.x);
  ls_gather(problem.gradient, order, copy.gradient);
  return copy;
}

static double added_curvature(const ls_lasso_quadratic *q, int j) {
  return q->ridge[j] + q->damping[j];
}

void ls_move_coordinate(const ls_lasso_quadratic *q, int j, double value) {
  const double change = value - q->x[j];
  if (change == 0.0) return;
  ls_axpy(change, ls_column(q->hessian, j), q->gradient, q->hessian.rows);
  q->gradient[j] += change * added_curvature(q, j);
  q->x[j] = value;
}

/* At a corner, by how much the slope passes the margin. */
static double excess_slope(const ls_lasso_quadratic *q, int j) {
  return ls_excess_slope(q->kink[j], q->x[j], q->gradient[j]) - ENTRY_MARGIN * q->kink[j].weight;
}

/* Returns whether any coordinate came to a corner or left one. */
static bool sweep(const ls_lasso_quadratic *q) {
  bool changed = false;
  for (int j = 0; j < q->hessian.cols; j++) {
    const bool was_held = ls_is_corner(q->kink[j], q->x[j]);
    if (was_held && !(excess_slope(q, j) > 0.0)) continue;
    const double curvature = ls_column(q->hessian, j)[j] + added_curvature(q, j);
    if (!(curvature > 0.0)) continue;
    const double value = ls_shrink(q->kink[j], curvature * q->x[j] - q->gradient[j], curvature);
    changed = changed || ls_is_corner(q->kink[j], value) != was_held;
    ls_move_coordinate(q, j, value);
  }
  return changed;
}

static ls_matrix leading(const active_set *self, int size) {
  return (ls_matrix){self->factor.at, size, size, self->factor.stride};
}

/* Makes j a member, and returns its column of the factor, filled from H. */
static double *enlist(active_set *self, int j) {
  const int at = self->count++;
  double *column = ls_column(self->factor, at);
  self->member[at] = j;
  self->is_member[j] = true;
  self->piece[at] = ls_piece_at(self->q.kink[j], self->q.x[j], -self->q.gradient[j]);
  for (int i = 0; i <= at; i++) column[i] = ls_column(self->q.hessian, j)[self->member[i]];
  column[at] += added_curvature(&self->q, j);
  return column;
}

static bool factor_support(active_set *self) {
  for (int j = 0; j < self->q.hessian.cols; j++) {
    if (!ls_is_corner(self->q.kink[j], self->q.x[j])) enlist(self, j);
  }
  return ls_cholesky(leading(self, self->count));
}

static bool admit(active_set *self, int j) {
  const int at = self->count;
  double *column = enlist(self, j);
  ls_triangular_solve(leading(self, at), LS_TRANSPOSED, column);
  const double pivot = column[at] - ls_dot(column, column, at);
  column[at] = sqrt(fabs(pivot));
  return pivot > 0.0;
}

/* Closes the gap in the factor, and rotates it back to a triangle. */
static void dismiss(active_set *self, int at) {
  self->count--;
  self->is_member[self->member[at]] = false;
  for (int c = at; c < self->count; c++) {
    self->member[c] = self->member[c + 1];
    self->piece[c] = self->piece[c + 1];
    ls_copy(ls_column(self->factor, c + 1), ls_column(self->factor, c), (size_t)c + 2);
  }
  for (int r = at; r < self->count; r++)
    ls_eliminate_below(ls_rows(ls_columns(self->factor, r, self->count - r), (ls_span){r, 2}));
}

/* Moves towards the minimum with the members' pieces fixed. Returns the position
   of the member that stopped the move by reaching a corner, or -1. */
static int advance(active_set *self) {
  const ls_lasso_quadratic *q = &self->q;
  for (int i = 0; i < self->count; i++) {
    const int j = self->member[i];
    self->step[i] = -(q->gradient[j] + self->piece[i].slope);
  }
  ls_triangular_solve(leading(self, self->count), LS_TRANSPOSED, self->step);
  ls_triangular_solve(leading(self, self->count), LS_PLAIN, self->step);
  double length = 1.0, corner = 0.0;
  int blocker = -1;
  for (int i = 0; i < self->count; i++) {
    const double end = self->step[i] > 0.0 ? self->piece[i].high : self->piece[i].low;
    const double room = fabs(end - q->x[self->member[i]]);
    if (fabs(self->step[i]) * length > room) {
      length = room / fabs(self->step[i]);
      blocker = i;
      corner = end;
    }
  }
  for (int i = 0; i < self->count; i++) {
    const int j = self->member[i];
    const double moved =
        ls_clamp(q->x[j] + length * self->step[i], self->piece[i].low, self->piece[i].high);
    ls_move_coordinate(q, j, i == blocker ? corner : moved);
  }
  return blocker;
}

/* The coordinate at a corner whose slope is furthest beyond what holds it there, or -1. */
static int worst_outsider(const active_set *self) {
  const ls_lasso_quadratic *q = &self->q;
  int worst = -1;
  double largest = 0.0;
  for (int j = 0; j < q->hessian.cols; j++) {
    if (self->is_member[j] || !(excess_slope(q, j) > largest)) continue;
    largest = excess_slope(q, j);
    worst = j;
  }
  return worst;
}

/* Every change lowers the objective, so the cap only guards against rounding. */
static bool finish(active_set *self) {
  if (!factor_support(self)) return false;
  int newcomer = -1;
  for (int change = 0; change < 100 + 20 * self->q.hessian.cols; change++) {
    if (change % 16 == 15) ls_allow_interrupt();
    const double corner = newcomer >= 0 ? self->q.x[newcomer] : 0.0;
    const int blocker = advance(self);
    /* In exact arithmetic a newcomer always moves away from its corner. */
    if (newcomer >= 0 && self->q.x[newcomer] == corner &&
        (blocker < 0 || self->member[blocker] == newcomer))
      return true;
    newcomer = blocker < 0 ? worst_outsider(self) : -1;
    if (blocker >= 0) {
      dismiss(self, blocker);
    } else if (newcomer < 0) {
      return true;
    } else if (!admit(self, newcomer)) {
      return false;
    }
  }
  return true;
}

bool ls_minimise_quadratic(ls_lasso_quadratic problem) {
  const int size = problem.hessian.cols;
  for (int j = 0; j < size; j++) problem.gradient[j] += problem.ridge[j] * problem.x[j];
  int sweeps = 1;
  while (sweep(&problem) && sweeps < MOST_SWEEPS) sweeps++;
  const void *mark = ls_scratch_mark();
  active_set self = {.q = problem,
                     .member = ls_alloc((size_t)size, sizeof(int)),
                     .is_member = ls_alloc((size_t)size, sizeof(bool)),
                     .piece = ls_alloc((size_t)size, sizeof(ls_piece)),
                     .factor = ls_new_matrix(size, size),
                     .step = ls_doubles((size_t)size)};
  const bool solved = finish(&self);
  ls_scratch_release(mark);
  return solved;
}
