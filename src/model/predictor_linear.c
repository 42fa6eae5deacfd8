/* eta = X theta, for a dense X. */
#include "model/predictor.h"

static void push(ls_predictor *self, const double *v, double *out) {
  /* Only runs of nonzero coefficients have their columns read. */
  ls_fill(out, 0.0, (size_t)self->n);
  for (int first = 0, end = 0; first < self->m; first = ++end) {
    while (end < self->m && v[end] != 0.0) end++;
    if (end > first)
      ls_gemv(1.0, ls_columns(self->design, first, end - first), LS_PLAIN, v + first, 1.0, out);
  }
}

static void pull(ls_predictor *self, const double *u, double *out) {
  ls_gemv(1.0, self->design, LS_TRANSPOSED, u, 0.0, out);
}

static void rows(ls_predictor *self, ls_span span, int output, ls_index active, const double *scale,
                 ls_matrix out) {
  (void)output;
  for (int j = 0; j < active.count; j++) {
    const double *from = ls_column(self->design, active.at[j]) + span.first;
    double *to = ls_column(out, j);
    if (scale == NULL) {
      ls_copy(from, to, (size_t)span.count);
    } else {
      ls_multiply(from, scale, span.count, to);
    }
  }
}

static void squares(ls_predictor *self, const double *l2, double *out) {
  for (int j = 0; j < self->m; j++)
    out[j] = ls_weighted_squares(ls_column(self->design, j), l2, self->n, 0.0);
}

static ls_predictor *on_design(const ls_predictor *self, ls_matrix design) {
  (void)self;
  return ls_linear_predictor(design);
}

ls_predictor *ls_linear_predictor(ls_matrix design) {
  ls_predictor *self = LS_NEW(ls_predictor);
  *self = (ls_predictor){.n = design.rows,
                         .outputs = 1,
                         .m = design.cols,
                         .eta = push,
                         .push = push,
                         .pull = pull,
                         .rows = rows,
                         .squares = squares,
                         .add_gram = ls_gram_by_rows,
                         .leverages = ls_leverages_by_rows,
                         .design = design,
                         .on_design = on_design};
  return self;
}
