#include "solve/row_kernel.h"
#include "design/sparse.h"

/* The least weight, as a share of the largest. */
static const double FLATTEST = 1e-12;
/* An entry of D below this share of the data's curvature would swamp the kernel. */
static const double FAINT = 1e-8;
/* When more columns than rows have an entry this small, a strength counts in H for
   at least DAMPING. That only damps the steps: the objective is left alone. */
static const double VANISHING = 1e-13;
static const double DAMPING = 1e-9;

/* D, with each strength raised until it adds at least this much curvature. */
static void sum_diagonals(const ls_row_kernel *self, double damping) {
  const ls_penalties set = self->problem->penalties;
  const size_t p = (size_t)self->x->m;
  ls_fill(self->d, 0.0, p);
  for (int a = 0; a < set.count; a++) {
    const double *diagonal = set.each[a]->diagonal;
    const double given = self->strengths[a];
    const double strength = given < 0.0 ? given : fmax(given, damping / ls_sum(diagonal, p));
    if (isfinite(strength)) ls_axpy(strength, diagonal, self->d, (int)p);
  }
}

/* Returns whether they are few enough. */
static bool find_free(ls_row_kernel *self, ls_index active, const double *information,
                      double faint) {
  self->free.count = 0;
  for (int k = 0; k < active.count; k++) {
    const int j = active.at[k];
    if (fabs(self->d[j]) <= faint * information[j]) self->free.at[self->free.count++] = j;
  }
  return self->free.count <= self->x->n;
}

static void split_columns(ls_row_kernel *self, ls_index active, const ls_point *point) {
  const ls_predictor *all = self->problem->predictor;
  const size_t p = (size_t)self->x->m;
  const void *mark = ls_scratch_mark();
  double *weights = ls_zeros((size_t)all->n), *information = ls_doubles(p);
  for (int k = 0; k < all->outputs; k++)
    ls_axpy(1.0 / all->outputs, point->l2 + ls_pair(all, k, k), weights, all->n);
  self->x->squares(self->x, weights, information);
  sum_diagonals(self, 0.0);
  self->damped = !find_free(self, active, information, FAINT) &&
                 !find_free(self, active, information, VANISHING);
  if (self->damped) {
    sum_diagonals(self, DAMPING * ls_sum(information, p));
    find_free(self, active, information, 0.0);
  }
  ls_fill(self->compliance, 0.0, p);
  for (int k = 0; k < active.count; k++)
    self->compliance[active.at[k]] = 1.0 / self->d[active.at[k]];
  for (int k = 0; k < self->free.count; k++) self->compliance[self->free.at[k]] = 0.0;
  ls_scratch_release(mark);
}

/* out = X diag(weights) X' */
static void weighted_outer(ls_predictor *x, const double *weights, ls_matrix out) {
  if (x->sparse) {
    ls_sparse_kernel(x->sparse, weights, out);
    return;
  }
  const void *mark = ls_scratch_mark();
  const int size = ls_block_rows(x->n);
  const ls_matrix block = ls_new_matrix(x->n, size);
  ls_fill_matrix(out, 0.0);
  for (int first = 0; first < x->m; first += size) {
    const ls_span span = ls_block(first, size, x->m);
    int used = 0;
    for (int j = first; j < first + span.count; j++) {
      if (weights[j] != 0.0)
        ls_rescale(ls_column(x->design, j), 0.0, sqrt(weights[j]), x->n, ls_column(block, used++));
    }
    ls_add_outer(1.0, ls_columns(block, 0, used), LS_PLAIN, out);
  }
  ls_scratch_release(mark);
}

/* Whether D on all of a penalty's columns comes from that penalty alone, as it stands. */
static bool acts_alone(const ls_row_kernel *self, int a) {
  const double *diagonal = self->problem->penalties.each[a]->diagonal;
  for (int j = 0; j < self->x->m; j++) {
    if (diagonal[j] != 0.0 &&
        (self->compliance[j] == 0.0 || self->d[j] != self->strengths[a] * diagonal[j]))
      return false;
  }
  return true;
}

static void build_part(const ls_row_kernel *self, int a) {
  const double *diagonal = self->problem->penalties.each[a]->diagonal;
  self->parts[a] = ls_new_matrix(self->x->n, self->x->n);
  double *inverse = ls_doubles((size_t)self->x->m);
  for (int j = 0; j < self->x->m; j++) inverse[j] = diagonal[j] != 0.0 ? 1.0 / diagonal[j] : 0.0;
  weighted_outer(self->x, inverse, self->parts[a]);
}

