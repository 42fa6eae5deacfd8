/* Where a column's values lie. */
#ifndef LS_DESIGN_RANGE_H
#define LS_DESIGN_RANGE_H

#include "design/sparse.h"

typedef struct {
  double least, greatest; /* passing over NaN */
  double mean;
  int entries; /* that are not zero */
} ls_range;

ls_range ls_dense_range(ls_matrix x, int j);
ls_range ls_sparse_range(ls_lines x, int j);

#endif
