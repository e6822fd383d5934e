import { afterEach, describe, expect, it, onTestFinished, vi } from 'vitest';
import { VetocacheError } from '../../src/core/errors.js';
import { Embeddings } from '../../src/models/embeddings.js';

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
    ['short', 1, [8, 16, 16]],
    ['long', 5000, [2, 4, 8, 8, 8, 8, 2]],
  ])(
    'batches %s texts, more as the embedder proves quick, and gives each its own vector',
    async (_, shortest, sizes) => {
      vi.useFakeTimers({ toFake: ['performance'] });
      const { embeddings, embed } = open();
      const texts = Array.from({ length: 40 }, (_, at) => 'a'.repeat(shortest + at));
      const vectors = await Promise.all(texts.map((text) => embeddings.embed(text, 'acme')));
      expect(vectors.map((vector) => [...vector])).toEqual(byLength(texts));
      expect(embed.mock.calls.map(([batch]) => batch.length)).toEqual(sizes);
    },
  );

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
    const first = embeddings.embed('a', 'acme');
    await vi.advanceTimersByTimeAsync(TIMEOUT_MS + 10);
    expect([await first, embeddings.degraded]).toEqual(['embedder_unavailable', true]);
    embed.mockClear().mockImplementation(byLength);
    expect(await embeddings.embed('b', 'acme')).toBe('embedder_unavailable');
    expect(embed).not.toHaveBeenCalled();
    await vi.advanceTimersByTimeAsync(10_000);
    expect(embeddings.degraded).toBe(false);
    expect(notices).toEqual([expect.stringMatching(cause), 'the embedder has recovered']);
  });

  it.each([
    ['throws for', (texts) => (texts.includes('bad') ? Promise.reject(new Error('400')) : byLength(texts))],
    ['gives NaN for', (texts) => texts.map((text) => [text === 'bad' ? Number.NaN : text.length, 1])],
  ])('fails only the text that the embedder %s', async (_, embedder) => {
    const { embeddings, notices } = open(embedder);
    const results = await Promise.all(['a', 'bad', 'cc'].map((text) => embeddings.embed(text, 'acme')));
    expect(results).toEqual([Float32Array.of(1, 1), 'embedder_unavailable', Float32Array.of(2, 1)]);
    expect([await embeddings.embed('bad', 'acme'), embeddings.degraded]).toEqual(['embedder_unavailable', false]);
    expect(notices).toEqual([expect.stringMatching(/that request alone missed/)]);
  });

  it('does not ask again, text by text, an embedder that is rate-limited', async () => {
    const { embeddings, embed } = open(() => Promise.reject(new VetocacheError('QUEUE_FULL', '429')));
    await Promise.all(['a', 'b'].map((text) => embeddings.embed(text, 'acme')));
    expect([embed.mock.calls.length, embeddings.degraded]).toEqual([1, true]);
  });

  it('is degraded while it refuses texts, and no longer', async () => {
    vi.useFakeTimers();
    const { embeddings, notices } = open((texts) => new Promise((done) => setTimeout(done, 900, byLength(texts))));
    const all = Promise.all(Array.from({ length: 100 }, () => embeddings.embed('a', 'acme')));
    await vi.advanceTimersByTimeAsync(TIMEOUT_MS);
    expect(new Set(await all)).toContain('overloaded');
    expect([embeddings.degraded, notices]).toEqual([true, [expect.stringMatching(/cannot keep up/)]]);
    await vi.advanceTimersByTimeAsync(10_000);
    expect(embeddings.degraded).toBe(false);
  });

  it('takes a zero vector for a text that cannot be placed', async () => {
    const { embeddings } = open(() => [[0, 0]]);
    expect([await embeddings.embed('a', 'acme'), embeddings.degraded]).toEqual([undefined, false]);
  });
});
