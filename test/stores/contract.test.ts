import { expect, it } from 'vitest';
import type { Entry, EntryFilter } from '../../src/core/entry.js';
import {
  CHANGE_LOG_LENGTH,
  type Change,
  inPages,
  PAGE_LENGTH,
  SHORT_PAGE_LENGTH,
  type Store,
} from '../../src/stores/store.js';
import { collect, entry, range, storeAt } from './support/entries.js';
import { eventually } from './support/programs.js';
import { type Backend, memory, onEach, postgres, redis, redisCluster, sqlite } from './support/servers.js';

const idsOf = (entries: { id: string }[]) => entries.map(({ id }) => id).sort();
const found = async (store: Store, filter: EntryFilter) => (await collect(store.find(filter))).sort();

async function mark(store: Store) {
  await store.announce('mark');
  return (await store.lastChange()) as Change;
}

onEach<Backend>([memory, sqlite, redis, redisCluster, postgres], (backend) => {
  const open = async () => storeAt(await backend().fresh());

  it.each<[string, Partial<Entry>]>([
    ['every field', { tags: ['a', 'b'], kind: 'decision', exactOnly: true, requestKind: 'verbatim' }],
    ['absent fields', { embedderId: null, vector: null, usage: null, tokensNeeded: null, text: '', model: '' }],
    ['zeros', { usage: { inputTokens: 0, outputTokens: 0 }, tokensNeeded: 0 }],
    ['odd numbers', { usage: { inputTokens: 1e21, outputTokens: 1.5 }, tokensNeeded: -1 }],
    ['a vector that is a view', { vector: Float32Array.of(1, 2, 3, 4).subarray(1, 3) }],
    ['a large payload', { payload: JSON.stringify('é😀'.repeat(300_000)) }],
  ])('gives back %s', async (_, fields) => {
    const [store, stored] = [await open(), entry(fields)];
    await store.put([stored]);
    expect(await store.get([stored.id, stored.id, 'absent'])).toEqual([stored]);
    const { id, kind, principal, scope, exactKey, exactOnly, embedderId, vector, createdAt, expiresAt } = stored;
    const head = { id, kind, principal, scope, exactKey, exactOnly, embedderId, vector, createdAt, expiresAt };
    expect(await store.heads([id, 'absent'])).toMatchObject([head]);
  });

  it('keeps any text as text, and finds it by nothing else', async () => {
    const store = await open();
    const labels = [
      "'; DROP TABLE entries; --",
      'a\0b',
      'a',
      'A',
      'a ',
      '\ud800',
      '\ufffd',
      '%',
      '*',
      '{a}:b',
      '\\"',
      '1',
      '1.0',
      '',
    ];
    labels.push(
      range(3000)
        .map((n) => String.fromCodePoint(0x4e00 + ((n * 7919) % 20_000)))
        .join(''),
    );
    const entries = labels.map((text) => entry({ principal: text, namespace: text, model: text, tags: [text], text }));
    await store.put(entries);
    for (const stored of entries) {
      expect(await store.get([stored.id])).toEqual([stored]);
      for (const field of ['principal', 'namespace', 'model', 'tag']) {
        expect(await found(store, { [field]: stored.text })).toEqual([stored.id]);
      }
    }
    expect(await store.get(labels)).toEqual([]);
    expect(await store.delete(labels)).toBe(0);
  });

  it('holds one entry for an exact key, the latest', async () => {
    const store = await open();
    const [first, second, third] = range(3).map((n) => entry({ exactKey: 'same', principal: `p${n}` }));
    await store.put([first]);
    await store.put([second, third]);
    expect(await store.get(idsOf([first, second, third]))).toEqual([third]);
    expect(await found(store, {})).toEqual([third.id]);
    expect(await found(store, { principal: 'p0' })).toEqual([]);
  });

  it('finds the entries that meet every condition', async () => {
    const store = await open();
    const plain = entry();
    const tagged = entry({ tags: ['x', 'y'], model: 'large' });
    const run = entry({ kind: 'trajectory', namespace: 'ops', tags: ['x'], expiresAt: 2000 });
    const foreign = entry({ principal: 'globex', tags: ['x'], expiresAt: 2001 });
    await store.put([plain, tagged, run, foreign]);
    const cases: [EntryFilter, Entry[]][] = [
      [{ tag: undefined }, [plain, tagged, run, foreign]],
      [{ principal: 'acme' }, [plain, tagged, run]],
      [{ principal: 'acme', tag: 'x' }, [tagged, run]],
      [{ principal: 'acme', namespace: 'default' }, [plain, tagged]],
      [{ principal: 'acme', kind: 'trajectory', namespace: 'ops' }, [run]],
      [{ principal: 'acme', kind: 'trajectory', namespace: 'default' }, []],
      [{ kind: 'answer', model: 'large' }, [tagged]],
      [{ expiredBy: 2000 }, [run]],
      [{ expiredBy: 3000, principal: 'globex' }, [foreign]],
      [{ ids: [plain.id, foreign.id, 'absent'], principal: 'acme' }, [plain]],
      [{ ids: [plain.id, 'absent'] }, [plain]],
      [{ ids: [] }, []],
    ];
    for (const [filter, expected] of cases)
      expect(await found(store, filter), JSON.stringify(filter)).toEqual(idsOf(expected));
  });

  it('finds every entry, in bounded pages, while they are being deleted', async () => {
    const store = await open();
    await store.put(range(2 * PAGE_LENGTH + 1).map(() => entry()));
    let deleted = 0;
    for await (const page of store.find({ principal: 'acme' })) {
      expect(page.length).toBeLessThanOrEqual(PAGE_LENGTH);
      deleted += await store.delete([...page, 'absent']);
    }
    expect(deleted).toBe(2 * PAGE_LENGTH + 1);
    expect(await found(store, {})).toEqual([]);
  });

  it.each<EntryFilter>([{ tag: 'x' }, { principal: 'acme', tag: 'x' }, { expiredBy: 2000 }])(
    'lets other work in while it finds and deletes %j',
    async (filter) => {
      const store = await open();
      const doomed = range(1200).map(() => entry({ tags: ['x'], expiresAt: 2000 }));
      const kept = entry();
      await store.put([...doomed, kept]);
      let [deleted, deletedInOneTurn, most] = [0, 0, 0];
      for await (const page of store.find(filter)) {
        setImmediate(() => {
          deletedInOneTurn = 0;
        });
        deleted += await store.delete(page);
        deletedInOneTurn += page.length;
        most = Math.max(most, deletedInOneTurn);
      }
      expect([deleted, await found(store, {})]).toEqual([doomed.length, [kept.id]]);
      expect(most).toBeLessThanOrEqual('connect' in store ? PAGE_LENGTH : SHORT_PAGE_LENGTH);
    },
  );

  it('sets a vector, but revives no entry by it', async () => {
    const [store, kept, gone, vector] = [await open(), entry(), entry(), Float32Array.of(3, 4)];
    await store.put([kept, gone]);
    await store.delete([gone.id]);
    for (const { id } of [kept, gone]) await store.setVector(id, 'new', vector);
    expect(await store.get([kept.id, gone.id])).toEqual([{ ...kept, embedderId: 'new', vector }]);
  });

  it("sets a request's kind, but revives no entry by it, and passes it to no successor", async () => {
    const [store, kept, gone] = [await open(), entry(), entry()];
    await store.put([kept, gone]);
    await store.delete([gone.id]);
    for (const { id } of [kept, gone]) await store.setRequestKind(id, 'stable');
    expect(await store.get([kept.id, gone.id])).toEqual([{ ...kept, requestKind: 'stable' }]);
    const successor = entry({ exactKey: kept.exactKey });
    await store.put([successor]);
    expect(await store.get([successor.id])).toEqual([successor]);
  });

  it('logs every change, in order', async () => {
    const store = await open();
    expect(await store.lastChange()).toBeUndefined();
    const { position } = await mark(store);
    const [old, next] = [entry({ exactKey: 'same' }), entry({ exactKey: 'same' })];
    await store.put([old]);
    await store.put([next]);
    await store.setVector(next.id, 'new', Float32Array.of(1));
    await store.announce('{"hello":"wörld"}');
    await store.delete([next.id, 'absent']);
    const changes = await store.changesFrom(position);
    expect(changes.map(({ type, subject }) => `${type} ${subject}`)).toEqual([
      'notice mark',
      `written ${old.id}`,
      `deleted ${old.id}`,
      `written ${next.id}`,
      `written ${next.id}`,
      'notice {"hello":"wörld"}',
      `deleted ${next.id}`,
    ]);
    expect(await store.lastChange()).toEqual(changes.at(-1));
  });

  it('forgets old changes', async () => {
    const store = await open();
    const start = await mark(store);
    for (const page of inPages(range(CHANGE_LOG_LENGTH / 2 + PAGE_LENGTH))) {
      const entries = page.map(() => entry({ vector: null }));
      await store.put(entries);
      await store.delete(idsOf(entries));
    }
    const changes = await store.changesFrom(start.position);
    expect(changes).toHaveLength(PAGE_LENGTH);
    expect(changes[0].position).not.toBe(start.position);
  });

  it('grants a lease to one holder, until it is released or runs out', async () => {
    const store = await open();
    const holders = await Promise.all(range(8).map((n) => store.lease('key', `h${n}`, 600_000)));
    expect(new Set(holders).size).toBe(1);
    expect(await store.lease('other key', 'b', 600_000)).toBe('b');
    await store.release('key', 'stranger');
    expect(await store.lease('key', 'b', 600_000)).toBe(holders[0]);
    await store.release('key', holders[0]);
    expect(await store.lease('key', 'b', 600_000)).toBe('b');
    expect(await store.lease('key', 'b', 1)).toBe('b');
    await eventually(async () => expect(await store.lease('key', 'c', 600_000)).toBe('c'));
  });

  it('shows a reader every change of concurrent writers, and keeps stores apart', async () => {
    const location = await backend().fresh();
    const [reader, stranger] = await Promise.all([storeAt(location), open()]);
    const writers = reader.shared ? await Promise.all(range(4).map(() => storeAt(location))) : [reader];
    let last = await mark(reader);
    const batches = writers.map(() => range(100).map(() => entry()));
    const writing = Promise.all(
      writers.map(async (writer, n) => {
        for (const one of batches[n]) await writer.put([one]);
      }),
    );
    const seen: string[] = [];
    for (let finished = false, final = false; !final; ) {
      final = finished;
      writing.then(() => {
        finished = true;
      });
      const changes = (await reader.changesFrom(last.position)).slice(1);
      seen.push(...changes.map(({ subject }) => subject));
      last = changes.at(-1) ?? last;
      await new Promise(setImmediate);
    }
    expect(seen.sort()).toEqual(idsOf(batches.flat()));
    expect(await found(stranger, {})).toEqual([]);
  });
});
