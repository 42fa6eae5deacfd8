/* As b is taken out by degrees, the minimum moves along straight lines, and turns where a
   coordinate reaches a corner or leaves one. The sweep operator (Goodnight, 1979) gives the lines:

     T = [ -H_aa^-1        H_aa^-1 H_ai             ]      for active a and inactive i.
         [ H_ia H_aa^-1    H_ii - H_ia H_aa^-1 H_ai ]

   A turn changes T by one outer product, and the removal by one of low rank. Those are kept apart
   from T, so that one T serves every set of rows, and k turns cost k^2 vectors and no matrix. */
#include "linalg/lasso_homotopy.h"
#include "linalg/small.h"

/* A pivot is at least this share of its size with nothing swept. A row that alone holds a
   coordinate leaves none, and the path then runs straight to its next turn. */
static const double LEAST_PIVOT = 1e-9;
/* Below this share of entries, as with many classes, passing over zeros beats a dense product. */
static const double FILLED = 0.125;

struct ls_homotopy {
  ls_lasso_quadratic minimum; /* its Hessian is T */
  int size, active;
  double *diagonal; /* of H */
  /* A coordinate has a value, and a slope of its kink. If it is active the value is its state and
     the slope is fixed, and otherwise the reverse. It turns when the state is `low` or `high`. */
  double *state, *fixed, *low, *high; /* the columns of `on_path` */
  ls_matrix at_minimum, on_path;
  bool *is_active;
  ls_matrix updates; /* T less the sum of u u' / pivot, over `count` columns u */
  double *pivots;
  int count;
  /* And less S M S', for the swept rows S. M = F K^-1 F', with K = I - F' h F, and h the rows'
     leverages. */
  ls_removal removal;
  ls_matrix leverages, slack; /* h, and the Cholesky factor of K */
  double *rate, *weights, *work;
};

static void sweep(ls_matrix t, int active) {
  const int rest = t.cols - active;
  const ls_matrix own = ls_rows(ls_columns(t, 0, active), (ls_span){0, active});
  const ls_matrix across = ls_rows(ls_columns(t, active, rest), (ls_span){0, active});
  ls_triangular_invert(own);
  const void *mark = ls_scratch_mark();
  const ls_matrix root = ls_clone_matrix(own);
  for (int j = 0; j < active; j++)
    ls_fill(ls_column(root, j) + j + 1, 0.0, (size_t)(active - j - 1));
  ls_transposed_triangular_times(root, across);
  ls_add_outer(-1.0, across, LS_TRANSPOSED,
               ls_rows(ls_columns(t, active, rest), (ls_span){active, rest}));
  ls_triangular_times(root, across);
  ls_fill_matrix(own, 0.0);
  ls_add_outer(-1.0, root, LS_PLAIN, own);
  ls_mirror_upper(t);
  ls_scratch_release(mark);
}

static void set_moving(ls_homotopy *self, int j, double value, double heading) {
  const ls_piece piece = ls_piece_at(self->minimum.kink[j], value, heading);
  self->is_active[j] = true;
  self->state[j] = value;
  self->fixed[j] = piece.slope;
  self->low[j] = piece.low;
  self->high[j] = piece.high;
}

static void set_held(ls_homotopy *self, int j, double corner, double slope) {
  const ls_interval slopes = ls_subgradients(self->minimum.kink[j], corner);
  self->is_active[j] = false;
  self->state[j] = ls_clamp(slope, slopes.low, slopes.high);
  self->fixed[j] = corner;
  self->low[j] = slopes.low;
  self->high[j] = slopes.high;
}

ls_homotopy *ls_new_homotopy(ls_lasso_quadratic minimum, int active, int widest) {
  const ls_matrix t = minimum.hessian;
  const size_t size = (size_t)t.cols;
  ls_homotopy *self = LS_NEW(ls_homotopy);
  *self = (ls_homotopy){.minimum = minimum,
                        .size = t.cols,
                        .active = active,
                        .diagonal = ls_doubles(size),
                        .leverages = ls_new_matrix(widest, widest),
                        .slack = ls_new_matrix(widest, widest),
                        .rate = ls_doubles(size),
                        .weights = ls_doubles(2 * size + 3 + (size_t)widest),
                        .work = ls_new_matrix(widest, widest).at,
                        .on_path = ls_new_matrix(t.cols, 4),
                        .is_active = ls_alloc(size, sizeof(bool)),
                        .updates = ls_new_matrix(t.cols, 2 * t.cols + 3),
                        .pivots = ls_doubles(2 * size + 3)};
  self->state = ls_column(self->on_path, 0);
  self->fixed = ls_column(self->on_path, 1);
  self->low = ls_column(self->on_path, 2);
  self->high = ls_column(self->on_path, 3);
  for (int j = 0; j < t.cols; j++) {
    self->diagonal[j] = ls_column(t, j)[j] += minimum.ridge[j] + minimum.damping[j];
    if (j < active) {
      set_moving(self, j, minimum.x[j], 0.0);
    } else {
      set_held(self, j, minimum.x[j], -minimum.gradient[j] - minimum.ridge[j] * minimum.x[j]);
    }
  }
  self->at_minimum = ls_clone_matrix(self->on_path);
  if (!ls_cholesky(ls_rows(ls_columns(t, 0, active), (ls_span){0, active}))) return NULL;
  sweep(t, active);
  return self;
}

static bool is_filled(ls_matrix a) {
  int entries = 0;
  for (int i = 0; i < a.rows; i++)
    entries += (a.at[i] != 0.0) + (ls_column(a, a.cols - 1)[i] != 0.0);
  return entries >= 2.0 * FILLED * a.rows;
}

