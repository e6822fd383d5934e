/* Puts similar rows side by side. A block is read until its last row drops out, so its rows should drop together. */
#ifndef VETOCACHE_GROUPING_H
#define VETOCACHE_GROUPING_H

#include "kernel.h"

typedef struct {
  float head[SEGMENT_DIMS]; /* Its first segment, rotated. */
  int32_t slot;
} sketched_row;

void group_similar(const kernel *arithmetic, sketched_row *rows, size_t count);

#endif
