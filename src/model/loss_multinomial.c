/* Half the multinomial deviance. */
#include "model/loss.h"

typedef struct {
  ls_loss base;
  int outputs;
  ls_matrix y;
  ls_matrix observed; /* y on the scale of the outputs */
  ls_matrix p;        /* scores, and then probabilities */
  ls_matrix mean;     /* p on the scale of the outputs */
  double *saturated, *running, *top, *value;
} multinomial;

/* Contrast k is -unit(k) for each class up to k, and (k + 1) unit(k) for the next. */
static double unit(int k) { return 1.0 / sqrt((k + 1.0) * (k + 2.0)); }

static bool has_contrasts(const multinomial *self) { return self->outputs < self->p.cols; }

static void to_contrasts(const multinomial *self, ls_matrix by_class, ls_matrix out) {
  double *earlier = self->running;
  ls_copy(by_class.at, earlier, (size_t)out.rows);
  for (int k = 0; k < out.cols; k++) {
    const double *next = ls_column(by_class, k + 1);
    const double size = unit(k);
    double *to = ls_column(out, k);
    for (int i = 0; i < out.rows; i++) {
      to[i] = size * ((k + 1) * next[i] - earlier[i]);
      earlier[i] += next[i];
    }
  }
}

static void find_scores(const multinomial *self, const double *eta) {
  const size_t n = (size_t)self->base.n;
  if (!has_contrasts(self)) {
    ls_copy(eta, self->p.at, n * (size_t)self->outputs);
    return;
  }
  double *later = self->p.at; /* ends as the first class's score */
  ls_fill(later, 0.0, n);
  for (int k = self->outputs - 1; k >= 0; k--) {
    const double *contrast = eta + n * (size_t)k;
    const double size = unit(k);
    double *score = ls_column(self->p, k + 1);
    for (size_t i = 0; i < n; i++) {
      score[i] = later[i] + (k + 1) * size * contrast[i];
      later[i] -= size * contrast[i];
    }
  }
}

/* Turns the scores into probabilities, and leaves each row's loss in `value`. */
static void softmax(const multinomial *self) {
  const int n = self->base.n;
  double *top = self->top;
  double *total = self->running;
  ls_copy(self->p.at, top, (size_t)n);
  for (int k = 1; k < self->p.cols; k++) {
    const double *score = ls_column(self->p, k);
    for (int i = 0; i < n; i++) top[i] = score[i] > top[i] ? score[i] : top[i];
  }
  ls_fill(total, 0.0, (size_t)n);
  ls_copy(self->saturated, self->value, (size_t)n);
  for (int k = 0; k < self->p.cols; k++) {
    const double *y = ls_column(self->y, k);
    double *p = ls_column(self->p, k);
    for (int i = 0; i < n; i++) {
      self->value[i] += y[i] * (top[i] - p[i]);
      p[i] = exp(p[i] - top[i]);
      total[i] += p[i];
    }
  }
  for (int i = 0; i < n; i++) {
    self->value[i] = self->base.w[i] * (self->value[i] + log(total[i]));
    total[i] = 1.0 / total[i];
  }
  ls_scale_rows(self->p, total);
}

/* l2 is the covariance of the outputs' codes for the classes. A later code is
   constant wherever an earlier one is not zero, which gives the cross terms. */
static void find_covariances(const multinomial *self, double *l2) {
  const int n = self->base.n;
  const int q = self->outputs;
  const double *w = self->base.w;
  const ls_matrix pairs = ls_view(l2, n, q * q);
  for (int l = 1; l < q; l++) {
    const double *later = ls_column(self->mean, l);
    const double code = has_contrasts(self) ? -unit(l) : 0.0;
    for (int k = 0; k < l; k++) {
      const double *earlier = ls_column(self->mean, k);
      double *to = ls_column(pairs, k + q * l);
      for (int i = 0; i < n; i++) to[i] = w[i] * earlier[i] * (code - later[i]);
      ls_copy(to, ls_column(pairs, l + q * k), (size_t)n);
    }
  }
}

