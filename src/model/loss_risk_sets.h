/* Who is at risk at each event of a Cox model, as a sparse matrix R of events by
   rows. A row that fails counts only in part at its own time: of d tied events,
   the r-th keeps 1 - r / d of those that fail (Efron's approximation).

   Products with R take one pass, and never subtract, since risks can differ by
   many orders of magnitude. A row that enters late costs the log of its stay. */
#ifndef LS_LOSS_RISK_SETS_H
#define LS_LOSS_RISK_SETS_H

#include "linalg/linalg.h"

/* The times of events are numbered from 0, one stratum after another. A row
   survives the times from `enter` to `leave` - 1. If it fails, it does so at `leave`. */
typedef struct {
  int n, times;
  const int *enter, *leave;
  ls_index failing;   /* the rows that fail, in order of time: one for each event */
  const int *opening; /* per time, the first time of its stratum */
} ls_stays;

typedef struct {
  ls_stays stays;
  int *first_event; /* per time, and one past the last */
  double *kept;     /* per event */
  int *bucket;      /* per row */
  ls_index late;
  double *buckets, *tree; /* scratch */
} ls_risk_sets;

ls_risk_sets ls_new_risk_sets(ls_stays stays);

static inline ls_span ls_tied_events(const ls_risk_sets *sets, int time) {
  return (ls_span){sets->first_event[time], sets->first_event[time + 1] - sets->first_event[time]};
}

/* per_event = R per_row */
void ls_sum_at_risk(const ls_risk_sets *sets, const double *per_row, double *per_event);

/* per_row = R' per_event; with `squared`, each entry of R is squared first. */
void ls_sum_over_stays(const ls_risk_sets *sets, const double *per_event, bool squared,
                       double *per_row);

#endif
