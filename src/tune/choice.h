/* The choice among the trials of a search. It is a pure function of their scores. */
#ifndef LS_CHOICE_H
#define LS_CHOICE_H

#include "assess/criterion.h"

typedef struct ls_trial ls_trial;
struct ls_trial {
  ls_status status;
  ls_score score;    /* its value is +Inf if the fit failed */
  double strength;   /* the multiple of the proportions that the search began with */
  double hyperprior; /* in nats, what moving the strengths apart has cost */
  bool is_plugin;    /* the strengths came from the closed form */
  int size;          /* the variables that a lasso keeps */
  int variant;       /* how many alternatives to the penalty came before its own */
  double relax;
  const ls_trial *previous;
  /* For the search alone. */
  double cost;
  ls_engine *engine;
  double *lambda, *theta;
};

/* In the order of `choices` in R/native.R. */
typedef enum { LS_STABLE, LS_MINIMUM, LS_ONE_SE } ls_rule_kind;

/* How the rule is to read one problem's scores. */
typedef struct {
  ls_rule_kind kind;
  double observations;
  double dispersion;    /* if it is fixed, and otherwise 0 */
  bool is_deviance;     /* the loss is 0 at a perfect fit, so its size shows the dispersion */
  double pseudo_weight; /* of the divergence, in nats */
  bool selects;       /* the penalty has corners at zero, and leaving out lets the support change */
  int network_biases; /* a network's free coefficients; 0 for any other model */
  int max_size;       /* 0 for no limit */
} ls_rule;

ls_rule ls_new_rule(ls_rule_kind kind, ls_criterion criterion, const ls_problem *problem);

/* One nat of log likelihood, in the criterion's units. */
double ls_dispersion(const ls_rule *rule, ls_score score);

/* What the rule minimises, in the criterion's units; +Inf for a trial that cannot be chosen. */
double ls_cost(const ls_rule *rule, const ls_trial *trial);

/* The cost's partial derivatives. */
typedef struct {
  double value, misfit, edf, divergence, hyperprior;
} ls_cost_slopes;

ls_cost_slopes ls_differentiate_cost(const ls_rule *rule, const ls_trial *trial);

/* For one of `count` strengths that has moved this far in log lambda: the -log hyperprior, and
   its derivative over the distance. */
double ls_hyperprior(double distance, int count);
double ls_hyperprior_precision(double distance, int count);

/* About how much too low the left-out loss is, for having tuned the trial's strengths apart. */
double ls_tuning_optimism(const ls_rule *rule, const ls_trial *trial);

/* In the order of `reasons` in R/native.R. */
typedef enum {
  LS_AT_MINIMUM,     /* the criterion is lowest here */
  LS_BEFORE_MINIMUM, /* the rule does not trust the lower values that were found */
  LS_WITHIN_ONE_SE,
  LS_PLUGIN_STANDS,
  LS_NO_FIT /* the trial's status says why */
} ls_reason;

typedef struct {
  const ls_trial *trial, *cheapest;
  ls_reason reason;
} ls_choice;

/* Among `last` and the trials before it. */
ls_choice ls_choose(const ls_rule *rule, const ls_trial *last);

#endif
