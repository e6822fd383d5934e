/* N-API. It checks every type, length and slot itself: memory safety does not rest on the JavaScript around it. */
#define _DEFAULT_SOURCE
#include <node_api.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "quantise.h"
#include "scan.h"

enum { HUGE_PAGE = 2 << 20, MAX_DIMENSIONS = 65536 };

/* Throws, and returns false so that callers can chain their checks. */
static bool refuse(napi_env env, const char *name) {
  char message[96];
  snprintf(message, sizeof message, "the search addon was given a bad '%s'", name);
  napi_throw_type_error(env, NULL, message);
  return false;
}

static napi_value property(napi_env env, napi_value object, const char *name) {
  napi_value value = NULL;
  napi_get_named_property(env, object, name, &value);
  return value;
}

static bool read_count(napi_env env, napi_value object, const char *name, uint32_t most, size_t *count) {
  uint32_t value;
  if (napi_get_value_uint32(env, property(env, object, name), &value) != napi_ok) return refuse(env, name);
  *count = value;
  return (value >= 1 && value <= most) || refuse(env, name);
}

typedef struct {
  void *data;
  size_t length;
} view;

static bool as_view(napi_env env, napi_value value, napi_typedarray_type expected, view *result) {
  napi_typedarray_type type;
  return napi_get_typedarray_info(env, value, &type, &result->length, &result->data, NULL, NULL) == napi_ok &&
         type == expected;
}

static bool read_view(napi_env env, napi_value object, const char *name, napi_typedarray_type type, view *result) {
  return as_view(env, property(env, object, name), type, result) || refuse(env, name);
}

/* The caller frees `items->slabs`, whatever the outcome. */
static bool read_arena(napi_env env, napi_value memory, const char *name, size_t trailer_bytes, arena *items) {
  napi_value source = property(env, memory, name), slabs = property(env, source, "slabs");
  uint32_t count;
  if (napi_get_array_length(env, slabs, &count) != napi_ok) return refuse(env, name);
  if (!read_count(env, source, "slabItems", INT32_MAX, &items->slab_items)) return false;
  items->slab_count = count;
  items->slabs = calloc((size_t)count + 1, sizeof *items->slabs);
  if (!items->slabs) return refuse(env, name);
  for (uint32_t i = 0; i < count; i++) {
    napi_value element;
    view slab;
    if (napi_get_element(env, slabs, i, &element) != napi_ok || !as_view(env, element, napi_float32_array, &slab) ||
        slab.length * sizeof(float) / (items->item_bytes + trailer_bytes) < items->slab_items ||
        (uintptr_t)slab.data % sizeof(double) != 0) {
      return refuse(env, name);
    }
    items->slabs[i] = slab.data;
  }
  return true;
}

static bool read_kernel(napi_env env, napi_value memory, pass *work) {
  char name[16] = "";
  napi_get_value_string_utf8(env, property(env, memory, "kernel"), name, sizeof name, NULL);
  const kernel *kernels[MAX_KERNELS];
  for (size_t i = supported_kernels(kernels); i-- > 0;) {
    if (strcmp(kernels[i]->name, name) == 0) work->kernel = kernels[i];
  }
  return work->kernel || refuse(env, "kernel");
}

static bool read_memory(napi_env env, napi_value memory, pass *work) {
  size_t dimensions;
  if (!read_count(env, memory, "dimensions", MAX_DIMENSIONS, &dimensions)) return false;
  work->stride = row_stride(dimensions);
  work->rows.item_bytes = work->stride * sizeof(float);
  work->shelves.item_bytes = shelf_bytes(work->stride);
  return read_kernel(env, memory, work) && read_arena(env, memory, "rows", sizeof(double), &work->rows) &&
         read_arena(env, memory, "shelves", 0, &work->shelves);
}

static void release_memory(pass *work) {
  free(work->rows.slabs);
  free(work->shelves.slabs);
}

static bool read_snapshot(napi_env env, napi_value request, pass *work) {
  view loose, listed, claimed;
  if (!read_view(env, request, "looseRows", napi_int32_array, &loose) ||
      !read_view(env, request, "listedBlocks", napi_int32_array, &listed) ||
      !read_view(env, request, "claimed", napi_int32_array, &claimed)) {
    return false;
  }
  work->loose_rows = loose.data;
  work->loose_count = loose.length;
  work->listed_blocks = listed.data;
  work->listed_count = listed.length / 2;
  work->claimed = claimed.data;
  for (size_t i = 0; i < work->loose_count; i++) {
    if (!arena_holds(&work->rows, work->loose_rows[i])) return refuse(env, "looseRows");
  }
  for (size_t i = 0; i < work->listed_count; i++) {
    if (!holds_block(&work->shelves, work->listed_blocks[i].slot)) return refuse(env, "listedBlocks");
  }
  return claimed.length == 2 || refuse(env, "claimed");
}

static bool is_whole(double count) { return count == (double)(size_t)count; }

