// All times are those of a fake clock.
import { afterEach, beforeEach, describe, expect, it, vi } from 'vitest';
import { BatchQueue } from '../../src/models/batch-queue.js';

const DEADLINE_MS = 2000;

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

const sleep = (milliseconds: number) => new Promise((done) => setTimeout(done, milliseconds));

/** A model whose call takes `fixedMs`, and `eachMs` for every input. A serial one takes its calls one after another. */
function open({ concurrency = 1, fixedMs = 0, eachMs = 0, serial = false }) {
  let freeAt = 0;
  const queue = new BatchQueue<number, number>({
    concurrency,
    deadlineMs: DEADLINE_MS,
    sizeOf: () => 1 / 32,
    async run(inputs) {
      freeAt = Math.max(serial ? freeAt : 0, performance.now()) + eachMs * inputs.length;
      await sleep(freeAt - performance.now() + fixedMs);
      return inputs.map((input) => -input);
    },
  });
  let count = 0;
  async function ask(tenant: string) {
    const [input, start] = [++count, performance.now()];
    const result = await queue.submit(input, tenant);
    if (typeof result === 'number') expect(result).toBe(-input);
    return { answered: typeof result === 'number', waitedMs: performance.now() - start };
  }
  /** Ten seconds in which one tenant asks at the given rate, and another ten times a second. */
  async function load(perSecond: number) {
    const [busy, quiet] = [[], []] as ReturnType<typeof ask>[][];
    for (let tick = 0; tick < 500; tick++) {
      for (let n = 0; n < perSecond / 50; n++) busy.push(ask('busy'));
      if (tick % 5 === 0) quiet.push(ask('quiet'));
      await vi.advanceTimersByTimeAsync(20);
    }
    const { overloaded } = queue;
    await vi.advanceTimersByTimeAsync(DEADLINE_MS + 10);
    return { busy: await Promise.all(busy), quiet: await Promise.all(quiet), overloaded };
  }
  return { queue, ask, load };
}

const longest = (results: { waitedMs: number }[]) => Math.max(...results.map(({ waitedMs }) => waitedMs));

describe.each([
  ['a local model', { concurrency: 1, eachMs: 10 }, 100],
  ['a server that takes one call at a time', { concurrency: 8, fixedMs: 5, eachMs: 10, serial: true }, 100],
  ['a distant provider', { concurrency: 8, fixedMs: 200, eachMs: 5 }, 700],
])('%s', (_, model, capacity) => {
  it('answers everybody at half its capacity', async () => {
    const { busy, quiet, overloaded } = await open(model).load(capacity / 2);
    expect([[...busy, ...quiet].every(({ answered }) => answered), overloaded]).toEqual([true, false]);
  });

  it('at four times its capacity stays busy, refuses at once, and answers a quiet tenant', async () => {
    const { busy, quiet, overloaded } = await open(model).load(4 * capacity);
    expect([overloaded, quiet.every(({ answered }) => answered)]).toEqual([true, true]);
    expect(busy.filter(({ answered }) => answered).length).toBeGreaterThan(8 * capacity);
    expect(longest(busy)).toBeLessThanOrEqual(DEADLINE_MS + 1);
    const settled = busy.slice(busy.length / 2);
    expect(longest(settled.filter(({ answered }) => !answered))).toBe(0);
    expect(longest([...settled, ...quiet.slice(quiet.length / 2)])).toBeLessThan(DEADLINE_MS * 0.6);
  });
});

it('answers all of a burst that fits the deadline', async () => {
  const { ask } = open({ eachMs: 2 });
  const burst = Promise.all(Array.from({ length: 500 }, () => ask('acme')));
  await vi.advanceTimersByTimeAsync(DEADLINE_MS);
  expect((await burst).every(({ answered }) => answered)).toBe(true);
});

it('gives waiting and running one deadline', async () => {
  const { queue } = open({ fixedMs: 60_000 });
  const results = Promise.all(Array.from({ length: 40 }, (_, n) => queue.submit(n, 'acme')));
  await vi.advanceTimersByTimeAsync(DEADLINE_MS + 10);
  expect(new Set(await results)).toEqual(new Set(['unavailable']));
});
