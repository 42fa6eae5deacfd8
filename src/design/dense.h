/* Centring and scaling the columns of a dense design. */
#ifndef LS_DESIGN_DENSE_H
#define LS_DESIGN_DENSE_H

#include "linalg/linalg.h"

typedef struct {
  /* Weighted, with divisor sum(w). A constant column has spread exactly 0; one that is not
     finite has a spread that is not. */
  double mean, spread;
  /* For a column that is at least half zeros, its other entries; for one with two values, the
     rarer less the commoner. These are their share of the weight, which is 0 for any other
     column, their root mean square, and the variance of the logs of their sizes. */
  double share, size, scatter;
} ls_column_summary;

void ls_summarize_columns(ls_matrix x, const double *w, ls_column_summary *out);

/* A new matrix: a column of ones if asked for, then each chosen column of x
   less its `center`, over its `scale`. */
ls_matrix ls_standardize(ls_matrix x, ls_index chosen, const double *center, const double *scale,
                         bool intercept);

#endif
