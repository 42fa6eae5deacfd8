/* Weight decay for a network: halves the strength until the criterion can no
   longer be trusted, and refines the best rung above.

   One Newton step cannot undo a feature that the left-out row helped to choose,
   so under weak decay the criteria go on falling while the test loss rises. The
   evidence is greatest where lambda |theta|^2 equals the dispersion times the
   degrees of freedom (MacKay, 1992), and that product is the optimism: the
   left-out loss less the training loss. A fit is trusted while it stays on the
   strong side of that point. */
#include "tune/tuner.h"

/* How far on the strong side, for the optimism is itself understated. */
static const double MARGIN = 1.5;
/* Shares of the loss below this are the solver's error. */
static const double NEGLIGIBLE = 1e-9;
enum { MOST_RUNGS = 30, PATIENCE = 4, REFINEMENTS = 2, MOST_SWEEPS = 4 };

typedef struct {
  ls_search *search;
  int count;      /* of strengths */
  double *lambda; /* scratch */
  const ls_trial *best;
  /* Rungs in a row that were not trusted. Each raises the bar for displacing a
     network, since among many minima some look good by luck. */
  int doubts;
  double null_loss, null_optimism; /* with every weight at zero */
} ladder;

typedef struct {
  bool empty; /* every weight has decayed to zero */
  bool trusted;
  double support; /* lambda |theta|^2 over the optimism that the weights add */
} rung;

static bool has_weights(const ladder *self) { return isfinite(self->best->lambda[0]); }

static double optimism(const ls_engine *engine) {
  return engine->leave_out->loss - engine->point.loss;
}

/* Tries t times these strengths, and keeps the fit if it is the best one trusted. */
static rung climb(ladder *self, const double *strengths, double t) {
  for (int a = 0; a < self->count; a++) self->lambda[a] = t * strengths[a];
  const ls_trial *trial = ls_try(self->search, self->lambda, NULL);
  if (trial->status != LS_OK) return (rung){.empty = false};
  const double negligible = NEGLIGIBLE * self->null_loss;
  if (trial->penalty <= negligible && trial->score.misfit >= self->null_loss - negligible)
    return (rung){.empty = true};
  const double added = fmax(optimism(self->search->engine) - self->null_optimism, negligible);
  const double support = 2.0 * trial->penalty / added;
  const bool trusted = support >= MARGIN * (has_weights(self) ? 1 + self->doubts : 1);
  if (trusted && trial->score.value < self->best->score.value) self->best = trial;
  return (rung){.trusted = trusted, .support = support};
}

/* Support rises as weights leave zero, and falls as they start to fit noise. It
   can rise again, when a curve is found well below the first straight line. */
static void descend(ladder *self, const double *shape, double t) {
  double peak = 0.0;
  for (int count = 0; count < MOST_RUNGS && self->doubts < PATIENCE; count++, t *= 0.5) {
    const rung found = climb(self, shape, t);
    self->doubts = found.empty || found.trusted || found.support > peak ? 0 : self->doubts + 1;
    /* A fit that does not converge is slow, and weaker decay is worse. */
    if (self->search->last->status != LS_OK) self->doubts++;
    peak = fmax(peak, found.support);
  }
  self->doubts = 0;
}

static ladder tune_multiple(ls_search *search, const double *shape) {
  const ls_engine *engine = search->engine;
  ladder self = {.search = search, .count = engine->problem->penalties.count};
  self.lambda = ls_doubles((size_t)self.count);
  ls_fill(self.lambda, INFINITY, (size_t)self.count);
  self.best = ls_try(search, self.lambda, NULL);
  self.null_loss = engine->point.loss;
  if (self.best->status != LS_OK || self.null_loss == 0.0) return self;
  self.null_optimism = optimism(engine);
  /* With standardized columns, little survives a decay as strong as the loss's curvature. */
  const double top =
      ls_summed_curvature(engine->problem, &engine->point) / ls_max_abs(shape, (size_t)self.count);
  for (int count = 0; count < MOST_RUNGS; count++) {
    if (climb(&self, shape, ldexp(top, count)).empty) break;
  }
  descend(&self, shape, 0.5 * top);
  double step = 2.0;
  for (int count = 0; count < REFINEMENTS && has_weights(&self); count++) {
    const double *centre = self.best->lambda;
    step = sqrt(step);
    climb(&self, centre, step);
    climb(&self, centre, 1.0 / step);
  }
  return self;
}

const ls_trial *ls_tune_ladder(ls_search *search, const double *shape) {
  return tune_multiple(search, shape).best;
}

/* Multiplies one layer's strength by `by`: alone, and at the others' expense. */
static void shift_layer(ladder *self, int layer, double by, double *strengths) {
  ls_copy(self->best->lambda, strengths, (size_t)self->count);
  strengths[layer] *= by;
  climb(self, strengths, 1.0);
  strengths[layer] *= by;
  climb(self, strengths, 1.0 / by);
}

const ls_trial *ls_tune_layers(ls_search *search, const double *shape) {
  ladder self = tune_multiple(search, shape);
  double *strengths = ls_doubles((size_t)self.count);
  const ls_trial *before = NULL;
  for (int sweep = 0; sweep < MOST_SWEEPS && has_weights(&self) && self.best != before; sweep++) {
    before = self.best;
    for (int layer = 0; layer < self.count; layer++) {
      shift_layer(&self, layer, 2.0, strengths);
      shift_layer(&self, layer, 0.5, strengths);
    }
  }
  return self.best;
}
