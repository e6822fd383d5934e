/*
 * Every kernel's `project`, in the compiler's own vectors. Before including this, a kernel defines TARGET, and LANES,
 * the floats in one of its registers.
 */
#include "../floats.h"

typedef float lanes __attribute__((vector_size(LANES * sizeof(float)), aligned(sizeof(float)), may_alias));

/* As many as fit in L1 beside one direction, at 1,536 dimensions. */
enum { PROJECTED_TOGETHER = 4 };

TARGET INLINE float sum_of_lanes(const lanes *sums) {
  floats quads[LANES / 4];
  memcpy(quads, sums, sizeof quads);
  UNROLLED for (size_t i = 1; i < LANES / 4; i++) quads[0] += quads[i];
  return total(quads[0]);
}

TARGET INLINE void add_products(const float *direction, const float *from, size_t count, size_t stride, size_t dims,
                                lanes *totals) {
  lanes sums[PROJECTED_TOGETHER] = {0};
  UNROLLED for (size_t i = 0; i < dims; i += LANES) {
    lanes along = *(const lanes *)(direction + i);
    UNROLLED for (size_t v = 0; v < count; v++) sums[v] += along * *(const lanes *)(from + v * stride + i);
  }
  UNROLLED for (size_t v = 0; v < count; v++) totals[v] += sums[v];
}

/* Products are summed a segment at a time: `rotation_error` counts on such short chains of additions. */
TARGET INLINE void project_group(const float *direction, const float *upcoming, const float *from, float *to,
                                 size_t count, size_t stride) {
  lanes totals[PROJECTED_TOGETHER] = {0};
  size_t at = 0;
  for (; at + SEGMENT_DIMS <= stride; at += SEGMENT_DIMS) {
    add_products(direction + at, from + at, count, stride, SEGMENT_DIMS, totals);
  }
  for (; at < stride; at += ROW_ALIGNMENT) {
    add_products(direction + at, from + at, count, stride, ROW_ALIGNMENT, totals);
  }

  float overlaps[PROJECTED_TOGETHER];
  UNROLLED for (size_t v = 0; v < count; v++) overlaps[v] = sum_of_lanes(&totals[v]);
  for (at = 0; at < stride; at += ROW_ALIGNMENT) {
    __builtin_prefetch(upcoming + at);
    UNROLLED for (size_t i = 0; i < ROW_ALIGNMENT; i += LANES) {
      lanes along = *(const lanes *)(direction + at + i);
      UNROLLED for (size_t v = 0; v < count; v++) *(lanes *)(to + v * stride + at + i) -= overlaps[v] * along;
    }
  }
}

TARGET static void project(const float *const *directions, size_t direction_count, const float *from, float *to,
                           size_t count, size_t stride) {
  for (size_t first = 0; first < count;) {
    bool whole_group = count - first >= PROJECTED_TOGETHER;
    for (size_t d = 0; d < direction_count; d++) {
      const float *upcoming = directions[d + 1 < direction_count ? d + 1 : 0];
      if (whole_group) {
        project_group(directions[d], upcoming, from + first * stride, to + first * stride, PROJECTED_TOGETHER, stride);
      } else {
        project_group(directions[d], upcoming, from + first * stride, to + first * stride, 1, stride);
      }
    }
    first += whole_group ? PROJECTED_TOGETHER : 1;
  }
}
