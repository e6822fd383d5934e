/* One query's best rows. Every thread of a pass shares it, so a find by one lets the others drop more. */
#ifndef VETOCACHE_TOP_K_H
#define VETOCACHE_TOP_K_H

#include <stdatomic.h>
#include <stddef.h>

typedef struct {
  double id;
  double score;
} hit;

/* Made of doubles because src/search/pass.ts writes and reads it through a Float64Array. */
typedef struct {
  double k;
  _Atomic double floor; /* minScore, until K rows are known to score more. */
  double count;
  _Alignas(double) atomic_int locked;
  hit hits[]; /* A heap with the worst at the root. */
} top_k;

static inline double top_k_floor(const top_k *best) { return atomic_load_explicit(&best->floor, memory_order_relaxed); }

/* Keeps the hit if it is among the K best. Of equal scores the lower id wins, whatever the order of arrival. */
void top_k_offer(top_k *best, hit offered);

/* For a score that K rows are known to reach. They must still be offered. */
void top_k_raise_floor(top_k *best, double score);

#endif
