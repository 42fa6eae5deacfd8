#include "assess/whitened.h"
#include "design/sparse.h"

struct ls_whitener {
  const ls_sparse *design;
  int *position;    /* of each coefficient among the active ones, from 1; 0 if it is not */
  ls_matrix axes;   /* R' */
  ls_matrix levels; /* for each output, what the centring gives every row */
  int *place;
  double *value, *sum;
};

ls_whitener *ls_new_whitener(ls_predictor *predictor, ls_index active, ls_root *root) {
  const ls_sparse *design = ls_one_output(predictor)->sparse;
  const size_t size = (size_t)active.count;
  const int p = design->columns.lines;
  ls_whitener *self = LS_NEW(ls_whitener);
  *self = (ls_whitener){.design = design,
                        .position = ls_alloc((size_t)predictor->m, sizeof(int)),
                        .axes = ls_clone_matrix(ls_root_matrix(root)),
                        .levels = ls_zero_matrix(active.count, predictor->outputs),
                        .place = ls_alloc(size, sizeof(int)),
                        .value = ls_doubles(size),
                        .sum = ls_doubles(size)};
  ls_transpose(self->axes);
  for (int a = 0; a < active.count; a++) {
    const int j = active.at[a];
    self->position[j] = a + 1;
    ls_axpy(-design->shift[j % p], ls_column(self->axes, a), ls_column(self->levels, j / p),
            active.count);
  }
  return self;
}

void ls_whiten_sparse_rows(const ls_whitener *self, ls_index rows, ls_matrix out) {
  for (int at = 0; at < out.rows; at++) {
    const int k = at / rows.count;
    const int *position = self->position + (size_t)k * (size_t)self->design->columns.lines;
    const int count =
        ls_sparse_row(self->design, rows.at[at % rows.count], position, self->place, self->value);
    ls_copy(ls_column(self->levels, k), self->sum, (size_t)out.cols);
    for (int e = 0; e < count; e++)
      ls_axpy(self->value[e], ls_column(self->axes, self->place[e]), self->sum, out.cols);
    for (int j = 0; j < out.cols; j++) ls_column(out, j)[at] = self->sum[j];
  }
}
