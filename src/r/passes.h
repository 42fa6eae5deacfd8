/* Passes over parts, which R makes: see R/partitions-spec.R. */
#ifndef LS_R_PASSES_H
#define LS_R_PASSES_H

#include "r/parts.h"
#include "tune/passes.h"

/* NULL for a spec that has its rows. */
ls_passes *ls_read_passes(SEXP spec, const ls_problem *whole, ls_request request);

#endif
