/* H = J'A J + D, for a diagonal D and a sparse J too large to factor. Solves are
   by conjugate gradients, and leverages by probes (solve/curvature_probes.h). */
#include "solve/curvature_iterative.h"
#include "design/sparse.h"
#include "linalg/conjugate.h"
#include "linalg/random.h"
#include "solve/curvature_probes.h"

static const double SOLVE_TOLERANCE = 1e-6;
static const double PROBE_TOLERANCE = 1e-5;
/* Small problems have fewer rows to average the noise over, and get more probes. */
static const double PROBED_ENTRIES = 2e5;
enum { MOST_BATCHES = 8, GUESS_ROUNDS = 3, MOST_PRODUCTS = 5000 };

typedef struct {
  ls_curvature base;
  const ls_sparse *design;
  size_t outputs;
  double *l2, *penalty; /* the weights, and D */
  double *inverse;      /* of the diagonal of H */
  ls_weights whole;
  const ls_weights *weights; /* in the system at hand */
  double *rows;              /* scratch for LS_LANES vectors like eta */
  int batches;               /* of LS_LANES probes */
  const double *normals;     /* per batch, z and then z' */
  double *solutions;         /* per batch, kept to start the next solve */
  double *slack;
} iterative;

static ls_status factor(ls_curvature *base, const ls_point *point, const double *lambda,
                        bool refresh) {
  (void)refresh;
  iterative *self = (iterative *)base;
  const ls_penalties set = base->problem->penalties;
  ls_predictor *predictor = base->problem->predictor;
  ls_penalties_active(set, lambda, predictor->m, &base->active);
  base->rank = base->active.count;
  ls_copy(point->l2, self->l2, ls_eta_size(base->problem) * self->outputs);
  for (int i = 0; i < predictor->n; i++) self->l2[i] = fmax(self->l2[i], 0.0);
  for (int a = 0; a < set.count; a++) {
    if (lambda[a] < 0.0) return LS_INDEFINITE;
  }
  ls_penalties_diagonal(set, lambda, predictor->m, self->penalty);
  double *diagonal = self->inverse;
  predictor->squares(predictor, self->l2, diagonal);
  ls_axpy(1.0, self->penalty, diagonal, predictor->m);
  if (!isfinite(ls_sum(diagonal, (size_t)predictor->m))) return LS_NOT_FINITE;
  for (int j = 0; j < predictor->m; j++) diagonal[j] = diagonal[j] > 0.0 ? 1.0 / diagonal[j] : 0.0;
  return LS_OK;
}

/* All outputs have the same active columns. */
static ls_index active_columns(const iterative *self) {
  return (ls_index){self->base.active.at, self->base.active.count / (int)self->outputs};
}

static void push(const iterative *self, size_t lanes, const double *v, double *out) {
  const size_t n = (size_t)self->design->rows.lines, p = (size_t)self->design->columns.lines;
  ls_predictor *predictor = self->base.problem->predictor;
  if (lanes == 1) predictor->push(predictor, v, out);
  for (size_t k = 0; lanes > 1 && k < self->outputs; k++)
    ls_sparse_push_lanes(self->design, active_columns(self), v + k * p * lanes,
                         out + k * n * lanes);
}

static void pull(const iterative *self, size_t lanes, const double *u, double *out) {
  const size_t n = (size_t)self->design->rows.lines, p = (size_t)self->design->columns.lines;
  for (size_t k = 0; k < self->outputs; k++) {
    (lanes == 1 ? ls_sparse_pull : ls_sparse_pull_lanes)(self->design, active_columns(self),
                                                         u + k * n * lanes, out + k * p * lanes);
  }
}

static void multiply(const ls_system *system, const double *v, double *out) {
  const iterative *self = system->context;
  const size_t lanes = (size_t)system->lanes;
  push(self, lanes, v, self->rows);
  ls_weigh(self->weights, system->lanes, self->rows);
  pull(self, lanes, self->rows, out);
  for (int a = 0; a < system->active.count; a++) {
    const size_t j = (size_t)system->active.at[a];
    if (lanes == 1) {
      out[j] += self->penalty[j] * v[j];
    } else {
      ls_add_lanes(self->penalty[j], v + j * LS_LANES, out + j * LS_LANES);
    }
  }
}

