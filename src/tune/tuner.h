/* The record of a search: every set of strengths tried, and how it scored. */
#ifndef LS_TUNER_H
#define LS_TUNER_H

#include "assess/criterion.h"

typedef struct ls_trial ls_trial;
struct ls_trial {
  double *lambda, *theta;
  ls_status status;
  ls_score score; /* its value is +Inf if the fit failed */
  double loss, penalty;
  const ls_trial *previous;
};

typedef struct ls_search ls_search;

/* A tuner returns its choice, which has a bad status only if every trial had.
   `shape` has a proportion for each strength. */
typedef const ls_trial *(*ls_tuner)(ls_search *search, const double *shape);

struct ls_search {
  ls_engine *engine;
  ls_criterion criterion;
  ls_tuner ray;         /* this problem's tuner for one common multiple */
  double tension;       /* the prior precision of each log lambda about that multiple */
  const ls_trial *last; /* where the engine stands */
  int count;
  /* Told of each trial, to show progress. May be NULL. */
  void (*report)(void *listener, int count);
  void *listener;
};

/* Fits and scores, from `start` or else from where the engine stands. */
const ls_trial *ls_try(ls_search *self, const double *lambda, const double *start);

/* Stands the engine at an earlier trial. */
ls_status ls_revisit(ls_search *self, const ls_trial *trial);

/* Whether the sample cannot justify seeking a lower score than this trial's. */
bool ls_is_perfect(const ls_search *self, const ls_trial *trial);

/* The most price that this edf accounts for, beside the `best` value so far. Any more is a
   spike, which says nothing of weaker strengths. It comes where few rows give a robust loss
   any curvature, or where a left-out step carries a lasso's coefficients past zero. */
double ls_plausible_price(const ls_search *self, double edf, double best);

/* What no sample can tell apart: a tenth of a row's weight, or if the response's units make
   that large, one row's part in the criterion's `value`. Where a criterion falls for ever,
   giving this up keeps the probabilities of separated rows off 0 and 1. */
double ls_indistinct_loss(const ls_search *self, double value);

/* The global minimum over the multiples of `shape`, from 0 to Inf. */
const ls_trial *ls_tune_ray(ls_search *search, const double *shape);

/* The same in fewer trials, for quadratic penalties on a large sample. */
const ls_trial *ls_tune_guided(ls_search *search, const double *shape);

/* The strength of a lone lasso, whose criterion jumps. */
const ls_trial *ls_tune_path(ls_search *search, const double *shape);

/* For a network, whose criteria mislead under weak decay: the best multiple of
   `shape` that can be trusted; and from there, each layer's own strength. */
const ls_trial *ls_tune_ladder(ls_search *search, const double *shape);
const ls_trial *ls_tune_layers(ls_search *search, const double *shape);

/* A local minimum in all the strengths, tension included, below the best multiple of `shape`.
   tune/tuner_slopes.h says what the exact gradient needs. */
const ls_trial *ls_tune_by_gradient(ls_search *search, const double *shape);
const ls_trial *ls_tune_by_differences(ls_search *search, const double *shape);

/* Takes `shape` as it is. */
const ls_trial *ls_tune_nothing(ls_search *search, const double *shape);

#endif
