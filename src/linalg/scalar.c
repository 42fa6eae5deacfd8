#include "linalg/scalar.h"

#include <Rmath.h>

void ls_normal_tails(double x, double *lower, double *upper) {
  Rf_pnorm_both(x, lower, upper, 2, 0);
}

double ls_log_gamma(double x) { return Rf_lgammafn(x); }

double ls_polygamma(double x, int order) { return Rf_psigamma(x, order); }
