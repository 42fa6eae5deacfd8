/* With h = J H^-1 J' for a unit's rows, and any F with h = F F', leaving the unit
   out moves its eta by

     (I - h l2)^-1 h l1 = F (I - F' l2 F)^-1 F' l1.

   F is the whitened J or the Cholesky factor of h, whichever is narrower. The step
   is exact for squared loss. A unit's entries of eta are ordered by output. */
#include "assess/leave_out_blocks.h"
#include "assess/whitened.h"
#include "linalg/small.h"

struct ls_stepper {
  const ls_problem *problem;
  ls_units units;
  int n, outputs;
  /* Units that alone determine some unpenalized coefficient, at any strength. */
  bool *stranded;
  bool find_stranded;
  double least_slack;
  double *f, *weighted, *slack, *gradient; /* room for one unit */
  double *l2, *own;                        /* and for one row */
};

ls_stepper *ls_new_stepper(const ls_problem *problem) {
  const ls_units units = problem->units;
  ls_stepper *self = LS_NEW(ls_stepper);
  *self = (ls_stepper){.problem = problem,
                       .units = units,
                       .n = problem->predictor->n,
                       .outputs = problem->predictor->outputs,
                       .least_slack = LS_CANCELLED,
                       .stranded = ls_alloc((size_t)units.count, sizeof(bool))};
  return self;
}

/* Takes scratch for an F of up to `width` columns, which the caller releases. */
static void begin(ls_stepper *self, const ls_point *point, int width, ls_leave_out *out) {
  const int size = self->units.largest * self->outputs;
  if (width > size) width = size;
  self->f = ls_new_matrix(width, width).at;
  self->weighted = ls_new_matrix(size, width).at;
  self->slack = ls_new_matrix(width, width).at;
  self->gradient = ls_doubles((size_t)width);
  self->l2 = ls_new_matrix(self->outputs, self->outputs).at;
  self->own = ls_doubles((size_t)self->outputs);
  self->find_stranded = ls_is_fully_penalized(self->problem, point);
  out->trace = 0.0;
  ls_fill(out->hat, 0.0, (size_t)self->n);
}

static size_t entry(const ls_stepper *self, int row, int output) {
  return (size_t)row + (size_t)self->n * (size_t)output;
}

/* Finds l2 F and F' l1, and adds up each row's share of tr(F' l2 F). */
static void weigh(const ls_stepper *self, const ls_point *point, ls_index rows, ls_matrix f,
                  double *hat) {
  const int q = self->outputs;
  const double share = self->units.share[rows.at[0]];
  const ls_matrix weighted = ls_view(self->weighted, f.rows, f.cols);
  const ls_matrix l2 = ls_view(self->l2, q, q);
  ls_fill(self->gradient, 0.0, (size_t)f.cols);
  for (int i = 0; i < rows.count; i++) {
    ls_gather_square(point->l2, self->n, rows.at[i], l2);
    for (int j = 0; j < f.cols; j++) {
      for (int k = 0; k < q; k++) self->own[k] = ls_column(f, j)[i + rows.count * k];
      for (int k = 0; k < q; k++) {
        const double sum = ls_small_dot(ls_column(l2, k), self->own, q);
        ls_column(weighted, j)[i + rows.count * k] = share * sum;
        hat[rows.at[i]] += sum * self->own[k];
        self->gradient[j] += share * point->l1[entry(self, rows.at[i], k)] * self->own[k];
      }
    }
  }
}

/* Factors (1 + loosened) I - F' l2 F, and returns its smallest squared pivot. */
static double factor_slack(const ls_stepper *self, ls_matrix f, double loosened) {
  const ls_matrix slack = ls_view(self->slack, f.cols, f.cols);
  ls_gemm(-1.0, f, LS_TRANSPOSED, ls_view(self->weighted, f.rows, f.cols), LS_PLAIN, 0.0, slack);
  for (int j = 0; j < f.cols; j++) ls_column(slack, j)[j] += 1.0 + loosened;
  return ls_small_cholesky(slack);
}

static void step(ls_stepper *self, const ls_point *point, int u, ls_matrix f, ls_leave_out *out) {
  const ls_index rows = ls_unit_rows(self->units, u);
  double *move = self->gradient;
  weigh(self, point, rows, f, out->hat);
  for (int j = 0; j < f.cols; j++) out->trace += move[j] * move[j] / self->units.share[rows.at[0]];
  double pivot = factor_slack(self, f, 0.0);
  if (self->find_stranded) self->stranded[u] = ls_is_stranded(pivot, self->least_slack);
  if (self->stranded[u]) pivot = factor_slack(self, f, fmax(LS_LOOSENED, 10.0 * self->least_slack));
  ls_small_solve(ls_view(self->slack, f.cols, f.cols), move);
  for (int k = 0, at = 0; k < self->outputs; k++) {
    for (int i = 0; i < rows.count; i++, at++) {
      double eta = point->eta[entry(self, rows.at[i], k)];
      for (int j = 0; j < f.cols; j++) eta += ls_column(f, j)[at] * move[j];
      out->eta[entry(self, rows.at[i], k)] = pivot > self->least_slack ? eta : NAN;
    }
  }
}

/* Overwrites h, given in its upper triangle, with a lower triangular F. */
static ls_matrix take_root(ls_matrix h) {
  ls_small_root(h);
  ls_transpose(h);
  return h;
}

