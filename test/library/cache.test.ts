import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { packagePath } from '../../src/core/package-path.js';
import { createCache } from '../../src/index.js';
import { temporaryFolder } from '../support/proxy.js';
import { latch } from '../support/upstream.js';

const QUESTION = 'How do I enable two-factor authentication?';
const REWORDED = 'how do I enable two-factor authentication, please';
const NEAR_MISS = 'How do I disable two-factor authentication?';
const request = (prompt = QUESTION, fields = {}) => ({ principal: 'acme', prompt, context: { model: 'm' }, ...fields });

async function openCache(options = {}) {
  const notices = [];
  const cache = await createCache({ embedder: 'hashed', onNotice: (notice) => notices.push(notice), ...options });
  onTestFinished(() => cache.close());
  return Object.assign(cache, { notices });
}

describe('misuse', () => {
  it.each([
    [{ profil: 'strict' }, 'profil'],
    [{ profile: 'loose' }, 'profile'],
    [{ ttl: -1 }, 'ttl'],
    [{ embedder: 'word2vec' }, 'embedder'],
    [{ embedder: 'local:/no/such/folder' }, 'no embedding model'],
    [{ variables: { date: '(' } }, 'variables.date'],
  ])('refuses the options %j', async (options, named) => {
    await expect(openCache(options)).rejects.toMatchObject({
      code: 'INVALID_OPTIONS',
      message: expect.stringContaining(named),
    });
  });

  it.each([
    [{ principal: '' }, 'INVALID_REQUEST'],
    [{ prompt: 42 }, 'INVALID_REQUEST'],
    [{ contxt: {} }, 'INVALID_REQUEST'],
    [{ context: { users: new Set(['ann']) } }, 'INVALID_REQUEST'],
    [{ context: { user: new (class User {})() } }, 'INVALID_REQUEST'],
    [{ vector: [1, 2] }, 'DIMENSION_MISMATCH'],
  ])('refuses a request with %o, before calling the model', async (fields, code) => {
    const produce = vi.fn();
    await expect((await openCache()).wrap(request(QUESTION, fields), produce)).rejects.toMatchObject({ code });
    expect(produce).not.toHaveBeenCalled();
  });

  it('refuses an empty filter, and any call once closed', async () => {
    const cache = await openCache();
    await expect(cache.invalidate({})).rejects.toMatchObject({ code: 'INVALID_REQUEST' });
    await expect(cache.invalidate({ tag: undefined })).rejects.toMatchObject({ code: 'INVALID_REQUEST' });
    await cache.close();
    await expect(cache.lookup(request())).rejects.toMatchObject({ code: 'CLOSED' });
  });
});

