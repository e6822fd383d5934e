#define _DEFAULT_SOURCE
#include "scan.h"

#include <sched.h>
#include <stdlib.h>
#include <time.h>

#include "cores.h"

/* With every core scanning, the event loop would otherwise wait for the scheduler's next tick: often 4 ms. */
#define YIELD_EVERY_MS 0.5
/* Sooner at first, in case another worker has been woken on the same core. */
#define FIRST_YIELD_MS 0.1

static _Thread_local double yield_at_ms;

bool scan(const pass *work) {
  yield_at_ms = clock_ms() + FIRST_YIELD_MS;
  /* Only the pool's own threads are moved. */
  if (work->stop_at_ms > 0) {
    hold_core();
  } else {
    hold_vacant_core();
  }
  bool scanned = scan_rows(work) && scan_blocks(work);
  release_core();
  return scanned;
}

double clock_ms(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec * 1e3 + (double)now.tv_nsec * 1e-6;
}

bool claim(const pass *work, _Atomic int32_t *counter, size_t size, size_t total, size_t *from, size_t *to) {
  if (work->stop_at_ms > 0) {
    if (clock_ms() >= work->stop_at_ms) return false;
  } else if (clock_ms() >= yield_at_ms) {
    sched_yield();
    hold_vacant_core();
    yield_at_ms = clock_ms() + YIELD_EVERY_MS;
  }
  *from = (size_t)(uint32_t)atomic_fetch_add(counter, 1) * size;
  *to = *from + size < total ? *from + size : total;
  return *from < total;
}

bool all_claimed(const pass *work) {
  return (size_t)atomic_load(&work->claimed->rows) * CLAIMED_ROWS >= work->loose_count &&
         (size_t)atomic_load(&work->claimed->blocks) * CLAIMED_BLOCKS >= work->listed_count;
}

void score_row(const pass *work, size_t query, int32_t slot) {
  if (!arena_holds(&work->rows, slot)) return;
  float score = work->kernel->dot(work->queries + query * work->stride, arena_item(&work->rows, slot), work->stride);
  /* Rounding can carry a cosine just past its range. */
  if (score > 1) score = 1;
  if (score < -1) score = -1;
  top_k *best = work->best[query];
  if (score >= top_k_floor(best)) top_k_offer(best, (hit){row_id(&work->rows, slot), score});
}

void *allocate_aligned(size_t bytes) { return aligned_alloc(CACHE_LINE, divide_up(bytes, CACHE_LINE) * CACHE_LINE); }
