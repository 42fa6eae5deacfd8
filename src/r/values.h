/* Reading R lists and writing them. R has checked the user's input, so a field
   of the wrong type or size is our own fault, and a plain error. */
#ifndef LS_R_VALUES_H
#define LS_R_VALUES_H

#include "linalg/linalg.h"

#include <Rinternals.h>

/* R_NilValue if the list has no such field. */
SEXP ls_field(SEXP list, const char *name);
/* NULL if absent, unless required. */
const double *ls_optional_doubles(SEXP list, const char *name, size_t count);
const double *ls_field_doubles(SEXP list, const char *name, size_t count);
double ls_field_number(SEXP list, const char *name);
int ls_field_int(SEXP list, const char *name);
bool ls_field_flag(SEXP list, const char *name);
const char *ls_field_string(SEXP list, const char *name);
/* A view of R's own memory, which must not be written to. */
ls_matrix ls_as_matrix(SEXP matrix);
/* From R's positions, which start at 1. */
ls_index ls_field_index(SEXP list, const char *name);

/* A named list, to be protected by the caller; `names` ends with "". */
SEXP ls_new_list(const char **names);
void ls_set(SEXP list, const char *name, SEXP value);
SEXP ls_r_doubles(const double *values, size_t count);
SEXP ls_r_matrix(ls_matrix values);

/* function(first, second), with `second` protected by the caller. The result is
   not protected. */
SEXP ls_call_back(SEXP function, const double *first, size_t count, SEXP second);

#endif
