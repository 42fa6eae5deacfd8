/* What a part must tell of a column, for the summary in design/dense.h to be found for all parts.
 */
#ifndef LS_DESIGN_TALLY_H
#define LS_DESIGN_TALLY_H

/* In the order of `tally_fields` in R/native.R. */
enum { LS_TALLY_FIELDS = 7 };

/* The least and greatest value, and the weights at the first and strictly between the two; and of
   the entries that are not zero, their weight, and the mean and summed squares of their logs. */
void ls_tally_column(const double *x, const double *w, int n, double *out);

#endif