describe('wrap', () => {
  it('goes miss, exact hit, paraphrase hit, refused near miss', async () => {
    const cache = await openCache();
    const results = [];
    for (const prompt of [QUESTION, QUESTION, REWORDED, NEAR_MISS])
      results.push(await cache.wrap(request(prompt), () => ({ prompt })));
    expect(results).toMatchObject([
      { status: 'MISS', reason: 'cold', value: { prompt: QUESTION } },
      { status: 'HIT', reason: 'exact', value: { prompt: QUESTION }, similarity: 1 },
      { status: 'HIT', reason: 'semantic', value: { prompt: QUESTION } },
      { status: 'MISS', reason: 'veto:polarity', value: { prompt: NEAR_MISS } },
    ]);
    expect(cache.stats()).toMatchObject({ entries: 2, upstreamCalls: 2, requests: { HIT: 2, MISS: 2 } });
  });

  it('makes one call for simultaneous requests, and gives each its own copy', async () => {
    const cache = await openCache();
    const produce = vi.fn(async () => ['a']);
    const results = await Promise.all(Array.from({ length: 50 }, () => cache.wrap(request(), produce)));
    results[0].value.push('changed');
    expect(produce).toHaveBeenCalledTimes(1);
    expect(results[1]).toMatchObject({ status: 'COALESCED', value: ['a'] });
    expect((await cache.lookup(request())).value).toEqual(['a']);
  });

  it('shares a failure with those who waited, and does not keep it', async () => {
    const cache = await openCache();
    const fail = () => cache.wrap(request(), () => Promise.reject(new Error('503')));
    expect((await Promise.allSettled([fail(), fail()])).map(({ reason }) => reason.message)).toEqual(['503', '503']);
    expect(await cache.wrap(request(), () => 'fine')).toMatchObject({ status: 'MISS', value: 'fine' });
  });

  it.each([null, false, 0])('stores the value %j', async (value) => {
    const cache = await openCache();
    await cache.wrap(request(), () => value);
    expect(await cache.lookup(request())).toMatchObject({ status: 'HIT', value });
  });

  it('returns, but does not store, a value that is not JSON or that shouldStore declines', async () => {
    const cache = await openCache();
    const map = new Map([[1, 2]]);
    expect((await cache.wrap(request(), () => map)).value).toBe(map);
    await cache.wrap(request(QUESTION, { shouldStore: (value) => value !== 'sorry' }), () => 'sorry');
    expect(cache.stats().entries).toBe(0);
    expect(cache.notices.join()).toContain('a Map is not JSON');
  });

  it.each([new Date(0), Buffer.from('a'), new (class Reply {})()])(
    'does not store %o, which would come back changed',
    async (held) => {
      const cache = await openCache();
      expect((await cache.wrap(request(), () => ({ held }))).value.held).toBe(held);
      expect(cache.stats().entries).toBe(0);
    },
  );

  it('does not share a call from before an invalidation', async () => {
    const cache = await openCache({ store: join(temporaryFolder(), 'cache.db') });
    const [started, slow] = [latch(), latch()];
    const old = cache.wrap(request(), () =>
      Promise.resolve(started.open())
        .then(() => slow.promise)
        .then(() => 'old'),
    );
    await started.promise;
    await cache.invalidate({ all: true });
    expect((await cache.wrap(request(), () => 'new')).value).toBe('new');
    slow.open();
    await old;
    expect((await cache.lookup(request())).value).toBe('new');
  });

  it('takes ready-made vectors, and still gates what they nominate', async () => {
    const cache = await openCache({ embedder: { id: 'mine', dimensions: 2 } });
    await cache.set(request(QUESTION, { vector: [1, 0] }), 'steps');
    const reasonFor = async (prompt, vector) => (await cache.lookup(request(prompt, { vector }))).reason;
    expect(await reasonFor(REWORDED, Float32Array.of(2, 0.1))).toBe('semantic');
    expect(await reasonFor(REWORDED, [0, 1])).toBe('cold');
    expect(await reasonFor(NEAR_MISS, [1, 0])).toBe('veto:polarity');
  });

  it('tries every candidate, not only the nearest', async () => {
    const cache = await openCache({ embedder: { id: 'mine', dimensions: 2 } });
    await cache.set(request(NEAR_MISS, { vector: [1, 0] }), 'off');
    await cache.set(request(QUESTION, { vector: [1, 0.5] }), 'on');
    expect((await cache.lookup(request(REWORDED, { vector: [1, 0] }))).value).toBe('on');
  });

  it('keeps entries over a restart without embedding them again', async () => {
    const embed = vi.fn((texts) => texts.map(() => [1, 1]));
    const options = { store: join(temporaryFolder(), 'cache.db'), embedder: { id: 'mine', dimensions: 2, embed } };
    const first = await openCache(options);
    await first.wrap(request(), () => 'steps');
    await first.close();
    expect((await (await openCache(options)).lookup(request(REWORDED))).value).toBe('steps');
    expect(embed.mock.calls.flatMap(([texts]) => texts)).toEqual([QUESTION, REWORDED]);
  });

  it("leaves nothing of a deleted principal's text in the file", async () => {
    const store = join(temporaryFolder(), 'cache.db');
    const cache = await openCache({ store });
    await cache.set(request(), 'steps');
    await cache.set(request(NEAR_MISS, { principal: 'other' }), 'steps');
    await cache.invalidate({ principal: 'acme' });
    await cache.close();
    const file = readFileSync(store, 'latin1');
    expect([file.includes(QUESTION), file.includes(NEAR_MISS)]).toEqual([false, true]);
  });

  it('does not store an answer that was invalidated while it was being made', async () => {
    const cache = await openCache();
    await cache.wrap(request(QUESTION, { tags: ['docs'] }), async () => {
      await cache.invalidate({ tag: 'docs' });
      return 'from the old docs';
    });
    expect((await cache.lookup(request())).status).toBe('MISS');
  });
});

describe('wrapStream', () => {
  const collect = async ({ stream }) => {
    const chunks = [];
    for await (const chunk of stream) chunks.push(chunk);
    return chunks;
  };
  const source = (between = () => {}) =>
    async function* () {
      yield 'Open ';
      await between();
      yield 'settings.';
    };

  it('passes chunks on as they come, shares them, and replays them', async () => {
    const cache = await openCache();
    const rest = latch();
    const leader = await cache.wrapStream(
      request(),
      source(() => rest.promise),
    );
    expect((await leader.stream[Symbol.asyncIterator]().next()).value).toBe('Open ');
    const follower = await cache.wrapStream(request(), source());
    rest.open();

    expect([follower.status, await collect(follower)]).toEqual(['COALESCED', ['Open ', 'settings.']]);
    const hit = await cache.wrapStream(request(REWORDED), source());
    expect([hit.status, await collect(hit)]).toEqual(['HIT', ['Open ', 'settings.']]);
  });

  it('stores nothing of a stream that fails or is abandoned', async () => {
    const cache = await openCache();
    await expect(
      collect(
        await cache.wrapStream(
          request(),
          source(() => Promise.reject(new Error('cut'))),
        ),
      ),
    ).rejects.toThrow('cut');
    const rest = latch();
    for await (const _ of (
      await cache.wrapStream(
        request(),
        source(() => rest.promise),
      )
    ).stream)
      break;
    rest.open();
    expect((await cache.wrapStream(request(), source())).status).toBe('MISS');
  });
});

it('explains a pair', async () => {
  const explanation = await (await openCache()).explain(QUESTION, NEAR_MISS);
  expect(explanation).toMatchObject({ serve: false, reason: 'veto:polarity' });
  expect(explanation.differences).toMatchObject([{ a: { text: 'enable' }, b: { text: 'disable' }, harmless: false }]);
});

it('loads no Fastify, and lets a program end without close()', () => {
  const program = `
    import { createRequire } from 'node:module';
    import { createCache } from 'vetocache';
    const cache = await createCache({ threads: 1 });
    await cache.set({ principal: 'acme', prompt: ${JSON.stringify(QUESTION)} }, 'steps');
    const loaded = Object.keys(createRequire(import.meta.url).cache).filter((path) => path.includes('fastify'));
    console.log(JSON.stringify([cache.stats().entries, loaded]));`;
  const output = execFileSync(process.execPath, ['--input-type=module', '-e', program], {
    cwd: packagePath(),
    timeout: 100_000,
  });
  expect(JSON.parse(output.toString())).toEqual([1, []]);
});
