/* Writes blocks whose rows are rotated, and alike. */
#ifndef VETOCACHE_ARRANGE_H
#define VETOCACHE_ARRANGE_H

#include "basis.h"

/* Reorders the `slots` of 16 rows for each of the blocks, and fills those in that order. False if memory ran out. */
bool arrange(const index_memory *memory, basis axes, int32_t *slots, const int32_t *blocks, size_t block_count);

#endif
