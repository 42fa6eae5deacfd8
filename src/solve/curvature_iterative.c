/* H = J' l2 J + D, for a diagonal D and a sparse J too large to factor. Solves are
   by conjugate gradients, and leverages by probes (solve/curvature_probes.h). */
#include "design/sparse.h"
#include "linalg/conjugate.h"
#include "linalg/random.h"
#include "solve/curvature.h"
#include "solve/curvature_probes.h"

static const double SOLVE_TOLERANCE = 1e-6;
static const double PROBE_TOLERANCE = 1e-5;
/* Small problems have fewer rows to average the noise over, and get more probes. */
static const double PROBED_ENTRIES = 2e5;
enum { MOST_BATCHES = 8, GUESS_ROUNDS = 3, MOST_PRODUCTS = 5000 };

typedef struct {
  ls_curvature base;
  double *l2, *penalty, *diagonal; /* the weights, D, and the diagonal of H */
  double *rows;                    /* scratch for LS_LANES values a row */
  int batches;                     /* of LS_LANES probes */
  const double *normals;           /* per batch, z and then z' */
  double *solutions;               /* per batch, kept to start the next solve */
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
  for (int i = 0; i < predictor->n; i++) self->l2[i] = fmax(point->l2[i], 0.0);
  for (int a = 0; a < set.count; a++) {
    if (lambda[a] < 0.0) return LS_INDEFINITE;
  }
  ls_penalties_diagonal(set, lambda, predictor->m, self->penalty);
  predictor->squares(predictor, self->l2, self->diagonal);
  ls_axpy(1.0, self->penalty, self->diagonal, predictor->m);
  return isfinite(ls_sum(self->diagonal, (size_t)predictor->m)) ? LS_OK : LS_NOT_FINITE;
}

static void multiply_one(const ls_system *system, const double *v, double *out) {
  const iterative *self = system->context;
  ls_predictor *predictor = self->base.problem->predictor;
  predictor->push(predictor, v, self->rows);
  ls_scale_rows(ls_view(self->rows, predictor->n, 1), self->l2);
  ls_sparse_pull(predictor->sparse, self->base.active, self->rows, out);
  for (int a = 0; a < self->base.active.count; a++) {
    const int j = self->base.active.at[a];
    out[j] += self->penalty[j] * v[j];
  }
}

static void multiply_lanes(const ls_system *system, const double *v, double *out) {
  const iterative *self = system->context;
  const ls_predictor *predictor = self->base.problem->predictor;
  const ls_index active = self->base.active;
  ls_sparse_push_lanes(predictor->sparse, active, v, self->rows);
  for (size_t at = 0; at < (size_t)predictor->n * LS_LANES; at++)
    self->rows[at] *= self->l2[at / LS_LANES];
  ls_sparse_pull_lanes(predictor->sparse, active, self->rows, out);
  for (int a = 0; a < active.count; a++) {
    const size_t j = (size_t)active.at[a];
    for (size_t at = j * LS_LANES; at < (j + 1) * LS_LANES; at++)
      out[at] += self->penalty[j] * v[at];
  }
}

static void divide_by_diagonal(const ls_system *system, const double *v, double *out) {
  const double *diagonal = ((const iterative *)system->context)->diagonal;
  const size_t lanes = (size_t)system->lanes;
  for (int a = 0; a < system->active.count; a++) {
    const size_t j = (size_t)system->active.at[a];
    const double inverse = diagonal[j] > 0.0 ? 1.0 / diagonal[j] : 0.0;
    for (size_t at = j * lanes; at < (j + 1) * lanes; at++) out[at] = inverse * v[at];
  }
}

static ls_system system_of(iterative *self, int lanes) {
  return (ls_system){.m = self->base.problem->predictor->m,
                     .lanes = lanes,
                     .active = self->base.active,
                     .multiply = lanes == 1 ? multiply_one : multiply_lanes,
                     .precondition = divide_by_diagonal,
                     .context = self,
                     .most_products = MOST_PRODUCTS,
                     .squared_radius = INFINITY};
}

