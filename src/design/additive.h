/* Bounded functions of each column: its softly clipped value, and waves in its distribution. */
#ifndef LS_ADDITIVE_H
#define LS_ADDITIVE_H

#include "linalg/linalg.h"

/* A column's shape is these numbers, and then its evenly spaced quantiles. */
enum { LS_CENTRE, LS_SPREAD, LS_WAVES, LS_FIRST_QUANTILE };
enum { LS_QUANTILES = 17, LS_SHAPE_SIZE = LS_FIRST_QUANTILE + LS_QUANTILES };

/* Writes a column of `shapes` for each column of x, none of which is constant. */
void ls_find_shapes(ls_matrix x, ls_matrix shapes);

/* Each column in robust standard units, bent so that it stays within 3 of them. */
void ls_clip_columns(ls_matrix x, ls_matrix shapes, ls_matrix out);

/* Each clipped column, followed by its waves. */
int ls_additive_width(ls_matrix shapes);
void ls_additive_basis(ls_matrix x, ls_matrix shapes, ls_matrix out);

#endif
