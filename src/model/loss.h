/* A loss gives its value and three derivatives in eta, weights included.
   Each kind embeds ls_loss as its first member. */
#ifndef LS_LOSS_H
#define LS_LOSS_H

#include "model/predictor.h"

#include <math.h>

/* Where to write per-row results; any may be NULL. With several outputs, l1 is
   n x outputs and l2 is n x outputs x outputs. */
typedef struct {
  double *value, *l1, *l2, *l3;
} ls_derivatives;

typedef struct ls_loss ls_loss;
struct ls_loss {
  int n;
  const double *y, *w;
  /* The summed loss: +Inf where eta is outside its domain. */
  double (*evaluate)(const ls_loss *self, const double *eta, ls_derivatives out);
  /* For a loss that couples rows: out += J' (its Hessian in eta, less l2) J, at
     the eta for which `evaluate` last gave l2. NULL for a sum over rows. */
  void (*add_coupling)(const ls_loss *self, ls_predictor *predictor, ls_index active,
                       ls_matrix out);
  /* -log of the marginal likelihood's data part, at the best dispersion, given
     the objective and the number of unpenalized coefficients. */
  double (*evidence)(const ls_loss *self, double objective, int free);
  /* A summed loss so low that the sample cannot justify seeking a lower one. */
  double perfect;
  double known_dispersion; /* if it is fixed */
};

/* Each constructor takes n, y, w, `evidence` and `perfect` in `base`. */
ls_loss *ls_squared_loss(ls_loss base);
ls_loss *ls_logistic_loss(ls_loss base);
ls_loss *ls_poisson_loss(ls_loss base);
ls_loss *ls_identity_loss(ls_loss base);
ls_loss *ls_huber_loss(ls_loss base, double corner, double bandwidth);

/* y is n x classes, and each row sums to 1. With as many outputs as classes, eta
   holds the classes' scores. With one fewer, it holds their orthonormal Helmert
   contrasts: contrast k sets class k + 1 against those before it. Only a single
   output has an l3. */
ls_loss *ls_multinomial_loss(ls_loss base, int classes, int outputs);

/* Choices for `evidence`. */
double ls_evidence_fixed(const ls_loss *self, double objective, int free);
double ls_evidence_normal(const ls_loss *self, double objective, int free);
double ls_evidence_gamma(const ls_loss *self, double objective, int free);

/* One row of a scalar loss, before its weight. */
typedef struct {
  double value, l1, l2, l3;
} ls_row_loss;

/* The loop of every scalar loss; inline, so that `row` is too. Summing in runs
   keeps the digits that tell strengths apart when n is large. */
static inline double ls_sum_rows(const ls_loss *self, const double *eta, ls_derivatives out,
                                 ls_row_loss (*row)(const ls_loss *, int, double)) {
  long double total = 0.0L;
  for (int first = 0; first < self->n; first += 64) {
    const int end = self->n - first < 64 ? self->n : first + 64;
    double run = 0.0;
    for (int i = first; i < end; i++) {
      const ls_row_loss at = row(self, i, eta[i]);
      const double w = self->w[i];
      run += w * at.value;
      if (out.value) out.value[i] = w * at.value;
      if (out.l1) out.l1[i] = w * at.l1;
      if (out.l2) out.l2[i] = w * at.l2;
      if (out.l3) out.l3[i] = w * at.l3;
    }
    total += run;
  }
  return isnan(total) ? INFINITY : (double)total;
}

static inline double ls_x_log_x(double x) { return x > 0.0 && x != 1.0 ? x * log(x) : 0.0; }

#endif
