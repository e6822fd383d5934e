import { setImmediate as nextTurn } from 'node:timers/promises';

/** A batch may hold 2,048 embeddings. Other requests get a turn after each slice of this many. */
export const SLICE_LENGTH = 16;

export async function inSlices<Item, Result>(
  items: readonly Item[],
  work: (item: Item, at: number) => Promise<Result>,
): Promise<Result[]> {
  const results: Result[] = [];
  for (let start = 0; start < items.length; start += SLICE_LENGTH) {
    if (start > 0) await nextTurn();
    const slice = items.slice(start, start + SLICE_LENGTH);
    results.push(...(await Promise.all(slice.map((item, at) => work(item, start + at)))));
  }
  return results;
}
