/* Leave-one-out is unbiased, but its minimum is not safe. Near interpolation it rests on few
   residual degrees of freedom, and can be far too low by chance; a small sample that happens to
   separate never sees a confident mistake; and each strength tuned apart fits more of its noise.
   The stable rule adds a term for each to the left-out log likelihood. All three fade beside it
   as the sample grows. */
#include "tune/choice.h"
#include "model/corners.h"
#include "model/loss_cox.h"

/* Laplace's rule of succession: trials, counts or failures that have nothing to do with the
 * predictors. */
static const double PSEUDO_OBSERVATIONS = 2.0;
/* Of the small-sample term, for a smooth penalty and for one with corners. */
static const double SMALL_SAMPLE_WEIGHT[2] = {1.0 / 2.0, 1.0 / 3.0};
/* Nats for each degree of freedom: too few to move a minimum, but more than rounding. */
static const double TIE_BREAK = 1e-6;
/* The like share of the pseudo-observations, which gives separated classes a minimum. */
static const double SEPARATION_BREAK = 1e-3;
/* How many nats worse than the best the closed form may be. */
static const double PLUGIN_ALLOWANCE = 2.0;
/* How far a network must stay on the strong side of the evidence's maximum. */
static const double EVIDENCE_MARGIN = 1.5;
/* A penalty below this share of the criterion is the solver's error. */
static const double DECAYED = 1e-9;

/* A partial likelihood has a term for each. */
static double count_events(const ls_problem *problem) {
  const ls_index failing = problem->loss->cox->sets.stays.failing;
  double count = 0.0;
  for (int e = 0; e < failing.count; e++) count += 1.0 / problem->units.share[failing.at[e]];
  return count;
}

ls_rule ls_new_rule(ls_rule_kind kind, ls_criterion criterion, const ls_problem *problem) {
  const ls_loss *loss = problem->loss;
  const ls_predictor *predictor = problem->predictor;
  const ls_corners *corners = problem->penalties.each[0]->corners;
  /* With corners there is an output for each class, which is one more than they can vary in. */
  const int outputs = ls_blocks(predictor) - (corners && ls_blocks(predictor) > 1);
  const double cases =
      loss->cox ? fmin(problem->observations, count_events(problem)) : problem->observations;
  const double weight = loss->categorical ? loss->events : 0.0;
  return (ls_rule){.kind = kind,
                   .observations = cases * outputs,
                   .dispersion = criterion == LS_REML ? 1.0 : weight / cases,
                   .is_deviance = loss->is_deviance,
                   .pseudo_weight = loss->events > 0.0 ? PSEUDO_OBSERVATIONS / loss->events : 0.0,
                   .selects = corners && corners->selects,
                   .network_biases = predictor->hessian_times ? outputs : 0,
                   .max_size = ls_selection_of(problem->penalties).max_size};
}

/* A loss with no natural zero has the dispersion that would give a squared loss its optimism. */
double ls_dispersion(const ls_rule *rule, ls_score score) {
  const double n = rule->observations;
  if (rule->dispersion > 0.0) return rule->dispersion;
  if (rule->is_deviance) return 2.0 * fabs(score.value) / n;
  const double edf = fmin(score.edf, n);
  return edf > 0.0 ? 2.0 * fabs(score.value - score.misfit) / (edf * (2.0 - edf / n)) : 0.0;
}

/* The form of Hurvich and Tsai's (1989) correction to AIC. A lasso's left-out fits choose their
   own columns, and so do not interpolate together: it takes the leading term. */
static double small_sample_term(const ls_rule *rule, double edf) {
  const double left = rule->observations - (rule->selects ? 0.0 : edf);
  return left > 0.0 ? SMALL_SAMPLE_WEIGHT[rule->selects] * edf * edf / left : INFINITY;
}

/* One Newton step cannot undo a feature that the left-out row helped a network to find, so under
   weak decay the criteria go on falling while the test loss rises. The evidence is greatest where
   twice the penalty equals the optimism of the penalized weights (MacKay, 1992). */
static bool has_enough_decay(const ls_rule *rule, const ls_trial *trial) {
  const ls_score score = trial->score;
  if (rule->network_biases == 0 || isinf(trial->strength)) return true;
  const double optimism = score.optimism * fmax(1.0 - rule->network_biases / score.edf, 0.0);
  return 2.0 * score.penalty >= EVIDENCE_MARGIN * optimism + DECAYED * fabs(score.value);
}

