/* 128-bit vectors through SIMDe, which maps them to whatever the compiler's baseline target has. */
#include "common.h"

#if __has_include(<simde/x86/sse2.h>)

#include <simde/x86/sse2.h>

#define TARGET
#define GROUP 2
enum { LANES = 4, HALVES = 2, QUARTERS = 4, PANEL_WIDTH = HALVES * LANES };

INLINE simde__m128 multiply_add(simde__m128 a, simde__m128 b, simde__m128 sum) {
  return simde_mm_add_ps(simde_mm_mul_ps(a, b), sum);
}

static float dot(const float *a, const float *b, size_t stride) {
  simde__m128 sums[QUARTERS] = {0};
  for (size_t i = 0; i < stride; i += QUARTERS * LANES) {
    UNROLLED for (size_t j = 0; j < QUARTERS; j++) {
      sums[j] = multiply_add(simde_mm_loadu_ps(a + i + j * LANES), simde_mm_loadu_ps(b + i + j * LANES), sums[j]);
    }
  }
  float lanes[LANES];
  simde_mm_storeu_ps(lanes, simde_mm_add_ps(simde_mm_add_ps(sums[0], sums[1]), simde_mm_add_ps(sums[2], sums[3])));
  return (lanes[0] + lanes[1]) + (lanes[2] + lanes[3]);
}

static void multiply(const float *const *rows, const float *panel, size_t stride, float *estimates) {
  simde__m128 sums[TILE_ROWS][HALVES] = {0};
  for (size_t dim = 0; dim < stride; dim++, panel += PANEL_WIDTH) {
    UNROLLED for (size_t r = 0; r < TILE_ROWS; r++) {
      simde__m128 value = simde_mm_set1_ps(rows[r][dim]);
      sums[r][0] = multiply_add(value, simde_mm_loadu_ps(panel), sums[r][0]);
      sums[r][1] = multiply_add(value, simde_mm_loadu_ps(panel + LANES), sums[r][1]);
    }
  }
  UNROLLED for (size_t r = 0; r < TILE_ROWS; r++) {
    simde_mm_storeu_ps(estimates + r * PANEL_WIDTH, sums[r][0]);
    simde_mm_storeu_ps(estimates + r * PANEL_WIDTH + LANES, sums[r][1]);
  }
}

/* The baseline has no byte multiplication, so even and odd bytes are widened to 16 bits apart. */
INLINE void add_segment(const block_segment *rows, const query_segment *const *queries, float *const *totals,
                        size_t count) {
  simde__m128i sums[GROUP][QUARTERS];
  UNROLLED for (size_t q = 0; q < count; q++) {
    UNROLLED for (size_t part = 0; part < QUARTERS; part++) {
      sums[q][part] = simde_mm_set1_epi32(queries[q]->bias);
    }
  }
  for (size_t quad = 0; quad < SEGMENT_QUADS; quad++) {
    UNROLLED for (size_t q = 0; q < count; q++) {
      simde__m128i codes = simde_mm_set1_epi32(read_lane(queries[q]->codes[quad]));
      simde__m128i even_codes = simde_mm_srai_epi16(simde_mm_slli_epi16(codes, 8), 8);
      simde__m128i odd_codes = simde_mm_srai_epi16(codes, 8);
      UNROLLED for (size_t part = 0; part < QUARTERS; part++) {
        simde__m128i bytes = simde_mm_loadu_si128((const simde__m128i *)rows->codes[quad][part * LANES]);
        simde__m128i even = simde_mm_madd_epi16(simde_mm_and_si128(bytes, simde_mm_set1_epi16(0xff)), even_codes);
        simde__m128i odd = simde_mm_madd_epi16(simde_mm_srli_epi16(bytes, 8), odd_codes);
        sums[q][part] = simde_mm_add_epi32(sums[q][part], simde_mm_add_epi32(even, odd));
      }
    }
  }
  UNROLLED for (size_t q = 0; q < count; q++) {
    simde__m128 query_scale = simde_mm_set1_ps(queries[q]->scale);
    UNROLLED for (size_t part = 0; part < QUARTERS; part++) {
      float *total = totals[q] + part * LANES;
      simde__m128 scales = simde_mm_mul_ps(query_scale, simde_mm_loadu_ps(rows->scales + part * LANES));
      simde_mm_storeu_ps(total, multiply_add(simde_mm_cvtepi32_ps(sums[q][part]), scales, simde_mm_loadu_ps(total)));
    }
  }
}

INLINE bool any_reaches(const float *sums, const float *rows_unread, float query_unread, float limit) {
  int reached = 0;
  UNROLLED for (size_t i = 0; i < BLOCK_ROWS; i += LANES) {
    simde__m128 most = multiply_add(simde_mm_set1_ps(query_unread), simde_mm_loadu_ps(rows_unread + i),
                                    simde_mm_loadu_ps(sums + i));
    reached |= simde_mm_movemask_ps(simde_mm_cmpge_ps(most, simde_mm_set1_ps(limit)));
  }
  return reached != 0;
}

#include "project.h"
#include "sift.h"

const kernel *portable_kernel(void) {
  static const kernel portable = {"portable", dot, multiply, PANEL_WIDTH, sift, project, .sums_in_16_bits = false};
  return &portable;
}

#else
const kernel *portable_kernel(void) { return NULL; }
#endif
