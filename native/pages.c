#define _DEFAULT_SOURCE
#include "pages.h"

#include <sys/mman.h>
#include <unistd.h>

#include "layout.h"

enum { HUGE_PAGE = 2 << 20 };

void *map_scratch(size_t bytes) {
  void *scratch = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON, -1, 0);
  return scratch == MAP_FAILED ? NULL : scratch;
}

void unmap_scratch(void *scratch, size_t bytes) { munmap(scratch, bytes); }

static void advise_whole_pages(uintptr_t from, uintptr_t to, size_t page, int advice) {
  uintptr_t start = divide_up(from, page) * page, end = to / page * page;
  if (start < end) madvise((void *)start, end - start, advice);
}

void prefer_huge_pages(void *memory, size_t bytes) {
#ifdef MADV_HUGEPAGE
  advise_whole_pages((uintptr_t)memory + HUGE_PAGE, (uintptr_t)memory + bytes, HUGE_PAGE, MADV_HUGEPAGE);
#else
  (void)memory, (void)bytes;
#endif
}

void discard_pages(void *memory, size_t bytes) {
  advise_whole_pages((uintptr_t)memory, (uintptr_t)memory + bytes, (size_t)sysconf(_SC_PAGESIZE), MADV_DONTNEED);
}