static void find_variances(const multinomial *self, double *l2) {
  const int n = self->base.n;
  const int q = self->outputs;
  const bool contrasts = has_contrasts(self);
  double *earlier = self->running;
  ls_copy(self->p.at, earlier, (size_t)n);
  for (int k = 0; k < q; k++) {
    const double *mean = ls_column(self->mean, k);
    const double *own = ls_column(self->p, k + contrasts);
    const double low = contrasts ? unit(k) * unit(k) : 0.0;
    const double high = contrasts ? (k + 1.0) * (k + 1.0) * low : 1.0;
    double *to = ls_column(ls_view(l2, n, q * q), k + q * k);
    for (int i = 0; i < n; i++) {
      const double variance = low * earlier[i] + high * own[i] - mean[i] * mean[i];
      to[i] = variance > 0.0 ? self->base.w[i] * variance : 0.0;
      earlier[i] += own[i];
    }
  }
}

static double evaluate(const ls_loss *base, const double *eta, ls_derivatives out) {
  const multinomial *self = (const multinomial *)base;
  find_scores(self, eta);
  softmax(self);
  if (out.value) ls_copy(self->value, out.value, (size_t)base->n);
  if ((out.l1 || out.l2 || out.l3) && has_contrasts(self)) to_contrasts(self, self->p, self->mean);
  for (int k = 0; out.l1 && k < self->outputs; k++) {
    const double *mean = ls_column(self->mean, k);
    const double *observed = ls_column(self->observed, k);
    double *to = out.l1 + (size_t)base->n * (size_t)k;
    for (int i = 0; i < base->n; i++) to[i] = base->w[i] * (mean[i] - observed[i]);
  }
  if (out.l2) {
    find_covariances(self, out.l2);
    find_variances(self, out.l2);
  }
  if (out.l3 && self->outputs == 1) {
    find_variances(self, out.l3);
    for (int i = 0; i < base->n; i++) out.l3[i] *= -2.0 * self->mean.at[i];
  }
  const double total = ls_sum(self->value, (size_t)base->n);
  return isnan(total) ? INFINITY : total;
}

ls_matrix ls_class_codes(const ls_loss *base) {
  const ls_matrix codes = ls_zero_matrix(base->classes, base->classes - 1);
  for (int k = 0; k < codes.cols; k++) {
    ls_fill(ls_column(codes, k), -unit(k), (size_t)k + 1);
    ls_column(codes, k)[k + 1] = (k + 1) * unit(k);
  }
  return codes;
}

void ls_class_weights(const ls_loss *base, const double *eta, ls_matrix out) {
  const multinomial *self = (const multinomial *)base;
  find_scores(self, eta);
  softmax(self);
  ls_copy_matrix(self->p, out);
  ls_scale_rows(out, base->w);
}

ls_loss *ls_multinomial_loss(ls_loss base, int classes, int outputs) {
  const size_t n = (size_t)base.n;
  multinomial *self = LS_NEW(multinomial);
  *self = (multinomial){.base = base,
                        .outputs = outputs,
                        .y = ls_view((double *)base.y, base.n, classes),
                        .p = ls_new_matrix(base.n, classes),
                        .saturated = ls_zeros(n),
                        .running = ls_doubles(n),
                        .top = ls_doubles(n),
                        .value = ls_doubles(n)};
  self->base.evaluate = evaluate;
  self->base.convex = true;
  self->base.classes = classes;
  self->mean = has_contrasts(self) ? ls_new_matrix(base.n, outputs) : self->p;
  self->observed = has_contrasts(self) ? ls_new_matrix(base.n, outputs) : self->y;
  if (has_contrasts(self)) to_contrasts(self, self->y, self->observed);
  for (int k = 0; k < classes; k++) {
    for (size_t i = 0; i < n; i++) self->saturated[i] += ls_x_log_x(ls_column(self->y, k)[i]);
  }
  return &self->base;
}
