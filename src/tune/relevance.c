#include "tune/relevance.h"

/* Shares of the mean: a row's least curvature, and the least strength beside the columns' own. */
static const double FLOOR = 1e-10;

/* The fit as least squares on z, with a unit penalty. */
typedef struct {
  ls_matrix z, theta;
  ls_matrix inverse; /* of z'z + lambda, or of z z' + lambda if that is smaller */
  bool wide;
  double lambda;
  double *roots; /* of the rows' curvatures */
  ls_working at;
} smoother;

static void take_out_level(const smoother *self, ls_matrix a) {
  const double total = ls_dot(self->roots, self->roots, a.rows);
  for (int j = 0; j < a.cols; j++) {
    double *column = ls_column(a, j);
    ls_axpy(-ls_dot(column, self->roots, a.rows) / total, self->roots, column, a.rows);
  }
}

static void invert(smoother *self) {
  const int side = self->wide ? self->z.rows : self->z.cols;
  const ls_matrix u = ls_zero_matrix(side, side);
  ls_add_long_outer(1.0, self->z, self->wide ? LS_PLAIN : LS_TRANSPOSED, u);
  double trace = 0.0;
  for (int j = 0; j < side; j++) trace += ls_column(u, j)[j];
  self->lambda = fmax(self->lambda, FLOOR * trace);
  for (int j = 0; j < side; j++) {
    ls_column(u, j)[j] += self->lambda;
    ls_fill(ls_column(u, j) + j + 1, 0.0, (size_t)(side - j - 1));
  }
  ls_cholesky(u);
  ls_triangular_invert(u);
  self->inverse = ls_zero_matrix(side, side);
  ls_add_outer(1.0, u, LS_PLAIN, self->inverse);
  ls_mirror_upper(self->inverse);
}

/* Outputs that share their coefficients move together, and so count as one. */
static ls_working working_at(ls_ridge_fit fit, const double *eta) {
  if (fit.outputs == fit.theta.cols) return ls_working_at(fit.loss, eta, fit.outputs);
  const size_t n = (size_t)fit.design.rows, count = (size_t)fit.outputs;
  const ls_working sums = {ls_zeros(n), ls_zeros(n)};
  double *l1 = ls_doubles(n * count), *l2 = ls_doubles(n * count * count);
  fit.loss->evaluate(fit.loss, eta, (ls_derivatives){.l1 = l1, .l2 = l2});
  for (size_t at = 0; at < n * count; at++) sums.l1[at % n] += l1[at];
  for (size_t at = 0; at < n * count * count; at++) sums.l2[at % n] += l2[at];
  return sums;
}

static smoother new_smoother(ls_ridge_fit fit) {
  const int n = fit.design.rows;
  smoother self = {.z = fit.design,
                   .theta = ls_clone_matrix(fit.theta),
                   .wide = fit.design.cols > n,
                   .lambda = fit.lambda,
                   .roots = ls_doubles((size_t)n),
                   .at = working_at(fit, fit.eta)};
  const double least = FLOOR * ls_max_abs(self.at.l2, (size_t)n);
  for (int i = 0; i < n; i++) self.roots[i] = sqrt(fmax(self.at.l2[i], least));
  for (int j = 0; j < self.z.cols; j++) {
    ls_scale(ls_column(self.z, j), 1.0 / sqrt(fit.penalty[j]), n);
    for (int k = 0; k < self.theta.cols; k++) ls_column(self.theta, k)[j] *= sqrt(fit.penalty[j]);
  }
  ls_scale_rows(self.z, self.roots);
  if (fit.centred) take_out_level(&self, self.z);
  invert(&self);
  return self;
}

/* z H^-1 */
static ls_matrix find_gains(const smoother *self) {
  const ls_matrix gains = ls_new_matrix(self->z.rows, self->z.cols);
  ls_gemm(1.0, self->wide ? self->inverse : self->z, LS_PLAIN, self->wide ? self->z : self->inverse,
          LS_PLAIN, 0.0, gains);
  return gains;
}

/* Adds to `changes` what the square of a coefficient gains without each unit. */
static void add_square_changes(const smoother *self, const double *gains, const double *scores,
                               ls_sampling rows, double theta, double *steps, double *changes) {
  const int n = self->z.rows;
  const int *unit = rows.unit;
  ls_fill(steps, 0.0, (size_t)n);
  for (int i = 0; i < n; i++)
    steps[unit[i]] += ls_leaving_share(rows, i) * gains[i] * scores[i] / self->roots[i];
  for (int i = 0; i < n; i++) changes[i] += steps[unit[i]] * (2.0 * theta + steps[unit[i]]);
}

