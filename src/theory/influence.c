#include "theory/influence.h"

#include "linalg/small.h"
#include "model/loss_cox.h"
#include "model/penalty_rows.h"

static ls_matrix whole_jacobian(ls_predictor *predictor) {
  const ls_matrix out = ls_new_matrix(predictor->n, predictor->m);
  ls_read_unit(predictor, ls_all(predictor->n), ls_all(predictor->m), out);
  return out;
}

/* A J, with A the Hessian in eta; or with `residuals` the negated score residuals. */
static ls_matrix compare_with_risk_sets(const ls_problem *problem, bool residuals) {
  const ls_cox *cox = problem->loss->cox;
  const ls_matrix out = whole_jacobian(problem->predictor);
  double *means = ls_doubles((size_t)cox->sets.stays.failing.count);
  double *x = ls_doubles((size_t)out.rows);
  for (int j = 0; j < out.cols; j++) {
    ls_allow_interrupt();
    ls_copy(ls_column(out, j), x, (size_t)out.rows);
    ls_cox_times(cox, x, means, ls_column(out, j));
    if (residuals) ls_cox_scores(cox, x, means, ls_column(out, j));
  }
  return out;
}

static bool shares_rows(ls_penalties set) {
  for (int a = 0; a < set.count; a++) {
    if (set.each[a]->rows) return true;
  }
  return false;
}

static ls_matrix scores_with_penalties(const ls_problem *problem, const ls_point *point) {
  const ls_matrix own = whole_jacobian(problem->predictor);
  const ls_matrix out = ls_new_matrix(own.rows, own.cols);
  ls_scale_rows(own, point->l1);
  ls_penalty_scores(problem, point, (ls_span){0, out.rows}, out);
  for (int j = 0; j < out.cols; j++) ls_axpy(1.0, ls_column(own, j), ls_column(out, j), out.rows);
  return out;
}

ls_influence ls_row_scores(const ls_problem *problem, const ls_point *point, ls_sample sample) {
  const bool coupled = problem->loss->cox != NULL;
  if (!coupled && !shares_rows(problem->penalties))
    return (ls_influence){problem->predictor, point->l1, sample};
  const ls_matrix scores =
      coupled ? compare_with_risk_sets(problem, true) : scores_with_penalties(problem, point);
  double *ones = ls_doubles((size_t)scores.rows);
  ls_fill(ones, 1.0, (size_t)scores.rows);
  return (ls_influence){ls_linear_predictor(scores), ones, sample};
}

/* Freeing the eta of one row of a Cox model takes away (A J)_i' (A J)_i / A_ii. */
ls_influence ls_row_information(const ls_problem *problem, const ls_point *point,
                                ls_sample sample) {
  if (!problem->loss->cox) return (ls_influence){problem->predictor, point->l2, sample};
  double *inverse = ls_doubles((size_t)problem->loss->n);
  ls_cox_diagonal(problem->loss->cox, inverse);
  for (int i = 0; i < problem->loss->n; i++)
    inverse[i] = inverse[i] > LS_CANCELLED * point->l2[i] ? 1.0 / inverse[i] : 0.0;
  return (ls_influence){ls_linear_predictor(compare_with_risk_sets(problem, false)), inverse,
                        sample};
}

ls_span ls_unit_batch(const ls_influence *self, int first) {
  const ls_units units = self->sample.units;
  const int room = ls_block_rows(self->jacobian->m) / self->jacobian->outputs;
  int end = first + 1;
  ls_allow_interrupt();
  while (end < units.count && units.first[end + 1] - units.first[first] <= room) end++;
  return (ls_span){first, end - first};
}

static ls_index batch_rows(ls_units units, ls_span batch) {
  const int *first = units.first + batch.first;
  return (ls_index){units.member + first[0], first[batch.count] - first[0]};
}

/* All the rows' first outputs, then their second, and so on. */
static ls_matrix read_rows(ls_predictor *jacobian, ls_index rows) {
  const ls_matrix out = ls_new_matrix(rows.count * jacobian->outputs, jacobian->m);
  ls_read_unit(jacobian, rows, ls_all(jacobian->m), out);
  return out;
}

ls_matrix ls_unit_scores(const ls_influence *scores, ls_span batch) {
  const ls_index rows = batch_rows(scores->sample.units, batch);
  const ls_matrix jacobian = read_rows(scores->jacobian, rows);
  const ls_matrix out = ls_zero_matrix(batch.count, jacobian.cols);
  for (int k = 0, line = 0; k < scores->jacobian->outputs; k++) {
    const double *l1 = scores->derivative + ls_pair(scores->jacobian, k, 0);
    for (int u = 0; u < batch.count; u++) {
      const ls_index own = ls_unit_rows(scores->sample.units, batch.first + u);
      const double scale = 1.0 / sqrt(ls_unit_count(scores->sample, batch.first + u));
      for (int i = 0; i < own.count; i++, line++) {
        const double slope = scale * l1[own.at[i]];
        for (int j = 0; j < out.cols; j++)
          ls_column(out, j)[u] += slope * ls_column(jacobian, j)[line];
      }
    }
  }
  return out;
}

ls_span ls_unit_lines(const ls_influence *information, ls_span batch, int u) {
  const int *first = information->sample.units.first;
  const int q = information->jacobian->outputs;
  return (ls_span){q * (first[u] - first[batch.first]), q * (first[u + 1] - first[u])};
}

/* Row i's lines of `out` become scale times `root` times its lines of the Jacobian. */
static void weigh_row(ls_matrix root, double scale, ls_matrix jacobian, int i, ls_matrix out) {
  const int q = root.rows;
  const int rows = jacobian.rows / q;
  for (int k = 0; k < q; k++) {
    for (int l = k; l < q; l++) {
      const double weight = scale * ls_column(root, l)[k];
      for (int j = 0; j < out.cols; j++)
        ls_column(out, j)[q * i + k] += weight * ls_column(jacobian, j)[i + rows * l];
    }
  }
}

ls_matrix ls_unit_roots(const ls_influence *information, ls_span batch) {
  ls_predictor *predictor = information->jacobian;
  const ls_sample sample = information->sample;
  const ls_matrix jacobian = read_rows(predictor, batch_rows(sample.units, batch));
  const ls_matrix out = ls_zero_matrix(jacobian.rows, jacobian.cols);
  const ls_matrix root = ls_new_matrix(predictor->outputs, predictor->outputs);
  for (int u = batch.first, row = 0; u < batch.first + batch.count; u++) {
    const ls_index own = ls_unit_rows(sample.units, u);
    for (int i = 0; i < own.count; i++, row++) {
      ls_gather_square(information->derivative, predictor->n, own.at[i], root);
      ls_small_root(root);
      weigh_row(root, 1.0 / sqrt(ls_unit_count(sample, u)), jacobian, row, out);
    }
  }
  return out;
}

void ls_add_score_product(const ls_influence *scores, ls_matrix v, ls_matrix out) {
  for (int first = 0; first < scores->sample.units.count;) {
    const void *mark = ls_scratch_mark();
    const ls_span batch = ls_unit_batch(scores, first);
    const ls_matrix own = ls_unit_scores(scores, batch);
    const ls_matrix moves = ls_new_matrix(own.rows, v.cols);
    ls_gemm(1.0, own, LS_PLAIN, v, LS_PLAIN, 0.0, moves);
    ls_gemm(1.0, own, LS_TRANSPOSED, moves, LS_PLAIN, 1.0, out);
    first += batch.count;
    ls_scratch_release(mark);
  }
}
