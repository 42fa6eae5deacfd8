/* A centred and scaled sparse design, J = S - 1 shift', that is never made dense.

   Columns that are mostly filled, the intercept among them, are held whole and
   centred in S. The others have a mean no larger than about their spread, so
   subtracting the shift afterwards costs no digits. */
#ifndef LS_DESIGN_SPARSE_H
#define LS_DESIGN_SPARSE_H

#include "design/dense.h"

/* Compressed lines, which are columns or rows: line j has the entries first[j] to
   first[j + 1] - 1, in increasing order of `place`. */
typedef struct {
  int lines, length;
  size_t *first;
  int *place;
  double *value;
} ls_lines;

typedef struct ls_sparse {
  ls_lines columns, rows; /* S, both ways */
  double *shift;
  ls_index all; /* the columns */
} ls_sparse;

/* As ls_summarize_columns() and ls_standardize(), for compressed columns. */
void ls_summarize_sparse(ls_lines x, const double *w, ls_column_summary *out);
ls_sparse *ls_sparse_standardize(ls_lines x, ls_index chosen, const double *center,
                                 const double *scale, bool intercept);

/* Writes the places and values of row i of S in chosen columns, and returns their
   count. `position` has each column's place among the chosen, from 1, or else 0. */
int ls_sparse_row(const ls_sparse *self, int i, const int *position, int *place, double *value);

/* out = J' u, in the active coordinates alone. */
void ls_sparse_pull(const ls_sparse *self, ls_index active, const double *u, double *out);

/* out = J diag(weights) J' */
void ls_sparse_kernel(const ls_sparse *self, const double *weights, ls_matrix out);

/* out_j = J_j' a J_j for each column, with a in both triangles. */
void ls_sparse_column_forms(const ls_sparse *self, ls_matrix a, double *out);

/* out_i = the sum over active j of J_ij^2 / (diagonal_j - weights_i J_ij^2): a row's
   leverage in a diagonal matrix, less its own share of that where S has an entry. */
void ls_sparse_row_ratios(const ls_sparse *self, ls_index active, const double *diagonal,
                          const double *weights, double *out);

/* J v and J' u for LS_LANES vectors at little more than the work of one. Only the
   active coordinates are read or written. */
void ls_sparse_push_lanes(const ls_sparse *self, ls_index active, const double *v, double *out);
void ls_sparse_pull_lanes(const ls_sparse *self, ls_index active, const double *u, double *out);

#endif