static bool read_queries(napi_env env, napi_value request, pass *work) {
  view queries, results;
  if (!read_view(env, request, "queries", napi_float32_array, &queries) ||
      !read_view(env, request, "results", napi_float64_array, &results)) {
    return false;
  }
  work->queries = queries.data;
  work->query_count = queries.length / work->stride;
  if (work->query_count < 1 || work->query_count > MAX_BATCH || queries.length % work->stride != 0) {
    return refuse(env, "queries");
  }

  size_t offset = 0, total = results.length * sizeof(double);
  for (size_t query = 0; query < work->query_count; query++) {
    if (total - offset < sizeof(top_k)) return refuse(env, "results");
    top_k *best = (top_k *)((char *)results.data + offset);
    double room = (double)((total - offset - sizeof(top_k)) / sizeof(hit));
    bool fits = best->k >= 1 && best->k <= room && best->count >= 0 && best->count <= best->k;
    if (!fits || !is_whole(best->k) || !is_whole(best->count)) return refuse(env, "results");
    work->best[query] = best;
    offset += sizeof(top_k) + (size_t)best->k * sizeof(hit);
  }
  return true;
}

static void read_arguments(napi_env env, napi_callback_info info, size_t count, napi_value *arguments) {
  napi_get_cb_info(env, info, &count, arguments, NULL, NULL);
}

/* scan(pass, budgetMs?): returns whether every row has been taken by some thread. */
static napi_value js_scan(napi_env env, napi_callback_info info) {
  napi_value arguments[2], exhausted = NULL;
  read_arguments(env, info, 2, arguments);
  napi_value request = arguments[0];
  pass work = {0};
  double budget_ms;
  if (napi_get_value_double(env, arguments[1], &budget_ms) == napi_ok) work.stop_at_ms = clock_ms() + budget_ms;
  if (read_memory(env, property(env, request, "memory"), &work) && read_snapshot(env, request, &work) &&
      read_queries(env, request, &work)) {
    if (scan(&work)) {
      napi_get_boolean(env, all_claimed(&work), &exhausted);
    } else {
      napi_throw_error(env, NULL, "out of memory");
    }
  }
  release_memory(&work);
  return exhausted;
}

static bool fill_block(const pass *work, int32_t slot) {
  if (!holds_block(&work->shelves, slot)) return false;
  code_block block = block_at(&work->shelves, slot);
  for (size_t lane = 0; lane < BLOCK_ROWS; lane++) {
    if (!arena_holds(&work->rows, block.header->rows[lane])) return false;
    quantise_row(work->kernel, arena_item(&work->rows, block.header->rows[lane]), work->stride, block, lane);
  }
  return true;
}

/* quantise(memory, block): fills a block from the rows that its header names. */
static napi_value js_quantise(napi_env env, napi_callback_info info) {
  napi_value arguments[2];
  read_arguments(env, info, 2, arguments);
  pass work = {0};
  int32_t slot = -1;
  napi_get_value_int32(env, arguments[1], &slot);
  if (read_memory(env, arguments[0], &work) && !fill_block(&work, slot)) refuse(env, "block");
  release_memory(&work);
  return NULL;
}

/* A scan crosses thousands of small pages. The start is left out, so that a small index stays small. */
static void prefer_huge_pages(view bytes) {
#ifdef MADV_HUGEPAGE
  uintptr_t start = (divide_up((uintptr_t)bytes.data, HUGE_PAGE) + 1) * HUGE_PAGE;
  uintptr_t end = ((uintptr_t)bytes.data + bytes.length) / HUGE_PAGE * HUGE_PAGE;
  if (start < end) madvise((void *)start, end - start, MADV_HUGEPAGE);
#else
  (void)bytes;
#endif
}

/* prepare(bytes): readies new memory for scanning, and returns the offset of its first whole cache line. */
static napi_value js_prepare(napi_env env, napi_callback_info info) {
  napi_value argument, offset = NULL;
  read_arguments(env, info, 1, &argument);
  view bytes;
  if (as_view(env, argument, napi_uint8_array, &bytes) || refuse(env, "bytes")) {
    prefer_huge_pages(bytes);
    napi_create_uint32(env, (uint32_t)(-(uintptr_t)bytes.data % CACHE_LINE), &offset);
  }
  return offset;
}

static napi_value kernel_names(napi_env env) {
  const kernel *kernels[MAX_KERNELS];
  size_t count = supported_kernels(kernels);
  napi_value names = NULL;
  napi_create_array(env, &names);
  for (uint32_t i = 0; i < count; i++) {
    napi_value name = NULL;
    napi_create_string_utf8(env, kernels[i]->name, NAPI_AUTO_LENGTH, &name);
    napi_set_element(env, names, i, name);
  }
  return names;
}

/* No state outlives a call, so every worker can load the addon. */
NAPI_MODULE_INIT() {
  const napi_property_descriptor properties[] = {
      {.utf8name = "kernels", .value = kernel_names(env), .attributes = napi_enumerable},
      {.utf8name = "prepare", .method = js_prepare, .attributes = napi_enumerable},
      {.utf8name = "quantise", .method = js_quantise, .attributes = napi_enumerable},
      {.utf8name = "scan", .method = js_scan, .attributes = napi_enumerable},
  };
  napi_define_properties(env, exports, sizeof properties / sizeof *properties, properties);
  return exports;
}
