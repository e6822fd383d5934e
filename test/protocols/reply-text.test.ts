// The two places that read JSON text without parsing all of it must agree with a parser.
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { EmbeddingRows } from '../../src/protocols/embedding-rows.js';
import { Stamp } from '../../src/protocols/stamp.js';

const RUNS = { seed: 20_262, numRuns: 200 };
const awkward = fc.string({ unit: fc.constantFrom('"', '\\', '{', '}', '[', 'é', '$1', '"id":"x",') });
const indent = fc.constantFrom(0, 2);

it('stamps the top-level id and time of a payload, in any order and spacing', () => {
  const members = [
    ['id', 'chatcmpl-1'],
    ['created', 17],
    ['model', 'm'],
    ['choices', [{ id: 'inner', created: 3 }]],
  ];
  const property = fc.property(fc.shuffledSubarray(members), awkward, indent, (chosen, note, spaces) => {
    const reply = { note, ...Object.fromEntries(chosen) };
    const stamp = new Stamp();
    expect(JSON.parse(stamp.onText(JSON.stringify(reply, null, spaces), 'id and created'))).toEqual(stamp.on(reply));
  });
  fc.assert(property, RUNS);
});

it('finds the rows of an embeddings response, however it is cut', () => {
  const row = fc.record({ embedding: fc.array(fc.nat()), note: awkward, sparse: fc.record({ a: awkward }) });
  const property = fc.property(
    fc.array(row),
    awkward,
    indent,
    fc.integer({ min: 1, max: 40 }),
    (data, model, spaces, step) => {
      const bytes = Buffer.from(JSON.stringify({ usage: { total_tokens: 3 }, model, data }, null, spaces));
      const response = new EmbeddingRows();
      for (let at = 0; at < bytes.length; at += step) response.add(bytes.subarray(at, at + step));
      const { rows, ...rest } = response.read();
      expect({ ...rest, data: rows.map((read) => read()) }).toEqual({ usage: { total_tokens: 3 }, model, data });
    },
  );
  fc.assert(property, RUNS);
});
