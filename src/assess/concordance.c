/* One sweep through time, with a Fenwick tree over the ranks for those at risk, and another for
   those that have failed. A survivor's pairs are the failures at its exit less those at its
   entry. */
#include "assess/concordance.h"

typedef struct {
  int n;
  const double *w;
  const int *rank;
  double *pairs, *lead;
} tally;

static void add(const tally *self, double *tree, int row, double sign) {
  for (size_t at = (size_t)self->rank[row] + 1; at <= (size_t)self->n; at += at & (~at + 1))
    tree[at] += sign * self->w[row];
}

static double weight_below(const double *tree, int rank) {
  double sum = 0.0;
  for (int at = rank; at > 0; at &= at - 1) sum += tree[at];
  return sum;
}

/* Pairs a row with all in the tree. `side` is 1 if the row is the one that fails, and else -1. */
static void meet(const tally *self, const double *tree, int row, double sign, double side) {
  const double all = weight_below(tree, self->n);
  const double lower = weight_below(tree, self->rank[row]);
  const double higher = all - weight_below(tree, self->rank[row] + 1);
  self->pairs[row] += sign * self->w[row] * all;
  self->lead[row] += sign * self->w[row] * side * (lower - higher);
}

/* For each time, a chain of the rows that have it; -1 ends a chain. */
typedef struct {
  int *first, *next;
} chains;

static chains chain_rows(ls_stays stays, const int *time) {
  const chains out = {ls_all(stays.times + 1).at, ls_all(stays.n).at};
  for (int t = 0; t <= stays.times; t++) out.first[t] = -1;
  for (int i = 0; i < stays.n; i++) {
    if (stays.enter[i] == stays.leave[i]) continue;
    out.next[i] = out.first[time[i]];
    out.first[time[i]] = i;
  }
  return out;
}

void ls_count_pairs(ls_stays stays, const double *w, const int *rank, double *pairs, double *lead) {
  const size_t n = (size_t)stays.n;
  const tally self = {stays.n, w, rank, pairs, lead};
  const chains moves[2] = {chain_rows(stays, stays.enter), chain_rows(stays, stays.leave)};
  double *at_risk = ls_zeros(n + 1);
  double *failed = ls_zeros(n + 1);
  ls_fill(pairs, 0.0, n);
  ls_fill(lead, 0.0, n);
  for (int t = 0, e = 0; t <= stays.times; t++) {
    if (t % 1024 == 0) ls_allow_interrupt();
    for (int leaves = 0; leaves < 2; leaves++) {
      const double sign = leaves ? -1.0 : 1.0;
      for (int i = moves[leaves].first[t]; i >= 0; i = moves[leaves].next[i]) {
        add(&self, at_risk, i, sign);
        meet(&self, failed, i, -sign, -1.0);
      }
    }
    for (; e < stays.failing.count && stays.leave[stays.failing.at[e]] == t; e++) {
      meet(&self, at_risk, stays.failing.at[e], 1.0, 1.0);
      add(&self, failed, stays.failing.at[e], 1.0);
    }
  }
}
