/* NEON with the dot-product extension: Graviton 2, Apple M1 and later. */
#include "common.h"

/* Older Clang cannot enable the extension for one function, so there it must be part of the build's target. */
#if defined(VETOCACHE_EMULATE) || \
    (defined(__aarch64__) && (defined(__ARM_FEATURE_DOTPROD) || (defined(__linux__) && !defined(__clang__))))

#if defined(VETOCACHE_EMULATE)
#include <simde/arm/neon.h>
#define TARGET
#define CPU_SUPPORTED true
#elif defined(__ARM_FEATURE_DOTPROD)
#include <arm_neon.h>
#define TARGET
#define CPU_SUPPORTED true
#else
#include <arm_neon.h>
#include <sys/auxv.h>
#define TARGET __attribute__((target("arch=armv8.2-a+dotprod")))
#define CPU_SUPPORTED (getauxval(AT_HWCAP) & HWCAP_ASIMDDP)
#endif

#define DOT_QUADS vdotq_laneq_s32

#include "neon.h"

const kernel *neon_dotprod_kernel(void) {
  static const kernel neon_dotprod = {
      "neon-dotprod", dot, multiply, PANEL_WIDTH, sift, project, .sums_in_16_bits = false,
  };
  return CPU_SUPPORTED ? &neon_dotprod : NULL;
}

#else
const kernel *neon_dotprod_kernel(void) { return NULL; }
#endif
