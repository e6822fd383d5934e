import { afterEach, beforeEach, describe, expect, it, vi } from 'vitest';
import { closedLoop, openLoop } from '../../src/evaluate/load.js';

const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

async function finished(load) {
  load.catch(() => {});
  await vi.runAllTimersAsync();
  return load;
}

beforeEach(() => vi.useFakeTimers());
afterEach(() => vi.useRealTimers());

describe('load drivers', () => {
  it('closed loop: keeps every client busy', async () => {
    const result = await finished(closedLoop({ clients: 4, durationMs: 1000 }, () => sleep(10)));
    expect(result).toEqual({ count: 400, perSecond: 400, p50Ms: 10, p99Ms: 10 });
  });

  it('open loop: keeps arriving while the server falls behind', async () => {
    let queue = Promise.resolve();
    const serve = () => {
      queue = queue.then(() => sleep(20));
      return queue;
    };
    const result = await finished(openLoop({ perSecond: 100, durationMs: 1000 }, serve));
    expect(result).toEqual({ count: 100, perSecond: 50, p50Ms: 510, p99Ms: 1000 });
  });

  it.each([closedLoop, openLoop])('stops at a failure, and rejects with it', async (drive) => {
    const operation = vi.fn((turn) => (turn === 3 ? Promise.reject(new Error('broken')) : sleep(1)));
    const load = drive({ clients: 1, perSecond: 100, durationMs: 1000 }, operation);
    await expect(finished(load)).rejects.toThrow('broken');
    expect(operation.mock.calls.length).toBeLessThan(6);
  });

  it.each([0, 2, 10])('closed loop: takes each of %i turns once', async (count) => {
    const operation = vi.fn(() => sleep(10));
    await finished(closedLoop({ clients: 4, count }, operation));
    expect(operation.mock.calls).toEqual(Array.from({ length: count }, (_, turn) => [turn]));
  });
});
