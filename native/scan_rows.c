/* The float32 scan: rows that have no int8 copy, which with pruning off is all of them. */
#include <stdlib.h>

#include "scan.h"

enum {
  /* Below either of these, transposing the queries costs more than the matrix product saves. */
  MIN_PANEL_QUERIES = 6,
  MIN_PANEL_ROWS = 32,
};

static void scan_one_by_one(const pass *work) {
  for (size_t from, to; claim(work, work->claimed_rows, CLAIMED_ROWS, work->loose_count, &from, &to);) {
    for (size_t i = from; i < to; i++) {
      for (size_t query = 0; query < work->query_count; query++) score_row(work, query, work->loose_rows[i]);
    }
  }
}

/* The queries in panels of the kernel's width, each dimension by dimension. Zeros fill the last panel. */
static float *transpose_queries(const pass *work) {
  size_t width = work->memory.kernel->panel_width, padded_count = divide_up(work->query_count, width) * width;
  float *panels = allocate_aligned(padded_count * work->memory.stride * sizeof(float));
  if (!panels) return NULL;
  float *next = panels;
  for (size_t first = 0; first < padded_count; first += width) {
    for (size_t dim = 0; dim < work->memory.stride; dim++) {
      for (size_t query = first; query < first + width; query++) {
        *next++ = query < work->query_count ? work->queries[query * work->memory.stride + dim] : 0;
      }
    }
  }
  return panels;
}

/* The product sums in another order than `dot`, so it only nominates rows. */
static void scan_tile(const pass *work, const float *panels, const int32_t *slots, size_t row_count) {
  const float *rows[TILE_ROWS];
  for (size_t r = 0; r < TILE_ROWS; r++) rows[r] = arena_item(&work->memory.rows, slots[r < row_count ? r : 0]);

  size_t width = work->memory.kernel->panel_width;
  for (size_t first = 0; first < work->query_count; first += width) {
    float estimates[TILE_ROWS * MAX_PANEL_WIDTH];
    work->memory.kernel->multiply(rows, panels + first * work->memory.stride, work->memory.stride, estimates);
    for (size_t q = 0; q < width && first + q < work->query_count; q++) {
      float limit = (float)top_k_floor(work->best[first + q]) - 2 * rounding_slack(work->memory.stride);
      for (size_t r = 0; r < row_count; r++) {
        if (estimates[r * width + q] >= limit) score_row(work, first + q, slots[r]);
      }
    }
  }
}

bool scan_rows(const pass *work) {
  if (work->query_count < MIN_PANEL_QUERIES || work->loose_count < MIN_PANEL_ROWS) {
    scan_one_by_one(work);
    return true;
  }
  float *panels = transpose_queries(work);
  if (!panels) return false;
  for (size_t from, to; claim(work, work->claimed_rows, CLAIMED_ROWS, work->loose_count, &from, &to);) {
    for (size_t i = from; i < to; i += TILE_ROWS) {
      scan_tile(work, panels, work->loose_rows + i, to - i < TILE_ROWS ? to - i : TILE_ROWS);
    }
  }
  free(panels);
  return true;
}
