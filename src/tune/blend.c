/* Newton's method in the logs of the weights. The entropy keeps near-equal members averaged, and
   yet lets a far worse one fall to nothing. */
#include "tune/blend.h"
#include "linalg/line_search.h"

enum { MOST_STEPS = 200 };
/* In nats: a step that promises less is the last. */
static const double TOLERANCE = 1e-10;
/* The share of the way to a member over which the gradient is differenced. */
static const double DIFFERENCE = 1e-6;

/* A perfect fit has no dispersion, and takes all the weight at any that is small enough. */
static const double LEAST_DISPERSION = 1e-150;

typedef struct {
  const ls_loss *loss;
  ls_matrix etas;
  const double *optimism;
  double entropy; /* its weight, in units of the loss */
  double *logs, *step, *tried, *weights, *eta, *l1;
  double value, tried_value;
} blend;

ls_working ls_working_at(const ls_loss *loss, const double *eta, int outputs) {
  const size_t n = (size_t)loss->n, count = (size_t)outputs;
  const ls_working out = {ls_doubles(n * count), ls_zeros(n)};
  double *l2 = ls_doubles(n * count * count);
  loss->evaluate(loss, eta, (ls_derivatives){.l1 = out.l1, .l2 = l2});
  for (size_t k = 0; k < count; k++)
    ls_axpy(1.0 / outputs, l2 + n * k * (count + 1), out.l2, loss->n);
  return out;
}

double ls_score_dispersion(ls_working at, ls_matrix scores, ls_sampling rows) {
  const ls_matrix own = ls_view(at.l1, scores.rows, scores.cols);
  double *products = ls_doubles((size_t)scores.rows), total = 0.0;
  ls_row_dots(own, scores, products);
  for (int i = 0; i < scores.rows; i++) total += products[i] / rows.counts[i];
  return fmax(fabs(total / (scores.cols * ls_sum(at.l2, (size_t)scores.rows))), LEAST_DISPERSION);
}

/* That of the best member. */
static double find_dispersion(const ls_loss *loss, ls_matrix etas, ls_sampling rows) {
  int best = 0;
  double least = INFINITY;
  for (int k = 0; k < etas.cols; k++) {
    const double value = loss->evaluate(loss, ls_column(etas, k), (ls_derivatives){0});
    if (value < least) best = k;
    least = fmin(value, least);
  }
  const int outputs = etas.rows / loss->n;
  const ls_working at = ls_working_at(loss, ls_column(etas, best), outputs);
  return ls_score_dispersion(at, ls_view(at.l1, loss->n, outputs), rows);
}

/* Shifts the logs so that their weights sum to 1. */
static void to_simplex(double *logs, int count, double *weights) {
  double top = -INFINITY, total = 0.0;
  for (int k = 0; k < count; k++) top = fmax(top, logs[k]);
  for (int k = 0; k < count; k++) total += exp(logs[k] - top);
  for (int k = 0; k < count; k++) {
    logs[k] = logs[k] - top - log(total);
    weights[k] = exp(logs[k]);
  }
}

static double try_step(void *context, double length) {
  blend *self = context;
  const int count = self->etas.cols;
  for (int k = 0; k < count; k++) self->tried[k] = self->logs[k] + length * self->step[k];
  to_simplex(self->tried, count, self->weights);
  ls_gemv(1.0, self->etas, LS_PLAIN, self->weights, 0.0, self->eta);
  self->tried_value = (self->loss->evaluate(self->loss, self->eta, (ls_derivatives){0}) +
                       ls_dot(self->weights, self->optimism, count)) /
                          self->entropy +
                      ls_dot(self->weights, self->tried, count);
  return self->tried_value - self->value;
}

static void loss_gradient(const blend *self, const double *eta, double *out) {
  self->loss->evaluate(self->loss, eta, (ls_derivatives){.l1 = self->l1});
  ls_gemv(1.0 / self->entropy, self->etas, LS_TRANSPOSED, self->l1, 0.0, out);
}

/* A step solves (H diag(w) + I) step + constant = -gradient, with w' step = 0. H comes from
   differences, which serve for losses that couple rows too. Also gives the loss's gradient. */
