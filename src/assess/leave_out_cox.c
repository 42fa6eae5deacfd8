/* The partial likelihood of the left-out etas.

   A row has no loss of its own to leave out. But freeing its eta from the model
   takes away all that it tells, and to second order it then acts as a row of a GLM,
   with slope l1_i, curvature A_ii and the design (A X)_i / A_ii: its own less the
   mean of those it is compared with. So the usual step applies. Rows of a cluster
   step together, as if they were not compared with each other; but a stratum that lies within one
   cluster, as a matched set does, is a term of its own, which leaves whole. */
#include "assess/leave_out_blocks.h"
#include "assess/leave_out_folds.h"
#include "assess/leave_out_lasso.h"
#include "solve/curvature_iterative.h"

/* A loss below this share of its value at eta = 0 has no curvature left to trust. */
static const double INTERPOLATED = 1e-6;

typedef struct {
  ls_leave_out base;
  ls_units units;
  ls_stepper *stepper;
  ls_folds *folds; /* instead, where H is known only by its products */
  double null_loss;
  /* The step is measured from the others at risk, and eta from all of them. This
     is the others' share when risks are equal: a half in matched pairs. */
  double *others;
  bool *enclosed; /* the row's stratum lies within its unit */
} cox_leave_out;

/* The columns of J R, where H^-1 = R R'. A sparse J gives them one at a time, unless clusters
   need them all. */
typedef struct {
  const ls_curvature *curvature;
  int count;
  ls_matrix z;    /* all of them; or room for one */
  ls_matrix axes; /* R, if they are yet to be found */
  double *theta;
} whitened;

static whitened whiten(ls_curvature *curvature) {
  if (curvature->estimates_leverages) {
    const ls_matrix draws = ls_iterative_draws(curvature);
    return (whitened){.count = draws.cols, .z = draws};
  }
  ls_predictor *predictor = curvature->problem->predictor;
  const int count = curvature->active.count;
  const bool singly = predictor->sparse && curvature->problem->units.largest == 1;
  whitened out = {
      .curvature = curvature, .count = count, .z = ls_new_matrix(predictor->n, singly ? 1 : count)};
  if (predictor->sparse) {
    out.axes = ls_new_identity(count);
    out.theta = ls_zeros((size_t)predictor->m);
    ls_root_whiten(curvature->root, out.axes);
    return out;
  }
  const int size = ls_block_rows(count);
  for (int first = 0; first < predictor->n; first += size) {
    const ls_span span = ls_block(first, size, predictor->n);
    predictor->rows(predictor, span, 0, curvature->active, NULL, ls_rows(out.z, span));
    ls_root_whiten(curvature->root, ls_rows(out.z, span));
  }
  return out;
}

static double *whitened_column(const whitened *in, int j) {
  double *column = ls_column(in->z, j % in->z.cols);
  ls_allow_interrupt();
  if (in->axes.at == NULL) return column;
  ls_predictor *predictor = in->curvature->problem->predictor;
  ls_scatter(ls_column(in->axes, j), in->curvature->active, in->theta);
  predictor->push(predictor, in->theta, column);
  return column;
}

static double sum_squares(ls_units units, const double *scores) {
  if (units.largest == 1) return ls_dot(scores, scores, units.count);
  double squares = 0.0;
  for (int u = 0; u < units.count; u++) {
    const ls_index rows = ls_unit_rows(units, u);
    double sum = 0.0;
    for (int i = 0; i < rows.count; i++) sum += scores[rows.at[i]];
    squares += sum * sum;
  }
  return squares;
}

/* Replaces z by A z, adds up each row's squares of that in `h`, and finds the trace.
   A row's `hat` is its expected failures times its squared distance from the mean
   at risk, summed over events. */
static void compare_rows(const ls_cox *cox, ls_units units, const whitened *in, double *h,
                         ls_leave_out *out) {
  const int n = cox->base.n;
  const int events = cox->sets.stays.failing.count;
  double *means = ls_doubles((size_t)events);
  double *squares = ls_zeros((size_t)events);
  double *scores = ls_doubles((size_t)n);
  double *x = ls_doubles((size_t)n);
  out->trace = 0.0;
  ls_fill(out->hat, 0.0, (size_t)n);
  for (int j = 0; j < in->count; j++) {
    double *column = whitened_column(in, j);
    ls_copy(column, x, (size_t)n);
    ls_cox_times(cox, x, means, column);
    for (int e = 0; e < events; e++) squares[e] += means[e] * means[e];
    for (int i = 0; i < n; i++) {
      out->hat[i] += x[i] * (2.0 * column[i] - cox->at.l2[i] * x[i]);
      h[i] += column[i] * column[i];
    }
    ls_copy(column, scores, (size_t)n);
    ls_cox_scores(cox, x, means, scores);
    out->trace += sum_squares(units, scores);
  }
  ls_cox_expect(cox, squares, x);
  ls_axpy(1.0, x, out->hat, n);
  out->edf = ls_sum(out->hat, (size_t)n);
}

/* A row that is alone at risk, or as good as alone, is compared with nothing. */
static bool is_compared(const ls_cox *cox, const double *diagonal, int i) {
  return diagonal[i] > 10.0 * LS_CANCELLED * cox->at.l2[i];
}

/* A_ii; or for a row whose stratum leaves whole, l2. With one event there, its rows' terms then
   add up to exactly the stratum's. */
static void find_curvatures(const cox_leave_out *self, const ls_cox *cox, double *out) {
  ls_cox_diagonal(cox, out);
  for (int i = 0; i < cox->base.n; i++) {
    if (self->enclosed[i]) out[i] = cox->at.l2[i];
  }
}

