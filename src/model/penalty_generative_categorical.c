/* A table of levels by classes, with the sample's share in each level. Level l
   is in class 1 with log odds shift + theta' x_l, where the shift makes the
   classes' shares right. */
#include "model/penalty_generative.h"

typedef struct {
  ls_feature base;
  const int *level;
  ls_matrix x; /* a row for each level */
  ls_feature_vectors vectors;
  double *mass, *score, *work;
  ls_chance *chance; /* of class 1, in each level */
  ls_chance prior;
  double variance; /* of the class, within levels */
} categorical;

static void place(ls_feature *base, const double *theta) {
  const categorical *self = (const categorical *)base;
  ls_gemv(1.0, self->x, LS_PLAIN, theta, 0.0, self->score);
}

/* The log odds of class 1 over all levels, less what they should be. */
static ls_tangent imbalance(void *context, double shift) {
  categorical *self = context;
  double in = 0.0;
  double out = 0.0;
  self->variance = 0.0;
  for (int l = 0; l < self->x.rows; l++) {
    const ls_chance chance = self->chance[l] = ls_chance_at(shift + self->score[l]);
    in += self->mass[l] * chance.p;
    out += self->mass[l] * chance.rest;
    self->variance += self->mass[l] * chance.p * chance.rest;
  }
  return (ls_tangent){log(in / out) - self->prior.logit, self->variance / (in * out)};
}

static ls_profile profile(ls_feature *base, ls_chance prior) {
  categorical *self = (categorical *)base;
  self->prior = prior;
  const double shift = ls_find_crossing(imbalance, self, prior.logit);
  double value = -ls_chance_entropy(prior);
  for (int l = 0; l < self->x.rows; l++) {
    self->work[l] = self->mass[l] * self->chance[l].p;
    value += self->work[l] * self->score[l] + self->mass[l] * ls_chance_entropy(self->chance[l]);
  }
  ls_gemv(1.0, self->x, LS_TRANSPOSED, self->work, 0.0, self->vectors.expected);
  for (int l = 0; l < self->x.rows; l++) self->work[l] *= self->chance[l].rest / self->variance;
  ls_gemv(1.0, self->x, LS_TRANSPOSED, self->work, 0.0, self->vectors.drift);
  return (ls_profile){value, prior.logit - shift,
                      1.0 / (prior.p * prior.rest) - 1.0 / self->variance};
}

static void add_hessian(const ls_feature *base, double strength, ls_matrix out) {
  const categorical *self = (const categorical *)base;
  const void *mark = ls_scratch_mark();
  const ls_matrix gaps = ls_new_matrix(self->x.rows, self->x.cols);
  for (int l = 0; l < gaps.rows; l++) {
    const double root = sqrt(self->mass[l] * self->chance[l].p * self->chance[l].rest);
    for (int j = 0; j < gaps.cols; j++)
      ls_column(gaps, j)[l] = root * (ls_column(self->x, j)[l] - self->vectors.drift[j]);
  }
  ls_add_outer(strength, gaps, LS_TRANSPOSED, out);
  ls_scratch_release(mark);
}

static void influence(const ls_feature *base, ls_span rows, ls_matrix out, double *slopes) {
  const categorical *self = (const categorical *)base;
  const int *level = self->level + rows.first;
  for (int i = 0; i < rows.count; i++)
    slopes[i] += (self->chance[level[i]].p - self->prior.p) / self->variance;
  for (int j = 0; j < out.cols; j++) {
    for (int i = 0; i < rows.count; i++) {
      const double p = self->chance[level[i]].p;
      ls_column(out, j)[i] = p * ls_column(self->x, j)[level[i]] - self->vectors.expected[j] -
                             self->vectors.drift[j] * (p - self->prior.p);
    }
  }
}

/* A level seen in one class alone would get infinite odds. Such a table gains one
   average row in every level, split between the classes as the sample is. */
static void fill_empty_cells(const categorical *self, ls_sample sample, double *in, double *out) {
  bool empty = false;
  for (int l = 0; l < self->x.rows; l++) empty = empty || !(in[l] > 0.0 && out[l] > 0.0);
  const double row = empty ? 1.0 / sample.x.rows : 0.0;
  for (int l = 0; l < self->x.rows; l++) {
    in[l] = (in[l] + row * sample.prior.p) / (1.0 + row * self->x.rows);
    out[l] = (out[l] + row * sample.prior.rest) / (1.0 + row * self->x.rows);
  }
}

static void fit_table(const categorical *self, ls_sample sample) {
  const int levels = self->x.rows;
  double *in = ls_zeros((size_t)levels);
  double *out = ls_zeros((size_t)levels);
  for (int i = 0; i < sample.x.rows; i++) {
    in[self->level[i]] += sample.share[i] * sample.y[i];
    out[self->level[i]] += sample.share[i] * (1.0 - sample.y[i]);
  }
  fill_empty_cells(self, sample, in, out);
  ls_gemv(1.0, self->x, LS_TRANSPOSED, in, 0.0, self->vectors.observed);
  for (int l = 0; l < levels; l++) {
    self->mass[l] = in[l] + out[l];
    self->work[l] = log(in[l] / out[l]);
  }
  const ls_matrix saturated = ls_new_matrix(levels, levels);
  ls_fill_matrix(saturated, 1.0);
  ls_copy_matrix(self->x, ls_columns(saturated, 0, self->x.cols));
  ls_lu_solve(saturated, ls_view(self->work, levels, 1));
  ls_copy(self->work, self->vectors.best, (size_t)self->x.cols);
}

ls_feature *ls_categorical_feature(ls_sample sample, const int *level, ls_feature_vectors vectors) {
  const int levels = sample.x.cols + 1;
  categorical *self = LS_NEW(categorical);
  *self = (categorical){.base = {place, profile, add_hessian, influence, 0.0},
                        .level = level,
                        .x = ls_new_matrix(levels, sample.x.cols),
                        .vectors = vectors,
                        .mass = ls_doubles((size_t)levels),
                        .score = ls_doubles((size_t)levels),
                        .work = ls_doubles((size_t)levels),
                        .chance = ls_alloc((size_t)levels, sizeof(ls_chance))};
  for (int j = 0; j < sample.x.cols; j++) {
    for (int i = 0; i < sample.x.rows; i++)
      ls_column(self->x, j)[level[i]] = ls_column(sample.x, j)[i];
  }
  const void *mark = ls_scratch_mark();
  fit_table(self, sample);
  ls_scratch_release(mark);
  return &self->base;
}
