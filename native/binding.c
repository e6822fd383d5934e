/* N-API. It checks its input itself: memory safety does not rest on the JavaScript around it. */
#include "arguments.h"
#include "background.h"
#include "pages.h"
#include "quantise.h"
#include "scan.h"

/* Raised with every change to what crosses this boundary. src/search/addon.ts holds the same number. */
enum { INTERFACE_VERSION = 2 };

static bool read_blocks(napi_env env, napi_value object, const pass *work, block_list *list) {
  view listed;
  if (!read_view(env, object, "listedBlocks", napi_int32_array, &listed)) return false;
  list->blocks = listed.data;
  list->count = listed.length / 2;
  for (size_t i = 0; i < list->count; i++) {
    if (!holds_block(&work->memory.shelves, list->blocks[i].slot)) return refuse(env, "listedBlocks");
  }
  return true;
}

static bool read_unrotated(napi_env env, napi_value request, pass *work) {
  view loose, claimed;
  if (!read_rows(env, request, "looseRows", &work->memory, &loose) || !read_blocks(env, request, work, &work->plain) ||
      !read_view(env, request, "claimed", napi_int32_array, &claimed)) {
    return false;
  }
  if (claimed.length * sizeof(int32_t) != sizeof(claim_counters)) return refuse(env, "claimed");
  claim_counters *counters = claimed.data;
  work->loose_rows = loose.data;
  work->loose_count = loose.length;
  work->claimed_rows = &counters->rows;
  work->plain.claimed = &counters->blocks;
  work->plain.queries = work->queries;
  return true;
}

static bool read_rotated_list(napi_env env, napi_value source, const pass *work, block_list *list) {
  view queries, progress;
  if (!read_blocks(env, source, work, list) || !read_basis(env, source, work->memory.stride, &list->axes) ||
      !read_view(env, source, "queries", napi_float32_array, &queries) ||
      !read_view(env, source, "progress", napi_int32_array, &progress)) {
    return false;
  }
  if (queries.length != work->query_count * work->memory.stride) return refuse(env, "queries");
  if (progress.length * sizeof(int32_t) != sizeof(rotation_progress)) return refuse(env, "progress");
  list->queries = queries.data;
  list->progress = progress.data;
  list->claimed = &list->progress->claimed_blocks;
  return true;
}

static bool read_rotated(napi_env env, napi_value request, pass *work) {
  napi_value lists = property(env, request, "rotated");
  uint32_t count = 0;
  napi_get_array_length(env, lists, &count);
  if (count > MAX_BASES) return refuse(env, "rotated");
  for (uint32_t i = 0; i < count; i++) {
    napi_value source = NULL;
    napi_get_element(env, lists, i, &source);
    if (!read_rotated_list(env, source, work, &work->rotated[work->basis_count++])) return false;
  }
  return true;
}

static bool is_whole(double count) { return count == (double)(size_t)count; }

static bool read_queries(napi_env env, napi_value request, pass *work) {
  view queries, results;
  if (!read_view(env, request, "queries", napi_float32_array, &queries) ||
      !read_view(env, request, "results", napi_float64_array, &results)) {
    return false;
  }
  work->queries = queries.data;
  work->query_count = queries.length / work->memory.stride;
  if (work->query_count < 1 || work->query_count > MAX_BATCH || queries.length % work->memory.stride != 0) {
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

/* scan(pass, budgetMs?): returns whether every row has been taken by some thread. */
static napi_value js_scan(napi_env env, napi_callback_info info) {
  napi_value arguments[2], exhausted = NULL;
  read_arguments(env, info, 2, arguments);
  napi_value request = arguments[0];
  pass work = {0};
  double budget_ms;
  if (napi_get_value_double(env, arguments[1], &budget_ms) == napi_ok) work.stop_at_ms = clock_ms() + budget_ms;
  if (read_memory(env, property(env, request, "memory"), &work.memory) && read_queries(env, request, &work) &&
      read_unrotated(env, request, &work) && read_rotated(env, request, &work)) {
    if (scan(&work)) {
      napi_get_boolean(env, all_claimed(&work), &exhausted);
    } else {
      napi_throw_error(env, NULL, "out of memory");
    }
  }
  release_memory(&work.memory);
  return exhausted;
}

static bool fill_block(const index_memory *memory, int32_t slot) {
  if (!holds_block(&memory->shelves, slot)) return false;
  code_block block = block_at(&memory->shelves, slot);
  for (size_t lane = 0; lane < BLOCK_ROWS; lane++) {
    if (!arena_holds(&memory->rows, block.header->rows[lane])) return false;
    quantise_row(memory->kernel, arena_item(&memory->rows, block.header->rows[lane]), memory->stride, block, lane);
  }
  return true;
}

/* quantise(memory, block): fills a block from the rows that its header names. */
static napi_value js_quantise(napi_env env, napi_callback_info info) {
  napi_value arguments[2];
  read_arguments(env, info, 2, arguments);
  index_memory memory = {0};
  int32_t slot = -1;
  napi_get_value_int32(env, arguments[1], &slot);
  if (read_memory(env, arguments[0], &memory) && !fill_block(&memory, slot)) refuse(env, "block");
  release_memory(&memory);
  return NULL;
}

/* prepare(bytes): readies new memory for scanning, and returns the offset of its first whole cache line. */
static napi_value js_prepare(napi_env env, napi_callback_info info) {
  napi_value argument, offset = NULL;
  read_arguments(env, info, 1, &argument);
  view bytes;
  if (as_view(env, argument, napi_uint8_array, &bytes) || refuse(env, "bytes")) {
    prefer_huge_pages(bytes.data, bytes.length);
    napi_create_uint32(env, (uint32_t)(-(uintptr_t)bytes.data % CACHE_LINE), &offset);
  }
  return offset;
}

/* discard(bytes): gives their whole pages back to the system. */
static napi_value js_discard(napi_env env, napi_callback_info info) {
  napi_value argument;
  read_arguments(env, info, 1, &argument);
  view bytes;
  if (as_view(env, argument, napi_uint8_array, &bytes) || refuse(env, "bytes")) discard_pages(bytes.data, bytes.length);
  return NULL;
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

/* The addon has no state of its own, so every worker can load it. */
NAPI_MODULE_INIT() {
  napi_value version = NULL;
  napi_create_uint32(env, INTERFACE_VERSION, &version);
  const napi_property_descriptor properties[] = {
      {.utf8name = "version", .value = version, .attributes = napi_enumerable},
      {.utf8name = "kernels", .value = kernel_names(env), .attributes = napi_enumerable},
      {.utf8name = "prepare", .method = js_prepare, .attributes = napi_enumerable},
      {.utf8name = "quantise", .method = js_quantise, .attributes = napi_enumerable},
      {.utf8name = "discard", .method = js_discard, .attributes = napi_enumerable},
      {.utf8name = "fit", .method = js_fit, .attributes = napi_enumerable},
      {.utf8name = "arrange", .method = js_arrange, .attributes = napi_enumerable},
      {.utf8name = "scan", .method = js_scan, .attributes = napi_enumerable},
  };
  napi_define_properties(env, exports, sizeof properties / sizeof *properties, properties);
  return exports;
}
