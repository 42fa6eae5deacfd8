/* A predictor maps m parameters to eta, an n x outputs matrix.

   Each kind embeds ls_predictor as its first member. Everything but `eta` works
   with the Jacobian J at the theta that `eta` saw last. Per-row matrices, such
   as l2 and leverages, are n x outputs x outputs arrays. */
#ifndef LS_PREDICTOR_H
#define LS_PREDICTOR_H

#include "linalg/root.h"

typedef struct ls_predictor ls_predictor;
struct ls_predictor {
  int n, outputs, m;
  int thresholds; /* outputs that only shift the first, each by one of the last parameters */
  void (*eta)(ls_predictor *self, const double *theta, double *eta);
  /* out = J v */
  void (*push)(ls_predictor *self, const double *v, double *out);
  /* out = J' u */
  void (*pull)(ls_predictor *self, const double *u, double *out);
  /* out = one output's rows of J, in the active columns, each times its entry
     of `scale` (one per row of the span, or NULL). */
  void (*rows)(ls_predictor *self, ls_span rows, int output, ls_index active, const double *scale,
               ls_matrix out);
  /* out = diag(J' l2 J) */
  void (*squares)(ls_predictor *self, const double *l2, double *out);
  /* out += J' l2 J */
  void (*add_gram)(ls_predictor *self, const double *l2, ls_index active, ls_matrix out);
  /* h_i = J_i H^-1 J_i' */
  void (*leverages)(ls_predictor *self, ls_root *root, ls_index active, double *h);
  /* A quicker ls_forms_by_rows(). May be NULL. */
  void (*forms)(ls_predictor *self, ls_matrix a, ls_index active, double *out);
  /* out += sum_i l1_i * Hessian(eta_i). NULL if that is zero or left out. */
  void (*add_curvature)(ls_predictor *self, const double *l1, ls_index active, ls_matrix out);
  /* out = (J' l2 J + sum_i l1_i * Hessian(eta_i)) v. May be NULL. */
  void (*hessian_times)(ls_predictor *self, const double *l1, const double *l2, const double *v,
                        double *out);
  /* Set when each output is a dense matrix times its share of theta: the
     matrix, and a way to make the same predictor on another. */
  ls_matrix design;
  ls_predictor *(*on_design)(const ls_predictor *self, ls_matrix design);
  /* Set instead when the one output is a sparse matrix times theta: see design/sparse.h. */
  const struct ls_sparse *sparse;
  ls_predictor *each;                    /* set by ls_stacked_predictor() */
  const struct ls_factor_design *factor; /* set by model/predictor_factor.h */
  const struct ls_tasks *tasks;          /* set by model/predictor_tasks.h */
  bool is_loss;                          /* eta is itself each row's loss */
};

/* Where the n entries (k, l) of the rows' matrices start. */
static inline size_t ls_pair(const ls_predictor *self, int k, int l) {
  return (size_t)self->n * (size_t)(k + self->outputs * l);
}

/* The outputs that have coefficients of their own. */
static inline int ls_blocks(const ls_predictor *self) { return self->outputs - self->thresholds; }

static inline ls_predictor *ls_one_output(ls_predictor *self) {
  return self->each ? self->each : self;
}

/* eta = design * theta. The predictor keeps the view. */
ls_predictor *ls_linear_predictor(ls_matrix design);

/* The same for a sparse design. */
ls_predictor *ls_sparse_predictor(const struct ls_sparse *design);

/* Each output is the linear predictor `one`, on its own consecutive share of theta. */
ls_predictor *ls_stacked_predictor(ls_predictor *one, int outputs);

/* Each output is the linear predictor `one`, less a threshold; the first output's is 0. */
ls_predictor *ls_thresholds_predictor(ls_predictor *one, int outputs);

/* A perceptron on a design that starts with ones. `units` has the width of each
   layer, the output last. */
ls_predictor *ls_mlp_predictor(ls_matrix design, const double *units, int layers, double gain);

/* What any predictor can build from its `rows`. With several outputs, each
   row's l2 must be semidefinite. */
void ls_squares_by_rows(ls_predictor *self, const double *l2, double *out);
void ls_gram_by_rows(ls_predictor *self, const double *l2, ls_index active, ls_matrix out);
void ls_leverages_by_rows(ls_predictor *self, ls_root *root, ls_index active, double *h);
/* out_i = J_i a J_i', for a symmetric a held in both triangles. */
void ls_forms_by_rows(ls_predictor *self, ls_matrix a, ls_index active, double *out);

#endif
