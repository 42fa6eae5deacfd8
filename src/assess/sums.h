/* A pass over rows that lie in parts: what each part is asked, and the sums that it answers with.
   Their sizes depend on the coefficients alone. */
#ifndef LS_SUMS_H
#define LS_SUMS_H

#include "assess/criterion.h"

/* Each column of the first three is a probe: its strengths, its theta, and the gradient that the
   whole loss is expected to have there. */
typedef struct {
  ls_matrix lambdas, thetas, gradients;
  bool assesses;     /* whether units are left out, for which the rest is needed */
  ls_matrix hessian; /* of the whole loss, near the probes */
  /* The fully penalized fit. */
  const double *baseline;
  ls_matrix baseline_hessian;
} ls_pass;

/* Parts are merged by the greatest of the first, and the sum of all else. */
enum {
  LS_LARGEST_OPTIMISM,
  LS_SUM_LOSS,
  LS_SUM_LEFT_OUT,
  LS_SUM_TRACE,
  LS_SUM_DIVERGENCE,
  LS_SUM_WEIGHT,
  LS_SUM_UNITS,
  LS_SUM_SPREAD, /* the three of ls_sum_spread(), at a rate of 0 */
  LS_TOTALS = LS_SUM_SPREAD + 3
};

/* One probe's sums, as views of one vector that starts at `totals`. */
typedef struct {
  double *totals, *gradient;
  ls_matrix hessian, outer; /* in both triangles; `outer` sums the units' g g' */
} ls_sums;

static inline size_t ls_sums_size(int m) { return LS_TOTALS + (size_t)m * (2 * (size_t)m + 1); }

static inline ls_sums ls_view_sums(double *at, int m) {
  const ls_matrix rest = ls_view(at + LS_TOTALS, m, 2 * m + 1);
  return (ls_sums){at, rest.at, ls_columns(rest, 1, m), ls_columns(rest, 1 + m, m)};
}

/* Fills a column of `out`, which is zeroed, for each probe. The engine is a part's, starts at the
   baseline, and has `whole` as its problem's `summed`. */
void ls_sum_part(ls_engine *engine, ls_summed *whole, const ls_pass *pass, ls_matrix out);

#endif
