/* AVX2 with FMA: Haswell, Zen and later. */
#include "common.h"

#if defined(VETOCACHE_EMULATE) || defined(__x86_64__)

#ifdef VETOCACHE_EMULATE
#include <simde/x86/avx2.h>
#include <simde/x86/fma.h>
#define TARGET
#define CPU_SUPPORTED true
#else
#include <immintrin.h>
#define TARGET __attribute__((target("avx2,fma")))
/* FMA has its own CPUID bit, which a hypervisor can mask while leaving AVX2 on. */
#define CPU_SUPPORTED (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
#endif

#define GROUP 4
enum { LANES = 8, HALVES = 2, PANEL_WIDTH = HALVES * LANES };

TARGET static float dot(const float *a, const float *b, size_t stride) {
  __m256 sums[4] = {0};
  size_t i = 0;
  for (; i + 4 * LANES <= stride; i += 4 * LANES) {
    UNROLLED for (size_t j = 0; j < 4; j++) {
      sums[j] = _mm256_fmadd_ps(_mm256_loadu_ps(a + i + j * LANES), _mm256_loadu_ps(b + i + j * LANES), sums[j]);
    }
  }
  for (; i < stride; i += LANES) sums[0] = _mm256_fmadd_ps(_mm256_loadu_ps(a + i), _mm256_loadu_ps(b + i), sums[0]);
  __m256 eight = _mm256_add_ps(_mm256_add_ps(sums[0], sums[1]), _mm256_add_ps(sums[2], sums[3]));
  __m128 four = _mm_add_ps(_mm256_castps256_ps128(eight), _mm256_extractf128_ps(eight, 1));
  __m128 two = _mm_add_ps(four, _mm_movehl_ps(four, four));
  return _mm_cvtss_f32(_mm_add_ss(two, _mm_movehdup_ps(two)));
}

TARGET static void multiply(const float *const *rows, const float *panel, size_t stride, float *estimates) {
  __m256 sums[TILE_ROWS][HALVES] = {0};
  for (size_t dim = 0; dim < stride; dim++, panel += PANEL_WIDTH) {
    __m256 low = _mm256_loadu_ps(panel), high = _mm256_loadu_ps(panel + LANES);
    UNROLLED for (size_t r = 0; r < TILE_ROWS; r++) {
      __m256 value = _mm256_set1_ps(rows[r][dim]);
      sums[r][0] = _mm256_fmadd_ps(value, low, sums[r][0]);
      sums[r][1] = _mm256_fmadd_ps(value, high, sums[r][1]);
    }
  }
  UNROLLED for (size_t r = 0; r < TILE_ROWS; r++) {
    _mm256_storeu_ps(estimates + r * PANEL_WIDTH, sums[r][0]);
    _mm256_storeu_ps(estimates + r * PANEL_WIDTH + LANES, sums[r][1]);
  }
}

/*
 * A whole segment is summed in 16-bit lanes, which halves the multiplications: widening each product would take a
 * second one. The lanes may wrap on the way, but quantise.c sees to it that the final sums fit.
 */
TARGET INLINE void add_segment(const block_segment *rows, const query_segment *const *queries, float *const *totals,
                               size_t count) {
  __m256i sums[GROUP][HALVES];
  UNROLLED for (size_t q = 0; q < count; q++) {
    sums[q][0] = sums[q][1] = _mm256_set1_epi32(read_lane(queries[q]->pair_bias));
  }
  UNROLLED for (size_t quad = 0; quad < SEGMENT_QUADS; quad++) {
    __m256i low = _mm256_loadu_si256((const __m256i *)rows->codes[quad][0]);
    __m256i high = _mm256_loadu_si256((const __m256i *)rows->codes[quad][LANES]);
    UNROLLED for (size_t q = 0; q < count; q++) {
      __m256i codes = _mm256_set1_epi32(read_lane(queries[q]->codes[quad]));
      sums[q][0] = _mm256_add_epi16(sums[q][0], _mm256_maddubs_epi16(low, codes));
      sums[q][1] = _mm256_add_epi16(sums[q][1], _mm256_maddubs_epi16(high, codes));
      KEEP_IN_REGISTER(sums[q][0]);
      KEEP_IN_REGISTER(sums[q][1]);
    }
  }
  UNROLLED for (size_t q = 0; q < count; q++) {
    __m256 query_scale = _mm256_set1_ps(queries[q]->scale);
    UNROLLED for (size_t half = 0; half < HALVES; half++) {
      float *total = totals[q] + half * LANES;
      __m256 products = _mm256_cvtepi32_ps(_mm256_madd_epi16(sums[q][half], _mm256_set1_epi16(1)));
      __m256 scales = _mm256_mul_ps(query_scale, _mm256_loadu_ps(rows->scales + half * LANES));
      _mm256_storeu_ps(total, _mm256_fmadd_ps(products, scales, _mm256_loadu_ps(total)));
    }
  }
}

TARGET INLINE bool any_reaches(const float *sums, const float *rows_unread, float query_unread, float limit) {
  __m256 unread = _mm256_set1_ps(query_unread);
  __m256 low = _mm256_fmadd_ps(unread, _mm256_loadu_ps(rows_unread), _mm256_loadu_ps(sums));
  __m256 high = _mm256_fmadd_ps(unread, _mm256_loadu_ps(rows_unread + LANES), _mm256_loadu_ps(sums + LANES));
  return _mm256_movemask_ps(_mm256_cmp_ps(_mm256_max_ps(low, high), _mm256_set1_ps(limit), _CMP_GE_OQ)) != 0;
}

#include "project.h"
#include "sift.h"

const kernel *avx2_kernel(void) {
  static const kernel avx2 = {"avx2", dot, multiply, PANEL_WIDTH, sift, project, .sums_in_16_bits = true};
  return CPU_SUPPORTED ? &avx2 : NULL;
}

#else
const kernel *avx2_kernel(void) { return NULL; }
#endif