static void divide_by_diagonal(const ls_system *system, const double *v, double *out) {
  const double *inverse = ((const iterative *)system->context)->inverse;
  const size_t lanes = (size_t)system->lanes;
  for (int a = 0; a < system->active.count; a++) {
    const size_t j = (size_t)system->active.at[a];
    const double by = inverse[j];
    for (size_t at = j * lanes; at < (j + 1) * lanes; at++) out[at] = by * v[at];
  }
}

/* Improves x, and returns whether it converged. */
static bool solve_lanes(iterative *self, const ls_weights *weights, int lanes, const double *b,
                        double *x) {
  const ls_system system = {.m = self->base.problem->predictor->m,
                            .lanes = lanes,
                            .active = self->base.active,
                            .multiply = multiply,
                            .precondition = divide_by_diagonal,
                            .context = self,
                            .most_products = MOST_PRODUCTS,
                            .squared_radius = INFINITY};
  self->weights = weights;
  const ls_solution solution =
      ls_conjugate_gradients(system, b, x, lanes == 1 ? SOLVE_TOLERANCE : PROBE_TOLERANCE);
  return solution.converged && isfinite(solution.fall);
}

static void solve(ls_curvature *base, double *v) {
  iterative *self = (iterative *)base;
  const size_t m = (size_t)base->problem->predictor->m;
  const void *mark = ls_scratch_mark();
  const double *b = ls_clone(v, m);
  ls_fill(v, 0.0, m);
  if (!solve_lanes(self, &self->whole, 1, b, v)) ls_fill(v, NAN, m);
  ls_scratch_release(mark);
}

/* As ls_iterative_respond(), with sqrt(D) times `prior` added on the right, unless that is NULL. */
static void respond(iterative *self, const ls_weights *weights, const double *prior, double *x,
                    double *rows) {
  const size_t m = (size_t)self->base.problem->predictor->m;
  const void *mark = ls_scratch_mark();
  double *b = ls_zeros(m * LS_LANES);
  pull(self, LS_LANES, rows, b);
  for (size_t j = 0; prior && j < m; j++)
    ls_add_lanes(sqrt(self->penalty[j]), prior + j * LS_LANES, b + j * LS_LANES);
  if (solve_lanes(self, weights, LS_LANES, b, x)) {
    push(self, LS_LANES, x, rows);
  } else {
    ls_fill(rows, NAN, ls_eta_size(self->base.problem) * LS_LANES);
    ls_fill(x, 0.0, m * LS_LANES);
  }
  ls_scratch_release(mark);
}

void ls_iterative_respond(ls_curvature *self, const ls_weights *weights, double *x, double *rows) {
  respond((iterative *)self, weights, NULL, x, rows);
}

/* Finds one batch's u, and returns its z. */
static const double *probe(iterative *self, int batch, double *u) {
  const size_t by_rows = ls_eta_size(self->base.problem) * LS_LANES;
  const size_t by_columns = (size_t)self->base.problem->predictor->m * LS_LANES;
  const double *z = self->normals + (size_t)batch * (by_rows + by_columns);
  ls_copy(z, u, by_rows);
  ls_weigh_by_root(&self->whole, u);
  respond(self, &self->whole, z + by_rows, self->solutions + (size_t)batch * by_columns, u);
  return z;
}

ls_matrix ls_iterative_draws(ls_curvature *base) {
  iterative *self = (iterative *)base;
  const size_t size = ls_eta_size(base->problem);
  const ls_matrix draws = ls_new_matrix((int)size, self->batches * LS_LANES);
  const double unit = 1.0 / sqrt(draws.cols);
  double *u = ls_doubles(size * LS_LANES);
  for (int batch = 0; batch < self->batches; batch++) {
    probe(self, batch, u);
    for (size_t at = 0; at < size * LS_LANES; at++)
      ls_column(draws, batch * LS_LANES + (int)(at % LS_LANES))[at / LS_LANES] = unit * u[at];
  }
  return draws;
}

