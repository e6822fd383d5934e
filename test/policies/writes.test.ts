import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { onEach, pgvector, postgres, redis } from '../stores/support/servers.js';
import { temporaryFolder } from '../support/proxy.js';
import { latch } from '../support/upstream.js';
import { agentOn, LOOK, reading, writing } from './clerk.js';
import { testCache } from './support.js';

/** What writes do, between two agents on one store. In memory they share a cache; elsewhere each has its own. */
function writes(freshStore) {
  async function pair(options) {
    const store = await freshStore();
    const world = { records: { 1: 'old' }, locked: false };
    const first = await testCache({ store });
    const second = store === 'memory' ? first : await testCache({ store });
    return [agentOn(first, { world, ...options }), agentOn(second, { world, ...options })];
  }

  it('void older runs at once, even when their own run fails', async () => {
    const [reader, writer] = await pair();
    await reader.ask(LOOK, reading(1));
    await reader.ask(LOOK, reading(1), { namespace: 'other' });
    expect((await writer.ask(LOOK, reading(1))).outcome).toBe('L1');
    const failing = (tools) => tools.save({ id: 1, value: 'new' }).then(() => Promise.reject(new Error('later')));
    await expect(writer.ask('Rename', failing)).rejects.toThrow('later');
    expect(await reader.ask(LOOK, reading(1))).toMatchObject({ outcome: 'miss', output: 'new' });
    expect((await reader.ask(LOOK, reading(1))).outcome).toBe('L1');
    expect((await reader.ask(LOOK, reading(1), { namespace: 'other' })).outcome).toBe('L1');
  });

  it.each([
    [1, 'miss'],
    [2, 'L1'],
  ])('to record %i during a run that reads record 1 make its repeat a %s', async (id, outcome) => {
    const [reader, writer] = await pair({ narrow: true });
    const [read, held] = [latch(), latch()];
    const slow = reader.ask(LOOK, async (tools) => {
      const value = await tools.read({ id: 1 });
      read.open();
      await held.promise;
      return value;
    });
    await read.promise;
    await writer.ask('Rename', writing('save', id, 'new'));
    held.open();
    await slow;
    expect((await reader.ask(LOOK, reading(1))).outcome).toBe(outcome);
  });

  it('void an older write, so that on, off, on ends on', async () => {
    const [a, b] = await pair();
    await a.ask('Enable it', writing('save', 1, 'on'));
    await b.ask('Disable it', writing('save', 1, 'off'));
    await a.ask('Enable it', writing('save', 1, 'on'));
    expect(a.world.records[1]).toBe('on');
  });
}

describe('memory', () => writes(() => 'memory'));
describe('SQLite', () => writes(() => join(temporaryFolder(), 'cache.db')));
onEach([redis, postgres, pgvector], (server) => writes(() => server().fresh()));
