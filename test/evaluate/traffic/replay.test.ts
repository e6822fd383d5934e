import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { Lab } from '../../../src/evaluate/lab.js';
import { loadLog } from '../../../src/evaluate/traffic/log.js';
import { replay } from '../../../src/evaluate/traffic/replay.js';
import { gradeOf, score } from '../../../src/evaluate/traffic/score.js';
import { hashedEmbedder } from '../../../src/models/hashed-embedder.js';
import { jsonLines, scratchFile, scratchFolder, settingsOf, silent } from '../support.js';

const logOf = async (rows, shared = false) =>
  (await loadLog(scratchFile('log.jsonl', jsonLines(rows)), shared)).requests;

async function run(requests, setup = {}, options = {}) {
  const lab = await Lab.open(
    settingsOf(options),
    requests.map(({ request }) => request),
    silent,
  );
  return replay(lab, requests, '', setup);
}

const reasonsOf = async (rows, setup?, options?) =>
  (await run(await logOf(rows), setup, options)).map(({ reason }) => reason);

const prompt = 'How do I cancel order 1042?';
const ORDERS = [
  { prompt, key: 1042 },
  { prompt, key: 1042 },
  { prompt: 'how do I cancel order 1042', key: 1042 },
  { prompt: 'How do I cancel order 1024?', key: 1024 },
];

describe('a replay', () => {
  it('keeps the three rates apart', async () => {
    const requests = await logOf(ORDERS);
    expect(score(await run(requests, { profile: 'threshold', minSimilarity: 0.5 }))).toMatchObject({
      hitRate: { k: 3, n: 4 },
      trueHits: 2,
      falsePositivesPerDistinctPair: { k: 1, n: 1 },
      falseHitsPerServedHit: { k: 1, n: 3 },
      falseHitsPerRequest: { k: 1, n: 4 },
    });
    expect(score(await run(requests))).toMatchObject({ trueHits: 2, falsePositivesPerDistinctPair: { k: 0, n: 1 } });
  });

  it('decides the same whatever the labels say, and judges nothing without them', async () => {
    const reasons = ['cold', 'exact', 'semantic', expect.stringMatching(/^veto:/)];
    expect(await reasonsOf(ORDERS.map((row) => ({ ...row, key: 'same' })))).toEqual(reasons);
    expect(await reasonsOf(ORDERS.map((row, key) => ({ ...row, key })))).toEqual(reasons);
    const unlabelled = score(await run(await logOf(ORDERS.map(({ prompt }) => ({ prompt })))));
    expect(unlabelled).toMatchObject({ unjudgedHits: 2, falseHitsPerRequest: { value: null } });
  });

  it("expires entries on the log's clock", async () => {
    const rows = ['09:01:01', '09:00:00', '09:00:59'].map((time) => ({ prompt, time: `2026-03-01T${time}Z` }));
    expect(await reasonsOf(rows, {}, { ttl: 60 })).toEqual(['cold', 'exact', expect.stringMatching(/cold|expired/)]);
  });

  it.each([
    ['deny', [undefined, undefined, undefined]],
    ['ttl', [undefined, 'right', undefined]],
    ['allow', [undefined, 'right', 'stale']],
  ])('grades a changing answer under volatility %s', async (volatility, grades) => {
    const rows = [0, 30, 600].map((time) => ({
      prompt: 'What is the weather right now?',
      time: 1772357400 + time,
      key: 'w',
      revision: time >> 8,
    }));
    expect((await run(await logOf(rows), { volatility })).map(gradeOf)).toEqual(grades);
  });

  it('shares nothing between shards', async () => {
    expect(await reasonsOf(Array(4).fill({ prompt }), { shards: 2 })).toEqual(['cold', 'cold', 'exact', 'exact']);
  });

  it('scopes as the proxy does, whichever way a row is written', async () => {
    const messages = [{ role: 'user', content: prompt }];
    const others = [{ tenant: 'other' }, { model: 'other' }, { system: 'Be brief.' }].map((row) => ({
      prompt,
      ...row,
    }));
    const bodies = [{}, { user: 'ann' }, { store: true }].map((body) => ({ request: { messages, ...body } }));
    expect(await reasonsOf([{ prompt }, ...others, { messages }, ...bodies])).toEqual([
      ...['cold', 'cold', 'cold', 'cold'],
      ...['exact', 'exact', 'cold', 'server_state'],
    ]);
    expect((await run(await logOf(bodies, true)))[1].reason).toBe('exact');
  });

  it("embeds each text once, and leaves the user's store alone", async () => {
    const embedded = [];
    const embed = (texts) => embedded.push(...texts) && hashedEmbedder.embed(texts);
    const store = join(scratchFolder(), 'cache.db');
    await reasonsOf(ORDERS, { shards: 2 }, { store, embedder: { id: 'counting', dimensions: 384, embed } });
    expect([embedded.length, existsSync(store)]).toEqual([3, false]);
  });

  it('goes on past a text that the embedder rejects', async () => {
    const embed = (texts) => (texts.includes('Why?') ? Promise.reject(new Error('400')) : hashedEmbedder.embed(texts));
    const embedder = { id: 'choosy', dimensions: 384, embed };
    const reasons = await reasonsOf([{ prompt: 'Why?' }, ...ORDERS.slice(1, 3)], {}, { embedder });
    expect(reasons).toEqual(['cold', 'cold', 'semantic']);
  });

  it('stops when the embedder fails', async () => {
    const embedder = { id: 'broken', dimensions: 3, embed: () => Promise.reject(new Error('no quota')) };
    await expect(reasonsOf(ORDERS, {}, { embedder })).rejects.toThrow('the embedder broken failed: no quota');
  });
});

describe('a log', () => {
  it('is read from CSV', async () => {
    const csv = 'Time;Prompt;Key;Output Tokens\n1772355600000;Why?;k;12.0\n1772355690000;How?;;';
    expect((await loadLog(scratchFile('log.csv', csv), false)).requests).toMatchObject([
      { seconds: 0, request: { prompt: 'Why?' }, label: { key: 'k' }, usage: { outputTokens: 12 } },
      { seconds: 90, request: { prompt: 'How?' }, label: undefined },
    ]);
  });

  it.each([
    [{ text: 'Why?' }, 'line 2: expected exactly one of prompt, messages and request'],
    [{ prompt, time: '01/02/2026' }, 'line 2: time: expected'],
    [{ prompt, tenant: 2 ** 60 }, 'line 2: tenant: too long for a JSON number'],
    [{ prompt, inputTokens: '1.234' }, 'line 2: inputTokens: expected a whole number'],
  ])('refuses %j', async (row, message) => {
    await expect(logOf([{ prompt }, row])).rejects.toThrow(message);
  });
});
