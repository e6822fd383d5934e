import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { temporaryFolder } from '../support/proxy.js';
import { latch } from '../support/upstream.js';
import { outcome, testCache } from './support.js';

const A = 'How do I reset my password?';
const B = 'How can I reset my password?';
const NEAR_MISS = 'How do I not reset my password?';

const lookup = async (cache, prompt, principal = 'acme') => outcome(await cache.lookup({ principal, prompt }));

async function reportedCache(options) {
  const subject = await testCache(options);
  await subject.ask(A);
  const hit = await subject.ask(B);
  expect(await subject.cache.feedback(hit.id, 'wrong')).toBe('blocked');
  return { ...subject, hit };
}

describe('feedback', () => {
  it('blocks the reported pair, however it is typed, and no other', async () => {
    const { cache, ask } = await reportedCache();
    expect(await lookup(cache, B)).toBe('MISS reported_wrong');
    expect(await lookup(cache, 'how can I  reset my password')).toBe('MISS reported_wrong');
    expect(await lookup(cache, 'Please, how do I reset my password?')).toBe('HIT semantic');
    expect(await lookup(cache, A)).toBe('HIT exact');
    await ask(A, 'Theirs.', { principal: 'other' });
    expect(await lookup(cache, B, 'other')).toBe('HIT semantic');
  });

  it('covers the same question with a greeting and thanks', async () => {
    const { cache } = await reportedCache();
    expect(await lookup(cache, `Hello! ${B} Thanks!`)).toBe('MISS reported_wrong');
  });

  it('does not let a rewording of the stored question stand in for it', async () => {
    const { cache } = await reportedCache();
    await cache.set({ principal: 'acme', prompt: 'How can I reset my password, please?' }, 'The same answer.');
    expect(await lookup(cache, B)).toBe('MISS reported_wrong');
  });

  it('outlasts a restart, eviction and emptying the cache, in both directions', async () => {
    const options = { store: join(temporaryFolder(), 'cache.db'), maxEntries: 1 };
    await (await reportedCache(options)).cache.close();
    const { cache, ask } = await testCache(options);
    for (const prompt of ['Why is the sky blue?', 'Who wrote Emma?']) await ask(prompt);
    for (const filter of [{ namespace: 'default' }, { all: true }]) await cache.invalidate(filter);
    await ask(B);
    expect(await lookup(cache, A)).toBe('MISS reported_wrong');
  });

  it('applies to a would-be hit as soon as shadow mode has returned its id', async () => {
    const { cache, ask } = await testCache({ mode: 'shadow' });
    await cache.set({ principal: 'acme', prompt: A }, 'An answer.');
    expect(await cache.feedback((await ask(B)).id, 'wrong')).toBe('blocked');
  });

  it('can be taken back', async () => {
    const { cache, hit } = await reportedCache();
    expect(await cache.feedback(hit.id, 'right')).toBe('noted');
    expect(await lookup(cache, B)).toBe('HIT semantic');
    expect(await cache.labelledPairs()).toEqual([{ a: A, b: B, label: 'reuse', source: 'feedback' }]);
  });

  it('deletes the entry behind a wrong exact hit', async () => {
    const { cache, ask } = await testCache();
    await ask(A);
    expect(await cache.feedback((await ask(A)).id, 'wrong')).toBe('deleted');
    expect(await lookup(cache, A)).toBe('MISS cold');
  });

  it('labels a needless refusal without loosening the gate', async () => {
    const { cache, ask } = await testCache();
    await ask(A);
    const { id } = await cache.lookup({ principal: 'acme', prompt: NEAR_MISS });
    expect(await cache.feedback(id, 'needless')).toBe('noted');
    expect(await cache.labelledPairs()).toEqual([{ a: A, b: NEAR_MISS, label: 'reuse', source: 'feedback' }]);
    expect(await lookup(cache, NEAR_MISS)).toBe('MISS veto:polarity');
  });

  it('stays out of the false-hit rate unless the hit was audited, and wins over the comparison', async () => {
    expect((await (await reportedCache()).cache.report()).falseHits.n).toBe(0);
    const { cache } = await reportedCache({ audit: { share: 1 } });
    expect((await cache.report()).falseHits).toMatchObject({ k: 1, n: 1 });
    expect(await cache.labelledPairs()).toMatchObject([{ label: 'distinct', source: 'feedback' }]);
  });

  it('names what is wrong with a verdict that does not fit', async () => {
    const { cache, ask } = await testCache();
    const [miss, hit, refusal] = [await ask(A), await ask(B), await ask(NEAR_MISS)];
    await expect(cache.feedback(miss.id, 'wrong')).rejects.toThrow(/MISS \(cold\), in which no entry was served/);
    await expect(cache.feedback(hit.id, 'needless')).rejects.toThrow(/that was a hit/);
    await expect(cache.feedback(refusal.id, 'wrong')).rejects.toThrow(/that was a refusal/);
    await expect(cache.feedback(hit.id, 'bad')).rejects.toMatchObject({ code: 'INVALID_REQUEST' });
    await expect(cache.feedback('unknown', 'wrong')).rejects.toMatchObject({ code: 'NOT_FOUND' });
    await cache.close();
    await expect(cache.feedback(hit.id, 'wrong')).rejects.toMatchObject({ code: 'CLOSED' });
  });
});

