/* Contractions with one penalty's Hessian. */
#include "model/penalty.h"

static ls_matrix dense_hessian(ls_penalty *self, const double *theta) {
  const ls_matrix r2 = ls_zero_matrix(self->m, self->m);
  self->add_hessian(self, theta, 1.0, r2);
  ls_mirror_upper(r2);
  return r2;
}

void ls_penalty_diagonal(ls_penalty *self, const double *theta, double *out) {
  if (self->diagonal) {
    ls_copy(self->diagonal, out, (size_t)self->m);
    return;
  }
  const void *mark = ls_scratch_mark();
  const ls_matrix r2 = dense_hessian(self, theta);
  for (int j = 0; j < self->m; j++) out[j] = ls_column(r2, j)[j];
  ls_scratch_release(mark);
}

void ls_penalty_add_product(ls_penalty *self, const double *theta, ls_matrix v, ls_matrix out) {
  if (self->diagonal) {
    for (int c = 0; c < v.cols; c++) {
      for (int j = 0; j < self->m; j++)
        ls_column(out, c)[j] += self->diagonal[j] * ls_column(v, c)[j];
    }
    return;
  }
  const void *mark = ls_scratch_mark();
  ls_gemm(1.0, dense_hessian(self, theta), LS_PLAIN, v, LS_PLAIN, 1.0, out);
  ls_scratch_release(mark);
}

double ls_penalty_trace(ls_penalty *self, const double *theta, ls_matrix a) {
  double trace = 0.0;
  if (self->diagonal) {
    for (int j = 0; j < self->m; j++) trace += self->diagonal[j] * ls_column(a, j)[j];
    return trace;
  }
  const void *mark = ls_scratch_mark();
  const ls_matrix r2 = dense_hessian(self, theta);
  for (int j = 0; j < self->m; j++) trace += ls_dot(ls_column(r2, j), ls_column(a, j), self->m);
  ls_scratch_release(mark);
  return trace;
}
