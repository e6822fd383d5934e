import { describe, expect, it } from 'vitest';
import { ThreadBudget } from '../../src/core/thread-budget.js';
import { latch } from '../support/upstream.js';

const settled = () => new Promise(setImmediate);

describe('ThreadBudget', () => {
  it('gives what is free, and serves claims in order', async () => {
    const budget = new ThreadBudget(4);
    const granted = {};
    const claim = (name, least, most) => {
      const { promise, open } = latch();
      void budget.run(least, most, (threads) => {
        granted[name] = threads;
        return promise;
      });
      return open;
    };
    const endFirst = claim('first', 3, 3);
    const endSecond = claim('second', 1, 4);
    claim('wide', 2, 2);
    claim('narrow', 1, 4);
    endSecond();
    await settled();
    expect(granted).toEqual({ first: 3, second: 1 });
    endFirst();
    await settled();
    expect(granted).toEqual({ first: 3, second: 1, wide: 2, narrow: 2 });
  });

  it('takes back the threads of work that fails', async () => {
    const budget = new ThreadBudget(2);
    await expect(budget.run(2, 2, () => Promise.reject(new Error('broken')))).rejects.toThrow('broken');
    expect(await budget.run(1, 8, async (threads) => threads)).toBe(2);
  });
});
