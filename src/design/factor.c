#include "design/factor.h"

#include <math.h>

ls_factor ls_new_factor(ls_index codes, int levels, double unit, const double *shift) {
  double *steps = ls_doubles((size_t)levels - 1);
  for (int j = 0; j < levels - 1; j++) steps[j] = 1.0 / sqrt((j + 1.0) * (j + 2.0));
  return (ls_factor){codes.count, levels, codes.at, unit, shift, steps};
}

void ls_helmert_expand(const ls_factor *self, const double *v, double *effects) {
  double later = 0.0;
  for (int l = self->levels - 1; l > 0; l--) {
    const double own = self->steps[l - 1] * v[l - 1];
    effects[l] = l * own - later;
    later += own;
  }
  effects[0] = -later;
}

void ls_helmert_reduce(const ls_factor *self, const double *effects, double *v) {
  double earlier = 0.0;
  for (int l = 1; l < self->levels; l++) {
    earlier += effects[l - 1];
    v[l - 1] = self->steps[l - 1] * (l * effects[l] - earlier);
  }
}

void ls_level_sums(const ls_factor *self, const double *x, const double *weights, double *sums) {
  ls_fill(sums, 0.0, (size_t)self->levels);
  if (weights) {
    for (int i = 0; i < self->n; i++) sums[self->codes[i]] += weights[i] * x[i];
  } else {
    for (int i = 0; i < self->n; i++) sums[self->codes[i]] += x[i];
  }
}

void ls_add_effects(const ls_factor *self, double by, const double *effects, double *out) {
  for (int i = 0; i < self->n; i++) out[i] += by * effects[self->codes[i]];
}

/* The entry of column j for this level. */
static double entry(const ls_factor *self, int level, int j) {
  const double contrast = level <= j ? -1.0 : level == j + 1 ? level : 0.0;
  return self->unit * self->steps[j] * contrast - self->shift[j];
}

void ls_factor_column(const ls_factor *self, int j, ls_span rows, double *out) {
  const double values[] = {entry(self, j, j), entry(self, j + 1, j), entry(self, j + 2, j)};
  const int *codes = self->codes + rows.first;
  for (int i = 0; i < rows.count; i++) out[i] = values[(codes[i] > j) + (codes[i] > j + 1)];
}

void ls_factor_squares(const ls_factor *self, const double *weights, double *out) {
  const void *mark = ls_scratch_mark();
  double *sums = ls_doubles((size_t)self->levels);
  ls_level_sums(self, weights, NULL, sums);
  const double total = ls_sum(sums, (size_t)self->levels);
  double earlier = 0.0;
  for (int j = 0; j < self->levels - 1; j++) {
    const double before = entry(self, j, j), at = entry(self, j + 1, j), after = self->shift[j];
    earlier += sums[j];
    out[j] = earlier * before * before + sums[j + 1] * at * at +
             (total - earlier - sums[j + 1]) * after * after;
  }
  ls_scratch_release(mark);
}
