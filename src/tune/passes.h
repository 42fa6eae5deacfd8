/* Trials on rows that lie in parts, and are seen only through the sums of a pass. */
#ifndef LS_PASSES_H
#define LS_PASSES_H

#include "tune/search.h"
#include "tune/surrogate.h"

/* Runs a pass over all the parts, and writes their merged sums as ls_sum_part() does. */
typedef struct {
  void (*run)(void *context, const ls_pass *pass, ls_matrix out);
  void *context;
} ls_parts;

typedef struct {
  ls_judge base;
  ls_parts parts;
  ls_surrogate *surrogate;
  bool has_baseline;
  bool is_large; /* so many units that a forecast from the sums is hard to tell from a trial */
  /* The last pass's probes. After the first, each has one strength changed by `nearby` in its
     log; there are none of those if that is 0. */
  ls_anchor *probes;
  double nearby;
  ls_anchor cheapest; /* the pass behind the cheapest trial, which is likely to be revisited */
  double least_cost;
} ls_passes;

/* From the sums at the start, with their `outer`, and the number of units. */
ls_passes *ls_new_passes(const ls_problem *whole, ls_request request, ls_parts parts,
                         const double *start_sums, double units);

ls_record ls_record_passes(ls_passes *self, const ls_plan *plan);

/* As ls_search(), in as few passes as it can. */
ls_choice ls_search_in_passes(ls_record *record, const ls_plan *plan, ls_scope scope,
                              const double *proportions);

#endif
