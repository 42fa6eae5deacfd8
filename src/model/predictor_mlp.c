/* A perceptron with tanh hidden layers: eta = gain * network(theta / gain).

   theta holds the layers in turn, each as a matrix with a column for each unit:
   its bias, then its weights. `gain` is the scale of eta, so that rescaling the
   response rescales theta as it would a linear predictor's. */
#include "model/predictor.h"

#include <math.h>

typedef struct {
  int first, units; /* where its share of theta starts, and its width */
  ls_matrix input;  /* ones, then the values of the layer below */
  ls_matrix slope;  /* tanh' of each unit */
  /* Scratch with a column for each unit. */
  ls_matrix back;  /* a derivative in the unit's value */
  ls_matrix move;  /* the change in the unit's value along a direction */
  ls_matrix delta; /* a derivative in the unit's sum */
} layer;

typedef struct {
  ls_predictor base;
  layer *layers;
  int top; /* the output layer */
  double gain;
  double *weights; /* theta / gain */
} mlp;

static size_t entries(ls_matrix a) { return (size_t)a.rows * (size_t)a.cols; }

/* The layer's share of a vector shaped like theta, with and without the biases. */
static ls_matrix share(const layer *at, const double *v) {
  return ls_view((double *)v + at->first, at->input.cols, at->units);
}

static ls_matrix links(const layer *at, const double *v) {
  return ls_rows(share(at, v), (ls_span){1, at->input.cols - 1});
}

static ls_matrix values(const layer *at) { return ls_columns(at[1].input, 1, at->units); }

static ls_matrix per_output(const mlp *self, const double *at) {
  return ls_view((double *)at, self->base.n, self->base.outputs);
}

static void multiply(const double *restrict a, const double *restrict b, double *restrict out,
                     size_t count) {
  for (size_t i = 0; i < count; i++) out[i] = a[i] * b[i];
}

static void eta(ls_predictor *base, const double *theta, double *out) {
  mlp *self = (mlp *)base;
  for (int j = 0; j < base->m; j++) self->weights[j] = theta[j] / self->gain;
  const layer *top = self->layers + self->top;
  for (const layer *at = self->layers; at < top; at++) {
    const ls_matrix value = values(at);
    ls_gemm(2.0, at->input, LS_PLAIN, share(at, self->weights), LS_PLAIN, 0.0, value);
    /* Several times faster than tanh(), and as accurate beside 1. */
    for (size_t i = 0; i < entries(value); i++) value.at[i] = exp(value.at[i]);
    for (size_t i = 0; i < entries(value); i++) {
      value.at[i] = 1.0 - 2.0 / (value.at[i] + 1.0);
      at->slope.at[i] = 1.0 - value.at[i] * value.at[i];
    }
  }
  ls_gemm(1.0, top->input, LS_PLAIN, share(top, theta), LS_PLAIN, 0.0, per_output(self, out));
}

/* Leaves each hidden layer's `move`. */
static void push(ls_predictor *base, const double *v, double *out) {
  const mlp *self = (mlp *)base;
  for (int l = 0; l <= self->top; l++) {
    const layer *at = self->layers + l;
    const ls_matrix sum = l < self->top ? at->delta : per_output(self, out);
    ls_gemm(1.0, at->input, LS_PLAIN, share(at, v), LS_PLAIN, 0.0, sum);
    if (l > 0) ls_gemm(1.0, at[-1].move, LS_PLAIN, links(at, self->weights), LS_PLAIN, 1.0, sum);
    if (l < self->top) multiply(sum.at, at->slope.at, at->move.at, entries(sum));
  }
}

/* From the output layer's `delta` in these rows, every `back` and `delta`. */
static void propagate(const mlp *self, ls_span span) {
  for (const layer *at = self->layers + self->top; at > self->layers; at--) {
    const layer *below = at - 1;
    const ls_matrix back = ls_rows(below->back, span);
    ls_gemm(1.0, ls_rows(at->delta, span), LS_PLAIN, links(at, self->weights), LS_TRANSPOSED, 0.0,
            back);
    for (int u = 0; u < below->units; u++) {
      multiply(ls_column(back, u), ls_column(below->slope, u) + span.first,
               ls_column(below->delta, u) + span.first, (size_t)span.count);
    }
  }
}

static void pull(ls_predictor *base, const double *u, double *out) {
  const mlp *self = (mlp *)base;
  ls_copy_matrix(per_output(self, u), self->layers[self->top].delta);
  propagate(self, (ls_span){0, base->n});
  for (const layer *at = self->layers; at <= self->layers + self->top; at++)
    ls_gemm(1.0, at->input, LS_TRANSPOSED, at->delta, LS_PLAIN, 0.0, share(at, out));
}

