/* What each independent unit, a row or a cluster, gives to a fit: its score, and a
   root of its information. Units are read a batch at a time. */
#ifndef LS_THEORY_INFLUENCE_H
#define LS_THEORY_INFLUENCE_H

#include "assess/leave_out_blocks.h"

typedef struct {
  ls_units units;
  const double *counts; /* per row, the observations that it stands for */
} ls_sample;

/* A row that is a unit to itself is that many units alike. */
static inline double ls_unit_count(ls_sample sample, int u) {
  const ls_index rows = ls_unit_rows(sample.units, u);
  return rows.count == 1 ? sample.counts[rows.at[0]] : 1.0;
}

/* Rows of a Jacobian J with a derivative in eta: scores J' l1, or information J' l2 J. */
typedef struct {
  ls_predictor *jacobian;
  const double *derivative;
  ls_sample sample;
} ls_influence;

/* Both need the point at which the loss last gave l2. A score has the row's share in any
   penalty that is a mean over the rows. */
ls_influence ls_row_scores(const ls_problem *problem, const ls_point *point, ls_sample sample);
ls_influence ls_row_information(const ls_problem *problem, const ls_point *point, ls_sample sample);

/* The units from `first` on that fill one block of rows. */
ls_span ls_unit_batch(const ls_influence *self, int first);

/* A new matrix S with a line for each unit, so that S'S sums the observations' squared scores. */
ls_matrix ls_unit_scores(const ls_influence *scores, ls_span batch);

/* A new matrix whose lines at ls_unit_lines() are Z, with Z'Z the information in one of that
   unit's observations. A row whose loss curves downwards has none. */
ls_matrix ls_unit_roots(const ls_influence *information, ls_span batch);
ls_span ls_unit_lines(const ls_influence *information, ls_span batch, int u);

/* out += G v for each column, where G sums the outer products of the units' scores. */
void ls_add_score_product(const ls_influence *scores, ls_matrix v, ls_matrix out);

#endif
