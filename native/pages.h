/* Memory by the page. */
#ifndef VETOCACHE_PAGES_H
#define VETOCACHE_PAGES_H

#include <stddef.h>

/* Room for a job's working. `malloc` would keep it afterwards, in every thread that ever ran one. NULL on failure. */
void *map_scratch(size_t bytes);
void unmap_scratch(void *scratch, size_t bytes);

/* A scan crosses thousands of small pages. The start is left out, so that a small index stays small. */
void prefer_huge_pages(void *memory, size_t bytes);

/* Gives the whole pages of the memory back to the system. It may be written again. */
void discard_pages(void *memory, size_t bytes);

#endif