void ls_step_rows(ls_stepper *self, const ls_point *point, const double *h, ls_leave_out *out) {
  const void *mark = ls_scratch_mark();
  begin(self, point, self->outputs, out);
  const ls_matrix own = ls_view(self->f, self->outputs, self->outputs);
  for (int u = 0; u < self->n; u++) {
    if (u % 1024 == 0) ls_allow_interrupt();
    ls_gather_square(h, self->n, self->units.member[u], own);
    step(self, point, u, take_root(own), out);
  }
  out->edf = ls_sum(out->hat, (size_t)self->n);
  ls_scratch_release(mark);
}

static ls_matrix narrow(const ls_stepper *self, ls_matrix whitened) {
  if (whitened.rows >= whitened.cols) return whitened;
  const ls_matrix h = ls_view(self->f, whitened.rows, whitened.rows);
  ls_fill_matrix(h, 0.0);
  ls_add_outer(1.0, whitened, LS_PLAIN, h);
  return take_root(h);
}

/* A run of consecutive rows at a time. */
void ls_read_unit(ls_predictor *predictor, ls_index rows, ls_index active, ls_matrix out) {
  for (int i = 0, run = 1; i < rows.count; i += run) {
    for (run = 1; i + run < rows.count && rows.at[i + run] == rows.at[i] + run;) run++;
    for (int k = 0; k < predictor->outputs; k++) {
      predictor->rows(predictor, (ls_span){rows.at[i], run}, k, active, NULL,
                      ls_rows(out, (ls_span){i + rows.count * k, run}));
    }
  }
}

/* Where unit u lies in a batch that starts with unit `lead`. */
static ls_span place(const ls_stepper *self, int lead, int u) {
  const int *first = self->units.first;
  return (ls_span){(first[u] - first[lead]) * self->outputs,
                   (first[u + 1] - first[u]) * self->outputs};
}

/* Small clusters are whitened many at a time. */
void ls_step_clusters(ls_stepper *self, const ls_point *point, ls_predictor *rows, ls_index active,
                      ls_root *root, ls_leave_out *out) {
  const ls_units units = self->units;
  const void *mark = ls_scratch_mark();
  const int wanted = ls_block_rows(active.count) / self->outputs;
  const int room = wanted > units.largest ? wanted : units.largest;
  double *buffer = ls_new_matrix(room * self->outputs, active.count).at;
  const ls_whitener *sparse =
      root && ls_one_output(rows)->sparse ? ls_new_whitener(rows, active, root) : NULL;
  begin(self, point, active.count, out);
  for (int lead = 0, end = 0; lead < units.count; lead = end) {
    ls_allow_interrupt();
    while (end < units.count && units.first[end + 1] - units.first[lead] <= room) end++;
    const ls_matrix batch =
        ls_view(buffer, (units.first[end] - units.first[lead]) * self->outputs, active.count);
    for (int u = lead; u < end; u++) {
      const ls_matrix own = ls_rows(batch, place(self, lead, u));
      if (sparse) {
        ls_whiten_sparse_rows(sparse, ls_unit_rows(units, u), own);
      } else {
        ls_read_unit(rows, ls_unit_rows(units, u), active, own);
      }
    }
    if (root && !sparse) ls_root_whiten(root, batch);
    for (int u = lead; u < end; u++)
      step(self, point, u, narrow(self, ls_rows(batch, place(self, lead, u))), out);
  }
  out->edf = ls_sum(out->hat, (size_t)self->n);
  ls_scratch_release(mark);
}

static void step_blocks(ls_stepper *self, const ls_point *point, ls_curvature *curvature,
                        ls_leave_out *out) {
  const void *mark = ls_scratch_mark();
  begin(self, point, self->units.largest * self->outputs, out);
  for (int u = 0; u < self->units.count; u++) {
    const ls_index rows = ls_unit_rows(self->units, u);
    const ls_matrix h = ls_view(self->f, rows.count * self->outputs, rows.count * self->outputs);
    ls_allow_interrupt();
    curvature->block(curvature, rows, h);
    step(self, point, u, take_root(h), out);
  }
  out->edf = ls_sum(out->hat, (size_t)self->n);
  ls_scratch_release(mark);
}

typedef struct {
  ls_leave_out base;
  ls_stepper *stepper;
  double *h; /* leverages, where each unit is one row */
} by_blocks;

static void assess(ls_leave_out *base, ls_curvature *curvature, const ls_point *point) {
  ls_stepper *stepper = ((by_blocks *)base)->stepper;
  const ls_problem *problem = curvature->problem;
  stepper->least_slack = ls_least_slack(curvature);
  if (stepper->units.largest == 1) {
    double *h = ((by_blocks *)base)->h;
    curvature->leverages(curvature, point, h);
    ls_step_rows(stepper, point, h, base);
  } else if (curvature->block) {
    step_blocks(stepper, point, curvature, base);
  } else {
    ls_step_clusters(stepper, point, problem->predictor, curvature->active, curvature->root, base);
  }
}

ls_leave_out *ls_leave_out_blocks(const ls_problem *problem) {
  const ls_units units = problem->units;
  const size_t size = ls_eta_size(problem);
  by_blocks *self = LS_NEW(by_blocks);
  self->base = ls_new_leave_out(problem, assess);
  self->stepper = ls_new_stepper(problem);
  if (units.largest == 1) self->h = ls_doubles(size * (size_t)problem->predictor->outputs);
  return &self->base;
}
