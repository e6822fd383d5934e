/* AVX-512 with VNNI: Cascade Lake, Zen 4 and later. */
#include "common.h"

#if defined(VETOCACHE_EMULATE) || defined(__x86_64__)

#ifdef VETOCACHE_EMULATE
#include <simde/x86/avx512.h>
#define TARGET
#define CPU_SUPPORTED true
#else
#include <cpuid.h>
#include <immintrin.h>
#define TARGET __attribute__((target("avx512f,avx512vnni,bmi,bmi2")))
#define CPU_SUPPORTED \
  (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vnni") && __builtin_cpu_supports("bmi2"))
/* Zen 5, where this makes a lone scan up to a third faster. An earlier Zen was a quarter slower for it. */
#define DEEP_L1_QUEUE (__builtin_cpu_is("amd") && has_vp2intersect)

static bool has_vp2intersect;

/* GCC 9 has no name for this feature, so CPUID is asked directly: once, since a hypervisor makes that slow. */
__attribute__((constructor)) static void detect_vp2intersect(void) {
  enum { EXTENDED_FEATURES = 7, VP2INTERSECT_IN_EDX = 1 << 8 };
  unsigned eax, ebx, ecx, edx;
  has_vp2intersect = __get_cpuid_count(EXTENDED_FEATURES, 0, &eax, &ebx, &ecx, &edx) && (edx & VP2INTERSECT_IN_EDX);
}
#endif

/* `dpbusd` takes four cycles and two can start in each, so eight sums keep the units busy. */
#define GROUP 8
enum { LANES = 16, HALVES = 2, PANEL_WIDTH = HALVES * LANES };

TARGET static float dot(const float *a, const float *b, size_t stride) {
  __m512 sums[4] = {0};
  size_t i = 0;
  for (; i + 4 * LANES <= stride; i += 4 * LANES) {
    UNROLLED for (size_t j = 0; j < 4; j++) {
      sums[j] = _mm512_fmadd_ps(_mm512_loadu_ps(a + i + j * LANES), _mm512_loadu_ps(b + i + j * LANES), sums[j]);
    }
  }
  for (; i < stride; i += LANES) sums[0] = _mm512_fmadd_ps(_mm512_loadu_ps(a + i), _mm512_loadu_ps(b + i), sums[0]);
  float lanes[LANES];
  _mm512_storeu_ps(lanes, _mm512_add_ps(_mm512_add_ps(sums[0], sums[1]), _mm512_add_ps(sums[2], sums[3])));
  UNROLLED for (size_t width = LANES / 2; width > 0; width /= 2) {
    for (size_t j = 0; j < width; j++) lanes[j] += lanes[j + width];
  }
  return lanes[0];
}

TARGET static void multiply(const float *const *rows, const float *panel, size_t stride, float *estimates) {
  __m512 sums[TILE_ROWS][HALVES] = {0};
  for (size_t dim = 0; dim < stride; dim++, panel += PANEL_WIDTH) {
    __m512 low = _mm512_loadu_ps(panel), high = _mm512_loadu_ps(panel + LANES);
    UNROLLED for (size_t r = 0; r < TILE_ROWS; r++) {
      __m512 value = _mm512_set1_ps(rows[r][dim]);
      sums[r][0] = _mm512_fmadd_ps(value, low, sums[r][0]);
      sums[r][1] = _mm512_fmadd_ps(value, high, sums[r][1]);
    }
  }
  UNROLLED for (size_t r = 0; r < TILE_ROWS; r++) {
    _mm512_storeu_ps(estimates + r * PANEL_WIDTH, sums[r][0]);
    _mm512_storeu_ps(estimates + r * PANEL_WIDTH + LANES, sums[r][1]);
  }
}

/* SIMDe 0.7 has no `_mm512_cvtepi32_ps`; this compiles to the same instruction. */
TARGET INLINE __m512 to_floats(__m512i integers) {
  typedef int32_t int32_lanes __attribute__((vector_size(64)));
  return __builtin_convertvector((int32_lanes)integers, __m512);
}

/* GCC 12 would broadcast the query's quad with an instruction of its own, which is a tenth slower. */
TARGET INLINE __m512i add_quads(__m512i sums, __m512i rows, const int8_t (*query)[QUAD_DIMS]) {
#ifdef VETOCACHE_EMULATE
  return _mm512_dpbusd_epi32(sums, rows, _mm512_set1_epi32(read_lane(query)));
#else
  __asm__("vpdpbusd %2%{1to16%}, %1, %0" : "+v"(sums) : "v"(rows), "m"(*query));
  return sums;
#endif
}

TARGET INLINE void add_segment(const block_segment *rows, const query_segment *const *queries, float *const *totals,
                               size_t count) {
  __m512i sums[GROUP];
  UNROLLED for (size_t q = 0; q < count; q++) sums[q] = _mm512_set1_epi32(queries[q]->bias);
  UNROLLED for (size_t quad = 0; quad < SEGMENT_QUADS; quad++) {
    __m512i row_codes = _mm512_loadu_si512(rows->codes[quad]);
    UNROLLED for (size_t q = 0; q < count; q++) {
      sums[q] = add_quads(sums[q], row_codes, &queries[q]->codes[quad]);
    }
  }
  __m512 row_scales = _mm512_loadu_ps(rows->scales);
  UNROLLED for (size_t q = 0; q < count; q++) {
    float *total = totals[q];
    __m512 scales = _mm512_mul_ps(row_scales, _mm512_set1_ps(queries[q]->scale));
    _mm512_storeu_ps(total, _mm512_fmadd_ps(to_floats(sums[q]), scales, _mm512_loadu_ps(total)));
  }
}

TARGET INLINE bool any_reaches(const float *sums, const float *rows_unread, float query_unread, float limit) {
  __m512 most = _mm512_fmadd_ps(_mm512_set1_ps(query_unread), _mm512_loadu_ps(rows_unread), _mm512_loadu_ps(sums));
  return _mm512_cmp_ps_mask(most, _mm512_set1_ps(limit), _CMP_GE_OQ) != 0;
}

#include "project.h"
#include "sift.h"

const kernel *avx512_kernel(void) {
  static const kernel avx512 = {"avx512", dot, multiply, PANEL_WIDTH, sift, project, .sums_in_16_bits = false};
  return CPU_SUPPORTED ? &avx512 : NULL;
}

#else
const kernel *avx512_kernel(void) { return NULL; }
#endif
