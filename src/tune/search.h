/* From a plan to a choice of strengths. */
#ifndef LS_SEARCH_H
#define LS_SEARCH_H

#include "tune/plan.h"

/* In the order of `scopes` in R/native.R: what is tuned. */
typedef enum { LS_TUNE_NONE, LS_TUNE_MULTIPLE, LS_TUNE_EACH } ls_scope;

ls_record ls_new_record(const ls_plan *plan, ls_engine *engine);

/* Fills the record, starting from a proportion for each strength, and chooses from it. */
ls_choice ls_search(ls_record *record, const ls_plan *plan, ls_scope scope,
                    const double *proportions);

/* Moves several strengths apart, downhill from the best trial of a ray that has been walked. */
void ls_descend_strengths(ls_ray *ray, const ls_plan *plan);

#endif
