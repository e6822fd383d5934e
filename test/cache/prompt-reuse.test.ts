import { afterAll, expect, it } from 'vitest';
import { measureReuse, samplePairs, VARIABLES } from '../../bench/prompts/measure.js';
import { MANUAL } from '../../bench/prompts/shapes.js';
import { createCache } from '../../src/index.js';

const cache = await createCache({ embedder: 'hashed', variables: VARIABLES });
const pairs = await samplePairs();
const bare = await measureReuse(cache, pairs, 'bare');
afterAll(() => cache.close());

it.each(['question last', 'question first', 'labelled, last', 'name and date in the system prompt'])(
  '%s: reuse stays within 5 points of the bare questions, with no more wrong hits',
  async (presentation) => {
    const { reused, wrong } = await measureReuse(cache, pairs, presentation);
    expect(bare.reused.k).toBeGreaterThan(15);
    expect(reused.k).toBeGreaterThanOrEqual(bare.reused.k - 5);
    expect(wrong.k).toBeLessThanOrEqual(bare.wrong.k);
  },
);

/** The status of `asked`, in a scope that holds only `stored`. */
async function statusOf(stored, asked, answer = 'Press the button.') {
  const principal = crypto.randomUUID();
  await cache.set({ principal, ...stored }, answer);
  return (await cache.lookup({ principal, ...asked })).status;
}

it('shares nothing between documents that differ in one character', async () => {
  const stored = { prompt: `${MANUAL}\n\nList the warnings.` };
  expect(await statusOf(stored, { prompt: `${MANUAL}\n\nlist the warnings` })).toBe('HIT');
  expect(await statusOf(stored, { prompt: stored.prompt.replace('40. The', '40. the') })).toBe('MISS');
});

it('finds a volatile question beside a document', async () => {
  const request = { prompt: `What is the weather right now?\n\n${MANUAL}\n\nIs frost covered?` };
  expect(await statusOf(request, request)).toBe('BYPASS');
});

it("keeps what concerns one user's name from another", async () => {
  const from = (name, prompt = 'How do I reset it?') => ({ system: `The user's name is ${name}.`, prompt });
  expect(await statusOf(from('Ann'), from('Bob'))).toBe('HIT');
  expect(await statusOf(from('Ann'), from('Bob'), 'Press it, Ann.')).toBe('MISS');
  expect(await statusOf(from('Ann'), from('Ann'), 'Press it, Ann.')).toBe('HIT');
  expect(await statusOf(from('Bob', 'Is Ann an admin?'), from('Ann', 'Is Ann an admin?'))).toBe('MISS');
});

it('forgives no rewording of a text that the system prompt has corrected', async () => {
  const under = (system) =>
    statusOf({ system, prompt: 'Where is the station?' }, { system, prompt: 'where is the station' });
  expect([await under('Be brief.'), await under('Correct the grammar of each message.')]).toEqual(['HIT', 'MISS']);
});
