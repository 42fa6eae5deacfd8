/* eta = X Theta, with a column of Theta for each output.

   Block (k, l) of J' l2 J is the symmetric X' diag(l2_kl) X, and entry (k, l) of a
   leverage is a quadratic form in the row of X. So each pair of outputs costs
   what one output alone would. */
#include "model/predictor.h"

/* A product with fewer columns than this spends its time on reading them. */
static const double SMALL_SIDE = 32.0;

static void push(ls_predictor *self, const double *v, double *out) {
  ls_predictor *one = self->each;
  const ls_matrix theta = ls_view((double *)v, one->m, self->outputs);
  const ls_matrix eta = ls_view(out, self->n, self->outputs);
  if (one->design.cols > 0) {
    ls_gemm(1.0, one->design, LS_PLAIN, theta, LS_PLAIN, 0.0, eta);
    return;
  }
  for (int k = 0; k < self->outputs; k++) one->push(one, ls_column(theta, k), ls_column(eta, k));
}

static void pull(ls_predictor *self, const double *u, double *out) {
  ls_predictor *one = self->each;
  const ls_matrix slopes = ls_view((double *)u, self->n, self->outputs);
  if (one->design.cols > 0) {
    ls_gemm(1.0, one->design, LS_TRANSPOSED, slopes, LS_PLAIN, 0.0,
            ls_view(out, one->m, self->outputs));
    return;
  }
  for (int k = 0; k < self->outputs; k++)
    one->pull(one, ls_column(slopes, k), ls_column(ls_view(out, one->m, self->outputs), k));
}

/* The positions in `active` of one output's coordinates. */
static ls_span share(ls_index active, int p, int output) {
  ls_span span = {0, 0};
  for (int j = 0; j < active.count; j++) {
    span.first += active.at[j] < output * p;
    span.count += active.at[j] >= output * p && active.at[j] < (output + 1) * p;
  }
  return span;
}

static void rows(ls_predictor *self, ls_span span, int output, ls_index active, const double *scale,
                 ls_matrix out) {
  ls_predictor *one = self->each;
  const void *mark = ls_scratch_mark();
  const ls_span own = share(active, one->m, output);
  const ls_index columns = ls_all(own.count);
  for (int j = 0; j < own.count; j++) columns.at[j] = active.at[own.first + j] - output * one->m;
  ls_fill_matrix(out, 0.0);
  one->rows(one, span, 0, columns, scale, ls_columns(out, own.first, own.count));
  ls_scratch_release(mark);
}

static void squares(ls_predictor *self, const double *l2, double *out) {
  ls_predictor *one = self->each;
  for (int k = 0; k < self->outputs; k++)
    one->squares(one, l2 + ls_pair(self, k, k), ls_column(ls_view(out, one->m, self->outputs), k));
}

/* The columns of X that any output uses, and the place among them of each active
   coordinate. */
typedef struct {
  ls_index columns;
  int *place;
  ls_span *shares; /* per output */
} layout;

static layout find_layout(const ls_predictor *self, ls_index active) {
  const int p = self->each->m;
  layout in = {
      {ls_all(p).at, 0}, ls_all(active.count).at, ls_alloc((size_t)self->outputs, sizeof(ls_span))};
  int *slot = ls_alloc((size_t)p, sizeof(int));
  for (int j = 0; j < active.count; j++) slot[active.at[j] % p] = 1;
  for (int j = 0; j < p; j++) {
    if (!slot[j]) continue;
    slot[j] = in.columns.count;
    in.columns.at[in.columns.count++] = j;
  }
  for (int j = 0; j < active.count; j++) in.place[j] = slot[active.at[j] % p];
  for (int k = 0; k < self->outputs; k++) in.shares[k] = share(active, p, k);
  return in;
}

/* Outputs with few columns in common, as under the lasso, gain nothing by pairs; nor do pairs
   too small for BLAS to be quick on. */
static bool pairs_pay(const ls_predictor *self, const layout *in, ls_index active) {
  const double used = in->columns.count;
  return self->outputs * (self->outputs + 1.0) * used * (used + SMALL_SIDE) <
         2.0 * active.count * (active.count + SMALL_SIDE);
}

