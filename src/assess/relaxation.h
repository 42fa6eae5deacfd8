/* The relaxed lasso (Meinshausen, 2007), as Hastie, Tibshirani and Tibshirani (2020) have it: a
   share of the way from the lasso to the unpenalized fit on its support. */
#ifndef LS_RELAXATION_H
#define LS_RELAXATION_H

#include "assess/engine.h"

/* The same problem with no penalty, in which each coordinate can be held at zero. */
ls_problem *ls_refit_problem(const ls_problem *problem);

/* From the engines of the two problems. Its `relax` is the share, and fits that differ only in
   that cost next to nothing. */
ls_engine *ls_relaxed_engine(ls_engine *lasso, ls_engine *refit);

#endif
