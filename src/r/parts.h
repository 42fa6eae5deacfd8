/* Builds the core's parts from the lists that R/spec.R writes. Each list names
   its `kind`, and each r/parts_*.c has the tables that map one layer's kinds to
   their readers. A new part adds a row. */
#ifndef LS_R_PARTS_H
#define LS_R_PARTS_H

#include "design/sparse.h"
#include "r/values.h"
#include "theory/moments_bias.h"

ls_predictor *ls_read_predictor(SEXP spec);
ls_loss *ls_read_loss(SEXP spec);
/* From the same list as the loss. */
const ls_row_moments *ls_read_row_moments(SEXP spec);
/* `problem` has its predictor and loss, or is NULL for normal means. */
ls_penalties ls_read_penalties(SEXP specs, int m, const ls_problem *problem);
ls_problem *ls_read_problem(SEXP spec);

/* A view of the entries of Matrix's dgCMatrix, which must not be written to. */
ls_lines ls_as_lines(SEXP x);

/* Parts whose derivatives come from an R function. */
ls_predictor *ls_read_callback_predictor(SEXP spec);
ls_loss *ls_read_callback_loss(SEXP spec, ls_loss base);
ls_penalty *ls_read_callback_penalty(SEXP spec, int m, const ls_problem *problem);

/* The row of a table whose first member is the string in this field of the list. */
size_t ls_find_row(const void *table, size_t rows, size_t row_size, SEXP list, const char *field);
#define LS_FIND(table, list, field)                                                                \
  ls_find_row(table, sizeof(table) / sizeof *(table), sizeof *(table), list, field)

#endif