/* From the parts as far as they serve, and from the columns for the rest. */
static void build_matrix(const ls_row_kernel *self) {
  const ls_penalties set = self->problem->penalties;
  ls_index served = {ls_all(set.count).at, 0};
  for (int a = 0; self->parts && a < set.count; a++) {
    if (!(self->strengths[a] > 0.0 && acts_alone(self, a))) continue;
    if (self->parts[a].at == NULL) build_part(self, a);
    served.at[served.count++] = a;
  }
  const void *mark = ls_scratch_mark();
  double *rest = ls_clone(self->compliance, (size_t)self->x->m);
  for (int k = 0; k < served.count; k++) {
    const double *diagonal = set.each[served.at[k]]->diagonal;
    for (int j = 0; j < self->x->m; j++) rest[j] = diagonal[j] != 0.0 ? 0.0 : rest[j];
  }
  weighted_outer(self->x, rest, self->matrix);
  for (int k = 0; k < served.count; k++)
    ls_add_upper(1.0 / self->strengths[served.at[k]], self->parts[served.at[k]], self->matrix);
  ls_scratch_release(mark);
}

bool ls_kernel_is_current(const ls_row_kernel *self, const double *lambda, ls_index active) {
  const ls_penalties set = self->problem->penalties;
  const void *mark = ls_scratch_mark();
  /* What a lasso pins can change while its strength does not. */
  ls_index wanted = ls_all(self->problem->predictor->m);
  ls_penalties_active(set, lambda, wanted.count, &wanted);
  bool same = ls_same_index(wanted, active);
  for (int a = 0; a < set.count; a++) same = same && lambda[a] == self->strengths[a];
  ls_scratch_release(mark);
  return same;
}

bool ls_kernel_update(ls_row_kernel *self, const ls_point *point, const double *lambda,
                      ls_index *active) {
  const ls_predictor *all = self->problem->predictor;
  if (ls_kernel_is_current(self, lambda, *active)) return !isnan(self->log_det);
  ls_copy(lambda, self->strengths, (size_t)self->problem->penalties.count);
  ls_penalties_active(self->problem->penalties, lambda, all->m, active);
  split_columns(self, (ls_index){active->at, active->count / all->outputs}, point);
  self->log_det = 0.0;
  for (int j = 0; j < self->x->m; j++)
    self->log_det -= self->compliance[j] == 0.0 ? 0.0 : log(self->compliance[j]);
  if (isnan(self->log_det)) return false;
  build_matrix(self);
  return true;
}

void ls_positive_roots(const double *weights, size_t count, double *roots) {
  const double least = FLATTEST * ls_max_abs(weights, count);
  for (size_t i = 0; i < count; i++) roots[i] = sqrt(fmax(weights[i], least));
}

ls_status ls_kernel_factor(const ls_row_kernel *self, const double *roots, ls_root *out) {
  const ls_matrix b = ls_root_reset(out, self->x->n);
  for (int j = 0; j < b.cols; j++) {
    const double *from = ls_column(self->matrix, j);
    double *to = ls_column(b, j);
    for (int i = 0; i <= j; i++) to[i] = roots[i] * from[i] * roots[j];
    to[j] += 1.0;
  }
  return ls_root_factor(out);
}

void ls_kernel_enter(const ls_row_kernel *self, const double *v, double *rows, double *on_free) {
  ls_predictor *all = self->problem->predictor;
  const void *mark = ls_scratch_mark();
  const ls_matrix given = ls_view((double *)v, self->x->m, all->outputs);
  const ls_matrix scaled = ls_clone_matrix(given);
  ls_scale_rows(scaled, self->compliance);
  all->push(all, scaled.at, rows);
  for (int k = 0; k < all->outputs; k++)
    ls_gather(ls_column(given, k), self->free, on_free + (size_t)k * (size_t)self->free.count);
  ls_scratch_release(mark);
}

void ls_kernel_leave(const ls_row_kernel *self, const double *rows, const double *on_free,
                     double *v) {
  ls_predictor *all = self->problem->predictor;
  const void *mark = ls_scratch_mark();
  const ls_matrix out = ls_view(v, self->x->m, all->outputs);
  double *pulled = ls_doubles((size_t)all->m);
  all->pull(all, rows, pulled);
  ls_axpy(-1.0, pulled, v, all->m);
  ls_scale_rows(out, self->compliance);
  for (int k = 0; k < all->outputs; k++)
    ls_scatter(on_free + (size_t)k * (size_t)self->free.count, self->free, ls_column(out, k));
  ls_scratch_release(mark);
}

/* Parts are kept if they are used again, and take little more room than a dense design. */
static bool keeps_parts(const ls_problem *problem, const ls_predictor *x) {
  const ls_penalties set = problem->penalties;
  return !problem->is_fitted_once && !x->sparse && !set.each[0]->corners &&
         (set.count - 1.0) * x->n <= 2.0 * x->m;
}

ls_row_kernel ls_new_row_kernel(const ls_problem *problem) {
  ls_predictor *x = ls_one_output(problem->predictor);
  const size_t k = (size_t)problem->penalties.count;
  const ls_row_kernel self = {.problem = problem,
                              .x = x,
                              .d = ls_doubles((size_t)x->m),
                              .compliance = ls_zeros((size_t)x->m),
                              .free = ls_all(x->m),
                              .matrix = ls_new_matrix(x->n, x->n),
                              .strengths = ls_doubles(k),
                              .parts =
                                  keeps_parts(problem, x) ? ls_alloc(k, sizeof(ls_matrix)) : NULL};
  ls_fill(self.strengths, NAN, k);
  return self;
}
