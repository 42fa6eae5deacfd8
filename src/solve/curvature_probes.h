/* Leverages from random probes, with their noise taken out.

   With standard normal z and z', let u = J H^-1 (J' sqrt(l2) z + sqrt(D) z'), where
   D is the penalty's part of H. Then u_i and z_i - sqrt(l2_i) u_i are independent,
   with variances h_i and 1 - l2_i h_i. The ratio of their sums of squares is
   a_i = h_i / (1 - l2_i h_i), which is what leaving a row out needs, times an
   F variate. Its logarithm therefore has noise of mean zero and known variance. */
#ifndef LS_CURVATURE_PROBES_H
#define LS_CURVATURE_PROBES_H

#include "linalg/linalg.h"

/* Replaces `ratio`, those estimates of a from an even number of probes, by values
   shrunk towards what `guess` predicts. The guess need only be related to a. */
void ls_denoise_ratios(int n, int probes, const double *guess, const double *l2, double *ratio);

#endif
