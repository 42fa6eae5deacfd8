/* A row at risk from its stratum's first time falls in one bucket, by its last
   time, and running sums do the rest. The stay of a row that enters late is split
   among the nodes of a binary tree whose leaves are the times. */
#include "model/loss_risk_sets.h"

/* Each time has a bucket of each kind, and one more takes all other rows. */
enum { CENSORED, FAILED, FAILED_LATE, KINDS };

static double *buckets_at(const ls_risk_sets *sets, int time) {
  return sets->buckets + (size_t)KINDS * (size_t)time;
}

static void sort_rows(ls_risk_sets *sets) {
  const ls_stays stays = sets->stays;
  for (int i = 0; i < stays.n; i++) {
    const bool survives = stays.leave[i] > stays.enter[i];
    const bool late = survives && stays.opening[stays.enter[i]] != stays.enter[i];
    if (late) sets->late.at[sets->late.count++] = i;
    sets->bucket[i] = KINDS * (survives && !late ? stays.leave[i] - 1 : stays.times) + CENSORED;
  }
  for (int e = 0; e < stays.failing.count; e++) {
    const int i = stays.failing.at[e];
    const bool late = stays.opening[stays.enter[i]] != stays.enter[i];
    sets->bucket[i] = KINDS * stays.leave[i] + (late ? FAILED_LATE : FAILED);
    sets->first_event[stays.leave[i] + 1] = e + 1;
  }
}

ls_risk_sets ls_new_risk_sets(ls_stays stays) {
  const size_t times = (size_t)stays.times;
  ls_risk_sets sets = {.stays = stays,
                       .first_event = ls_alloc(times + 1, sizeof(int)),
                       .kept = ls_doubles((size_t)stays.failing.count),
                       .bucket = ls_all(stays.n).at,
                       .late = {ls_all(stays.n).at, 0},
                       .buckets = ls_doubles(KINDS * times + 1),
                       .tree = ls_doubles(2 * times)};
  sort_rows(&sets);
  for (int t = 0; t < stays.times; t++) {
    const ls_span tied = ls_tied_events(&sets, t);
    for (int r = 0; r < tied.count; r++) sets.kept[tied.first + r] = 1.0 - (double)r / tied.count;
  }
  return sets;
}

/* Leaves at each leaf the sum over the late rows that survive its time. */
static void spread_late_rows(const ls_risk_sets *sets, const double *per_row) {
  const int times = sets->stays.times;
  double *tree = sets->tree;
  ls_fill(tree, 0.0, 2 * (size_t)times);
  if (sets->late.count == 0) return;
  for (int a = 0; a < sets->late.count; a++) {
    const int i = sets->late.at[a];
    int low = times + sets->stays.enter[i];
    for (int high = times + sets->stays.leave[i]; low < high; low /= 2, high /= 2) {
      if (low % 2) tree[low++] += per_row[i];
      if (high % 2) tree[--high] += per_row[i];
    }
  }
  for (int node = 2; node < 2 * times; node++) tree[node] += tree[node / 2];
}

/* Adds to each late row the sum of the leaves that it survives. */
static void gather_late_rows(const ls_risk_sets *sets, double *per_row) {
  const int times = sets->stays.times;
  double *tree = sets->tree;
  if (sets->late.count == 0) return;
  for (int node = 2 * times - 2; node >= 2; node -= 2) tree[node / 2] = tree[node] + tree[node + 1];
  for (int a = 0; a < sets->late.count; a++) {
    const int i = sets->late.at[a];
    int low = times + sets->stays.enter[i];
    for (int high = times + sets->stays.leave[i]; low < high; low /= 2, high /= 2) {
      if (low % 2) per_row[i] += tree[low++];
      if (high % 2) per_row[i] += tree[--high];
    }
  }
}

void ls_sum_at_risk(const ls_risk_sets *sets, const double *per_row, double *per_event) {
  const int times = sets->stays.times;
  ls_fill(sets->buckets, 0.0, KINDS * (size_t)times + 1);
  for (int i = 0; i < sets->stays.n; i++) sets->buckets[sets->bucket[i]] += per_row[i];
  spread_late_rows(sets, per_row);
  double later = 0.0;
  for (int t = times - 1; t >= 0; t--) {
    const double *own = buckets_at(sets, t);
    const double surviving = later + own[CENSORED] + sets->tree[times + t];
    for (int e = sets->first_event[t]; e < sets->first_event[t + 1]; e++)
      per_event[e] = surviving + sets->kept[e] * (own[FAILED] + own[FAILED_LATE]);
    later = sets->stays.opening[t] == t ? 0.0 : later + (own[CENSORED] + own[FAILED]);
  }
}

void ls_sum_over_stays(const ls_risk_sets *sets, const double *per_event, bool squared,
                       double *per_row) {
  const int times = sets->stays.times;
  double earlier = 0.0;
  for (int t = 0; t < times; t++) {
    double whole = 0.0;
    double part = 0.0;
    for (int e = sets->first_event[t]; e < sets->first_event[t + 1]; e++) {
      whole += per_event[e];
      part += (squared ? sets->kept[e] : 1.0) * sets->kept[e] * per_event[e];
    }
    if (sets->stays.opening[t] == t) earlier = 0.0;
    double *own = buckets_at(sets, t);
    own[FAILED_LATE] = part;
    own[FAILED] = earlier + part;
    earlier += whole;
    own[CENSORED] = earlier;
    sets->tree[times + t] = whole;
  }
  buckets_at(sets, times)[CENSORED] = 0.0;
  for (int i = 0; i < sets->stays.n; i++) per_row[i] = sets->buckets[sets->bucket[i]];
  gather_late_rows(sets, per_row);
}
