/* NEON as every 64-bit Arm has it: Graviton 1, Raspberry Pi 4. */
#include "common.h"

#if defined(VETOCACHE_EMULATE) || defined(__aarch64__)

#ifdef VETOCACHE_EMULATE
#include <simde/arm/neon.h>
#else
#include <arm_neon.h>
#endif

#define TARGET

/* Two products fit in 16 bits, since no code is -128. */
INLINE int32x4_t dot_quads(int32x4_t sums, int8x16_t rows, int8x16_t query) {
  int16x8_t low = vmull_s8(vget_low_s8(rows), vget_low_s8(query));
  int16x8_t high = vmull_s8(vget_high_s8(rows), vget_high_s8(query));
  return vpadalq_s16(sums, vpaddq_s16(low, high));
}

#define DOT_QUADS(sums, rows, query, lane) \
  dot_quads(sums, rows, vreinterpretq_s8_s32(vdupq_laneq_s32(vreinterpretq_s32_s8(query), lane)))

#include "neon.h"

const kernel *neon_kernel(void) {
  static const kernel neon = {"neon", dot, multiply, PANEL_WIDTH, sift, project, .sums_in_16_bits = false};
  return &neon;
}

#else
const kernel *neon_kernel(void) { return NULL; }
#endif
