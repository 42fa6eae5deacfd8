/* Every kind of loss and of dispersion. `make` is for those that need nothing from their list. */
#include "model/loss_cox.h"
#include "model/loss_glm.h"
#include "r/parts.h"

static ls_loss *read_glm(SEXP spec, ls_loss base) {
  const ls_link link = ls_find_link(ls_field_string(spec, "link"), ls_field_number(spec, "power"));
  const ls_spread spread =
      ls_find_spread(ls_field_string(spec, "variance"), ls_field_number(spec, "size"));
  if (link.at == NULL || spread.at == NULL) Rf_error("internal error: unknown link or variance");
  base.convex = ls_field_flag(spec, "convex");
  return ls_glm_loss(base, link, spread);
}

static ls_loss *read_huber(SEXP spec, ls_loss base) {
  return ls_huber_loss(base, ls_field_number(spec, "turn"), ls_field_number(spec, "scale"));
}

static ls_loss *read_multinomial(SEXP spec, ls_loss base) {
  const int classes = ls_field_int(spec, "classes");
  base.y = ls_field_doubles(spec, "y", (size_t)base.n * (size_t)classes);
  return ls_multinomial_loss(base, classes, ls_field_int(spec, "outputs"));
}

static ls_loss *read_ordinal(SEXP spec, ls_loss base) {
  const int classes = ls_field_int(spec, "classes");
  base.y = ls_field_doubles(spec, "y", (size_t)base.n * (size_t)classes);
  return ls_ordinal_loss(base, classes);
}

static ls_loss *read_cox(SEXP spec, ls_loss base) {
  const ls_index enter = ls_field_index(spec, "enter");
  const ls_index leave = ls_field_index(spec, "leave");
  const ls_index opening = ls_field_index(spec, "opening");
  if (enter.count != base.n || leave.count != base.n) Rf_error("internal error: bad stays");
  return ls_cox_loss(base, (ls_stays){base.n, opening.count, enter.at, leave.at,
                                      ls_field_index(spec, "failing"), opening.at});
}

// clang-format off
static const struct {
  const char *kind;
  ls_loss *(*make)(ls_loss base);
  ls_loss *(*read)(SEXP spec, ls_loss base);
  const ls_row_moments *moments;
} losses[] = {
    {"callback", NULL, ls_read_callback_loss, &ls_summed_moments},
    {"cox", NULL, read_cox, &ls_cox_moments},
    {"glm", NULL, read_glm, &ls_summed_moments},
    {"huber", NULL, read_huber, &ls_summed_moments},
    {"identity", ls_identity_loss, NULL, &ls_summed_moments},
    {"logistic", ls_logistic_loss, NULL, &ls_summed_moments},
    {"multinomial", NULL, read_multinomial, &ls_summed_moments},
    {"ordinal", NULL, read_ordinal, &ls_summed_moments},
    {"poisson", ls_poisson_loss, NULL, &ls_summed_moments},
    {"squared", ls_squared_loss, NULL, &ls_summed_moments},
};

/* In the order of ls_loss's. */
static const char *const dispersions[] = {"fixed", "normal", "gamma"};
// clang-format on

ls_loss *ls_read_loss(SEXP spec) {
  const size_t n = (size_t)Rf_xlength(ls_field(spec, "w"));
  const ls_loss base = {.n = (int)n,
                        .y = ls_field_doubles(spec, "y", (size_t)Rf_xlength(ls_field(spec, "y"))),
                        .w = ls_field_doubles(spec, "w", n),
                        .dispersion = LS_FIND(dispersions, spec, "dispersion"),
                        .known_dispersion = ls_field_number(spec, "known_dispersion"),
                        .is_deviance = ls_field_flag(spec, "is_deviance"),
                        .events = ls_field_number(spec, "events"),
                        .categorical = ls_field_flag(spec, "categorical")};
  const size_t row = LS_FIND(losses, spec, "kind");
  return losses[row].make ? losses[row].make(base) : losses[row].read(spec, base);
}

const ls_row_moments *ls_read_row_moments(SEXP spec) {
  return losses[LS_FIND(losses, spec, "kind")].moments;
}
