/* Coordinate descent guesses the signs cheaply, but crawls on correlated columns.
   An active-set method then ends at the exact minimum, updating one Cholesky
   factor as coordinates come and go. */
#include "linalg/lasso.h"

#include <math.h>

enum { MOST_SWEEPS = 8 };
/* A slope must pass its threshold by this share, which is more than rounding. */
static const double ENTRY_MARGIN = 1e-11;

typedef struct {
  ls_lasso_quadratic q; /* its gradient follows x, and includes the ridge */
  int count;
  int *member;      /* the coordinates that may move, in the factor's order */
  double *side;     /* the sign that each member keeps */
  ls_matrix factor; /* has room for every coordinate */
  double *step;
} active_set;

static double added_curvature(const ls_lasso_quadratic *q, int j) {
  return q->ridge[j] + q->damping[j];
}

static void move_to(const ls_lasso_quadratic *q, int j, double value) {
  const double change = value - q->x[j];
  if (change == 0.0) return;
  ls_axpy(change, ls_column(q->hessian, j), q->gradient, q->hessian.rows);
  q->gradient[j] += change * added_curvature(q, j);
  q->x[j] = value;
}

/* Returns whether any coordinate came to zero or left it. */
static bool sweep(const ls_lasso_quadratic *q) {
  bool changed = false;
  for (int j = 0; j < q->hessian.cols; j++) {
    const double curvature = ls_column(q->hessian, j)[j] + added_curvature(q, j);
    if (!(curvature > 0.0)) continue;
    const double pull = curvature * q->x[j] - q->gradient[j];
    const double excess =
        fabs(pull) - q->threshold[j] * (q->x[j] == 0.0 ? 1.0 + ENTRY_MARGIN : 1.0);
    const double value = excess > 0.0 ? copysign(excess, pull) / curvature : 0.0;
    changed = changed || (value == 0.0) != (q->x[j] == 0.0);
    move_to(q, j, value);
  }
  return changed;
}

static ls_matrix leading(const active_set *self, int size) {
  return (ls_matrix){self->factor.at, size, size, self->factor.stride};
}

/* Makes j a member, and returns its column of the factor, filled from H. */
static double *enlist(active_set *self, int j, double side) {
  const int at = self->count++;
  double *column = ls_column(self->factor, at);
  self->member[at] = j;
  self->side[at] = side;
  for (int i = 0; i <= at; i++) column[i] = ls_column(self->q.hessian, j)[self->member[i]];
  column[at] += added_curvature(&self->q, j);
  return column;
}

static bool factor_support(active_set *self) {
  for (int j = 0; j < self->q.hessian.cols; j++) {
    if (self->q.x[j] != 0.0 || self->q.threshold[j] == 0.0)
      enlist(self, j, copysign(1.0, self->q.x[j]));
  }
  return ls_cholesky(leading(self, self->count));
}

static bool admit(active_set *self, int j) {
  const int at = self->count;
  double *column = enlist(self, j, -copysign(1.0, self->q.gradient[j]));
  ls_triangular_solve(leading(self, at), LS_TRANSPOSED, column);
  const double pivot = column[at] - ls_dot(column, column, at);
  column[at] = sqrt(fabs(pivot));
  return pivot > 0.0;
}

/* Closes the gap in the factor, and rotates it back to a triangle. */
static void dismiss(active_set *self, int at) {
  self->count--;
  for (int c = at; c < self->count; c++) {
    self->member[c] = self->member[c + 1];
    self->side[c] = self->side[c + 1];
    ls_copy(ls_column(self->factor, c + 1), ls_column(self->factor, c), (size_t)c + 2);
  }
  for (int r = at; r < self->count; r++)
    ls_eliminate_below(ls_rows(ls_columns(self->factor, r, self->count - r), (ls_span){r, 2}));
}

/* Moves towards the minimum with the members' signs fixed. Returns the position
   of the member that stopped the move by reaching zero, or -1. */
static int advance(active_set *self) {
  const ls_lasso_quadratic *q = &self->q;
  for (int i = 0; i < self->count; i++) {
    const int j = self->member[i];
    self->step[i] = -(q->gradient[j] + self->side[i] * q->threshold[j]);
  }
  ls_triangular_solve(leading(self, self->count), LS_TRANSPOSED, self->step);
  ls_triangular_solve(leading(self, self->count), LS_PLAIN, self->step);
  double length = 1.0;
  int blocker = -1;
  for (int i = 0; i < self->count; i++) {
    const int j = self->member[i];
    if (q->threshold[j] > 0.0 && -self->side[i] * self->step[i] * length > fabs(q->x[j])) {
      length = fabs(q->x[j] / self->step[i]);
      blocker = i;
    }
  }
  for (int i = 0; i < self->count; i++) {
    const int j = self->member[i];
    move_to(q, j, i == blocker ? 0.0 : q->x[j] + length * self->step[i]);
  }
  return blocker;
}

/* The zero coordinate whose slope is furthest beyond its threshold, or -1. */
static int worst_outsider(const ls_lasso_quadratic *q) {
  int worst = -1;
  double ratio = 1.0 + ENTRY_MARGIN;
  for (int j = 0; j < q->hessian.cols; j++) {
    if (q->x[j] == 0.0 && q->threshold[j] > 0.0 && fabs(q->gradient[j]) > ratio * q->threshold[j]) {
      ratio = fabs(q->gradient[j]) / q->threshold[j];
      worst = j;
    }
  }
  return worst;
}

/* Every change lowers the objective, so the cap only guards against rounding. */
static bool finish(active_set *self) {
  if (!factor_support(self)) return false;
  int newcomer = -1;
  for (int change = 0; change < 100 + 20 * self->q.hessian.cols; change++) {
    if (change % 16 == 15) ls_allow_interrupt();
    const int blocker = advance(self);
    /* In exact arithmetic a newcomer always moves away from zero. */
    if (newcomer >= 0 && self->q.x[newcomer] == 0.0 &&
        (blocker < 0 || self->member[blocker] == newcomer))
      return true;
    newcomer = blocker < 0 ? worst_outsider(&self->q) : -1;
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
                     .side = ls_doubles((size_t)size),
                     .factor = ls_new_matrix(size, size),
                     .step = ls_doubles((size_t)size)};
  const bool solved = finish(&self);
  ls_scratch_release(mark);
  return solved;
}
