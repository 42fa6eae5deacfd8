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
  /* Fisher's information, shaped like l2. NULL where l2 can stand in for it. */
  void (*expect_curvature)(const ls_loss *self, const double *eta, double *l2);
  /* Bends steps from eta, so that none leaves the domain. NULL if they stay straight. */
  void (*bend_steps)(const ls_loss *self, const double *from, double *to);
  /* What the loss declares. */
  enum { LS_FIXED, LS_NORMAL, LS_GAMMA } dispersion; /* in its likelihood */
  double known_dispersion;                           /* if it is fixed */
  bool quadratic;                                    /* half a weighted square */
  bool convex;                                       /* no row's loss ever curves downwards */
  bool is_deviance;                                  /* 0 at a perfect fit */
  /* The total weight of the trials, counts or failures; 0 if the response is a measurement. */
  double events;
  bool categorical;         /* each row is one outcome, so none can be over-dispersed */
  int classes;              /* set for the multinomial loss */
  const struct ls_cox *cox; /* set for the partial likelihood */
};

/* Each constructor takes n, y, w and the declarations in `base`, and adds what it knows. */
ls_loss *ls_squared_loss(ls_loss base);
ls_loss *ls_logistic_loss(ls_loss base);
ls_loss *ls_poisson_loss(ls_loss base);
ls_loss *ls_identity_loss(ls_loss base);
ls_loss *ls_huber_loss(ls_loss base, double turn, double scale);
void ls_set_huber_scale(ls_loss *base, double scale);

/* y is n x classes, and each row sums to 1. With as many outputs as classes, eta
   holds the classes' scores. With one fewer, it holds their orthonormal Helmert
   contrasts: contrast k sets class k + 1 against those before it. Only a single
   output has an l3. */
ls_loss *ls_multinomial_loss(ls_loss base, int classes, int outputs);

/* The same y, for ordered classes. eta has a falling output for each threshold between them. */
ls_loss *ls_ordinal_loss(ls_loss base, int classes);

/* For that loss on contrasts: their codes, classes x outputs; and each row's weight shared out
   among the classes by their probabilities, n x classes. */
ls_matrix ls_class_codes(const ls_loss *self);
void ls_class_weights(const ls_loss *self, const double *eta, ls_matrix out);

/* Each takes the objective and the number of unpenalized coefficients. The dispersion maximizes
   the marginal likelihood or, if `unbiased`, solves the adjusted score of Kosmidis, Kenne Pagui
   and Sartori (2020). The evidence is -log of that likelihood, but for its determinants. */
double ls_best_dispersion(const ls_loss *self, double objective, int free, bool unbiased);
double ls_evidence(const ls_loss *self, double objective, int free);

/* The negative binomial's most likely theta, for counts with these log means: Inf unless they are
   over-dispersed, and NaN if a mean is not finite. */
double ls_best_size(const ls_loss *loss, const double *eta);

/* For a categorical loss, which can fall for ever, an average row's weight. Otherwise 0. */
static inline double ls_unit_weight(const ls_loss *self) {
  return self->categorical ? self->events / self->n : 0.0;
}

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
