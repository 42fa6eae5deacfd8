/* The Matern 3/2 kernel, (1 + r) exp(-r) at a distance r, as a basis for the plain ridge. */
#ifndef LS_KERNEL_H
#define LS_KERNEL_H

#include "linalg/linalg.h"

/* K(x, centres) U^-1, with U'U = K(centres, centres): Nystrom's features, whose products are the
   kernel itself between centres. `out` has a column for each centre. */
void ls_kernel_basis(ls_matrix x, ls_matrix centres, ls_matrix out);

/* For the function with the coefficients theta on that basis, held as a sum over the centres: its
   slope at each row in the log of each column's squared scale. `out` has the shape of x. */
void ls_kernel_slopes(ls_matrix x, ls_matrix centres, const double *theta, ls_matrix out);

#endif
