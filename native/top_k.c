#include "top_k.h"

#include <sched.h>
#include <stdbool.h>

static bool is_worse(hit a, hit b) { return a.score < b.score || (a.score == b.score && a.id > b.id); }

static void push(hit *heap, size_t count, hit added) {
  size_t at = count;
  while (at > 0 && is_worse(added, heap[(at - 1) / 2])) {
    heap[at] = heap[(at - 1) / 2];
    at = (at - 1) / 2;
  }
  heap[at] = added;
}

static void replace_worst(hit *heap, size_t count, hit added) {
  size_t at = 0;
  for (size_t child = 1; child < count; child = 2 * at + 1) {
    if (child + 1 < count && is_worse(heap[child + 1], heap[child])) child++;
    if (!is_worse(heap[child], added)) break;
    heap[at] = heap[child];
    at = child;
  }
  heap[at] = added;
}

/* Stopping a worker does not interrupt native code, so the holder always lets go. */
static void lock(top_k *best) {
  while (atomic_exchange_explicit(&best->locked, 1, memory_order_acquire)) sched_yield();
}

static void unlock(top_k *best) { atomic_store_explicit(&best->locked, 0, memory_order_release); }

static void raise_locked_floor(top_k *best, double score) {
  if (score > top_k_floor(best)) atomic_store_explicit(&best->floor, score, memory_order_relaxed);
}

void top_k_offer(top_k *best, hit offered) {
  lock(best);
  if (best->count < best->k) {
    push(best->hits, (size_t)best->count, offered);
    best->count++;
  } else if (is_worse(best->hits[0], offered)) {
    replace_worst(best->hits, (size_t)best->count, offered);
  }
  if (best->count == best->k) raise_locked_floor(best, best->hits[0].score);
  unlock(best);
}

void top_k_raise_floor(top_k *best, double score) {
  lock(best);
  raise_locked_floor(best, score);
  unlock(best);
}
