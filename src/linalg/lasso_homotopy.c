/* As b is taken out by degrees, the minimum moves along straight lines, and turns where a
   coordinate reaches zero or leaves it. The sweep operator (Goodnight, 1979) gives the lines:

     T = [ -H_aa^-1        H_aa^-1 H_ai             ]      for active a and inactive i.
         [ H_ia H_aa^-1    H_ii - H_ia H_aa^-1 H_ai ]

   A turn changes T by one outer product, and so does each column of F. Those are kept apart from
   T, so that one T serves every set of rows, and k turns cost k^2 vectors and no matrix. */
#include "linalg/lasso_homotopy.h"

#include <math.h>

/* A pivot is at least this share of its size with nothing swept. A row that alone holds a
   coordinate leaves none, and the path then runs straight to its next turn. */
static const double LEAST_PIVOT = 1e-9;

struct ls_homotopy {
  ls_lasso_quadratic minimum; /* its Hessian is T */
  int size, active;
  double *diagonal; /* of H */
  /* The state of a coordinate is its value if it is active, and otherwise minus its slope. It
     turns at these bounds. Each pair of vectors is at the minimum, and on the path. */
  double *first_state, *first_low, *first_high, *state, *low, *high;
  bool *is_active;
  ls_matrix updates; /* T less the sum of u u' / pivot, over `count` columns u */
  double *pivots;
  int count;
};

static void sweep(ls_matrix t, int active) {
  const int rest = t.cols - active;
  const ls_matrix own = ls_rows(ls_columns(t, 0, active), (ls_span){0, active});
  const ls_matrix across = ls_rows(ls_columns(t, active, rest), (ls_span){0, active});
  ls_triangular_invert(own);
  const ls_matrix root = ls_clone_matrix(own);
  const ls_matrix whitened = ls_new_matrix(active, rest);
  for (int j = 0; j < active; j++)
    ls_fill(ls_column(root, j) + j + 1, 0.0, (size_t)(active - j - 1));
  ls_gemm(1.0, root, LS_TRANSPOSED, across, LS_PLAIN, 0.0, whitened);
  ls_add_outer(-1.0, whitened, LS_TRANSPOSED,
               ls_rows(ls_columns(t, active, rest), (ls_span){active, rest}));
  ls_gemm(1.0, root, LS_PLAIN, whitened, LS_PLAIN, 0.0, across);
  ls_fill_matrix(own, 0.0);
  ls_add_outer(-1.0, root, LS_PLAIN, own);
  ls_mirror_upper(t);
}

/* An active coordinate keeps to the side of `lead`. */
static void set_bounds(ls_homotopy *self, int j, double lead) {
  const double threshold = self->minimum.threshold[j];
  const bool active = self->is_active[j];
  self->low[j] = !active ? -threshold : threshold > 0.0 && lead > 0.0 ? 0.0 : -INFINITY;
  self->high[j] = !active ? threshold : threshold > 0.0 && lead < 0.0 ? 0.0 : INFINITY;
}

ls_homotopy *ls_new_homotopy(ls_lasso_quadratic minimum, int active) {
  const ls_matrix t = minimum.hessian;
  const size_t size = (size_t)t.cols;
  ls_homotopy *self = LS_NEW(ls_homotopy);
  *self = (ls_homotopy){.minimum = minimum,
                        .size = t.cols,
                        .active = active,
                        .diagonal = ls_doubles(size),
                        .state = ls_doubles(size),
                        .low = ls_doubles(size),
                        .high = ls_doubles(size),
                        .is_active = ls_alloc(size, sizeof(bool)),
                        .updates = ls_new_matrix(t.cols, 3 * t.cols + 3),
                        .pivots = ls_doubles(3 * size + 3)};
  for (int j = 0; j < t.cols; j++) {
    self->diagonal[j] = ls_column(t, j)[j] += minimum.ridge[j] + minimum.damping[j];
    self->is_active[j] = j < active;
    set_bounds(self, j, minimum.x[j]);
    self->state[j] =
        j < active ? minimum.x[j] : fmin(fmax(-minimum.gradient[j], self->low[j]), self->high[j]);
  }
  self->first_state = ls_clone(self->state, size);
  self->first_low = ls_clone(self->low, size);
  self->first_high = ls_clone(self->high, size);
  if (!ls_cholesky(ls_rows(ls_columns(t, 0, active), (ls_span){0, active}))) return NULL;
  sweep(t, active);
  return self;
}

