/* Work that takes too long for the event loop. It runs on one of libuv's threads, and each call returns a promise. */
#ifndef VETOCACHE_BACKGROUND_H
#define VETOCACHE_BACKGROUND_H

#include <node_api.h>

/* fit({ memory, rows, basis }): writes the basis. */
napi_value js_fit(napi_env env, napi_callback_info info);

/* arrange({ memory, rows, basis, blocks }): reorders the first 16 rows for each block, and writes the blocks. */
napi_value js_arrange(napi_env env, napi_callback_info info);

#endif