void ls_sweep_columns(const ls_homotopy *self, ls_matrix columns, ls_matrix out) {
  const ls_span own = {0, self->active}, rest = {self->active, self->size - self->active};
  const ls_matrix t = ls_columns(self->minimum.hessian, 0, self->active);
  ls_fill_matrix(ls_rows(out, own), 0.0);
  ls_copy_matrix(ls_rows(columns, rest), ls_rows(out, rest));
  if (is_filled(ls_rows(columns, own))) {
    ls_gemm(-1.0, t, LS_PLAIN, ls_rows(columns, own), LS_PLAIN, 1.0, out);
    return;
  }
  for (int c = 0; c < columns.cols; c++) {
    const double *column = ls_column(columns, c);
    for (int j = 0; j < self->active; j++) {
      if (column[j] != 0.0) ls_axpy(-column[j], ls_column(t, j), ls_column(out, c), self->size);
    }
  }
}

/* v = M v */
static void weigh(const ls_homotopy *self, double *v) {
  ls_gemv(1.0, self->removal.root, LS_TRANSPOSED, v, 0.0, self->work);
  ls_small_solve(self->slack, self->work);
  ls_gemv(1.0, self->removal.root, LS_PLAIN, self->work, 0.0, v);
}

/* Finds K, and the rate S (b + M h b) at which the states set out. */
static void downdate(ls_homotopy *self, ls_removal removal) {
  const int count = removal.rows.cols;
  const ls_span own = {0, self->active};
  const ls_matrix h = ls_view(self->leverages.at, count, count);
  const ls_matrix half = ls_view(self->work, count, count);
  self->removal = removal;
  self->slack = ls_view(self->slack.at, count, count);
  ls_gemm(1.0, ls_rows(removal.rows, own), LS_TRANSPOSED, ls_rows(removal.swept, own), LS_PLAIN,
          0.0, h);
  ls_gemm(1.0, h, LS_PLAIN, removal.root, LS_PLAIN, 0.0, half);
  for (int attempt = 0; attempt < 9; attempt++) {
    const double least = ldexp(LEAST_PIVOT, 3 * attempt);
    ls_gemm(-1.0, removal.root, LS_TRANSPOSED, half, LS_PLAIN, 0.0, self->slack);
    for (int j = 0; j < count; j++) ls_column(self->slack, j)[j] += 1.0 + least;
    if (ls_small_cholesky(self->slack) > 0.5 * least) break;
  }
  ls_gemv(1.0, h, LS_PLAIN, removal.slope, 0.0, self->weights);
  weigh(self, self->weights);
  ls_axpy(1.0, removal.slope, self->weights, count);
  ls_gemv(1.0, removal.swept, LS_PLAIN, self->weights, 0.0, self->rate);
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

/* Sweeps T on j, and with it a vector of states or of their rates. */
static void pivot_on(ls_homotopy *self, int j, double *vector) {
  const bool enters = !self->is_active[j];
  const double side = enters ? 1.0 : -1.0;
  double *u = ls_column(self->updates, self->count);
  const ls_matrix swept = self->removal.swept;
  double *weights = self->weights;
  ls_copy(ls_column(self->minimum.hessian, j), u, (size_t)self->size);
  for (int c = 0; c < swept.cols; c++) weights[c] = ls_column(swept, c)[j];
  weigh(self, weights);
  ls_gemv(-1.0, swept, LS_PLAIN, weights, 1.0, u);
  for (int c = 0; c < self->count; c++)
    weights[c] = ls_column(self->updates, c)[j] / self->pivots[c];
  ls_gemv(-1.0, ls_columns(self->updates, 0, self->count), LS_PLAIN, weights, 1.0, u);
  /* What the outer product of an earlier turn of j has left out. */
  u[j] -= 2.0 * ((int)self->is_active[j] - (int)(j < self->active));
  const double least = enters ? LEAST_PIVOT * self->diagonal[j] : 1.0 / self->diagonal[j];
  const double pivot = side * fmax(side * u[j], least);
  u[j] = pivot - side;
  self->pivots[self->count++] = pivot;
  ls_axpy(-vector[j] / pivot, u, vector, self->size);
}

static void turn(ls_homotopy *self, int j, double *rate) {
  const double heading = rate[j];
  pivot_on(self, j, rate);
  if (self->is_active[j]) {
    set_held(self, j, heading > 0.0 ? self->high[j] : self->low[j], self->fixed[j]);
  } else {
    set_moving(self, j, self->fixed[j], heading);
  }
}

static void begin(ls_homotopy *self, ls_removal removal) {
  ls_copy_matrix(self->at_minimum, self->on_path);
  for (int j = 0; j < self->size; j++) self->is_active[j] = j < self->active;
  self->count = 0;
  downdate(self, removal);
}

static const double *end(ls_homotopy *self) {
  for (int j = 0; j < self->size; j++)
    self->state[j] = (self->is_active[j] ? self->state[j] : self->fixed[j]) - self->minimum.x[j];
  return self->state;
}

const double *ls_take_rows_out(ls_homotopy *self, ls_removal removal, bool *turned) {
  double *rate = self->rate;
  begin(self, removal);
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
  for (int j = 0; turned && j < self->size; j++)
    turned[j] = self->is_active[j] != (j < self->active);
  return end(self);
}

const double *ls_force_turns(ls_homotopy *self, ls_removal removal, const bool *turned) {
  begin(self, removal);
  ls_axpy(1.0, self->rate, self->state, self->size);
  for (int j = 0; j < self->size; j++) {
    if (!turned[j]) continue;
    pivot_on(self, j, self->state);
    self->is_active[j] = !self->is_active[j];
  }
  return end(self);
}