void ls_sweep_columns(const ls_homotopy *self, ls_matrix columns, ls_matrix out) {
  const ls_span own = {0, self->active};
  ls_copy_matrix(columns, out);
  ls_fill_matrix(ls_rows(out, own), 0.0);
  ls_gemm(-1.0, ls_columns(self->minimum.hessian, 0, self->active), LS_PLAIN, ls_rows(columns, own),
          LS_PLAIN, 1.0, out);
}

static void downdate(ls_homotopy *self, ls_matrix rows, ls_matrix swept) {
  for (int c = rows.cols - 1; c > 0; c--) {
    const double *f = ls_column(rows, c);
    double *u = ls_column(self->updates, self->count);
    ls_copy(ls_column(swept, c), u, (size_t)self->size);
    const double pivot = fmax(1.0 - ls_dot(f, u, self->active), LEAST_PIVOT);
    self->pivots[self->count++] = pivot;
    for (int other = 0; other < c; other++) {
      double *column = ls_column(swept, other);
      ls_axpy(ls_dot(f, column, self->active) / pivot, u, column, self->size);
    }
  }
}

/* The coordinate that first meets a bound within `length`, which is cut to that; or -1. */
static int next_turn(const ls_homotopy *self, const double *rate, int latest, double *length) {
  int first = -1;
  for (int j = 0; j < self->size; j++) {
    const double end = self->state[j] + *length * rate[j];
    if ((end >= self->low[j] && end <= self->high[j]) || j == latest || rate[j] == 0.0) continue;
    *length =
        fmax(((rate[j] > 0.0 ? self->high[j] : self->low[j]) - self->state[j]) / rate[j], 0.0);
    first = j;
  }
  return first;
}

static void turn(ls_homotopy *self, int j, double *rate) {
  const bool enters = !self->is_active[j];
  const double side = enters ? 1.0 : -1.0;
  double *u = ls_column(self->updates, self->count);
  double *weights = self->minimum.damping;
  ls_copy(ls_column(self->minimum.hessian, j), u, (size_t)self->size);
  for (int first = 0; first < self->count; first += self->size) {
    const ls_span some = {first,
                          self->count - first < self->size ? self->count - first : self->size};
    for (int c = 0; c < some.count; c++)
      weights[c] = ls_column(self->updates, first + c)[j] / self->pivots[first + c];
    ls_gemv(-1.0, ls_columns(self->updates, first, some.count), LS_PLAIN, weights, 1.0, u);
  }
  /* What the outer product of an earlier turn of j has left out. */
  u[j] -= 2.0 * ((int)self->is_active[j] - (int)(j < self->active));
  const double least = enters ? LEAST_PIVOT * self->diagonal[j] : 1.0 / self->diagonal[j];
  const double pivot = side * fmax(side * u[j], least);
  const double heading = rate[j];
  u[j] = pivot - side;
  self->pivots[self->count++] = pivot;
  ls_axpy(-heading / pivot, u, rate, self->size);
  self->is_active[j] = enters;
  self->state[j] = enters ? 0.0 : -copysign(self->minimum.threshold[j], heading);
  set_bounds(self, j, heading);
}

const double *ls_take_rows_out(ls_homotopy *self, ls_matrix rows, ls_matrix swept) {
  const size_t size = (size_t)self->size;
  double *rate = swept.at;
  ls_copy(self->first_state, self->state, size);
  ls_copy(self->first_low, self->low, size);
  ls_copy(self->first_high, self->high, size);
  for (int j = 0; j < self->size; j++) self->is_active[j] = j < self->active;
  self->count = 0;
  downdate(self, rows, swept);
  int latest = -1;
  for (double left = 1.0; left > 0.0 && self->count < self->updates.cols;) {
    double length = left;
    /* In exact arithmetic, a coordinate that has just turned moves away from that bound. */
    const bool turns_back =
        latest >= 0 && self->state[latest] == (rate[latest] > 0.0 ? self->high : self->low)[latest];
    latest = next_turn(self, rate, turns_back ? latest : -1, &length);
    ls_axpy(length, rate, self->state, self->size);
    left -= length;
    if (latest >= 0) turn(self, latest, rate);
  }
  for (int j = 0; j < self->size; j++)
    self->state[j] = (self->is_active[j] ? self->state[j] : 0.0) - self->minimum.x[j];
  return self->state;
}
