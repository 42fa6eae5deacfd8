#include "solve/solver_secants.h"

enum { MEMORY = 12 };

ls_secants ls_new_secants(int m) {
  return (ls_secants){ls_new_matrix(m, MEMORY), ls_new_matrix(m, MEMORY), ls_doubles(MEMORY),
                      ls_doubles(MEMORY), 0};
}

void ls_secants_add(ls_secants *self, const double *direction, double length,
                    const double *old_gradient, const double *gradient) {
  const int m = self->steps.rows;
  const double product =
      length * (ls_dot(direction, gradient, m) - ls_dot(direction, old_gradient, m));
  if (!(product > 0.0)) return;
  const int slot = self->seen++ % MEMORY;
  self->products[slot] = product;
  for (int j = 0; j < m; j++) {
    ls_column(self->steps, slot)[j] = length * direction[j];
    ls_column(self->changes, slot)[j] = gradient[j] - old_gradient[j];
  }
}

static int oldest(const ls_secants *self) { return self->seen > MEMORY ? self->seen - MEMORY : 0; }

void ls_secants_before(const ls_secants *self, double *v) {
  const int m = self->steps.rows;
  for (int age = self->seen - 1; age >= oldest(self); age--) {
    const int slot = age % MEMORY;
    self->weights[slot] = ls_dot(ls_column(self->steps, slot), v, m) / self->products[slot];
    ls_axpy(-self->weights[slot], ls_column(self->changes, slot), v, m);
  }
}

void ls_secants_after(const ls_secants *self, double *v) {
  const int m = self->steps.rows;
  for (int age = oldest(self); age < self->seen; age++) {
    const int slot = age % MEMORY;
    const double excess = ls_dot(ls_column(self->changes, slot), v, m) / self->products[slot];
    ls_axpy(self->weights[slot] - excess, ls_column(self->steps, slot), v, m);
  }
}
