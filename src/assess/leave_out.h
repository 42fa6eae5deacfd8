/* What happens when one unit of the data is left out of a fit, from the fit's
   own curvature. Each kind embeds ls_leave_out as its first member. */
#ifndef LS_LEAVE_OUT_H
#define LS_LEAVE_OUT_H

#include "solve/curvature.h"

/* Lets a stranded unit keep its own fit of what no other unit can tell. */
static const double LS_LOOSENED = 1e-6;

typedef struct ls_leave_out ls_leave_out;
/* Fills in the members from `eta` to `trace`, for a curvature factored at the point. */
typedef void (*ls_assessor)(ls_leave_out *self, ls_curvature *curvature, const ls_point *point);

struct ls_leave_out {
  ls_assessor assess;
  double *eta;  /* each row's eta after one Newton step away from its unit */
  double *hat;  /* each row's share of the effective degrees of freedom */
  double edf;   /* the part of their sum that comes through the loss, as a rule all */
  double trace; /* the sum over units of g' H^-1 g, with g a unit's gradient */
  double loss;  /* the summed loss of the units, each left out in turn: set by the criterion */
  const struct ls_support_changes *changes; /* see assess/leave_out_lasso.h; as a rule NULL */
};

static inline ls_leave_out ls_new_leave_out(const ls_problem *problem, ls_assessor assess) {
  return (ls_leave_out){.assess = assess,
                        .eta = ls_doubles(ls_eta_size(problem)),
                        .hat = ls_doubles((size_t)problem->predictor->n)};
}

/* Here only the unpenalized coefficients are fitted, so a leverage of 1 marks a
   unit that no strength can predict. */
bool ls_is_fully_penalized(const ls_problem *problem, const ls_point *point);

/* The unit is a row, and the predictor has one output. */
ls_leave_out *ls_leave_out_rows(const ls_problem *problem);

/* The unit is a row, which leaves the penalties too. Needs a curvature with a root. */
ls_leave_out *ls_leave_out_shared_rows(const ls_problem *problem);

/* For an opaque predictor whose eta is the row's loss: a row is left out by a
   Newton step with its own Hessian taken from H. */
ls_leave_out *ls_leave_out_newton(const ls_problem *problem);

/* Leaves a row out of all tasks at once; goes with ls_task_kronecker_curvature(). */
ls_leave_out *ls_leave_out_task_rows(const ls_problem *problem);

/* For ls_active_curvature(), and a loss that sums over rows: see assess/leave_out_lasso.h. */
ls_leave_out *ls_leave_out_lasso(const ls_problem *problem);

/* The same for single rows of a large sparse design, and corners in single coordinates. */
ls_leave_out *ls_leave_out_sparse_lasso(const ls_problem *problem);

#endif
