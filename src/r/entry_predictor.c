/* A predictor on its own, as for new rows. */
#include "r/entry.h"
#include "r/parts.h"

/* A row for each entry of eta. */
static ls_matrix jacobian(ls_predictor *predictor) {
  const int n = predictor->n;
  const ls_matrix out = ls_new_matrix(n * predictor->outputs, predictor->m);
  for (int k = 0; k < predictor->outputs; k++) {
    predictor->rows(predictor, (ls_span){0, n}, k, ls_all(predictor->m), NULL,
                    ls_rows(out, (ls_span){k * n, n}));
  }
  return out;
}

static void describe_products(ls_predictor *predictor, SEXP job, SEXP out) {
  const size_t m = (size_t)predictor->m;
  const size_t size = (size_t)predictor->n * (size_t)predictor->outputs;
  const double *v = ls_field_doubles(job, "v", m);
  const double *l1 = ls_field_doubles(job, "l1", size);
  const double *l2 = ls_field_doubles(job, "l2", size * (size_t)predictor->outputs);
  double *result = ls_doubles(size + m);
  predictor->push(predictor, v, result);
  ls_set(out, "push", ls_r_doubles(result, size));
  predictor->pull(predictor, l1, result);
  ls_set(out, "pull", ls_r_doubles(result, m));
  if (predictor->hessian_times == NULL) return;
  predictor->hessian_times(predictor, l1, l2, v, result);
  ls_set(out, "hessian_times", ls_r_doubles(result, m));
}

SEXP ls_entry_predictor(SEXP spec, SEXP job) {
  static const char *names[] = {"eta", "jacobian", "push", "pull", "hessian_times", ""};
  ls_predictor *predictor = ls_read_predictor(spec);
  const size_t size = (size_t)predictor->n * (size_t)predictor->outputs;
  double *eta = ls_doubles(size);
  predictor->eta(predictor, ls_field_doubles(job, "theta", (size_t)predictor->m), eta);
  SEXP out = PROTECT(ls_new_list(names));
  ls_set(out, "eta", ls_r_doubles(eta, size));
  if (ls_field_flag(job, "jacobian")) ls_set(out, "jacobian", ls_r_matrix(jacobian(predictor)));
  if (!Rf_isNull(ls_field(job, "v"))) describe_products(predictor, job, out);
  UNPROTECT(1);
  return out;
}
