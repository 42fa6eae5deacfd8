/* Half the deviance of any pairing of a link and a variance function. */
#ifndef LS_LOSS_GLM_H
#define LS_LOSS_GLM_H

#include "model/loss.h"

/* The mean, 1 - mean without cancellation, and derivatives in eta. */
typedef struct {
  double mu, complement, d1, d2, d3;
} ls_mean;

/* The variance function and derivatives in mu, with half the unit deviance. */
typedef struct {
  double v, d1, d2, loss;
} ls_variance;

typedef struct {
  ls_mean (*at)(double eta, double power);
  double power; /* eta = mu^power, for the power links */
} ls_link;

typedef struct {
  ls_variance (*at)(double y, ls_mean mean, double size);
  double size; /* the negative binomial's theta */
} ls_spread;

/* By their names in R/loss-family-native.R; `at` is NULL for any other name. */
ls_link ls_find_link(const char *name, double power);
ls_spread ls_find_spread(const char *name, double size);

ls_loss *ls_glm_loss(ls_loss base, ls_link link, ls_spread spread);

#endif
