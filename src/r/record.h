/* A trial and a rule as R's vectors, so that a choice can span fits of several problems. */
#ifndef LS_R_RECORD_H
#define LS_R_RECORD_H

#include "r/values.h"
#include "tune/choice.h"

/* A trial is in the order of `trial_fields` in R/native.R. */
SEXP ls_write_trial(const ls_trial *trial);
SEXP ls_write_rule(const ls_rule *rule);

#endif