/* From sums over each group's coefficients to means, and to shares of their own mean. */
static void normalise(const double *sizes, double *variances, ls_matrix moves) {
  double *overall = ls_zeros((size_t)moves.rows);
  double total = 0.0;
  for (int g = 0; g < moves.cols; g++) {
    ls_axpy(1.0 / sizes[g], ls_column(moves, g), overall, moves.rows);
    ls_scale(ls_column(moves, g), 1.0 / variances[g], moves.rows);
    variances[g] /= sizes[g];
    total += variances[g];
  }
  for (int g = 0; g < moves.cols; g++) {
    double *move = ls_column(moves, g);
    for (int i = 0; i < moves.rows; i++)
      move[i] = (1.0 + move[i]) / (1.0 + overall[i] / total) - 1.0;
    variances[g] *= moves.cols / total;
  }
}

void ls_learn_relevance(ls_ridge_fit fit, double *variances, ls_matrix moves) {
  const int n = fit.design.rows, outputs = fit.theta.cols;
  const smoother self = new_smoother(fit);
  const ls_matrix gains = find_gains(&self);
  const ls_matrix scores = ls_view(working_at(fit, fit.loo_eta).l1, n, outputs);
  /* A score times its left-out self has the dispersion times the curvature as its mean. */
  const double dispersion = ls_score_dispersion(self.at, scores, fit.rows);
  double *sizes = ls_zeros((size_t)moves.cols), *steps = ls_doubles((size_t)n);
  ls_fill(variances, 0.0, (size_t)moves.cols);
  ls_fill_matrix(moves, 0.0);
  for (int j = 0; j < gains.cols; j++) {
    const int g = fit.group[j];
    const double unexplained =
        fmax(1.0 - ls_dot(ls_column(gains, j), ls_column(self.z, j), n), FLOOR);
    for (int k = 0; k < outputs; k++) {
      const double theta = ls_column(self.theta, k)[j];
      variances[g] += theta * theta + dispersion * unexplained / self.lambda;
      sizes[g] += 1.0;
      add_square_changes(&self, ls_column(gains, j), ls_column(scores, k), fit.rows, theta, steps,
                         ls_column(moves, g));
    }
  }
  normalise(sizes, variances, moves);
}

/* Replaces each column by the residual from its own ridge fit. */
static void take_out_fit(const smoother *self, ls_matrix a) {
  if (self->wide) {
    ls_gemm(self->lambda, self->inverse, LS_PLAIN, ls_clone_matrix(a), LS_PLAIN, 0.0, a);
    return;
  }
  const ls_matrix sums = ls_new_matrix(self->z.cols, a.cols);
  const ls_matrix coefficients = ls_new_matrix(self->z.cols, a.cols);
  ls_gemm(1.0, self->z, LS_TRANSPOSED, a, LS_PLAIN, 0.0, sums);
  ls_gemm(1.0, self->inverse, LS_PLAIN, sums, LS_PLAIN, 0.0, coefficients);
  ls_gemm(-1.0, self->z, LS_PLAIN, coefficients, LS_PLAIN, 1.0, a);
}

/* A move adds its slope to eta, and refitting the other rows takes back what they can predict. */
void ls_unlearn_relevance(ls_ridge_fit fit, ls_matrix moves, ls_matrix slopes, double *loo_eta) {
  const int n = fit.design.rows, outputs = fit.theta.cols;
  const smoother self = new_smoother(fit);
  const ls_matrix parts = ls_new_matrix(n, moves.cols);
  double *shift = ls_doubles((size_t)n);
  for (int k = 0; k < outputs; k++) {
    if (slopes.at) {
      ls_copy_matrix(ls_columns(slopes, k * moves.cols, moves.cols), parts);
      ls_scale_rows(parts, self.roots);
      if (fit.centred) take_out_level(&self, parts);
    } else {
      ls_fill_matrix(parts, 0.0);
      for (int j = 0; j < self.z.cols; j++)
        ls_axpy(ls_column(self.theta, k)[j], ls_column(self.z, j), ls_column(parts, fit.group[j]),
                n);
    }
    take_out_fit(&self, parts);
    ls_row_dots(parts, moves, shift);
    for (int i = 0; i < n; i++)
      shift[i] /= self.roots[i] * fmax(1.0 - fit.hat[i] / fit.rows.counts[i] / outputs, FLOOR);
    for (int moved = k; moved < fit.outputs; moved += outputs)
      ls_axpy(1.0, shift, ls_column(ls_view(loo_eta, n, fit.outputs), moved), n);
  }
}
