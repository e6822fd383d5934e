/* Int8 copies of unit vectors. Each segment keeps its length, so a copy is a unit vector too, a small angle away. */
#ifndef VETOCACHE_QUANTISE_H
#define VETOCACHE_QUANTISE_H

#include "kernel.h"

/* Fills one lane of the block, its angle included. */
void quantise_row(const kernel *reader, const float *row, size_t stride, code_block block, size_t lane);

/* Writes every `spacing`-th of the segments, and returns the angle between the query and its copy. */
float quantise_query(const kernel *reader, const float *query, size_t stride, query_segment *segments, size_t spacing);

#endif
