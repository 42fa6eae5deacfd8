/* A set of penalties, each at its own strength. */
#include "model/corners.h"

#include <math.h>

static bool contributes(double strength) { return strength != 0.0 && isfinite(strength); }

bool ls_is_penalized(const ls_penalty *self, int j) {
  return self->diagonal[j] > 0.0 || (self->corners && self->corners->kink[j].weight > 0.0);
}

ls_selection ls_selection_of(ls_penalties set) {
  return set.count > 0 && set.each[0]->corners ? set.each[0]->corners->selection
                                               : (ls_selection){0};
}

int ls_count_variables(ls_penalties set, const double *theta) {
  const int *variable = ls_selection_of(set).variable;
  if (variable == NULL) return 0;
  const void *mark = ls_scratch_mark();
  bool *seen = ls_alloc((size_t)set.each[0]->m + 1, sizeof(bool));
  int count = 0;
  for (int j = 0; j < set.each[0]->m; j++) {
    if (theta[j] == 0.0 || variable[j] == 0 || seen[variable[j]]) continue;
    seen[variable[j]] = true;
    count++;
  }
  ls_scratch_release(mark);
  return count;
}

static bool pins(const ls_penalty *penalty, double strength, int j) {
  return isinf(strength) && ls_is_penalized(penalty, j);
}

double ls_penalties_value(ls_penalties set, const double *lambda, const double *theta) {
  double sum = 0.0;
  for (int a = 0; a < set.count; a++) {
    if (contributes(lambda[a])) sum += lambda[a] * set.each[a]->value(set.each[a], theta);
  }
  return sum;
}

void ls_penalties_add_gradient(ls_penalties set, const double *lambda, const double *theta,
                               double *out) {
  for (int a = 0; a < set.count; a++) {
    if (contributes(lambda[a])) set.each[a]->add_gradient(set.each[a], theta, lambda[a], out);
  }
}

static void add_dense(ls_penalty *penalty, double strength, const double *theta, ls_index active,
                      ls_matrix out) {
  if (active.count == penalty->m) {
    penalty->add_hessian(penalty, theta, strength, out);
    return;
  }
  const void *mark = ls_scratch_mark();
  const ls_matrix whole = ls_zero_matrix(penalty->m, penalty->m);
  penalty->add_hessian(penalty, theta, strength, whole);
  ls_add_chosen(whole, active, out);
  ls_scratch_release(mark);
}

void ls_penalties_add_hessian(ls_penalties set, const double *lambda, const double *theta,
                              ls_index active, ls_matrix out) {
  for (int a = 0; a < set.count; a++) {
    ls_penalty *penalty = set.each[a];
    if (!contributes(lambda[a])) continue;
    if (penalty->diagonal == NULL) {
      add_dense(penalty, lambda[a], theta, active, out);
      continue;
    }
    for (int j = 0; j < active.count; j++)
      ls_column(out, j)[j] += lambda[a] * penalty->diagonal[active.at[j]];
    if (penalty->corners && penalty->corners->add_hessian)
      penalty->corners->add_hessian(penalty->corners, lambda[a], theta, active, out);
  }
}

ls_matrix ls_penalties_hessian(ls_penalties set, const double *lambda, const double *theta,
                               ls_index active) {
  const ls_matrix sum = ls_zero_matrix(active.count, active.count);
  ls_penalties_add_hessian(set, lambda, theta, active, sum);
  ls_mirror_upper(sum);
  return sum;
}

void ls_penalties_diagonal(ls_penalties set, const double *lambda, int m, double *out) {
  ls_fill(out, 0.0, (size_t)m);
  for (int a = 0; a < set.count; a++) {
    if (contributes(lambda[a])) ls_axpy(lambda[a], set.each[a]->diagonal, out, m);
  }
}

void ls_penalties_pin(ls_penalties set, const double *lambda, double *theta) {
  for (int j = 0; set.count > 0 && j < set.each[0]->m; j++) {
    double weight = 0.0;
    for (int a = 0; a < set.count; a++) {
      const ls_penalty *penalty = set.each[a];
      if (!pins(penalty, lambda[a], j)) continue;
      const double own = penalty->diagonal[j], target = penalty->target[j];
      theta[j] = weight == 0.0 ? target : theta[j] + (target - theta[j]) * own / (weight + own);
      weight += own;
    }
  }
}

void ls_penalties_active(ls_penalties set, const double *lambda, int m, ls_index *active) {
  active->count = 0;
  for (int j = 0; j < m; j++) {
    bool pinned = false;
    for (int a = 0; a < set.count; a++) pinned = pinned || pins(set.each[a], lambda[a], j);
    if (!pinned) active->at[active->count++] = j;
  }
}

