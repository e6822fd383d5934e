import { setImmediate as nextTurn } from 'node:timers/promises';

/** A batch may hold 2,048 embeddings. Other requests get a turn after each slice of this many. */
export const SLICE_LENGTH = 16;

/** A chunk this long is part of a bulk transfer, and no token of a stream. */
export const BULK_CHUNK_BYTES = 16 * 1024;
const STEPS_PER_TURN = 4;

const waiting: (() => void)[] = [];

async function letThrough(): Promise<void> {
  do {
    await nextTurn();
    for (const go of waiting.splice(0, STEPS_PER_TURN)) go();
  } while (waiting.length > 0);
}

/** All bulk work stands in one line, so that a turn of the event loop stays short however many batches are under way. */
export function bulkTurn(): Promise<void> {
  return new Promise((go) => {
    if (waiting.push(go) === 1) void letThrough();
  });
}

export async function inSlices<Item, Result>(
  items: readonly Item[],
  work: (item: Item, at: number) => Promise<Result>,
): Promise<Result[]> {
  const results: Result[] = [];
  for (let start = 0; start < items.length; start += SLICE_LENGTH) {
    if (start > 0) await bulkTurn();
    const slice = items.slice(start, start + SLICE_LENGTH);
    results.push(...(await Promise.all(slice.map((item, at) => work(item, start + at)))));
  }
  return results;
}