describe('the decision log', () => {
  it('is bounded, and keeps a semantic hit through a flood of exact ones', async () => {
    const { cache, ask } = await testCache({ decisionLog: { size: 3 } });
    await ask(A);
    const { id } = await ask(B);
    for (let count = 0; count < 20; count++) await ask(A);
    expect((await cache.decisions()).map(({ reason }) => reason)).toEqual(['exact', 'exact', 'exact', 'semantic']);
    expect(await cache.feedback(id, 'wrong')).toBe('blocked');
  });

  it('can hold no text, and still block', async () => {
    const { cache, ask } = await testCache({ decisionLog: { text: false }, audit: { share: 1 } });
    for (const hour of [1, 2]) await ask(A, 'The password is 1.', { system: `The password hour is ${hour}.` });
    await ask(A, 'The password is 1.');
    await cache.feedback((await ask(B, 'The password is 2.')).id, 'wrong');
    expect(await lookup(cache, B)).toBe('MISS reported_wrong');
    const everything = [await cache.decisions(), await cache.report(), await cache.labelledPairs()];
    expect(everything[0]).toHaveLength(5);
    expect(JSON.stringify(everything)).not.toMatch(/password/);
  });

  it('keeps the beginning of a long question, and exports no pair that it has cut', async () => {
    const { cache, ask } = await testCache({ questionExtraction: false });
    const long = 'Tell me about the tides of the sea. '.repeat(100);
    await ask(`${long}${A}`);
    expect(await cache.feedback((await ask(`${long}${A} Thanks!`)).id, 'wrong')).toBe('blocked');
    expect((await cache.decisions())[0].question).toHaveLength(2001);
    expect(await cache.labelledPairs()).toEqual([]);
    expect(await lookup(cache, `${long}${A} Thanks!`)).toBe('MISS reported_wrong');
  });

  it("loses a deleted principal's rows and labels, even those of an audit under way", async () => {
    const { cache, ask } = await reportedCache({ audit: { share: 1 } });
    const held = latch();
    await ask('Who wrote Emma?', 'Jane Austen.');
    await ask('who wrote Emma', () => held.promise.then(() => 'Charles Dickens.'));
    await ask(A, 'Theirs.', { principal: 'other' });
    await cache.invalidate({ principal: 'acme', namespace: 'unused' });
    expect(await cache.decisions()).toHaveLength(5);

    await cache.invalidate({ principal: 'acme' });
    held.open();
    expect(await cache.decisions()).toMatchObject([{ principal: 'other' }]);
    expect(await cache.labelledPairs()).toEqual([]);
    await ask(A);
    expect(await cache.decisions()).toHaveLength(2);
  });
});