static double diagonal_log_det(ls_penalties set, const double *lambda, ls_index active, int *rank) {
  double log_det = 0.0;
  for (int j = 0; j < active.count; j++) {
    double sum = 0.0;
    for (int a = 0; a < set.count; a++) {
      sum += contributes(lambda[a]) ? lambda[a] * set.each[a]->diagonal[active.at[j]] : 0.0;
    }
    log_det += sum > 0.0 ? log(sum) : 0.0;
    *rank += sum > 0.0;
  }
  return log_det;
}

/* The range comes from the penalties at equal size, since strengths that differ
   by many orders would hide the weaker ones in rounding. */
static ls_matrix joint_range(ls_penalties set, const double *lambda, const double *theta,
                             ls_index active) {
  const int m = set.each[0]->m;
  double *balanced = ls_doubles((size_t)set.count);
  double *values = ls_doubles((size_t)m);
  for (int a = 0; a < set.count; a++) {
    ls_penalty_diagonal(set.each[a], theta, values);
    const double size = ls_max_abs(values, (size_t)m);
    balanced[a] = contributes(lambda[a]) && size > 0.0 ? 1.0 / size : 0.0;
  }
  const ls_matrix vectors = ls_penalties_hessian(set, balanced, theta, active);
  ls_eigen(vectors, values);
  int null = 0;
  while (null < active.count && values[null] <= 1e-12 * values[active.count - 1]) null++;
  return ls_columns(vectors, null, active.count - null);
}

static ls_root *factor_on_range(ls_penalties set, const double *lambda, const double *theta,
                                ls_index active, ls_matrix range) {
  const ls_matrix half = ls_new_matrix(range.rows, range.cols);
  ls_root *root = ls_new_root(range.cols);
  ls_gemm(1.0, ls_penalties_hessian(set, lambda, theta, active), LS_PLAIN, range, LS_PLAIN, 0.0,
          half);
  ls_gemm(1.0, range, LS_TRANSPOSED, half, LS_PLAIN, 0.0, ls_root_reset(root, range.cols));
  ls_root_factor(root);
  return root;
}

static double dense_log_det(ls_penalties set, const double *lambda, const double *theta,
                            ls_index active, int *rank) {
  const void *mark = ls_scratch_mark();
  const ls_matrix range = joint_range(set, lambda, theta, active);
  const double log_det = factor_on_range(set, lambda, theta, active, range)->log_det;
  *rank = range.cols;
  ls_scratch_release(mark);
  return log_det;
}

static bool is_diagonal(ls_penalties set) {
  for (int a = 0; a < set.count; a++) {
    if (set.each[a]->diagonal == NULL) return false;
  }
  return true;
}

double ls_penalties_log_det(ls_penalties set, const double *lambda, const double *theta,
                            ls_index active, int *rank) {
  *rank = 0;
  return is_diagonal(set) ? diagonal_log_det(set, lambda, active, rank)
                          : dense_log_det(set, lambda, theta, active, rank);
}

static ls_matrix pseudo_inverse(ls_penalties set, const double *lambda, const double *theta) {
  const ls_index all = ls_all(set.each[0]->m);
  const ls_matrix range = joint_range(set, lambda, theta, all);
  const ls_matrix inverse = ls_new_matrix(all.count, all.count);
  ls_root_whiten(factor_on_range(set, lambda, theta, all, range), range);
  ls_gemm(1.0, range, LS_PLAIN, range, LS_TRANSPOSED, 0.0, inverse);
  return inverse;
}

void ls_penalties_log_det_gradient(ls_penalties set, const double *lambda, const double *theta,
                                   double *out) {
  const int m = set.each[0]->m;
  const void *mark = ls_scratch_mark();
  if (is_diagonal(set)) {
    double *inverse = ls_doubles((size_t)m);
    ls_penalties_diagonal(set, lambda, m, inverse);
    for (int j = 0; j < m; j++) inverse[j] = inverse[j] > 0.0 ? 1.0 / inverse[j] : 0.0;
    for (int a = 0; a < set.count; a++) out[a] = ls_dot(set.each[a]->diagonal, inverse, m);
  } else {
    const ls_matrix inverse = pseudo_inverse(set, lambda, theta);
    for (int a = 0; a < set.count; a++) out[a] = ls_penalty_trace(set.each[a], theta, inverse);
  }
  ls_scratch_release(mark);
}
