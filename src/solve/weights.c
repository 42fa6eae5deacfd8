#include "solve/weights.h"
#include "linalg/small.h"

/* Of the series for a root of Cox's weights. The rest adds under 1% to any variance. */
enum { ROOT_TERMS = 12 };

ls_weights ls_whole_weights(const ls_problem *problem, const double *l2) {
  ls_weights self = {.predictor = problem->predictor, .l2 = l2};
  for (int b = 0; b < LS_LANES; b++) self.cox[b] = problem->loss->cox;
  return self;
}

/* With A = S (I - T) S for a diagonal S, its root S (I - T)^(1/2) is A S^-1 times the binomial
   series of (I - T)^(-1/2). Overwrites x. */
static void cox_root_times(const ls_cox *cox, double *x, double *means, double *out) {
  const int n = cox->base.n;
  const double *l2 = cox->at.l2;
  double *sum = ls_zeros((size_t)n);
  double coefficient = 1.0;
  for (int i = 0; i < n; i++) x[i] = l2[i] > 0.0 ? x[i] / sqrt(l2[i]) : 0.0;
  for (int k = 1; k <= ROOT_TERMS; k++) {
    ls_axpy(coefficient, x, sum, n);
    coefficient *= (k - 0.5) / k;
    ls_cox_times(cox, x, means, out);
    for (int i = 0; i < n; i++) x[i] -= l2[i] > 0.0 ? out[i] / l2[i] : 0.0;
  }
  ls_cox_times(cox, sum, means, out);
}

static void weigh_risks(const ls_weights *self, size_t lanes, bool by_root, double *rows) {
  const size_t n = (size_t)self->predictor->n;
  const void *mark = ls_scratch_mark();
  double *x = ls_doubles(n), *means = ls_doubles(n), *out = ls_doubles(n);
  for (size_t b = 0; b < lanes; b++) {
    for (size_t i = 0; i < n; i++) x[i] = rows[i * lanes + b];
    if (by_root) {
      cox_root_times(self->cox[b], x, means, out);
    } else {
      ls_cox_times(self->cox[b], x, means, out);
    }
    for (size_t i = 0; i < n; i++) rows[i * lanes + b] = out[i];
  }
  ls_scratch_release(mark);
}

static void weigh_outputs(const ls_weights *self, size_t lanes, bool by_root, double *rows) {
  const size_t n = (size_t)self->predictor->n, q = (size_t)self->predictor->outputs;
  const void *mark = ls_scratch_mark();
  const ls_matrix own = ls_new_matrix((int)q, (int)q);
  double *before = ls_zeros(q * LS_LANES);
  for (size_t i = 0; i < n; i++) {
    ls_gather_square(self->l2, (int)n, (int)i, own);
    if (by_root) ls_small_root(own);
    for (size_t k = 0; k < q; k++) {
      for (size_t b = 0; b < lanes; b++) before[k * LS_LANES + b] = rows[(i + n * k) * lanes + b];
    }
    for (size_t k = 0; k < q; k++) {
      double sum[LS_LANES] = {0.0};
      for (size_t l = 0; l < q; l++) ls_add_lanes(own.at[l + q * k], before + l * LS_LANES, sum);
      for (size_t b = 0; b < lanes; b++)
        rows[(i + n * k) * lanes + b] = self->kept ? self->kept[i * lanes + b] * sum[b] : sum[b];
    }
  }
  ls_scratch_release(mark);
}

static void weigh_rows(const ls_weights *self, size_t lanes, bool by_root, double *rows) {
  for (size_t i = 0; i < (size_t)self->predictor->n; i++) {
    const double by = by_root ? sqrt(self->l2[i]) : self->l2[i];
    for (size_t at = i * lanes; at < (i + 1) * lanes; at++)
      rows[at] *= self->kept ? by * self->kept[at] : by;
  }
}

static void weigh(const ls_weights *self, size_t lanes, bool by_root, double *rows) {
  (self->cox[0]                   ? weigh_risks
   : self->predictor->outputs > 1 ? weigh_outputs
                                  : weigh_rows)(self, lanes, by_root, rows);
}

void ls_weigh(const ls_weights *self, int lanes, double *rows) {
  weigh(self, (size_t)lanes, false, rows);
}

void ls_weigh_by_root(const ls_weights *self, double *rows) { weigh(self, LS_LANES, true, rows); }
