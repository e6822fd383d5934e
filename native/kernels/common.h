/*
 * Shared by the kernels. Each is built for its own architecture only, unless VETOCACHE_EMULATE is defined: then SIMDe
 * stands in for every instruction set, so that the tests run all kernels on any host.
 */
#ifndef VETOCACHE_KERNELS_COMMON_H
#define VETOCACHE_KERNELS_COMMON_H

#include <stdbool.h>
#include <string.h>

#include "../kernel.h"

#define INLINE static inline __attribute__((always_inline))
#define UNROLLED _Pragma("GCC unroll 16")

#ifdef VETOCACHE_EMULATE
#define SIMDE_ENABLE_NATIVE_ALIASES
#endif

/* Stops GCC from regrouping a chain of integer additions into a tree, which spills every product to the stack. */
#if defined(__x86_64__) && !defined(VETOCACHE_EMULATE)
#define KEEP_IN_REGISTER(vector) __asm__("" : "+v"(vector))
#else
#define KEEP_IN_REGISTER(vector) (void)0
#endif

/* Four bytes as one 32-bit lane. */
INLINE int32_t read_lane(const void *bytes) {
  int32_t lane;
  memcpy(&lane, bytes, sizeof lane);
  return lane;
}

#endif
