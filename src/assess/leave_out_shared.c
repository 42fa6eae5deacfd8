/* Leaving a row out of the loss and of the penalties' means. With s_i the row's
   score in the penalties, c its curvature there and f_i its share of the weight:

     eta_i + (l1_i h_i + x_i' H^-1 s_i / (1 - f_i)) / (1 - (l2_i + c f_i / (1 - f_i)) h_i) */
#include "assess/leave_out.h"
#include "model/penalty_rows.h"

/* c is only the main part of a row's curvature, and can overshoot for a row that
   alone spans a direction. It may use up the slack down to this share. */
static const double LEAST_SLACK = 0.05;

/* What a block of rows is assessed from. */
typedef struct {
  double *h, *pull;
  double curvature;
} forms;

static ls_matrix keep_columns(ls_matrix a, ls_index kept) {
  for (int j = 0; j < kept.count; j++)
    ls_copy(ls_column(a, kept.at[j]), ls_column(a, j), (size_t)a.rows);
  return ls_columns(a, 0, kept.count);
}

static forms find_forms(ls_curvature *curvature, const ls_point *point, ls_span rows) {
  ls_predictor *predictor = curvature->problem->predictor;
  const ls_matrix x = ls_new_matrix(rows.count, curvature->active.count);
  const ls_matrix all_scores = ls_new_matrix(rows.count, predictor->m);
  const forms out = {ls_doubles((size_t)rows.count), ls_doubles((size_t)rows.count),
                     ls_penalty_scores(curvature->problem, point, rows, all_scores)};
  const ls_matrix scores = keep_columns(all_scores, curvature->active);
  predictor->rows(predictor, rows, 0, curvature->active, NULL, x);
  ls_root_whiten(curvature->root, x);
  ls_root_whiten(curvature->root, scores);
  ls_row_dots(x, x, out.h);
  ls_row_dots(x, scores, out.pull);
  return out;
}

static double shared_strength(const ls_problem *problem, const ls_point *point) {
  double sum = 0.0;
  for (int a = 0; a < problem->penalties.count; a++)
    sum += problem->penalties.each[a]->rows ? point->lambda[a] : 0.0;
  return sum;
}

static void assess(ls_leave_out *self, ls_curvature *curvature, const ls_point *point) {
  const ls_loss *loss = curvature->problem->loss;
  const double total = ls_sum(loss->w, (size_t)loss->n);
  /* A row's y enters each of these penalties as it does the loss. */
  const double copies = 1.0 + shared_strength(curvature->problem, point) / total;
  const int size = ls_block_rows(curvature->active.count);
  self->trace = self->edf = 0.0;
  for (int first = 0; first < loss->n; first += size) {
    const ls_span rows = ls_block(first, size, loss->n);
    const void *mark = ls_scratch_mark();
    const forms at = find_forms(curvature, point, rows);
    for (int k = 0, i = first; k < rows.count; k++, i++) {
      const double share = curvature->problem->units.share[i];
      const double others = total - share * loss->w[i];
      const double pull = share * point->l1[i] * at.h[k];
      at.pull[k] *= share;
      const double hat = point->l2[i] * at.h[k];
      const double own = at.curvature * at.h[k] * share * loss->w[i] / others;
      const double slack = fmax(1.0 - share * hat - own, LEAST_SLACK * (1.0 - share * hat));
      self->eta[i] =
          slack > 0.0 ? point->eta[i] + (pull + at.pull[k] * total / others) / slack : NAN;
      self->hat[i] = copies * hat;
      self->edf += hat;
      self->trace += point->l1[i] * (pull + at.pull[k]);
    }
    ls_scratch_release(mark);
  }
}

ls_leave_out *ls_leave_out_shared_rows(const ls_problem *problem) {
  ls_leave_out *self = LS_NEW(ls_leave_out);
  *self = ls_new_leave_out(problem, assess);
  return self;
}
