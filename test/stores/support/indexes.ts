/** The tests open a database whose name starts like this with `index: 'store'`. */
export const INDEXED = 'indexed';

export const indexOf = (store: string) => (store.includes(`/${INDEXED}`) ? 'store' : 'memory');

/** While `fresh` is set, a test that names no store gets one from it. */
export const defaultStore: { fresh?: () => Promise<string> } = {};

export async function storeOptions(options) {
  const store = options.store ?? (await defaultStore.fresh?.());
  if (!store || indexOf(store) === 'memory') return options;
  return { index: 'store', ...(!options.store && { storeTimeoutMs: 20_000 }), ...options, store };
}
