/* The units of the data that are independent, and are left out one at a time. */
#ifndef LS_UNITS_H
#define LS_UNITS_H

#include "linalg/linalg.h"

/* Unit u has the rows member[first[u]] to member[first[u + 1] - 1], in order. A row that counts
   several observations is as many units, all alike, and each has a `share` of its weight. A row
   that has copies leaves with them, as a unit with a share above 1. */
typedef struct {
  int count, largest;
  int *first, *member;
  double *share;
  double size; /* the count, with those alike */
} ls_units;

/* From each row's cluster, counted from 0 with none empty; or else from the observations that
   each row `counts`. Where both are NULL, each row is a unit. */
ls_units ls_new_units(const int *cluster, const double *counts, int n);

static inline ls_index ls_unit_rows(ls_units units, int u) {
  return (ls_index){units.member + units.first[u], units.first[u + 1] - units.first[u]};
}

#endif
