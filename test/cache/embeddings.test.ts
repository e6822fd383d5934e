import { afterEach, describe, expect, it, onTestFinished, vi } from 'vitest';
import { Embeddings } from '../../src/cache/embeddings.js';

const TIMEOUT_MS = 2000;
const byLength = (texts) => texts.map((text) => [text.length, 1]);

afterEach(() => void vi.useRealTimers());

function open(embedder = byLength) {
  const embed = vi.fn(embedder);
  const notices = [];
  const model = { id: 'test', dimensions: 2, concurrency: 1, embed };
  const embeddings = new Embeddings(model, TIMEOUT_MS, (notice) => notices.push(notice));
  onTestFinished(() => embeddings.close());
  return { embeddings, embed, notices };
}

describe('Embeddings', () => {
  it.each([
    ['short', 1, [32, 8]],
    ['long', 5000, [8, 8, 8, 8, 8]],
  ])('batches %s texts, and gives each its own vector', async (_, shortest, sizes) => {
    const { embeddings, embed } = open();
    const texts = Array.from({ length: 40 }, (_, at) => 'a'.repeat(shortest + at));
    const vectors = await Promise.all(texts.map((text) => embeddings.embed(text)));
    expect(vectors.map((vector) => [...vector])).toEqual(byLength(texts));
    expect(embed.mock.calls.map(([batch]) => batch.length)).toEqual(sizes);
  });

  it.each([
    ['throws', () => Promise.reject(new Error('down')), /down/],
    ['hangs', () => new Promise(() => {}), /did not answer within 2000 ms/],
    ['gives too few vectors', () => [], /one vector for each text/],
    ['gives the wrong width', () => [[1, 2, 3]], /3 dimensions/],
    ['gives NaN', () => [[Number.NaN, 1]], /NaN/],
  ])('stops asking an embedder that %s, and recovers unaided', async (_, fault, cause) => {
    vi.useFakeTimers();
    const { embeddings, embed, notices } = open();
    embed.mockImplementation(fault);
    const first = embeddings.embed('a');
    await vi.advanceTimersByTimeAsync(TIMEOUT_MS + 10);
    expect([await first, embeddings.degraded]).toEqual([undefined, true]);
    embed.mockClear().mockImplementation(byLength);
    expect(await embeddings.embed('b')).toBeUndefined();
    expect(embed).not.toHaveBeenCalled();
    await vi.advanceTimersByTimeAsync(10_000);
    expect(embeddings.degraded).toBe(false);
    expect(notices).toEqual([expect.stringMatching(cause), 'the embedder has recovered']);
  });

  it('sheds the texts that have waited too long, without calling that a failure', async () => {
    vi.useFakeTimers();
    const { embeddings } = open((texts) => new Promise((done) => setTimeout(done, 1500, byLength(texts))));
    const all = Promise.all(Array.from({ length: 100 }, () => embeddings.embed('a')));
    await vi.advanceTimersByTimeAsync(10_000);
    expect((await all).filter(Boolean)).toHaveLength(64);
    expect(embeddings.degraded).toBe(false);
  });

  it('takes a zero vector for a text that cannot be placed', async () => {
    const { embeddings } = open(() => [[0, 0]]);
    expect([await embeddings.embed('a'), embeddings.degraded]).toEqual([undefined, false]);
  });
});
