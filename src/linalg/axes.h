/* Principal axes for the work of a Gram matrix and nearly an SVD's accuracy. */
#ifndef LS_LINALG_AXES_H
#define LS_LINALG_AXES_H

#include "linalg/linalg.h"

typedef struct {
  ls_matrix vectors; /* one column for each direction that is not null */
  double *values;    /* their eigenvalues */
} ls_axes;

/* The eigenvectors of op(a) op(a)'. `reference` is the sum of squares of
   whatever has been projected out of a, which sets its rounding error too. */
ls_axes ls_principal_axes(ls_matrix a, ls_side side, double reference);

/* Overwrites the first columns of a with a * by, and returns them. */
ls_matrix ls_rotate_in_place(ls_matrix a, ls_matrix by);

#endif
