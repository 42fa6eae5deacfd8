/* The scale of Huber's loss, from weighted medians. */
#ifndef LS_THEORY_ROBUST_SCALE_H
#define LS_THEORY_ROBUST_SCALE_H

#include "tune/search.h"

double ls_weighted_median(const double *x, const double *w, int n);

/* The standard deviation of normal residuals, from their median size, or from their mean size if
   over half are zero. Leaves their sizes in their place. */
double ls_robust_spread(double *residuals, const double *w, int n);

/* A problem with Huber's loss, and how to fit it. */
typedef struct {
  /* A new copy, since an engine changes its problem, and remembers its loss. */
  ls_problem *(*read)(void *source);
  void *source;
  double scale; /* to start from */
  ls_request request;
  /* With no scope the fits have these strengths. Otherwise they are tuned, and left out. */
  ls_scope scope;
  const double *strengths;
} ls_scale_job;

/* Alternates fits with the spread of their residuals. The scale stays put if a fit fails. */
double ls_settle_scale(const ls_scale_job *job);

#endif
