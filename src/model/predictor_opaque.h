/* A predictor with one output that is known only through a function of theta.
   Its derivatives are costly, so each is asked for at most once at a point. */
#ifndef LS_PREDICTOR_OPAQUE_H
#define LS_PREDICTOR_OPAQUE_H

#include "model/predictor.h"

typedef struct {
  /* out has a row for each row of the data, and m^order columns: eta, its
     gradient or its Hessian. */
  void (*derive)(void *host, const double *theta, int m, int order, ls_matrix out);
  /* out_i = row i's eta at column i of `thetas`. Needed only if eta is a loss. */
  void (*apart)(void *host, ls_matrix thetas, double *out);
  void *host;
  /* The rows' weights if eta is itself their loss, and otherwise NULL. */
  const double *loss_weights;
} ls_opaque_source;

ls_predictor *ls_opaque_predictor(int n, int m, ls_opaque_source source);

/* The next two take a predictor from ls_opaque_predictor(). */
ls_opaque_source ls_opaque_source_of(const ls_predictor *predictor);
/* What `derive` gives for order 1 or 2, at the theta that `eta` saw last. */
ls_matrix ls_opaque_derivatives(ls_predictor *predictor, int order);

#endif
