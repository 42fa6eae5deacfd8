/* Squared loss on orthogonal columns z_j, where one decomposition serves every
   strength. Column j keeps 1 - s_j of its least-squares coefficient, with
   s_j = lambda / (d_j + lambda).

   Residuals and 1 - leverage are built up from their unpenalized values, as sums
   of terms in s_j, so neither cancels as the fit nears interpolation. */
#include "solve/curvature.h"

/* A row whose unpenalized 1 - leverage is below this is fitted exactly. */
static const double INTERPOLATED = 1e-10;
enum { BLOCK_ROWS = 8192 };

typedef struct {
  ls_curvature base;
  double *d, *least_squares, *shrink; /* per column */
  double *base_residual, *base_slack; /* per row, at lambda = 0 */
  double *residual, *slack;           /* per row, at `strength` */
  double strength;
} spectral;

/* residual += z a and slack += z^2 b in one pass, for four columns of z. */
static void add_four(ls_matrix z, const int *columns, const double *a, const double *b,
                     double *restrict residual, double *restrict slack) {
  const double *z0 = ls_column(z, columns[0]), *z1 = ls_column(z, columns[1]);
  const double *z2 = ls_column(z, columns[2]), *z3 = ls_column(z, columns[3]);
  const double a0 = a[0], a1 = a[1], a2 = a[2], a3 = a[3];
  const double b0 = b[0], b1 = b[1], b2 = b[2], b3 = b[3];
  LS_VECTOR_LOOP(i, z.rows, {
    residual[i] += (z0[i] * a0 + z1[i] * a1) + (z2[i] * a2 + z3[i] * a3);
    slack[i] +=
        (z0[i] * z0[i] * b0 + z1[i] * z1[i] * b1) + (z2[i] * z2[i] * b2 + z3[i] * z3[i] * b3);
  });
}

static void add_columns(const spectral *self, ls_span rows) {
  const ls_matrix z = ls_rows(self->base.problem->predictor->design, rows);
  for (int j = 0; j < z.cols;) {
    int columns[4] = {0};
    double a[4] = {0.0}, b[4] = {0.0};
    int taken = 0;
    for (; taken < 4 && j < z.cols; j++) {
      if (self->shrink[j] == 0.0) continue;
      columns[taken] = j;
      a[taken] = self->shrink[j] * self->least_squares[j];
      b[taken++] = self->shrink[j] / self->d[j];
    }
    if (taken > 0)
      add_four(z, columns, a, b, self->residual + rows.first, self->slack + rows.first);
  }
}

/* Adds what giving up `shrink` of each column does to the base values. */
static void shrink_rows(spectral *self) {
  const ls_loss *loss = self->base.problem->loss;
  for (int first = 0; first < loss->n; first += BLOCK_ROWS) {
    const ls_span rows = ls_block(first, BLOCK_ROWS, loss->n);
    ls_copy(self->base_residual + first, self->residual + first, (size_t)rows.count);
    ls_fill(self->slack + first, 0.0, (size_t)rows.count);
    add_columns(self, rows);
    for (int i = first; i < first + rows.count; i++)
      self->slack[i] = self->base_slack[i] + loss->w[i] * self->slack[i];
  }
}

static ls_status factor(ls_curvature *base, const ls_point *point, const double *lambda,
                        bool refresh) {
  (void)point;
  (void)refresh;
  spectral *self = (spectral *)base;
  const ls_penalties penalties = base->problem->penalties;
  ls_penalties_active(penalties, lambda, base->problem->predictor->m, &base->active);
  base->rank = base->active.count;
  base->log_det = 0.0;
  ls_fill(self->shrink, 1.0, (size_t)base->problem->predictor->m);
  for (int a = 0; a < base->active.count; a++) {
    const int j = base->active.at[a];
    /* Zero is taken as a limit, in which leave-one-out is still defined. */
    const double added = penalties.each[0]->diagonal[j] == 0.0 ? 0.0
                         : lambda[0] == 0.0                    ? 1e-80 * self->d[base->rank - 1]
                                                               : lambda[0];
    if (self->d[j] + added <= 0.0) return LS_INDEFINITE;
    self->shrink[j] = added / (self->d[j] + added);
    base->log_det += log(self->d[j] + added);
  }
  if (lambda[0] != self->strength) shrink_rows(self);
  self->strength = lambda[0];
  return LS_OK;
}

