/*
 * Linux may wake two workers on one core, and leave another idle for many milliseconds before it parts them. That
 * doubles the time of a pass, often enough to set the 99th percentile.
 */
#define _GNU_SOURCE
#include "cores.h"

#ifdef __linux__
#include <sched.h>

static _Atomic int scans_on[CPU_SETSIZE];
static _Thread_local int held = -1;

void release_core(void) {
  if (held >= 0) scans_on[held]--;
  held = -1;
}

void hold_core(void) {
  int core = sched_getcpu();
  if (core == held) return;
  release_core();
  if (core >= 0 && core < CPU_SETSIZE) scans_on[held = core]++;
}

void hold_vacant_core(void) {
  hold_core();
  cpu_set_t allowed, vacant;
  if (held < 0 || scans_on[held] < 2 || sched_getaffinity(0, sizeof allowed, &allowed) != 0) return;
  CPU_ZERO(&vacant);
  for (int core = 0; core < CPU_SETSIZE; core++) {
    if (CPU_ISSET(core, &allowed) && scans_on[core] == 0) CPU_SET(core, &vacant);
  }
  if (CPU_COUNT(&vacant) == 0) return;
  /* First, so that the other thread sees no cause to move as well. */
  release_core();
  /* The narrow set moves the thread at once; it is not left pinned. */
  if (sched_setaffinity(0, sizeof vacant, &vacant) == 0) sched_setaffinity(0, sizeof allowed, &allowed);
  hold_core();
}

#else
void release_core(void) {}
void hold_core(void) {}
void hold_vacant_core(void) {}
#endif
