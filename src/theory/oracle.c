#include "theory/oracle.h"

ls_oracle ls_new_oracle(const ls_moments *moments) {
  const int m = moments->m;
  const int k = moments->penalties.count;
  const ls_oracle self = {
      moments,        ls_new_matrix(m, k),   ls_new_matrix(m, k),  ls_new_matrix(k, k),
      ls_new_root(k), ls_doubles((size_t)k), ls_doubles((size_t)k)};
  ls_fill_matrix(self.gradients, 0.0);
  for (int a = 0; a < k; a++) {
    ls_penalty *penalty = moments->penalties.each[a];
    penalty->add_gradient(penalty, moments->theta, 1.0, ls_column(self.gradients, a));
    self.variance[a] = ls_moments_trace(moments, penalty);
  }
  ls_moments_solve(moments, self.gradients, self.shifts);
  ls_gemm(1.0, self.gradients, LS_TRANSPOSED, self.shifts, LS_PLAIN, 0.0, self.a);
  ls_gemv(1.0, self.gradients, LS_TRANSPOSED, moments->bias, 0.0, self.alignment);
  ls_copy_matrix(self.a, ls_root_reset(self.root, k));
  /* Nearly collinear columns in two groups leave A only one direction that is not rounding. */
  self.root->negligible = fmax(self.root->negligible, 100.0 * moments->noise);
  ls_root_factor(self.root);
  return self;
}

/* N. Its terms cancel for a penalty that only repeats the loss, and the rounding
   that is left would decide between strengths of +Inf and -Inf. */
static double benefit(const ls_oracle *self, int a) {
  const double shared = self->moments->shared[a];
  const double sum = self->variance[a] + 2.0 * self->alignment[a] - shared;
  return fabs(sum) < 1e-8 * fabs(shared) ? 0.0 : sum;
}

/* Plugging in theta-hat adds lambda' S to L, where, with W = V r1 A^-1,
     S_c = sum_b (r2_b W_b)' Q^-1 r1_c + sum_b (r2_c W_b)' Q^-1 r1_b.
   For one penalty this is 2 r1' Q^-1 r2 V r1 / A. A penalty that shares the
   loss's noise has r2 V - C' Q^-1 in place of r2 V. */
static void subtract_stein(const ls_oracle *self, double *numerator) {
  const ls_moments *moments = self->moments;
  const int m = moments->m;
  const int k = moments->penalties.count;
  const ls_matrix inverse = ls_new_matrix(k, k);
  const ls_matrix product = ls_new_matrix(m, k);
  const ls_matrix w = ls_new_matrix(m, k);
  const ls_matrix scaled = ls_new_matrix(m, k);
  ls_root_inverse(self->root, inverse);
  ls_gemm(1.0, self->gradients, LS_PLAIN, inverse, LS_PLAIN, 0.0, scaled);
  ls_moments_covary(moments, scaled, w);
  for (int c = 0; c < k; c++) {
    ls_fill_matrix(product, 0.0);
    ls_penalty_add_product(moments->penalties.each[c], moments->theta, w, product);
    if (moments->coupling && moments->coupling[c].at)
      ls_gemm(-1.0, moments->coupling[c], LS_PLAIN, scaled, LS_PLAIN, 1.0, product);
    ls_gemv(-1.0, self->shifts, LS_TRANSPOSED, ls_column(product, c), 1.0, numerator);
    for (int b = 0; b < k; b++)
      numerator[c] -= ls_dot(ls_column(product, b), ls_column(self->shifts, b), m);
  }
}

void ls_oracle_strengths(const ls_oracle *self, ls_goal goal, double *lambda) {
  const int k = self->a.cols;
  for (int a = 0; a < k; a++)
    lambda[a] = goal == LS_GOAL_BIAS ? self->alignment[a] : benefit(self, a);
  if (goal == LS_GOAL_STEIN) subtract_stein(self, lambda);
  const double *numerator = ls_clone(lambda, (size_t)k);
  ls_root_solve(self->root, lambda);
  for (int a = 0; a < k; a++) {
    if (ls_column(self->a, a)[a] == 0.0 && numerator[a] != 0.0)
      lambda[a] = copysign(INFINITY, numerator[a]);
  }
}

double ls_oracle_risk(const ls_oracle *self, const double *lambda) {
  double risk = 0.0;
  for (int a = 0; a < self->a.cols; a++) {
    if (isinf(lambda[a])) return -INFINITY;
    risk +=
        lambda[a] * (0.5 * ls_dot(ls_column(self->a, a), lambda, self->a.rows) - benefit(self, a));
  }
  return risk;
}

static double tilted_strength(const ls_oracle *self, ls_goal goal, int a, double epsilon) {
  const void *mark = ls_scratch_mark();
  double *lambda = ls_doubles((size_t)self->a.cols);
  ls_moments *tilted = NULL;
  lambda[a] = NAN;
  if (self->moments->tilt(self->moments, ls_column(self->shifts, a), epsilon, &tilted) == LS_OK) {
    const ls_oracle oracle = ls_new_oracle(tilted);
    ls_oracle_strengths(&oracle, goal, lambda);
  }
  const double strength = lambda[a];
  ls_scratch_release(mark);
  return strength;
}

double ls_plugin_noise(const ls_oracle *self, ls_goal goal) {
  const int m = self->moments->m;
  const ls_matrix moves = ls_new_matrix(m, self->a.cols);
  ls_moments_covary(self->moments, self->gradients, moves);
  double noise = 0.0;
  for (int a = 0; a < self->a.cols; a++) {
    /* A step that changes both the probabilities and A by little. */
    const double spread = ls_dot(ls_column(self->gradients, a), ls_column(moves, a), m);
    const double size = ls_column(self->a, a)[a];
    if (size == 0.0) return NAN;
    if (spread == 0.0) continue;
    const double epsilon = 1e-5 / fmax(sqrt(spread), fabs(self->variance[a]));
    noise += (tilted_strength(self, goal, a, epsilon) - tilted_strength(self, goal, a, -epsilon)) /
             (2.0 * epsilon);
  }
  return noise;
}