/* What h / (1 - l2 h) would be if the columns were unrelated: the row's squares over
   a diagonal H, in which every row counts only as far as it is not fitted already. */
static double *guess_ratios(const iterative *self) {
  ls_predictor *predictor = self->base.problem->predictor;
  double *guess = ls_zeros((size_t)predictor->n);
  double *squares = ls_doubles((size_t)predictor->m);
  for (int round = 0; round < GUESS_ROUNDS; round++) {
    for (int i = 0; i < predictor->n; i++)
      self->rows[i] = self->l2[i] / (1.0 + self->l2[i] * guess[i]);
    predictor->squares(predictor, self->rows, squares);
    ls_axpy(1.0, self->penalty, squares, predictor->m);
    ls_sparse_row_ratios(predictor->sparse, self->base.active, squares, self->rows, guess);
  }
  return guess;
}

/* For one output, and a loss that sums over rows. */
static const double *leverages(ls_curvature *base, const ls_point *point, double *h) {
  (void)point;
  iterative *self = (iterative *)base;
  const int n = base->problem->predictor->n;
  const void *mark = ls_scratch_mark();
  double *ratio = ls_zeros((size_t)n);
  double *left = ls_zeros((size_t)n);
  double *u = ls_doubles((size_t)n * LS_LANES);
  for (int batch = 0; batch < self->batches; batch++) {
    const double *z = probe(self, batch, u);
    for (size_t at = 0; at < (size_t)n * LS_LANES; at++) {
      const double residual = z[at] - sqrt(self->l2[at / LS_LANES]) * u[at];
      ratio[at / LS_LANES] += u[at] * u[at];
      left[at / LS_LANES] += residual * residual;
    }
  }
  for (int i = 0; i < n; i++) ratio[i] /= left[i];
  ls_denoise_ratios(n, self->batches * LS_LANES, guess_ratios(self), self->l2, ratio);
  for (int i = 0; i < n; i++) {
    self->slack[i] = 1.0 / (1.0 + self->l2[i] * ratio[i]);
    h[i] = 1.0 / (1.0 / ratio[i] + self->l2[i]);
  }
  ls_scratch_release(mark);
  return self->slack;
}

/* Where folds are left out, probes only count the degrees of freedom. */
static size_t count_batches(const ls_problem *problem) {
  const ls_predictor *predictor = problem->predictor;
  if (predictor->outputs > 1 || problem->units.largest > 1 || problem->loss->cox) return 1;
  return (size_t)fmax(1.0,
                      fmin(MOST_BATCHES, PROBED_ENTRIES / (predictor->n + (double)predictor->m)));
}

ls_curvature *ls_iterative_curvature(const ls_problem *problem) {
  const size_t size = ls_eta_size(problem), q = (size_t)problem->predictor->outputs;
  const size_t m = (size_t)problem->predictor->m;
  const size_t batches = count_batches(problem);
  iterative *self = LS_NEW(iterative);
  *self = (iterative){.base = {.problem = problem,
                               .name = "iterative",
                               .factor = factor,
                               .solve = solve,
                               .leverages = leverages,
                               .active = ls_all((int)m),
                               .log_det = NAN,
                               .estimates_leverages = true},
                      .design = ls_one_output(problem->predictor)->sparse,
                      .outputs = q,
                      .l2 = ls_doubles(size * q),
                      .penalty = ls_doubles(m),
                      .inverse = ls_doubles(m),
                      .rows = ls_doubles(size * LS_LANES),
                      .batches = (int)batches,
                      .normals = ls_fixed_normals(batches * (size + m) * LS_LANES),
                      .solutions = ls_zeros(batches * m * LS_LANES),
                      .slack = ls_doubles(size)};
  self->whole = ls_whole_weights(problem, self->l2);
  return &self->base;
}
