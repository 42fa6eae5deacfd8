/* eta_i = the intercept of row i's task + x_i' its slopes. */
#include "model/predictor_tasks.h"

void ls_task_slopes(const ls_tasks *self, const double *theta, ls_matrix out) {
  ls_fill_matrix(out, 0.0);
  for (int k = 0; self->own && k < self->count; k++)
    ls_copy(theta + ls_task_own(self, k), ls_column(out, k), (size_t)out.rows);
  ls_gemm(1.0, ls_task_shared(self, (double *)theta), LS_PLAIN, self->axes, LS_TRANSPOSED, 1.0,
          out);
}

void ls_task_add_dual(const ls_tasks *self, ls_matrix slopes, double *theta) {
  for (int k = 0; self->own && k < self->count; k++)
    ls_axpy(1.0, ls_column(slopes, k), theta + ls_task_own(self, k), slopes.rows);
  ls_gemm(1.0, slopes, LS_PLAIN, self->axes, LS_PLAIN, 1.0, ls_task_shared(self, theta));
}

void ls_task_products(const ls_tasks *self, ls_matrix x, ls_matrix slopes, double *sorted) {
  for (int k = 0; k < self->count; k++) {
    ls_gemv(1.0, ls_task_rows(self, x, k), LS_PLAIN, ls_column(slopes, k), 0.0,
            sorted + self->spans[k].first);
  }
}

void ls_task_sums(const ls_tasks *self, ls_matrix x, const double *sorted, ls_matrix slopes) {
  for (int k = 0; k < self->count; k++) {
    ls_gemv(1.0, ls_task_rows(self, x, k), LS_TRANSPOSED, sorted + self->spans[k].first, 0.0,
            ls_column(slopes, k));
  }
}

static void push(ls_predictor *base, const double *v, double *out) {
  const ls_tasks *self = (const ls_tasks *)base;
  ls_task_slopes(self, v, self->slopes);
  ls_task_products(self, self->x, self->slopes, self->sorted);
  const double level = self->has_level ? v[ls_task_level(self)] : 0.0;
  for (int i = 0; i < base->n; i++) {
    const double intercept = self->intercept ? v[ls_task_start(self, self->task[i])] : 0.0;
    out[i] = level + intercept + self->sorted[self->place[i]];
  }
}

/* The share of the intercepts and the level in J' u, over zeros. */
static void sum_by_task(const ls_tasks *self, const double *u, double *out) {
  ls_fill(out, 0.0, (size_t)self->base.m);
  for (int i = 0; self->intercept && i < self->base.n; i++)
    out[ls_task_start(self, self->task[i])] += u[i];
  if (self->has_level) out[ls_task_level(self)] = ls_sum(u, (size_t)self->base.n);
}

static void pull(ls_predictor *base, const double *u, double *out) {
  const ls_tasks *self = (const ls_tasks *)base;
  sum_by_task(self, u, out);
  for (int i = 0; i < base->n; i++) self->sorted[self->place[i]] = u[i];
  ls_task_sums(self, self->x, self->sorted, self->slopes);
  ls_task_add_dual(self, self->slopes, out);
}

/* The derivative of row i's eta in coordinate j. */
static double jacobian(const ls_tasks *self, int i, int j) {
  const int k = self->task[i];
  const int d = self->x.cols;
  const double *x = ls_task_rows(self, self->x, k).at + (self->place[i] - self->spans[k].first);
  const int shared = j - (int)ls_task_start(self, self->count);
  if (j == ls_task_level(self)) return 1.0;
  if (shared >= 0)
    return ls_column(self->axes, shared / d)[k] * x[(size_t)(shared % d) * (size_t)self->x.stride];
  if (j < (int)ls_task_start(self, k) || j >= (int)ls_task_start(self, k + 1)) return 0.0;
  const int column = j - (int)ls_task_own(self, k);
  return column < 0 ? 1.0 : x[(size_t)column * (size_t)self->x.stride];
}

static void rows(ls_predictor *base, ls_span span, int output, ls_index active, const double *scale,
                 ls_matrix out) {
  (void)output;
  for (int j = 0; j < active.count; j++) {
    double *to = ls_column(out, j);
    for (int i = 0; i < span.count; i++)
      to[i] = (scale ? scale[i] : 1.0) * jacobian((ls_tasks *)base, span.first + i, active.at[j]);
  }
}

static void squares(ls_predictor *base, const double *l2, double *out) {
  const ls_tasks *self = (const ls_tasks *)base;
  const ls_matrix shared = ls_task_shared(self, out);
  sum_by_task(self, l2, out);
  for (int k = 0; k < self->count; k++) {
    const ls_matrix x = ls_task_rows(self, self->x, k);
    const int *row = self->row + self->spans[k].first;
    for (int j = 0; j < x.cols; j++) {
      const double *column = ls_column(x, j);
      double sum = 0.0;
      for (int i = 0; i < x.rows; i++) sum += l2[row[i]] * column[i] * column[i];
      if (self->own) out[ls_task_own(self, k) + (size_t)j] = sum;
      for (int c = 0; c < shared.cols; c++)
        ls_column(shared, c)[j] += ls_column(self->axes, c)[k] * ls_column(self->axes, c)[k] * sum;
    }
  }
}

ls_predictor *ls_tasks_predictor(ls_tasks layout) {
  const ls_span last = layout.spans[layout.count - 1];
  const int n = last.first + last.count;
  ls_tasks *self = LS_NEW(ls_tasks);
  *self = layout;
  self->base = (ls_predictor){.n = n,
                              .outputs = 1,
                              .m = ls_task_level(self) + self->has_level,
                              .eta = push,
                              .push = push,
                              .pull = pull,
                              .rows = rows,
                              .squares = squares,
                              .add_gram = ls_gram_by_rows,
                              .leverages = ls_leverages_by_rows,
                              .tasks = self};
  self->task = ls_all(n).at;
  self->place = ls_all(n).at;
  self->slopes = ls_new_matrix(self->x.cols, self->count);
  self->sorted = ls_doubles((size_t)n);
  for (int k = 0, at = 0; k < self->count; k++) {
    for (; at < self->spans[k].first + self->spans[k].count; at++) {
      self->task[self->row[at]] = k;
      self->place[self->row[at]] = at;
    }
  }
  return &self->base;
}
