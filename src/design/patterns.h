/* Which rows of a design are equal. */
#ifndef LS_DESIGN_PATTERNS_H
#define LS_DESIGN_PATTERNS_H

#include "design/sparse.h"

/* Each numbers the distinct rows from 0, in order of appearance, and returns their count. */
int ls_dense_patterns(ls_matrix x, int *pattern);
int ls_sparse_patterns(ls_lines columns, int *pattern);

#endif
