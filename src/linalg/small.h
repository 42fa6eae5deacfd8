/* Cholesky factors of the many small matrices that belong to rows or clusters,
   where a call to LAPACK would cost more than the arithmetic. */
#ifndef LS_LINALG_SMALL_H
#define LS_LINALG_SMALL_H

#include "linalg/linalg.h"

static inline double ls_small_dot(const double *x, const double *y, int count) {
  if (count > 24) return ls_dot(x, y, count);
  double sum = 0.0;
  for (int i = 0; i < count; i++) sum += x[i] * y[i];
  return sum;
}

/* In place, a = U'U for a semidefinite a, with zeros below the diagonal. Returns
   the smallest squared pivot; one that is not positive leaves a row of zeros. */
double ls_small_cholesky(ls_matrix a);

/* The same for a matrix that is semidefinite but for rounding, and may be singular. */
void ls_small_root(ls_matrix a);

/* x = (U'U)^-1 x */
void ls_small_solve(ls_matrix u, double *x);

/* Row i's matrix, out of an n x side x side array. */
static inline void ls_gather_square(const double *array, int n, int i, ls_matrix out) {
  for (int l = 0; l < out.cols; l++) {
    for (int k = 0; k < out.rows; k++)
      ls_column(out, l)[k] = array[(size_t)i + (size_t)n * (size_t)(k + out.rows * l)];
  }
}

#endif
