#include "model/units.h"

ls_units ls_new_units(const int *cluster, const double *counts, int n) {
  ls_units units = {n,
                    1,
                    ls_all(n + 1).at,
                    ls_all(n).at,
                    ls_doubles((size_t)n),
                    counts ? ls_sum(counts, (size_t)n) : n};
  for (int i = 0; i < n; i++) units.share[i] = counts ? 1.0 / counts[i] : 1.0;
  if (cluster == NULL) return units;
  int *next = ls_alloc((size_t)n, sizeof(int));
  for (int i = 0; i < n; i++) next[cluster[i]]++;
  for (units.count = 0; units.first[units.count] < n; units.count++) {
    const int u = units.count;
    if (next[u] > units.largest) units.largest = next[u];
    units.first[u + 1] = units.first[u] + next[u];
    next[u] = units.first[u];
  }
  for (int i = 0; i < n; i++) units.member[next[cluster[i]]++] = i;
  units.size = units.count;
  return units;
}