static double kept_share(const spectral *self, int j) {
  const double shrink = self->shrink[j];
  return shrink < 0.5 ? 1.0 - shrink : self->d[j] / (self->d[j] + self->strength);
}

static void solve(ls_curvature *base, double *v) {
  const spectral *self = (const spectral *)base;
  for (int j = 0; j < base->problem->predictor->m; j++) v[j] *= kept_share(self, j) / self->d[j];
}

static const double *leverages(ls_curvature *base, const ls_point *point, double *h) {
  const spectral *self = (const spectral *)base;
  for (int i = 0; i < base->problem->predictor->n; i++)
    h[i] = (1.0 - self->slack[i]) / point->l2[i];
  return self->slack;
}

ls_status ls_spectral_minimum(ls_curvature *base, ls_point *point) {
  const spectral *self = (const spectral *)base;
  const ls_problem *problem = base->problem;
  const ls_loss *loss = problem->loss;
  const ls_status status = factor(base, point, point->lambda, false);
  if (status != LS_OK) return status;
  for (int j = 0; j < problem->predictor->m; j++)
    point->theta[j] = kept_share(self, j) * self->least_squares[j];
  for (int i = 0; i < loss->n; i++) {
    point->eta[i] = loss->y[i] - self->residual[i];
    point->l1[i] = -loss->w[i] * self->residual[i];
    point->l2[i] = loss->w[i];
  }
  point->loss = loss->evaluate(loss, point->eta, (ls_derivatives){0});
  point->penalty = ls_penalties_value(problem->penalties, point->lambda, point->theta);
  return isfinite(point->loss) ? LS_OK : LS_NOT_FINITE;
}

/* Regresses y on the penalized columns, or on the others, and takes them out. */
static void regress(spectral *self, ls_matrix z, int first) {
  const double *w = self->base.problem->loss->w;
  double *coefficients = self->least_squares + first;
  for (int i = 0; i < z.rows; i++) self->residual[i] = w[i] * self->base_residual[i];
  ls_gemv(1.0, z, LS_TRANSPOSED, self->residual, 0.0, coefficients);
  for (int j = 0; j < z.cols; j++) {
    coefficients[j] /= self->d[first + j];
    self->shrink[first + j] = -1.0;
  }
  shrink_rows(self);
  ls_fill(self->shrink + first, 0.0, (size_t)z.cols);
  ls_copy(self->residual, self->base_residual, (size_t)z.rows);
  ls_copy(self->slack, self->base_slack, (size_t)z.rows);
}

/* The free columns go first, so that a large mean costs the others no digits. */
static void fit_least_squares(spectral *self) {
  const ls_problem *problem = self->base.problem;
  const ls_matrix z = problem->predictor->design;
  int free = 0;
  while (free < z.cols && problem->penalties.each[0]->diagonal[free] == 0.0) free++;
  if (problem->offset) ls_axpy(-1.0, problem->offset, self->base_residual, z.rows);
  ls_fill(self->base_slack, 1.0, (size_t)z.rows);
  regress(self, ls_columns(z, 0, free), 0);
  regress(self, ls_columns(z, free, z.cols - free), free);
  for (int i = 0; i < z.rows; i++) {
    if (z.cols >= z.rows || self->base_slack[i] < INTERPOLATED)
      self->base_slack[i] = self->base_residual[i] = 0.0;
  }
}

ls_curvature *ls_spectral_curvature(const ls_problem *problem) {
  const size_t n = (size_t)problem->predictor->n;
  const size_t m = (size_t)problem->predictor->m;
  spectral *self = LS_NEW(spectral);
  *self = (spectral){.base = {.problem = problem,
                              .name = "spectral",
                              .factor = factor,
                              .solve = solve,
                              .leverages = leverages,
                              .active = ls_all((int)m)},
                     .d = ls_doubles(m),
                     .least_squares = ls_zeros(m),
                     .shrink = ls_zeros(m),
                     .base_residual = ls_clone(problem->loss->y, n),
                     .base_slack = ls_doubles(n),
                     .residual = ls_doubles(n),
                     .slack = ls_doubles(n),
                     .strength = NAN};
  problem->predictor->squares(problem->predictor, problem->loss->w, self->d);
  self->base.information = self->d;
  fit_least_squares(self);
  return &self->base;
}
