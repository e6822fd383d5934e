#define _DEFAULT_SOURCE
#include "scan.h"

#include <math.h>
#include <sched.h>
#include <time.h>

#include "cores.h"

/* With every core scanning, the event loop would otherwise wait for the scheduler's next tick: often 4 ms. */
#define YIELD_EVERY_MS 0.5
/* Sooner at first, in case another worker has been woken on the same core. */
#define FIRST_YIELD_MS 0.1

static _Thread_local double yield_at_ms;

/* These go first: they raise the floors for the least reading. */
static bool scan_rotated(const pass *work) {
  for (const block_list *list = work->rotated; list < work->rotated + work->basis_count; list++) {
    if (prepare_queries(work, list) && !scan_blocks(work, list)) return false;
  }
  return true;
}

bool scan(const pass *work) {
  yield_at_ms = clock_ms() + FIRST_YIELD_MS;
  /* Only the pool's own threads are moved. */
  if (work->stop_at_ms > 0) {
    hold_core();
  } else {
    hold_vacant_core();
  }
  bool scanned = scan_rotated(work) && scan_rows(work) && scan_blocks(work, &work->plain);
  release_core();
  return scanned;
}

double clock_ms(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec * 1e3 + (double)now.tv_nsec * 1e-6;
}

bool time_is_up(const pass *work) { return work->stop_at_ms > 0 && clock_ms() >= work->stop_at_ms; }

bool claim(const pass *work, _Atomic int32_t *counter, size_t size, size_t total, size_t *from, size_t *to) {
  if (time_is_up(work)) return false;
  if (work->stop_at_ms == 0 && clock_ms() >= yield_at_ms) {
    sched_yield();
    hold_vacant_core();
    yield_at_ms = clock_ms() + YIELD_EVERY_MS;
  }
  *from = (size_t)(uint32_t)atomic_fetch_add(counter, 1) * size;
  *to = smaller(*from + size, total);
  return *from < total;
}

static bool list_claimed(const block_list *list) {
  return (size_t)atomic_load(list->claimed) * CLAIMED_BLOCKS >= list->count;
}

bool all_claimed(const pass *work) {
  for (size_t i = 0; i < work->basis_count; i++) {
    if (!list_claimed(&work->rotated[i])) return false;
  }
  return list_claimed(&work->plain) && (size_t)atomic_load(work->claimed_rows) * CLAIMED_ROWS >= work->loose_count;
}

float score_of(const pass *work, size_t query, int32_t slot) {
  const index_memory *memory = &work->memory;
  if (!arena_holds(&memory->rows, slot)) return -INFINITY;
  const float *row = arena_item(&memory->rows, slot);
  float score = memory->kernel->dot(work->queries + query * memory->stride, row, memory->stride);
  /* Rounding can carry a cosine just past its range. */
  return score > 1 ? 1 : score < -1 ? -1 : score;
}

void score_row(const pass *work, size_t query, int32_t slot) {
  float score = score_of(work, query, slot);
  top_k *best = work->best[query];
  if (score >= -1 && score >= top_k_floor(best)) top_k_offer(best, (hit){row_id(&work->memory.rows, slot), score});
}