static ls_matrix newton_system(const blend *self, double *gradient) {
  const int count = self->etas.cols, size = self->etas.rows;
  const ls_matrix system = ls_zero_matrix(count + 1, count + 1);
  double *moved = ls_doubles((size_t)size);
  loss_gradient(self, self->eta, gradient);
  for (int k = 0; k < count; k++) {
    double *column = ls_column(system, k);
    ls_rescale(self->eta, 0.0, 1.0 - DIFFERENCE, size, moved);
    ls_axpy(DIFFERENCE, ls_column(self->etas, k), moved, size);
    loss_gradient(self, moved, column);
    ls_axpy(-1.0, gradient, column, count);
    ls_scale(column, self->weights[k] / DIFFERENCE, count);
    column[k] += 1.0;
    column[count] = self->weights[k];
    ls_column(system, count)[k] = 1.0;
  }
  return system;
}

/* Returns the fall that the step promises. */
static double find_step(const blend *self) {
  const int count = self->etas.cols;
  const void *mark = ls_scratch_mark();
  double *gradient = ls_doubles((size_t)count);
  const ls_matrix system = newton_system(self, gradient);
  ls_axpy(1.0 / self->entropy, self->optimism, gradient, count);
  ls_axpy(1.0, self->logs, gradient, count);
  ls_rescale(gradient, ls_dot(gradient, self->weights, count), -1.0, count, self->step);
  self->step[count] = 0.0;
  double fall = 0.0;
  if (ls_lu_solve(system, ls_view(self->step, count + 1, 1))) {
    for (int k = 0; k < count; k++) fall -= gradient[k] * self->weights[k] * self->step[k];
  }
  ls_scratch_release(mark);
  return fall;
}

/* Without a unit the gradient lacks its part, which is all that is left of it at the minimum. */
static void leave_units_out(const blend *self, ls_sampling rows) {
  const int count = self->etas.cols, n = self->loss->n;
  const ls_matrix system = newton_system(self, ls_doubles((size_t)count));
  const ls_matrix steps = ls_zero_matrix(count + 1, n);
  self->loss->evaluate(self->loss, self->eta, (ls_derivatives){.l1 = self->l1});
  for (int k = 0; k < count; k++) {
    const double *own = ls_column(self->etas, k);
    for (int i = 0; i < self->etas.rows; i++)
      ls_column(steps, rows.unit[i % n])[k] +=
          ls_leaving_share(rows, i % n) * self->l1[i] * (own[i] - self->eta[i]) / self->entropy;
  }
  if (!ls_lu_solve(system, steps)) return;
  /* The step is taken in the weights, since in their logs it would revive hopeless members. */
  for (int i = 0; i < self->etas.rows; i++) {
    const double *step = ls_column(steps, rows.unit[i % n]);
    double sum = 0.0, total = 0.0;
    for (int k = 0; k < count; k++) {
      const double weight = self->weights[k] * fmax(1.0 + step[k], 0.0);
      sum += weight * ls_column(self->etas, k)[i];
      total += weight;
    }
    self->eta[i] = sum / total;
  }
}

ls_blend ls_find_blend(const ls_loss *loss, ls_matrix etas, const double *optimism,
                       ls_sampling rows, double temperature) {
  const size_t count = (size_t)etas.cols, size = (size_t)etas.rows;
  blend self = {.loss = loss,
                .etas = etas,
                .optimism = optimism,
                .entropy = temperature * find_dispersion(loss, etas, rows),
                .logs = ls_zeros(count),
                .step = ls_zeros(count + 1),
                .tried = ls_doubles(count),
                .weights = ls_doubles(count),
                .eta = ls_doubles(size),
                .l1 = ls_doubles(size)};
  try_step(&self, 0.0);
  for (int steps = 0; steps < MOST_STEPS; steps++) {
    ls_allow_interrupt();
    ls_copy(self.tried, self.logs, count);
    self.value = self.tried_value;
    const ls_line line = {.change = try_step,
                          .context = &self,
                          .fall = find_step(&self),
                          .share = 0.1,
                          .least_fall = TOLERANCE};
    if (!(line.fall > TOLERANCE) || ls_backtrack(line) == 0.0) break;
  }
  ls_fill(self.step, 0.0, count);
  try_step(&self, 0.0);
  leave_units_out(&self, rows);
  return (ls_blend){self.weights, self.eta};
}