static void solve(ls_curvature *base, double *v) {
  const size_t m = (size_t)base->problem->predictor->m;
  const void *mark = ls_scratch_mark();
  const double *b = ls_clone(v, m);
  ls_fill(v, 0.0, m);
  ls_conjugate_gradients(system_of((iterative *)base, 1), b, v, SOLVE_TOLERANCE);
  ls_scratch_release(mark);
}

/* Adds one batch's squares of u and of z - sqrt(l2) u. False if the solve failed. */
static bool probe(iterative *self, int batch, double *fitted, double *left) {
  const ls_predictor *predictor = self->base.problem->predictor;
  const ls_index active = self->base.active;
  const size_t by_rows = (size_t)predictor->n * LS_LANES;
  const size_t by_columns = (size_t)predictor->m * LS_LANES;
  const double *z = self->normals + (size_t)batch * (by_rows + by_columns);
  double *x = self->solutions + (size_t)batch * by_columns;
  const void *mark = ls_scratch_mark();
  double *b = ls_zeros(by_columns);
  for (size_t at = 0; at < by_rows; at++) self->rows[at] = sqrt(self->l2[at / LS_LANES]) * z[at];
  ls_sparse_pull_lanes(predictor->sparse, active, self->rows, b);
  for (size_t at = 0; at < by_columns; at++)
    b[at] += sqrt(self->penalty[at / LS_LANES]) * z[by_rows + at];
  const bool solved =
      ls_conjugate_gradients(system_of(self, LS_LANES), b, x, PROBE_TOLERANCE).converged;
  ls_sparse_push_lanes(predictor->sparse, active, x, self->rows);
  for (size_t at = 0; at < by_rows; at++) {
    const double residual = z[at] - sqrt(self->l2[at / LS_LANES]) * self->rows[at];
    fitted[at / LS_LANES] += self->rows[at] * self->rows[at];
    left[at / LS_LANES] += residual * residual;
  }
  ls_scratch_release(mark);
  return solved;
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

static const double *leverages(ls_curvature *base, const ls_point *point, double *h) {
  (void)point;
  iterative *self = (iterative *)base;
  const int n = base->problem->predictor->n;
  const void *mark = ls_scratch_mark();
  double *ratio = ls_zeros((size_t)n);
  double *left = ls_zeros((size_t)n);
  bool solved = true;
  for (int batch = 0; solved && batch < self->batches; batch++)
    solved = probe(self, batch, ratio, left);
  for (int i = 0; i < n; i++) ratio[i] = solved ? ratio[i] / left[i] : NAN;
  ls_denoise_ratios(n, self->batches * LS_LANES, guess_ratios(self), self->l2, ratio);
  for (int i = 0; i < n; i++) {
    self->slack[i] = 1.0 / (1.0 + self->l2[i] * ratio[i]);
    h[i] = 1.0 / (1.0 / ratio[i] + self->l2[i]);
  }
  ls_scratch_release(mark);
  return self->slack;
}

ls_curvature *ls_iterative_curvature(const ls_problem *problem) {
  const size_t n = (size_t)problem->predictor->n;
  const size_t m = (size_t)problem->predictor->m;
  const size_t batches = (size_t)fmax(1.0, fmin(MOST_BATCHES, PROBED_ENTRIES / (double)(n + m)));
  iterative *self = LS_NEW(iterative);
  *self = (iterative){.base = {.problem = problem,
                               .name = "iterative",
                               .factor = factor,
                               .solve = solve,
                               .leverages = leverages,
                               .active = ls_all((int)m),
                               .log_det = NAN,
                               .estimates_leverages = true},
                      .l2 = ls_doubles(n),
                      .penalty = ls_doubles(m),
                      .diagonal = ls_doubles(m),
                      .rows = ls_doubles(n * LS_LANES),
                      .batches = (int)batches,
                      .normals = ls_fixed_normals(batches * (n + m) * LS_LANES),
                      .solutions = ls_zeros(batches * m * LS_LANES),
                      .slack = ls_doubles(n)};
  return &self->base;
}