static void find_gram(ls_predictor *one, const double *weights, ls_index columns, ls_matrix gram) {
  ls_fill_matrix(gram, 0.0);
  one->add_gram(one, weights, columns, gram);
  ls_mirror_upper(gram);
}

/* Adds a multiple of `gram` to block (k, l), within the upper triangle. */
static void add_block(const layout *in, int k, int l, double by, ls_matrix gram, ls_matrix out) {
  const ls_span down = in->shares[k < l ? k : l];
  const ls_span across = in->shares[k < l ? l : k];
  for (int j = across.first; j < across.first + across.count; j++) {
    const double *from = ls_column(gram, in->place[j]);
    const int end = k == l ? j + 1 : down.first + down.count;
    for (int i = down.first; i < end; i++) ls_column(out, j)[i] += by * from[in->place[i]];
  }
}

/* l2_kl has either sign, and weights of mixed sign cost twice as much. So it is
   taken as half of (l2_kk + 2 l2_kl + l2_ll) - l2_kk - l2_ll. */
static void add_gram_by_pairs(ls_predictor *self, const double *l2, const layout *in,
                              ls_matrix out) {
  const ls_matrix gram = ls_new_matrix(in->columns.count, in->columns.count);
  double *weights = ls_doubles((size_t)self->n);
  for (int l = 0; l < self->outputs; l++) {
    const double *own = l2 + ls_pair(self, l, l);
    find_gram(self->each, own, in->columns, gram);
    for (int k = 0; k < self->outputs; k++) add_block(in, k, l, k == l ? 1.0 : -0.5, gram, out);
    for (int k = 0; k < l; k++) {
      const double *other = l2 + ls_pair(self, k, k);
      const double *cross = l2 + ls_pair(self, k, l);
      for (int i = 0; i < self->n; i++) weights[i] = own[i] + other[i] + 2.0 * cross[i];
      find_gram(self->each, weights, in->columns, gram);
      add_block(in, k, l, 0.5, gram, out);
    }
  }
}

/* A block of rows, with the column of X that each active coordinate has. */
static ls_matrix read_block(ls_predictor *one, const layout *in, int count, ls_span span,
                            double *room) {
  const ls_matrix x = ls_view(room, span.count, count);
  const ls_matrix used = ls_view(ls_column(x, count), span.count, in->columns.count);
  one->rows(one, span, 0, in->columns, NULL, used);
  for (int j = 0; j < count; j++)
    ls_copy(ls_column(used, in->place[j]), ls_column(x, j), (size_t)span.count);
  return x;
}

/* One output's columns of the upper triangle at a time. */
static void add_gram_by_outputs(ls_predictor *self, const double *l2, const layout *in, int count,
                                ls_matrix out) {
  const int size = ls_block_rows(count);
  double *room = ls_new_matrix(size, 2 * count).at;
  for (int first = 0; first < self->n; first += size) {
    const ls_span span = ls_block(first, size, self->n);
    const ls_matrix x = read_block(self->each, in, count, span, room);
    for (int l = 0; l < self->outputs; l++) {
      const ls_span own = in->shares[l];
      const ls_matrix weighed = ls_view(ls_column(x, count), x.rows, own.first + own.count);
      for (int k = 0; own.count > 0 && k <= l; k++) {
        for (int j = in->shares[k].first; j < in->shares[k].first + in->shares[k].count; j++)
          ls_multiply(ls_column(x, j), l2 + ls_pair(self, k, l) + first, x.rows,
                      ls_column(weighed, j));
      }
      ls_gemm(1.0, weighed, LS_TRANSPOSED, ls_columns(x, own.first, own.count), LS_PLAIN, 1.0,
              ls_rows(ls_columns(out, own.first, own.count), (ls_span){0, weighed.cols}));
    }
  }
}

static void add_gram(ls_predictor *self, const double *l2, ls_index active, ls_matrix out) {
  const void *mark = ls_scratch_mark();
  const layout in = find_layout(self, active);
  if (pairs_pay(self, &in, active)) {
    add_gram_by_pairs(self, l2, &in, out);
  } else {
    add_gram_by_outputs(self, l2, &in, active.count, out);
  }
  ls_scratch_release(mark);
}

