/* Centring and scaling the columns of a dense design. */
#ifndef LS_DESIGN_DENSE_H
#define LS_DESIGN_DENSE_H

#include "linalg/linalg.h"

/* Weighted means and standard deviations, with divisor sum(w). A constant
   column has spread exactly 0; one that is not finite has a spread that is not. */
void ls_column_moments(ls_matrix x, const double *w, double *mean, double *spread);

/* Whether column j has at most `most` entries that are not zero. */
bool ls_is_rare(ls_matrix x, int j, int most);

/* A new matrix: a column of ones if asked for, then each chosen column of x
   less its `center`, over its `scale`. */
ls_matrix ls_standardize(ls_matrix x, ls_index chosen, const double *center, const double *scale,
                         bool intercept);

#endif