static void rows(ls_predictor *base, ls_span span, int output, ls_index active, const double *scale,
                 ls_matrix out) {
  const mlp *self = (mlp *)base;
  const size_t count = (size_t)span.count;
  const ls_matrix seed = ls_rows(self->layers[self->top].delta, span);
  ls_fill_matrix(seed, 0.0);
  for (size_t i = 0; i < count; i++) ls_column(seed, output)[i] = scale ? scale[i] : 1.0;
  propagate(self, span);
  const layer *at = self->layers;
  for (int j = 0; j < active.count; j++) {
    while (active.at[j] >= at->first + at->input.cols * at->units) at++;
    const int within = active.at[j] - at->first;
    multiply(ls_column(at->input, within % at->input.cols) + span.first,
             ls_column(at->delta, within / at->input.cols) + span.first, ls_column(out, j), count);
  }
}

/* The output layer's `delta` = l2 times its `move`, row by row. */
static void weigh_moves(const layer *top, const double *l2) {
  const ls_matrix curvature = ls_view((double *)l2, top->move.rows, top->units * top->units);
  for (int k = 0; k < top->units; k++) {
    ls_row_dots(ls_columns(curvature, k * top->units, top->units), top->move,
                ls_column(top->delta, k));
  }
}

/* Differentiates backpropagation along v (Pearlmutter, 1994). Each `delta` holds
   the change, and `plain` the derivative in the layer's sums itself, over the gain. */
static void hessian_times(ls_predictor *base, const double *l1, const double *l2, const double *v,
                          double *out) {
  const mlp *self = (mlp *)base;
  const layer *at = self->layers + self->top;
  push(base, v, at->move.at);
  weigh_moves(at, l2);
  for (size_t i = 0; i < entries(at->back); i++) at->back.at[i] = l1[i] / self->gain;
  for (;; at--) {
    ls_gemm(1.0, at->input, LS_TRANSPOSED, at->delta, LS_PLAIN, 0.0, share(at, out));
    if (at == self->layers) return;
    const layer *below = at - 1;
    const ls_matrix plain = at->back;
    const ls_matrix weights = links(at, self->weights);
    ls_gemm(1.0, below->move, LS_TRANSPOSED, plain, LS_PLAIN, 1.0, links(at, out));
    ls_gemm(1.0, at->delta, LS_PLAIN, weights, LS_TRANSPOSED, 0.0, below->delta);
    ls_gemm(1.0, plain, LS_PLAIN, links(at, v), LS_TRANSPOSED, 1.0, below->delta);
    ls_gemm(1.0, plain, LS_PLAIN, weights, LS_TRANSPOSED, 0.0, below->back);
    const double *value = values(below).at;
    double *back = below->back.at;
    double *delta = below->delta.at;
    for (size_t i = 0; i < entries(below->back); i++) {
      delta[i] = delta[i] * below->slope.at[i] - 2.0 * back[i] * value[i] * below->move.at[i];
      back[i] *= below->slope.at[i];
    }
  }
}

static layer new_layer(ls_matrix input, int first, int units) {
  const int n = input.rows;
  return (layer){.first = first,
                 .units = units,
                 .input = input,
                 .slope = ls_new_matrix(n, units),
                 .back = ls_new_matrix(n, units),
                 .move = ls_new_matrix(n, units),
                 .delta = ls_new_matrix(n, units)};
}

ls_predictor *ls_mlp_predictor(ls_matrix design, const double *units, int layers, double gain) {
  mlp *self = LS_NEW(mlp);
  self->layers = ls_alloc((size_t)layers, sizeof(layer));
  int m = 0;
  for (int l = 0; l < layers; l++) {
    const ls_matrix input = l == 0 ? design : ls_new_matrix(design.rows, (int)units[l - 1] + 1);
    ls_fill(input.at, 1.0, (size_t)input.rows);
    self->layers[l] = new_layer(input, m, (int)units[l]);
    m += input.cols * (int)units[l];
  }
  self->top = layers - 1;
  self->gain = gain;
  self->weights = ls_doubles((size_t)m);
  self->base = (ls_predictor){.n = design.rows,
                              .outputs = (int)units[layers - 1],
                              .m = m,
                              .eta = eta,
                              .push = push,
                              .pull = pull,
                              .rows = rows,
                              .squares = ls_squares_by_rows,
                              .add_gram = ls_gram_by_rows,
                              .leverages = ls_leverages_by_rows,
                              .hessian_times = hessian_times};
  return &self->base;
}