/* The upper triangular matrix with the same quadratic form as block (k, l) of a. */
static void fold_block(const layout *in, int k, int l, ls_matrix a, ls_matrix folded) {
  const ls_span down = in->shares[k];
  const ls_span across = in->shares[l];
  ls_fill_matrix(folded, 0.0);
  for (int j = across.first; j < across.first + across.count; j++) {
    for (int i = down.first; i < down.first + down.count; i++) {
      const int row = in->place[i];
      const int column = in->place[j];
      ls_column(folded, row < column ? column : row)[row < column ? row : column] +=
          ls_column(a, j)[i];
    }
  }
}

static void leverages_by_pairs(ls_predictor *self, ls_matrix inverse, const layout *in, double *h) {
  ls_predictor *one = self->each;
  const int width = in->columns.count;
  const int size = ls_block_rows(width);
  const ls_matrix folded = ls_new_matrix(width, width);
  double *room = ls_new_matrix(2 * size, width).at;
  for (int l = 0; l < self->outputs; l++) {
    for (int k = 0; k <= l; k++) {
      double *upper = h + ls_pair(self, k, l);
      fold_block(in, k, l, inverse, folded);
      for (int first = 0; first < self->n; first += size) {
        const ls_span span = ls_block(first, size, self->n);
        const ls_matrix x = ls_view(room, span.count, width);
        const ls_matrix product = ls_view(ls_column(x, width), span.count, width);
        one->rows(one, span, 0, in->columns, NULL, x);
        ls_copy_matrix(x, product);
        ls_times_triangular(product, folded);
        ls_row_dots(x, product, upper + first);
      }
      ls_copy(upper, h + ls_pair(self, l, k), (size_t)self->n);
    }
  }
}

static void leverages_by_outputs(ls_predictor *self, ls_matrix inverse, const layout *in,
                                 double *h) {
  const int count = inverse.cols, size = ls_block_rows(count);
  double *room = ls_new_matrix(size, 2 * count).at;
  for (int first = 0; first < self->n; first += size) {
    const ls_span span = ls_block(first, size, self->n);
    const ls_matrix x = read_block(self->each, in, count, span, room);
    for (int l = 0; l < self->outputs; l++) {
      const ls_span own = in->shares[l];
      const ls_matrix product = ls_view(ls_column(x, count), x.rows, own.first + own.count);
      ls_gemm(1.0, ls_columns(x, own.first, own.count), LS_PLAIN,
              ls_rows(ls_columns(inverse, 0, product.cols), own), LS_PLAIN, 0.0, product);
      for (int k = 0; k <= l; k++) {
        const ls_span other = in->shares[k];
        double *upper = h + ls_pair(self, k, l) + first;
        ls_row_dots(ls_columns(x, other.first, other.count),
                    ls_columns(product, other.first, other.count), upper);
        ls_copy(upper, h + ls_pair(self, l, k) + first, (size_t)x.rows);
      }
    }
  }
}

static void leverages(ls_predictor *self, ls_root *root, ls_index active, double *h) {
  const void *mark = ls_scratch_mark();
  const layout in = find_layout(self, active);
  const ls_matrix inverse = ls_new_matrix(active.count, active.count);
  ls_root_inverse(root, inverse);
  (pairs_pay(self, &in, active) ? leverages_by_pairs : leverages_by_outputs)(self, inverse, &in, h);
  ls_scratch_release(mark);
}

static ls_predictor *on_design(const ls_predictor *self, ls_matrix design) {
  return ls_stacked_predictor(self->each->on_design(self->each, design), self->outputs);
}

ls_predictor *ls_stacked_predictor(ls_predictor *one, int outputs) {
  if (outputs == 1) return one;
  ls_predictor *self = LS_NEW(ls_predictor);
  *self = (ls_predictor){.n = one->n,
                         .outputs = outputs,
                         .m = one->m * outputs,
                         .eta = push,
                         .push = push,
                         .pull = pull,
                         .rows = rows,
                         .squares = squares,
                         .add_gram = add_gram,
                         .leverages = leverages,
                         .design = one->design,
                         .each = one,
                         .on_design = one->on_design ? on_design : NULL};
  return self;
}
