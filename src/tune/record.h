/* The record of a search: every set of strengths tried, and how it scored. */
#ifndef LS_RECORD_H
#define LS_RECORD_H

#include "tune/choice.h"

typedef struct ls_record ls_record;

/* Stands in for fitting and scoring the engine's own rows. It sets the trial's status and score,
   and leaves the engine at the fit. Each kind embeds ls_judge as its first member. */
typedef struct ls_judge ls_judge;
struct ls_judge {
  void (*run)(ls_judge *self, const ls_record *record, const double *lambda, ls_trial *trial);
};

struct ls_record {
  ls_engine *engine;
  ls_criterion criterion;
  ls_rule rule;
  const ls_trial *last; /* where the engine stands */
  int count;
  bool is_unscored; /* only the fits are wanted */
  int variant;      /* of the penalty, that the engine has */
  /* Told of each trial, to show progress. May be NULL. */
  void (*report)(void *listener, int count);
  void *listener;
  ls_judge *judge; /* or NULL */
};

/* Fits and scores these strengths, from `start` or else from where the engine stands. `trial`
   brings its `strength` and `hyperprior`. A relaxed lasso makes a trial of each share, and the
   cheapest is returned. */
const ls_trial *ls_try(ls_record *self, const double *lambda, const double *start, ls_trial trial);

/* Tries strengths as they are given, from a start that depends on nothing else. */
const ls_trial *ls_try_given(ls_record *self, const double *lambda);

/* Stands the engine at an earlier trial. */
ls_status ls_revisit(ls_record *self, const ls_trial *trial);

/* Stands it at the chosen trial. On the edge of separation the solver can step off a minimum that
   it found before. That trial then counts as failed, and the choice is made again. */
ls_status ls_return_to_choice(ls_record *self, ls_choice *choice);

static inline double ls_nat(const ls_record *self, const ls_trial *trial) {
  return ls_dispersion(&self->rule, trial->score);
}

#endif
