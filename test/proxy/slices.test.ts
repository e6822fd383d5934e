import { setImmediate as nextTurn } from 'node:timers/promises';
import { expect, it } from 'vitest';
import { inSlices, SLICE_LENGTH } from '../../src/proxy/slices.js';

it('does a few slices in each turn of the event loop, however many batches wait', async () => {
  const items = Array.from({ length: 5 * SLICE_LENGTH }, (_, at) => at);
  let done = 0;
  const work = async (item) => {
    done++;
    return item;
  };
  const batches = Array.from({ length: 50 }, () => inSlices(items, work));
  let most = 0;
  while (done < 50 * items.length) {
    const before = done;
    await nextTurn();
    most = Math.max(most, done - before);
  }
  expect(most).toBeLessThanOrEqual(8 * SLICE_LENGTH);
  expect(await Promise.all(batches)).toEqual(batches.map(() => items));
});
