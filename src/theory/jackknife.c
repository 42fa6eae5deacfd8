#include "theory/jackknife.h"

/* A leverage this near to 1 is an exact fit, and a share this small is nothing. */
static const double ROUNDING = 1e-8;

/* The exact degrees of freedom are found if they take no more products than this, and unless
   their bound already gives a quantile within 1% of the normal's. */
static const double MOST_PRODUCTS = 4e9, AMPLE_DF = 120.0;

typedef struct {
  ls_influence scores, information;
  ls_root *root;
  ls_matrix gradients; /* whitened */
  double mean_leverage, least_slack;
  /* Per function, sums over the units: the squared scores; the model's variance, from the axes
     that leave a residual and from those fitted exactly; and the bound's denominator. */
  double *squares, *seen, *unseen, *spread;
  /* Every unit's axes and their leverages, if the exact degrees of freedom are within reach. */
  ls_matrix axes;
  double *leverages;
} jackknife;

/* Rewrites z with orthogonal lines and the same z'z. Their squared lengths go in `leverages`. */
static void to_principal_axes(ls_matrix z, double *leverages) {
  if (z.rows == 1) {
    ls_row_dots(z, z, leverages);
    return;
  }
  const bool tall = z.rows > z.cols;
  const int side = tall ? z.cols : z.rows;
  const ls_matrix axes = ls_zero_matrix(side, side);
  ls_fill(leverages, 0.0, (size_t)z.rows);
  ls_add_outer(1.0, z, tall ? LS_TRANSPOSED : LS_PLAIN, axes);
  ls_eigen(axes, leverages);
  if (!tall) {
    ls_gemm(1.0, axes, LS_TRANSPOSED, ls_clone_matrix(z), LS_PLAIN, 0.0, z);
    return;
  }
  for (int k = 0; k < side; k++) ls_scale(ls_column(axes, k), sqrt(fmax(leverages[k], 0.0)), side);
  ls_transpose(axes);
  ls_fill_matrix(z, 0.0);
  ls_copy_matrix(axes, ls_rows(z, (ls_span){0, side}));
}

static bool is_fitted_exactly(const jackknife *self, double leverage) {
  return 1.0 - leverage < self->least_slack;
}

static double inflation(const jackknife *self, double leverage) {
  if (is_fitted_exactly(self, leverage)) return 0.0;
  return sqrt(1.0 - fmin(leverage, self->mean_leverage)) / (1.0 - leverage);
}

/* Stretches a unit's score, a matrix of one line, along each of its axes. */
static void inflate(const jackknife *self, ls_matrix axes, const double *leverages,
                    ls_matrix score) {
  for (int k = 0; k < axes.rows; k++) {
    if (leverages[k] < ROUNDING) continue;
    double along = 0.0;
    for (int j = 0; j < axes.cols; j++) along += ls_column(axes, j)[k] * *ls_column(score, j);
    along *= (inflation(self, leverages[k]) - 1.0) / leverages[k];
    for (int j = 0; j < axes.cols; j++) *ls_column(score, j) += along * ls_column(axes, j)[k];
  }
}

/* Under the model the variance estimate is a quadratic form B in the noise, and Satterthwaite's
   df is tr(B)^2 / tr(B^2). With s a unit's part of tr(B), the sum of s times s / (1 - h) is an
   upper bound on tr(B^2), and equals it for a comparison of groups' means. */
static void add_unit(jackknife *self, ls_matrix loadings, const double *leverages, double count) {
  for (int j = 0; j < loadings.cols; j++) {
    double seen = 0.0;
    double inflated = 0.0;
    for (int k = 0; k < loadings.rows; k++) {
      const double share = ls_column(loadings, j)[k] * ls_column(loadings, j)[k];
      if (is_fitted_exactly(self, leverages[k])) {
        self->unseen[j] += count * share;
      } else {
        seen += share;
        inflated += share / (1.0 - leverages[k]);
      }
    }
    self->seen[j] += count * seen;
    self->spread[j] += count * seen * inflated;
  }
}

static ls_matrix along_gradients(const jackknife *self, ls_matrix lines) {
  const ls_matrix out = ls_new_matrix(lines.rows, self->gradients.cols);
  ls_gemm(1.0, lines, LS_PLAIN, self->gradients, LS_PLAIN, 0.0, out);
  return out;
}

static ls_span all_lines(const jackknife *self, int u) {
  return ls_unit_lines(&self->information, (ls_span){0, self->scores.sample.units.count}, u);
}

static void add_batch(jackknife *self, ls_span batch) {
  const ls_matrix scores = ls_unit_scores(&self->scores, batch);
  const ls_matrix axes = ls_unit_roots(&self->information, batch);
  double *leverages = ls_doubles((size_t)axes.rows);
  ls_root_whiten(self->root, scores);
  ls_root_whiten(self->root, axes);
  for (int u = 0; u < batch.count; u++) {
    const ls_span own = ls_unit_lines(&self->information, batch, batch.first + u);
    to_principal_axes(ls_rows(axes, own), leverages + own.first);
    inflate(self, ls_rows(axes, own), leverages + own.first, ls_rows(scores, (ls_span){u, 1}));
  }
  const ls_matrix moves = along_gradients(self, scores);
  for (int j = 0; j < moves.cols; j++)
    self->squares[j] += ls_dot(ls_column(moves, j), ls_column(moves, j), moves.rows);
  const ls_matrix loadings = along_gradients(self, axes);
  for (int u = batch.first; u < batch.first + batch.count; u++) {
    const ls_span own = ls_unit_lines(&self->information, batch, u);
    add_unit(self, ls_rows(loadings, own), leverages + own.first,
             ls_unit_count(self->scores.sample, u));
  }
  if (self->leverages == NULL) return;
  const ls_span lines = {all_lines(self, batch.first).first, axes.rows};
  ls_copy_matrix(axes, ls_rows(self->axes, lines));
  ls_copy(leverages, self->leverages + lines.first, (size_t)lines.count);
}

