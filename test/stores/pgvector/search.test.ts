import pg from 'pg';
import { expect, it } from 'vitest';
import { cosine } from '../../../src/search/vector.js';
import { LARGE_SPACE } from '../../../src/stores/pgvector/spaces.js';
import { entry, range, storeAt } from '../support/entries.js';
import { eventually } from '../support/programs.js';
import { type Backend, onEach, pgBouncer, pgvector } from '../support/servers.js';
import { catalogAt, GRAPHS, randomVectors, WAITING } from './support.js';

async function countOf(sql: string, location: string) {
  const client = new pg.Client(location);
  await client.connect();
  return (await client.query(sql).finally(() => client.end())).rowCount;
}

const idsOf = ({ candidates }) => candidates.map(({ entry }) => entry.id);
const trulyNearest = (entries, vector, k) =>
  entries
    .map(({ id, vector: stored }) => ({ id, similarity: cosine(vector, stored) }))
    .sort((a, b) => b.similarity - a.similarity)
    .slice(0, k)
    .map(({ id }) => id);

onEach<Backend>([pgvector, pgBouncer], (server) => {
  it('walks a graph in a large scope, and starves no small scope beside it', async () => {
    const [location, next] = [await server().fresh(), randomVectors(6)];
    const large = range(LARGE_SPACE + 100).map(() => entry({ scope: 'large', vector: next() }));
    const small = range(12).map(() => entry({ scope: "o'small", vector: next() }));
    const vector = next();
    const unfit = [
      ...range(250).map(() =>
        entry({ scope: 'large', vector: vector.map((x, at) => x + next()[at] / 9), expiresAt: 1 }),
      ),
      entry({ scope: 'large', vector, embedderId: 'another' }),
      entry({ scope: 'large', vector: Float32Array.of(...vector, 0) }),
      entry({ scope: 'large', vector, exactOnly: true }),
    ];
    await (await storeAt(location)).put([...large, ...small, ...unfit]);
    const catalog = await catalogAt(location);
    await eventually(async () => expect(await countOf(GRAPHS, location)).toBe(1));

    const search = { vector, k: 10, minSimilarity: -1 };
    const walked = await catalog.nearest({ ...search, scope: 'large' });
    expect(walked.complete).toBe(false);
    expect(idsOf(walked)).toEqual(trulyNearest(large, vector, 10));
    const scanned = await catalog.nearest({ ...search, scope: 'large', exhaustive: true });
    expect(scanned).toEqual({ ...walked, complete: true });
    const beside = await catalog.nearest({ ...search, scope: "o'small" });
    expect([beside.complete, idsOf(beside)]).toEqual([true, trulyNearest(small, vector, 10)]);
  });
});

onEach([pgvector], (server) => {
  it.each([2, 384, 4096])('scores exactly at %i dimensions, before and after the vectors are copied', async (width) => {
    const [location, next] = [await server().fresh(), randomVectors(width)];
    const [catalog, entries, vector] = [
      await catalogAt(location),
      range(60).map(() => entry({ vector: next() })),
      next(),
    ];
    const ids = trulyNearest(entries, vector, 5);
    const minSimilarity = cosine(vector, entries.find(({ id }) => id === ids[4]).vector);
    const search = () => catalog.nearest({ scope: 'scope', vector, k: 10, minSimilarity });
    await (await storeAt(location)).put(entries);
    const first = await search();
    expect([first.complete, idsOf(first)]).toEqual([true, ids]);
    await eventually(async () => expect(await countOf(WAITING, location)).toBe(0));
    expect(await search()).toEqual(first);
  });

  it('offers an entry with a damaged vector for embedding, and finds the others', async () => {
    const location = await server().fresh();
    const catalog = await catalogAt(location);
    const [sound, ...damaged] = [1, 0, Number.NaN].map((x) => entry({ vector: Float32Array.of(x, x) }));
    await (await storeAt(location)).put([sound, ...damaged]);
    await eventually(async () => expect(await countOf(WAITING, location)).toBe(0));
    expect(await catalog.unembedded()).toEqual(new Set(damaged.map(({ id }) => id)));
    const found = await catalog.nearest({ scope: 'scope', vector: sound.vector, k: 5, minSimilarity: -1 });
    expect(idsOf(found)).toEqual([sound.id]);
  });
});
