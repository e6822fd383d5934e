/*
 * The body of both NEON kernels. Before including this, each defines TARGET and
 *   DOT_QUADS(sums, rows, query, lane)  adds to each sum its row's four codes times those in one lane of the query
 */

/* Four queries by four vectors of rows: 16 sums, enough for the four pipes of Neoverse V and Apple cores. */
#define GROUP 4
enum { LANES = 4, QUARTERS = 4, PANEL_WIDTH = QUARTERS * LANES };

TARGET static float dot(const float *a, const float *b, size_t stride) {
  float32x4_t sums[8] = {0};
  size_t i = 0;
  for (; i + 8 * LANES <= stride; i += 8 * LANES) {
    UNROLLED for (size_t j = 0; j < 8; j++) {
      sums[j] = vfmaq_f32(sums[j], vld1q_f32(a + i + j * LANES), vld1q_f32(b + i + j * LANES));
    }
  }
  for (; i < stride; i += LANES) sums[0] = vfmaq_f32(sums[0], vld1q_f32(a + i), vld1q_f32(b + i));
  UNROLLED for (size_t j = 0; j < 4; j++) sums[j] = vaddq_f32(sums[j], sums[j + 4]);
  return vaddvq_f32(vaddq_f32(vaddq_f32(sums[0], sums[1]), vaddq_f32(sums[2], sums[3])));
}

TARGET static void multiply(const float *const *rows, const float *panel, size_t stride, float *estimates) {
  float32x4_t sums[TILE_ROWS][QUARTERS] = {0};
  for (size_t dim = 0; dim < stride; dim++, panel += PANEL_WIDTH) {
    UNROLLED for (size_t r = 0; r < TILE_ROWS; r++) {
      UNROLLED for (size_t part = 0; part < QUARTERS; part++) {
        sums[r][part] = vfmaq_n_f32(sums[r][part], vld1q_f32(panel + part * LANES), rows[r][dim]);
      }
    }
  }
  UNROLLED for (size_t r = 0; r < TILE_ROWS; r++) {
    UNROLLED for (size_t part = 0; part < QUARTERS; part++) {
      vst1q_f32(estimates + r * PANEL_WIDTH + part * LANES, sums[r][part]);
    }
  }
}

/* Arm multiplies signed bytes by signed ones, so the rows' offset is undone as they load, once for the whole group. */
TARGET INLINE int8x16_t load_signed(const uint8_t *codes) {
  return vreinterpretq_s8_u8(veorq_u8(vld1q_u8(codes), vdupq_n_u8(CODE_OFFSET)));
}

/* A macro, because the instruction encodes which quad of the query's register it takes. */
#define ADD_QUAD(lane)                                                                                           \
  UNROLLED for (size_t part = 0; part < QUARTERS; part++) {                                                      \
    int8x16_t row_codes = load_signed(rows->codes[quad + lane][part * LANES]);                                   \
    UNROLLED for (size_t q = 0; q < count; q++) {                                                                \
      sums[q][part] = DOT_QUADS(sums[q][part], row_codes, codes[q], lane);                                       \
    }                                                                                                            \
  }

TARGET INLINE void add_segment(const block_segment *rows, const query_segment *const *queries, float *const *totals,
                               size_t count) {
  int32x4_t sums[GROUP][QUARTERS] = {0};
  for (size_t quad = 0; quad < SEGMENT_QUADS; quad += LANES) {
    int8x16_t codes[GROUP];
    UNROLLED for (size_t q = 0; q < count; q++) codes[q] = vld1q_s8(queries[q]->codes[quad]);
    ADD_QUAD(0)
    ADD_QUAD(1)
    ADD_QUAD(2)
    ADD_QUAD(3)
  }
  UNROLLED for (size_t q = 0; q < count; q++) {
    float query_scale = queries[q]->scale;
    UNROLLED for (size_t part = 0; part < QUARTERS; part++) {
      float *total = totals[q] + part * LANES;
      float32x4_t scales = vmulq_n_f32(vld1q_f32(rows->scales + part * LANES), query_scale);
      vst1q_f32(total, vfmaq_f32(vld1q_f32(total), vcvtq_f32_s32(sums[q][part]), scales));
    }
  }
}

TARGET INLINE bool any_reaches(const float *sums, const float *rows_unread, float query_unread, float limit) {
  float32x4_t most[QUARTERS];
  UNROLLED for (size_t part = 0; part < QUARTERS; part++) {
    most[part] = vfmaq_n_f32(vld1q_f32(sums + part * LANES), vld1q_f32(rows_unread + part * LANES), query_unread);
  }
  return vmaxvq_f32(vmaxq_f32(vmaxq_f32(most[0], most[1]), vmaxq_f32(most[2], most[3]))) >= limit;
}

#include "project.h"
#include "sift.h"
