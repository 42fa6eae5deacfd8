/* Rows are told apart by a sum of 64-bit hashes of their entries. Two rows that differ
   share one with a chance of 5e-20. */
#include "design/patterns.h"
#include "linalg/random.h"

#include <string.h>

static uint64_t hash_entry(double value, int column) {
  uint64_t bits = 0;
  memcpy(&bits, &value, sizeof bits);
  return value == 0.0 ? 0 : ls_scramble(bits + ls_scramble((uint64_t)column + 1));
}

/* By open addressing, in a table that is at most half full. */
static int number_hashes(const uint64_t *hash, int n, int *pattern) {
  size_t size = 2;
  while (size < 2 * (size_t)n) size *= 2;
  int *first_row = ls_alloc(size, sizeof(int)); /* from 1 */
  int count = 0;
  for (int i = 0; i < n; i++) {
    size_t at = hash[i] & (size - 1);
    while (first_row[at] > 0 && hash[first_row[at] - 1] != hash[i]) at = (at + 1) & (size - 1);
    if (first_row[at] == 0) first_row[at] = i + 1;
    pattern[i] = first_row[at] == i + 1 ? count++ : pattern[first_row[at] - 1];
  }
  return count;
}

/* As a rule the first few columns tell all rows apart, and the rest are never read. */
int ls_dense_patterns(ls_matrix x, int *pattern) {
  uint64_t *hash = ls_alloc((size_t)x.rows, sizeof(uint64_t));
  for (int j = 0, end = 1;; end *= 8) {
    for (; j < x.cols && j < end; j++) {
      for (int i = 0; i < x.rows; i++) hash[i] += hash_entry(ls_column(x, j)[i], j);
    }
    ls_allow_interrupt();
    const int count = number_hashes(hash, x.rows, pattern);
    if (count == x.rows || j == x.cols) return count;
  }
}

int ls_sparse_patterns(ls_lines columns, int *pattern) {
  uint64_t *hash = ls_alloc((size_t)columns.length, sizeof(uint64_t));
  for (int j = 0; j < columns.lines; j++) {
    for (size_t at = columns.first[j]; at < columns.first[j + 1]; at++)
      hash[columns.place[at]] += hash_entry(columns.value[at], j);
  }
  return number_hashes(hash, columns.length, pattern);
}