double ls_cost(const ls_rule *rule, const ls_trial *trial) {
  const ls_score score = trial->score;
  if (!(score.value < INFINITY) || !has_enough_decay(rule, trial)) return INFINITY;
  if (rule->max_size > 0 && trial->size > rule->max_size) return INFINITY;
  const double dispersion = ls_dispersion(rule, score);
  const double pseudo_loss = rule->pseudo_weight * score.divergence;
  if (rule->kind != LS_STABLE) {
    /* A free dispersion vanishes with the loss, so there the divergence keeps the loss's own units.
     */
    const double apart = rule->dispersion > 0.0
                             ? dispersion * pseudo_loss
                             : PSEUDO_OBSERVATIONS * score.divergence / rule->observations;
    return score.value + TIE_BREAK * dispersion * score.edf + SEPARATION_BREAK * apart;
  }
  const double nats = small_sample_term(rule, score.edf) + pseudo_loss + trial->hyperprior;
  /* Where the dispersion is free, the log likelihood is n / 2 times the log of the loss. */
  const double half = 0.5 * rule->observations;
  const double added = rule->dispersion > 0.0 ? nats : half * expm1(nats / half);
  return isfinite(added) ? score.value + dispersion * added : INFINITY;
}

static double cost_slope(const ls_rule *rule, ls_trial *trial, double *term, double size) {
  const double centre = *term;
  const double step = 1e-5 * size;
  *term = centre + step;
  const double above = ls_cost(rule, trial);
  *term = centre - step;
  const double slope = (above - ls_cost(rule, trial)) / (2.0 * step);
  *term = centre;
  return isfinite(slope) ? slope : 0.0;
}

ls_cost_slopes ls_differentiate_cost(const ls_rule *rule, const ls_trial *trial) {
  ls_trial moved = *trial;
  ls_score *score = &moved.score;
  const double gap = fabs(score->value - score->misfit);
  return (ls_cost_slopes){
      cost_slope(rule, &moved, &score->value, gap), cost_slope(rule, &moved, &score->misfit, gap),
      cost_slope(rule, &moved, &score->edf, fmin(1.0, fabs(rule->observations - score->edf))),
      cost_slope(rule, &moved, &score->divergence, fabs(score->value)),
      cost_slope(rule, &moved, &moved.hyperprior, 1.0)};
}

/* Standard normal near its centre, and bounded, so that a clear gain can take a strength to 0 or
   Inf. The bound is AIC's nat for a parameter, and the log of the count for having picked that one
   (Foster and George, 1994). */
static double hyperprior_bound(int count) { return 1.0 + log(count); }

double ls_hyperprior(double distance, int count) {
  return 1.0 / (1.0 / hyperprior_bound(count) + 2.0 / (distance * distance));
}

double ls_hyperprior_precision(double distance, int count) {
  return pow(1.0 + 0.5 * distance * distance / hyperprior_bound(count), -2.0);
}

/* Where noise moves a strength against a normal hyperprior, the optimism is twice what that costs.
 */
double ls_tuning_optimism(const ls_rule *rule, const ls_trial *trial) {
  const ls_score left_out = {.value = trial->score.optimism + trial->score.misfit,
                             .misfit = trial->score.misfit,
                             .edf = trial->score.edf};
  return 2.0 * trial->hyperprior * ls_dispersion(rule, left_out);
}

/* A fit beats a failure, and of equals the stronger wins. */
static bool is_cheaper(const ls_rule *rule, const ls_trial *trial, const ls_trial *other) {
  if ((trial->status == LS_OK) != (other->status == LS_OK)) return trial->status == LS_OK;
  const double cost = ls_cost(rule, trial), other_cost = ls_cost(rule, other);
  return cost < other_cost || (cost == other_cost && trial->strength > other->strength);
}

/* A search that was cut short while it was still gaining has no answer. */
static const ls_trial *cut_short(const ls_trial *last, const ls_trial *cheapest) {
  const ls_trial *next = NULL;
  for (const ls_trial *trial = last; trial; trial = trial->previous) {
    if (trial->strength < cheapest->strength &&
        (next == NULL || trial->strength > next->strength) && trial->variant == cheapest->variant)
      next = trial;
  }
  return next && next->status == LS_TOO_LARGE ? next : NULL;
}

ls_choice ls_choose(const ls_rule *rule, const ls_trial *last) {
  const ls_trial *best = last;
  for (const ls_trial *trial = last->previous; trial; trial = trial->previous) {
    if (is_cheaper(rule, trial, best)) best = trial;
  }
  const ls_trial *failure = best->status == LS_OK ? cut_short(last, best) : best;
  if (failure) return (ls_choice){failure, best, LS_NO_FIT};
  const double nat = ls_dispersion(rule, best->score);
  ls_choice choice = {best, best, LS_AT_MINIMUM};
  for (const ls_trial *trial = last; trial; trial = trial->previous) {
    const double excess = ls_cost(rule, trial) - ls_cost(rule, best);
    if (trial->is_plugin && (trial == best || excess <= PLUGIN_ALLOWANCE * nat))
      return (ls_choice){trial, best, LS_PLUGIN_STANDS};
    if (rule->kind == LS_ONE_SE && excess <= best->score.se && trial->variant == best->variant &&
        trial->strength > choice.trial->strength)
      choice = (ls_choice){trial, best, LS_WITHIN_ONE_SE};
    if (choice.reason == LS_AT_MINIMUM && (rule->max_size == 0 || trial->size <= rule->max_size) &&
        trial->score.value < best->score.value - nat)
      choice.reason = LS_BEFORE_MINIMUM;
  }
  return choice;
}
