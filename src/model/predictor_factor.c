#include "model/predictor_factor.h"

typedef struct {
  ls_predictor base;
  ls_factor_design parts;
  double *effects; /* scratch for a value a level */
} with_factor;

static void push(ls_predictor *base, const double *v, double *out) {
  const with_factor *self = (const with_factor *)base;
  const ls_factor *factor = &self->parts.factor;
  ls_predictor *dense = self->parts.dense;
  const double shift = ls_dot(factor->shift, v + dense->m, factor->levels - 1);
  dense->push(dense, v, out);
  ls_helmert_expand(factor, v + dense->m, self->effects);
  for (int l = 0; l < factor->levels; l++)
    self->effects[l] = factor->unit * self->effects[l] - shift;
  ls_add_effects(factor, 1.0, self->effects, out);
}

static void pull(ls_predictor *base, const double *u, double *out) {
  const with_factor *self = (const with_factor *)base;
  const ls_factor *factor = &self->parts.factor;
  ls_predictor *dense = self->parts.dense;
  dense->pull(dense, u, out);
  ls_level_sums(factor, u, NULL, self->effects);
  ls_helmert_reduce(factor, self->effects, out + dense->m);
  ls_scale(out + dense->m, factor->unit, factor->levels - 1);
  ls_axpy(-out[0], factor->shift, out + dense->m, factor->levels - 1);
}

static void rows(ls_predictor *base, ls_span span, int output, ls_index active, const double *scale,
                 ls_matrix out) {
  ls_predictor *dense = base->factor->dense;
  int first = 0;
  while (first < active.count && active.at[first] < dense->m) first++;
  dense->rows(dense, span, output, (ls_index){active.at, first}, scale, out);
  for (int a = first; a < active.count; a++)
    ls_factor_column(&base->factor->factor, active.at[a] - dense->m, span, ls_column(out, a));
  if (scale) ls_scale_rows(ls_columns(out, first, active.count - first), scale);
}

static void squares(ls_predictor *base, const double *l2, double *out) {
  ls_predictor *dense = base->factor->dense;
  dense->squares(dense, l2, out);
  ls_factor_squares(&base->factor->factor, l2, out + dense->m);
}

ls_predictor *ls_factor_predictor(ls_matrix dense, ls_factor factor) {
  with_factor *self = LS_NEW(with_factor);
  *self = (with_factor){.base = {.n = dense.rows,
                                 .outputs = 1,
                                 .m = dense.cols + factor.levels - 1,
                                 .eta = push,
                                 .push = push,
                                 .pull = pull,
                                 .rows = rows,
                                 .squares = squares,
                                 .add_gram = ls_gram_by_rows,
                                 .leverages = ls_leverages_by_rows,
                                 .factor = &self->parts},
                        .parts = {ls_linear_predictor(dense), factor},
                        .effects = ls_doubles((size_t)factor.levels)};
  return &self->base;
}
