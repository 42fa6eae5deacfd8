#include "r/entry.h"

#include <R_ext/Rdynload.h>
#include <R_ext/Visibility.h>

/* The cast through void (*)(void) is the one that compilers allow silently. */
#define ENTRY(name)                                                                                \
  { #name, (DL_FUNC)(void (*)(void))ls_entry_##name, 2 }

// clang-format off
static const R_CallMethodDef entries[] = {
    ENTRY(additive),
    ENTRY(blend),
    ENTRY(checksum),
    ENTRY(choose),
    ENTRY(columns),
    ENTRY(covariance),
    ENTRY(cox),
    ENTRY(debias),
    ENTRY(dispersion),
    ENTRY(fit),
    ENTRY(intervals),
    ENTRY(kernel),
    ENTRY(loss),
    ENTRY(median),
    ENTRY(pairs),
    ENTRY(part_moments),
    ENTRY(part_sums),
    ENTRY(patterns),
    ENTRY(predictor),
    ENTRY(profile),
    ENTRY(ranges),
    ENTRY(relevance),
    ENTRY(scale),
    ENTRY(scores),
    ENTRY(shapes),
    ENTRY(size),
    ENTRY(solve),
    ENTRY(tallies),
    ENTRY(task_layout),
    ENTRY(task_shape),
    ENTRY(theory),
    ENTRY(uniforms),
    ENTRY(unlearn),
    ENTRY(weak),
    {NULL, NULL, 0},
};
// clang-format on

void attribute_visible R_init_lambdastar(DllInfo *dll) {
  R_registerRoutines(dll, NULL, entries, NULL, NULL);
  R_useDynamicSymbols(dll, FALSE);
  R_forceSymbols(dll, TRUE);
}
