/* Plain C, for a build with no other kernel. It also says most plainly what the others compute. */
#include "common.h"

#define TARGET
#define GROUP 1
enum { LANES = 4, PANEL_WIDTH = 8 };

static float dot(const float *a, const float *b, size_t stride) {
  float sums[ROW_ALIGNMENT] = {0}, total = 0;
  for (size_t i = 0; i < stride; i += ROW_ALIGNMENT) {
    for (size_t j = 0; j < ROW_ALIGNMENT; j++) sums[j] += a[i + j] * b[i + j];
  }
  for (size_t j = 0; j < ROW_ALIGNMENT; j++) total += sums[j];
  return total;
}

static void multiply(const float *const *rows, const float *panel, size_t stride, float *estimates) {
  float sums[TILE_ROWS][PANEL_WIDTH] = {0};
  for (size_t dim = 0; dim < stride; dim++, panel += PANEL_WIDTH) {
    for (size_t r = 0; r < TILE_ROWS; r++) {
      for (size_t q = 0; q < PANEL_WIDTH; q++) sums[r][q] += rows[r][dim] * panel[q];
    }
  }
  memcpy(estimates, sums, sizeof sums);
}

INLINE void add_segment(const block_segment *rows, const query_segment *const *queries, float *const *totals,
                        size_t count) {
  for (size_t q = 0; q < count; q++) {
    const query_segment *query = queries[q];
    for (size_t lane = 0; lane < BLOCK_ROWS; lane++) {
      int32_t sum = query->bias;
      for (size_t quad = 0; quad < SEGMENT_QUADS; quad++) {
        for (size_t i = 0; i < QUAD_DIMS; i++) sum += rows->codes[quad][lane][i] * query->codes[quad][i];
      }
      totals[q][lane] += (float)sum * (rows->scales[lane] * query->scale);
    }
  }
}

INLINE bool any_reaches(const float *sums, const float *rows_unread, float query_unread, float limit) {
  bool reached = false;
  for (size_t lane = 0; lane < BLOCK_ROWS; lane++) {
    reached |= sums[lane] + query_unread * rows_unread[lane] >= limit;
  }
  return reached;
}

#include "project.h"
#include "sift.h"

const kernel *scalar_kernel(void) {
  static const kernel scalar = {"scalar", dot, multiply, PANEL_WIDTH, sift, project, .sums_in_16_bits = false};
  return &scalar;
}
