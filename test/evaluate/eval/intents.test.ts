import { dirname } from 'node:path';
import { expect, it } from 'vitest';
import { evaluateIntents } from '../../../src/evaluate/eval/intents.js';
import { loadIntentSets } from '../../../src/evaluate/intent-sets.js';
import { jsonLines, scratchFile, settingsOf, silent } from '../support.js';

const load = (rows) =>
  loadIntentSets(
    dirname(scratchFile('set.jsonl', jsonLines(rows.map(([text, intent, slots]) => ({ text, intent, slots }))))),
  );

it.each([
  [true, ['book', { size: 'Six' }], ['book', { size: '6' }]],
  [true, ['find', { type: 'the films' }], ['find', { type: 'movie' }]],
  [true, ['Buses_1.FindBus', { to_location: 'Reno' }], ['Buses_3.FindBus', { to_city: 'Reno', category: 'dontcare' }]],
  [false, ['Buses_1.FindBus', { to_location: 'Reno' }], ['Buses_3.FindBus', { from_city: 'Reno' }]],
  [false, ['Services_1.FindProvider', { city: 'Reno' }], ['Services_2.FindProvider', { city: 'Reno' }]],
])('labels agree is %s for %j and %j', async (agree, first, second) => {
  const [{ requests }] = await load([
    ['x', ...first],
    ['y', ...second],
  ]);
  expect(requests[0].key === requests[1].key).toBe(agree);
});

it('lists disagreements beside the noise, and trusts no agreement without slots', async () => {
  const sets = await load([
    ['Play some jazz', 'play', { genre: 'jazz' }],
    ['Play some jazz', 'play', { genre: 'jazz' }],
    ['play some jazz.', 'play', { genre: 'jazz' }],
    ['Please play some jazz', 'play', {}],
    ['How does a rainbow form?', 'fact', {}],
    ['how does a rainbow form', 'fact', {}],
  ]);
  const [set] = (await evaluateIntents(settingsOf({ volatility: 'allow' }), sets, silent)).sets;
  expect(set).toMatchObject({ name: 'set', exactHits: 1, labelNoise: { withSlots: { k: 1, n: 2 } } });
  expect(set.runs[0]).toMatchObject({
    profile: 'strict',
    hitsBeyondExact: 3,
    withSlots: { k: 1, n: 2 },
    withoutSlots: { k: 0, n: 1 },
    disagreements: [{ asked: 'Please play some jazz', served: 'Play some jazz', fillersOnly: true }],
  });
});
