/* eta = J theta, for a sparse design. */
#include "design/sparse.h"
#include "model/predictor.h"

/* Above this share of stored entries, BLAS on blocks of rows is faster. */
static const double FILLED = 0.2;

static void push(ls_predictor *self, const double *v, double *out) {
  const ls_lines s = self->sparse->columns;
  ls_fill(out, -ls_dot(self->sparse->shift, v, self->m), (size_t)self->n);
  for (int j = 0; j < self->m; j++) {
    const double by = v[j];
    if (by == 0.0) continue;
    for (size_t at = s.first[j]; at < s.first[j + 1]; at++) out[s.place[at]] += by * s.value[at];
  }
}

static void pull(ls_predictor *self, const double *u, double *out) {
  ls_sparse_pull(self->sparse, self->sparse->all, u, out);
}

/* The first entry of line j at or after this place. */
static size_t seek(const ls_lines *s, int j, int place) {
  size_t low = s->first[j];
  size_t high = s->first[j + 1];
  while (low < high) {
    const size_t middle = low + (high - low) / 2;
    if (s->place[middle] < place) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

static void rows(ls_predictor *self, ls_span span, int output, ls_index active, const double *scale,
                 ls_matrix out) {
  (void)output;
  const ls_lines *s = &self->sparse->columns;
  for (int a = 0; a < active.count; a++) {
    const int j = active.at[a];
    double *to = ls_column(out, a);
    ls_fill(to, -self->sparse->shift[j], (size_t)span.count);
    const size_t end = seek(s, j, span.first + span.count);
    for (size_t at = seek(s, j, span.first); at < end; at++)
      to[s->place[at] - span.first] += s->value[at];
  }
  if (scale) ls_scale_rows(out, scale);
}

static void squares(ls_predictor *self, const double *l2, double *out) {
  const ls_lines s = self->sparse->columns;
  const double total = ls_sum(l2, (size_t)self->n);
  for (int j = 0; j < self->m; j++) {
    const double shift = self->sparse->shift[j];
    double sum = shift * shift * total;
    for (size_t at = s.first[j]; at < s.first[j + 1]; at++)
      sum += l2[s.place[at]] * s.value[at] * (s.value[at] - 2.0 * shift);
    out[j] = sum;
  }
}

static bool is_filled(const ls_predictor *self, ls_index active) {
  const size_t *first = self->sparse->columns.first;
  size_t entries = 0;
  for (int a = 0; a < active.count; a++) entries += first[active.at[a] + 1] - first[active.at[a]];
  return (double)entries >= FILLED * self->n * active.count;
}

/* One row of S at a time, in the active columns alone. */
typedef struct {
  const ls_sparse *design;
  int *position; /* of each column among the active ones, from 1; 0 if it is not */
  double *shift; /* of the active columns */
  int count;
  int *place;
  double *value;
} row_reader;

static row_reader open_rows(const ls_predictor *self, ls_index active) {
  const size_t size = (size_t)active.count;
  const row_reader in = {.design = self->sparse,
                         .position = ls_alloc((size_t)self->m, sizeof(int)),
                         .shift = ls_doubles(size),
                         .place = ls_alloc(size, sizeof(int)),
                         .value = ls_doubles(size)};
  for (int a = 0; a < active.count; a++) in.position[active.at[a]] = a + 1;
  ls_gather(self->sparse->shift, active, in.shift);
  return in;
}

static void read_row(row_reader *in, int i) {
  if (i % 256 == 0) ls_allow_interrupt();
  in->count = ls_sparse_row(in->design, i, in->position, in->place, in->value);
}

static void add_gram(ls_predictor *self, const double *l2, ls_index active, ls_matrix out) {
  if (is_filled(self, active)) {
    ls_gram_by_rows(self, l2, active, out);
    return;
  }
  const void *mark = ls_scratch_mark();
  row_reader in = open_rows(self, active);
  double *sums = ls_zeros((size_t)active.count);
  for (int i = 0; i < self->n; i++) {
    read_row(&in, i);
    for (int b = 0; b < in.count; b++) {
      const double weighted = l2[i] * in.value[b];
      double *column = ls_column(out, in.place[b]);
      sums[in.place[b]] += weighted;
      for (int a = 0; a <= b; a++) column[in.place[a]] += weighted * in.value[a];
    }
  }
  const double total = ls_sum(l2, (size_t)self->n);
  for (int b = 0; b < active.count; b++) {
    ls_axpy(total * in.shift[b] - sums[b], in.shift, ls_column(out, b), b + 1);
    ls_axpy(-in.shift[b], sums, ls_column(out, b), b + 1);
  }
  ls_scratch_release(mark);
}

static void forms(ls_predictor *self, ls_matrix middle, ls_index active, double *h) {
  if (is_filled(self, active)) {
    ls_forms_by_rows(self, middle, active, h);
    return;
  }
  const void *mark = ls_scratch_mark();
  row_reader in = open_rows(self, active);
  double *by_shift = ls_doubles((size_t)active.count);
  ls_gemv(1.0, middle, LS_PLAIN, in.shift, 0.0, by_shift);
  const double constant = ls_dot(in.shift, by_shift, active.count);
  for (int i = 0; i < self->n; i++) {
    read_row(&in, i);
    h[i] = constant;
    for (int b = 0; b < in.count; b++) {
      const double *column = ls_column(middle, in.place[b]);
      double half = 0.5 * column[in.place[b]] * in.value[b] - by_shift[in.place[b]];
      for (int a = 0; a < b; a++) half += column[in.place[a]] * in.value[a];
      h[i] += 2.0 * half * in.value[b];
    }
  }
  ls_scratch_release(mark);
}

static void leverages(ls_predictor *self, ls_root *root, ls_index active, double *h) {
  if (is_filled(self, active)) {
    ls_leverages_by_rows(self, root, active, h);
    return;
  }
  const void *mark = ls_scratch_mark();
  const ls_matrix inverse = ls_new_matrix(active.count, active.count);
  ls_root_inverse(root, inverse);
  forms(self, inverse, active, h);
  ls_scratch_release(mark);
}

ls_predictor *ls_sparse_predictor(const ls_sparse *design) {
  ls_predictor *self = LS_NEW(ls_predictor);
  *self = (ls_predictor){.n = design->columns.length,
                         .outputs = 1,
                         .m = design->columns.lines,
                         .eta = push,
                         .push = push,
                         .pull = pull,
                         .rows = rows,
                         .squares = squares,
                         .add_gram = add_gram,
                         .leverages = leverages,
                         .forms = forms,
                         .sparse = design};
  return self;
}
