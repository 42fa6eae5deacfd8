/* Rows of J R, where H^-1 = R R', for a sparse design: each is a sum of a few rows of R. */
#ifndef LS_WHITENED_H
#define LS_WHITENED_H

#include "model/predictor.h"

typedef struct ls_whitener ls_whitener;
ls_whitener *ls_new_whitener(ls_predictor *predictor, ls_index active, ls_root *root);

/* All the rows' first outputs, then their second, and so on. */
void ls_whiten_sparse_rows(const ls_whitener *self, ls_index rows, ls_matrix out);

#endif
