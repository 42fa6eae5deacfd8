#include "assess/relaxation.h"
#include "assess/leave_out_lasso.h"
#include "model/corners.h"

typedef struct {
  ls_solver base;
  ls_engine *lasso, *refit, *relaxed;
  double strength; /* at which the two stand */
  ls_status lasso_status, refit_status;
  bool is_assessed;
} relaxer;

typedef struct {
  ls_leave_out base;
  relaxer *ends;
} blended;

ls_problem *ls_refit_problem(const ls_problem *problem) {
  const size_t m = (size_t)problem->predictor->m;
  ls_problem *refit = LS_NEW(ls_problem);
  *refit = *problem;
  refit->penalties.each = ls_alloc(1, sizeof(ls_penalty *));
  refit->penalties.each[0] = ls_ridge_penalty((int)m, ls_zeros(m), NULL);
  ls_bound_penalty(refit->penalties.each[0], ls_zeros(m), ls_zeros(m));
  refit->penalties.each[0]->corners->is_given = true;
  return refit;
}

static ls_status refit_support(const relaxer *self) {
  ls_corners *corners = self->refit->problem->penalties.each[0]->corners;
  const ls_index support = self->lasso->curvature->active;
  if ((size_t)support.count >= ls_eta_size(self->lasso->problem)) return LS_SINGULAR;
  for (int j = 0; j < corners->m; j++) corners->kink[j] = (ls_kink){0.0, 0.0, 0.0};
  for (int at = 0; at < support.count; at++)
    corners->kink[support.at[at]] = (ls_kink){0.0, -INFINITY, INFINITY};
  return ls_engine_fit(self->refit, &self->strength, self->lasso->point.theta);
}

/* With a share of 0 the refit, which may have failed, is not read. */
static void blend(const double *lasso, const double *refit, double share, size_t count,
                  double *out) {
  for (size_t at = 0; at < count; at++)
    out[at] = share > 0.0 ? (1.0 - share) * lasso[at] + share * refit[at] : lasso[at];
}

static ls_status fit(ls_solver *base, ls_curvature *curvature, ls_point *point) {
  relaxer *self = (relaxer *)base;
  const ls_problem *problem = curvature->problem;
  if (point->lambda[0] != self->strength) {
    self->strength = point->lambda[0];
    self->is_assessed = false;
    /* The last lasso is a better start than a relaxed fit. */
    self->lasso_status = ls_engine_fit(self->lasso, point->lambda,
                                       self->lasso_status == LS_OK ? NULL : point->theta);
    self->refit_status = self->lasso_status == LS_OK ? refit_support(self) : self->lasso_status;
  }
  const double share = self->relaxed->relax;
  const ls_status status = share > 0.0 ? self->refit_status : self->lasso_status;
  if (status != LS_OK) return status;
  blend(self->lasso->point.theta, self->refit->point.theta, share, (size_t)problem->predictor->m,
        point->theta);
  return isfinite(ls_objective_value(problem, point)) ? LS_OK : LS_NOT_FINITE;
}

/* A refit has left the loss's own state, if it has any, at another point. */
static void assess_ends(relaxer *self) {
  ls_engine *lasso = self->lasso, *refit = self->refit;
  ls_objective_value(lasso->problem, &lasso->point);
  lasso->curvature->factor(lasso->curvature, &lasso->point, &self->strength, true);
  const void *mark = ls_scratch_mark();
  const ls_support_changes changes = ls_new_support_changes(lasso->curvature, &lasso->point);
  lasso->leave_out->changes = refit->leave_out->changes = &changes;
  lasso->leave_out->assess(lasso->leave_out, lasso->curvature, &lasso->point);
  if (self->refit_status == LS_OK)
    refit->leave_out->assess(refit->leave_out, refit->curvature, &refit->point);
  lasso->leave_out->changes = refit->leave_out->changes = NULL;
  ls_scratch_release(mark);
  self->is_assessed = true;
}

static void assess(ls_leave_out *base, ls_curvature *curvature, const ls_point *point) {
  (void)point;
  relaxer *ends = ((blended *)base)->ends;
  if (!ends->is_assessed) assess_ends(ends);
  const ls_leave_out *lasso = ends->lasso->leave_out, *refit = ends->refit->leave_out;
  const double share = ends->relaxed->relax;
  blend(lasso->eta, refit->eta, share, ls_eta_size(curvature->problem), base->eta);
  blend(lasso->hat, refit->hat, share, (size_t)curvature->problem->predictor->n, base->hat);
  blend(&lasso->edf, &refit->edf, share, 1, &base->edf);
  blend(&lasso->trace, &refit->trace, share, 1, &base->trace);
}

ls_engine *ls_relaxed_engine(ls_engine *lasso, ls_engine *refit) {
  relaxer *self = LS_NEW(relaxer);
  blended *leave_out = LS_NEW(blended);
  *self = (relaxer){.base = {fit}, .lasso = lasso, .refit = refit, .strength = NAN};
  *leave_out = (blended){ls_new_leave_out(lasso->problem, assess), self};
  self->relaxed = ls_new_engine(lasso->problem, lasso->curvature, &self->base, &leave_out->base);
  return self->relaxed;
}
