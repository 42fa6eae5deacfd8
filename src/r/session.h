/* An engine for a spec, perhaps on rotated coordinates. R sees only the original ones. */
#ifndef LS_R_SESSION_H
#define LS_R_SESSION_H

#include "r/passes.h"

typedef struct {
  ls_plan plan;
  ls_engine *engine;
  const ls_rotation *rotation; /* or NULL */
  ls_passes *passes;           /* or NULL; with rows in parts, the engine is their surrogate's */
  int m, k;                    /* the original coordinates, and the strengths */
} ls_session;

/* `job` may name a `criterion` and a `choice`, and may be `idle`: see ls_request. */
ls_request ls_read_request(SEXP spec, SEXP job);
ls_session ls_open_session(SEXP spec, SEXP job);

/* Does not return if the spec refuses matrices of this side. */
void ls_check_side(SEXP spec, double side);

/* A `report` of progress, whose listener is an R function. */
void ls_report_count(void *listener, int count);

/* Stands the engine at the job's `lambda` and `theta`, with H factored there. */
void ls_session_place(const ls_session *self, SEXP job);

/* v = H^-1 v */
void ls_session_solve(const ls_session *self, double *v);

void ls_session_export(const ls_session *self, const double *theta, double *out);

#endif
