/* A lasso's quadratic model, and the coordinates that are worth having in it. */
#include "solve/curvature_active.h"

#include <stdlib.h>

ls_lasso_quadratic ls_lasso_model(const ls_active *self, const ls_point *point, ls_index set,
                                  ls_matrix hessian, double damping) {
  const ls_penalty *penalty = self->base.problem->penalties.each[0];
  const ls_matrix room = ls_new_matrix(set.count, 5);
  const ls_lasso_quadratic model = {hessian,
                                    ls_column(room, 0),
                                    ls_column(room, 1),
                                    ls_column(room, 2),
                                    ls_column(room, 3),
                                    ls_column(room, 4)};
  for (int at = 0; at < set.count; at++) {
    model.threshold[at] = point->lambda[0] * penalty->kink[set.at[at]];
    model.ridge[at] = point->lambda[0] * penalty->diagonal[set.at[at]];
    model.damping[at] = damping * fabs(ls_column(hessian, at)[at]);
  }
  ls_gather(point->theta, set, model.x);
  ls_gather(self->gradient, set, model.gradient);
  return model;
}

typedef struct {
  double ratio;
  int coordinate;
} candidate;

static int by_ratio(const void *a, const void *b) {
  const candidate *left = a, *right = b;
  if (left->ratio != right->ratio) return left->ratio < right->ratio ? 1 : -1;
  return left->coordinate - right->coordinate;
}

static int by_number(const void *a, const void *b) { return *(const int *)a - *(const int *)b; }

void ls_nearest_to_support(const ls_active *self, const ls_point *point, int size, ls_index *out) {
  const int m = self->base.problem->predictor->m;
  const void *mark = ls_scratch_mark();
  candidate *candidates = ls_alloc((size_t)m, sizeof(candidate));
  /* Lowering the bar in stages leaves few to sort. */
  int count = 0;
  for (int fifths = 4; count < size && fifths >= 0; fifths--) {
    count = 0;
    for (int j = 0; j < m; j++) {
      const double ratio = ls_kkt_ratio(self, point, j);
      if (ratio >= 0.2 * fifths) candidates[count++] = (candidate){ratio, j};
    }
  }
  qsort(candidates, (size_t)count, sizeof(candidate), by_ratio);
  out->count = count < size ? count : size;
  for (int at = 0; at < out->count; at++) out->at[at] = candidates[at].coordinate;
  qsort(out->at, (size_t)out->count, sizeof(int), by_number);
  ls_scratch_release(mark);
}
