#include "r/record.h"
#include "r/entry.h"

enum { TRIAL_FIELDS = 10, RULE_FIELDS = 7 };

SEXP ls_write_trial(const ls_trial *trial) {
  const ls_score score = trial->score;
  const double fields[TRIAL_FIELDS] = {
      score.value,   score.misfit,     score.se,        score.edf,         score.optimism,
      score.penalty, score.divergence, trial->strength, trial->hyperprior, trial->is_plugin};
  return ls_r_doubles(fields, TRIAL_FIELDS);
}

static ls_trial read_trial(const double *at, const ls_trial *previous) {
  return (ls_trial){.score = {at[0], at[1], at[2], at[3], at[4], at[5], at[6]},
                    .strength = at[7],
                    .hyperprior = at[8],
                    .is_plugin = at[9] != 0.0,
                    .previous = previous};
}

SEXP ls_write_rule(const ls_rule *rule) {
  const double fields[RULE_FIELDS] = {rule->kind,          rule->observations,  rule->dispersion,
                                      rule->is_deviance,   rule->pseudo_weight, rule->selects,
                                      rule->network_biases};
  return ls_r_doubles(fields, RULE_FIELDS);
}

static ls_rule read_rule(const double *at) {
  return (ls_rule){(ls_rule_kind)at[0], at[1],      at[2], at[3] != 0.0, at[4],
                   at[5] != 0.0,        (int)at[6], 0};
}

/* `trials` has a column for each. */
SEXP ls_entry_choose(SEXP rule, SEXP trials) {
  static const char *names[] = {"at", "reason", ""};
  const ls_matrix fields = ls_as_matrix(trials);
  if (fields.rows != TRIAL_FIELDS || fields.cols == 0 || TYPEOF(rule) != REALSXP ||
      Rf_length(rule) != RULE_FIELDS)
    Rf_error("internal error: bad record");
  ls_trial *record = ls_alloc((size_t)fields.cols, sizeof(ls_trial));
  for (int at = 0; at < fields.cols; at++)
    record[at] = read_trial(ls_column(fields, at), at > 0 ? record + at - 1 : NULL);
  const ls_rule reading = read_rule(REAL_RO(rule));
  const ls_choice choice = ls_choose(&reading, record + fields.cols - 1);
  SEXP out = PROTECT(ls_new_list(names));
  ls_set(out, "at", Rf_ScalarInteger((int)(choice.trial - record) + 1));
  ls_set(out, "reason", Rf_ScalarInteger((int)choice.reason));
  UNPROTECT(1);
  return out;
}
