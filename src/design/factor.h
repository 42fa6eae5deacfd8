/* A factor's centred and scaled columns, held as a code for each row.

   Row i of the columns is unit * Q[codes[i], ] - shift, where Q is the orthonormal Helmert basis:
   levels x (levels - 1), with columns that sum to zero. A product with it is a running sum. */
#ifndef LS_DESIGN_FACTOR_H
#define LS_DESIGN_FACTOR_H

#include "linalg/linalg.h"

typedef struct {
  int n, levels;
  const int *codes; /* from 0 */
  double unit;
  const double *shift;
  const double *steps; /* column j of Q is steps[j] times j + 1 entries of -1, j + 1, and zeros */
} ls_factor;

ls_factor ls_new_factor(ls_index codes, int levels, double unit, const double *shift);

/* effects = Q v, and v = Q' effects */
void ls_helmert_expand(const ls_factor *self, const double *v, double *effects);
void ls_helmert_reduce(const ls_factor *self, const double *effects, double *v);

/* For each level, the sum over its rows of x, or of x times `weights` unless that is NULL. */
void ls_level_sums(const ls_factor *self, const double *x, const double *weights, double *sums);

/* out_i += by * effects[codes[i]] */
void ls_add_effects(const ls_factor *self, double by, const double *effects, double *out);

/* These rows of column j. */
void ls_factor_column(const ls_factor *self, int j, ls_span rows, double *out);

/* Each column's weighted sum of squares. */
void ls_factor_squares(const ls_factor *self, const double *weights, double *out);

#endif