/* u = the unit's axes, each times its loading over sqrt(1 - h). Returns s. */
static double combine_axes(const jackknife *self, ls_span own, const double *loadings, double *u) {
  double seen = 0.0;
  for (int k = own.first; k < own.first + own.count; k++) {
    if (is_fitted_exactly(self, self->leverages[k])) continue;
    const double weight = loadings[k] / sqrt(1.0 - self->leverages[k]);
    for (int j = 0; j < self->axes.cols; j++) u[j] += weight * ls_column(self->axes, j)[k];
    seen += loadings[k] * loadings[k];
  }
  return seen;
}

/* tr(B^2) itself: B has s on its diagonal, and off it minus the products of the units' u. */
static double exact_spread(const jackknife *self, const double *gradient) {
  const void *mark = ls_scratch_mark();
  const ls_sample sample = self->scores.sample;
  const ls_matrix u = ls_zero_matrix(self->axes.cols, sample.units.count);
  double *loadings = ls_doubles((size_t)self->axes.rows);
  double spread = 0.0;
  ls_allow_interrupt();
  ls_gemv(1.0, self->axes, LS_PLAIN, gradient, 0.0, loadings);
  for (int g = 0; g < u.cols; g++) {
    const double count = ls_unit_count(sample, g);
    const double seen = combine_axes(self, all_lines(self, g), loadings, ls_column(u, g));
    const double own = ls_dot(ls_column(u, g), ls_column(u, g), u.rows);
    spread += count * (seen * seen - own * own);
    ls_scale(ls_column(u, g), sqrt(count), u.rows);
  }
  const int side = u.rows < u.cols ? u.rows : u.cols;
  const ls_matrix products = ls_zero_matrix(side, side);
  ls_add_outer(1.0, u, side == u.rows ? LS_PLAIN : LS_TRANSPOSED, products);
  ls_mirror_upper(products);
  spread += ls_dot(products.at, products.at, side * side);
  ls_scratch_release(mark);
  return spread;
}

static double degrees_of_freedom(const jackknife *self, int j) {
  const double square = self->seen[j] * self->seen[j];
  const double bound = fmax(1.0, square / self->spread[j]);
  if (self->leverages == NULL || bound > AMPLE_DF) return bound;
  return fmax(bound, square / exact_spread(self, ls_column(self->gradients, j)));
}

/* The units' leverages sum to the rank. */
static double mean_leverage(ls_sample sample, int outputs, int rank) {
  double axes = 0.0;
  for (int u = 0; u < sample.units.count; u++)
    axes += ls_unit_count(sample, u) * fmin(outputs * ls_unit_rows(sample.units, u).count, rank);
  return rank / fmax(axes, 1.0);
}

/* What a unit alone determines leaves it no residual, so it is taken to be as noisy as the rest. */
static ls_variances summarize(const jackknife *self) {
  const ls_matrix c = self->gradients;
  const size_t count = (size_t)c.cols;
  const ls_variances out = {ls_doubles(count), ls_doubles(count), ls_doubles(count)};
  for (int j = 0; j < c.cols; j++) {
    const double seen = self->seen[j];
    const bool known = seen > ROUNDING * self->unseen[j];
    out.model[j] = ls_dot(ls_column(c, j), ls_column(c, j), c.rows);
    out.robust[j] = known ? self->squares[j] * (1.0 + self->unseen[j] / seen) : NAN;
    out.df[j] = known ? degrees_of_freedom(self, j) : INFINITY;
  }
  return out;
}

ls_variances ls_jackknife(const ls_problem *problem, const ls_point *point, ls_sample sample,
                          ls_root *root, ls_matrix gradients) {
  const size_t count = (size_t)gradients.cols;
  jackknife self = {.scores = ls_row_scores(problem, point, sample),
                    .information = ls_row_information(problem, point, sample),
                    .root = root,
                    .gradients = ls_new_matrix(gradients.rows, gradients.cols),
                    .mean_leverage = mean_leverage(sample, problem->predictor->outputs, root->rank),
                    .least_slack = ROUNDING + 100.0 * root->noise,
                    .squares = ls_zeros(count),
                    .seen = ls_zeros(count),
                    .unseen = ls_zeros(count),
                    .spread = ls_zeros(count)};
  const double m = gradients.rows;
  const double units = sample.units.count;
  const int lines = (int)ls_eta_size(problem);
  if (m * m * (lines + units * fmin(units, m)) <= MOST_PRODUCTS) {
    self.axes = ls_new_matrix(lines, gradients.rows);
    self.leverages = ls_doubles((size_t)lines);
  }
  ls_gemm(1.0, ls_root_matrix(root), LS_TRANSPOSED, gradients, LS_PLAIN, 0.0, self.gradients);
  for (int first = 0; first < sample.units.count;) {
    const void *mark = ls_scratch_mark();
    const ls_span batch = ls_unit_batch(&self.scores, first);
    add_batch(&self, batch);
    first += batch.count;
    ls_scratch_release(mark);
  }
  return summarize(&self);
}