static bool *find_enclosed(ls_stays stays, ls_units units) {
  enum { UNSEEN, SHARED = -1 };
  bool *enclosed = ls_alloc((size_t)stays.n, sizeof(bool));
  int *stratum = ls_alloc((size_t)stays.n, sizeof(int)); /* from 1, or 0 if never at risk */
  int *owner = ls_alloc((size_t)stays.times + 1, sizeof(int));
  for (int i = 0; i < stays.n; i++)
    stratum[i] = stays.enter[i] < stays.leave[i] ? stays.opening[stays.enter[i]] + 1 : 0;
  for (int e = 0; e < stays.failing.count; e++)
    stratum[stays.failing.at[e]] = stays.opening[stays.leave[stays.failing.at[e]]] + 1;
  for (int u = 0; u < units.count; u++) {
    const ls_index rows = ls_unit_rows(units, u);
    for (int i = 0; i < rows.count; i++) {
      int *own = owner + stratum[rows.at[i]];
      *own = *own == UNSEEN || *own == u + 1 ? u + 1 : SHARED;
    }
  }
  for (int i = 0; i < stays.n; i++) enclosed[i] = stratum[i] > 0 && owner[stratum[i]] != SHARED;
  return enclosed;
}

/* The rows (A X)_i / A_ii on these columns. */
static ls_predictor *compared_design(const ls_cox *cox, ls_predictor *predictor, ls_index columns,
                                     const double *per_row) {
  const ls_matrix x = ls_new_matrix(predictor->n, columns.count);
  double *means = ls_doubles((size_t)cox->sets.stays.failing.count);
  double *column = ls_doubles((size_t)x.rows);
  predictor->rows(predictor, ls_block(0, x.rows, x.rows), 0, columns, NULL, x);
  for (int j = 0; j < x.cols; j++) {
    ls_cox_times(cox, ls_column(x, j), means, column);
    ls_multiply(column, per_row, x.rows, ls_column(x, j));
  }
  return ls_linear_predictor(x);
}

/* Given what compare_rows() left. Only clusters need z. */
static void step_rows(cox_leave_out *self, ls_curvature *curvature, const ls_point *point,
                      ls_matrix z, double *h) {
  const ls_problem *problem = curvature->problem;
  const ls_cox *cox = problem->loss->cox;
  const size_t n = (size_t)z.rows;
  ls_point as_glm = *point;
  ls_leave_out stepped = {
      .eta = self->base.eta, .hat = ls_doubles(n), .changes = self->base.changes};
  double *per_row = ls_doubles(n);
  as_glm.l2 = ls_doubles(n);
  find_curvatures(self, cox, as_glm.l2);
  for (int i = 0; i < z.rows; i++)
    per_row[i] = is_compared(cox, as_glm.l2, i) ? 1.0 / as_glm.l2[i] : 0.0;
  if (self->units.largest > 1) {
    ls_scale_rows(z, per_row);
    ls_step_clusters(self->stepper, &as_glm, ls_linear_predictor(z), ls_all(z.cols), NULL,
                     &stepped);
  } else {
    for (size_t i = 0; i < n; i++) h[i] = h[i] * per_row[i] * per_row[i];
    ls_step_rows(self->stepper, &as_glm, h, &stepped);
  }
  const ls_lasso_scope scope = ls_find_lasso_scope(curvature, point, &stepped);
  if (scope.units.count > 0) {
    ls_predictor *rows = compared_design(cox, problem->predictor, scope.candidates, per_row);
    ls_follow_supports(curvature, point, scope, (ls_lasso_rows){rows, ls_all(rows->m), as_glm.l2},
                       &stepped);
  }
  for (size_t i = 0; i < n; i++)
    stepped.eta[i] = point->eta[i] + self->others[i] * (stepped.eta[i] - point->eta[i]);
}

static void assess(ls_leave_out *base, ls_curvature *curvature, const ls_point *point) {
  cox_leave_out *self = (cox_leave_out *)base;
  const ls_loss *loss = curvature->problem->loss;
  if (curvature->estimates_leverages && !self->folds)
    self->folds = ls_new_folds(curvature->problem);
  const void *mark = ls_scratch_mark();
  loss->evaluate(loss, point->eta, (ls_derivatives){.l2 = base->hat});
  const whitened design = whiten(curvature->reduced ? curvature->reduced : curvature);
  double *h = ls_zeros((size_t)loss->n);
  compare_rows(loss->cox, self->units, &design, h, base);
  if (self->folds) {
    ls_step_folds(self->folds, curvature, point, base->eta);
  } else {
    step_rows(self, curvature, point, design.z, h);
  }
  if (point->loss < INTERPOLATED * self->null_loss || curvature->noise >= 1.0)
    ls_fill(base->eta, NAN, (size_t)loss->n);
  ls_scratch_release(mark);
}

ls_leave_out *ls_leave_out_cox(const ls_problem *problem) {
  const ls_units units = problem->units;
  const ls_loss *loss = problem->loss;
  const ls_cox *cox = loss->cox;
  const size_t n = (size_t)loss->n;
  cox_leave_out *self = LS_NEW(cox_leave_out);
  *self = (cox_leave_out){.base = ls_new_leave_out(problem, assess),
                          .units = units,
                          .stepper = ls_new_stepper(problem),
                          .others = ls_doubles(n)};
  self->null_loss = loss->evaluate(loss, ls_zeros(n), (ls_derivatives){.l2 = self->base.hat});
  self->enclosed = find_enclosed(cox->sets.stays, units);
  find_curvatures(self, cox, self->others);
  for (int i = 0; i < loss->n; i++)
    self->others[i] = is_compared(cox, self->others, i) ? self->others[i] / cox->at.l2[i] : 0.0;
  return &self->base;
}
