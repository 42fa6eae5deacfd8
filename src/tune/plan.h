/* Which machinery solves a problem, from what its parts declare. */
#ifndef LS_PLAN_H
#define LS_PLAN_H

#include "solve/rotation.h"
#include "tune/slopes.h"
#include "tune/walk.h"

/* What the caller asks for. */
typedef struct {
  ls_criterion criterion;
  ls_rule_kind rule;
  bool bfgs;        /* wherever it suits */
  bool idle;        /* describe the problem's start, and do not move from it */
  int factor_limit; /* the largest side factored for a sparse design that has another way */
  int largest_side; /* the largest side factored at all */
} ls_request;

typedef struct {
  ls_request request;
  unsigned facts;
  int side; /* of the largest matrix that must be factored */
  ls_walk walk;
  ls_slope_finder find_slopes;
} ls_plan;

/* Takes next to no memory, so that the caller can first refuse the `side`. */
ls_plan ls_make_plan(const ls_problem *problem, ls_request request);

/* Where the plan rotates the problem, that is done in place, and `rotation` is set. */
ls_engine *ls_build_engine(const ls_plan *plan, ls_problem *problem, const ls_rotation **rotation);

#endif
