import fc from 'fast-check';
import { expect, it } from 'vitest';
import { canonicalJson } from '../../src/core/json.js';

it('quotes every string as JSON does, since stored keys are made from the result', () => {
  const text = fc.oneof(fc.string({ unit: 'binary-ascii' }), fc.string({ unit: 'binary' }));
  fc.assert(
    fc.property(text, (key) => {
      expect(canonicalJson({ [key]: key })).toBe(`{${JSON.stringify(key)}:${JSON.stringify(key)},}`);
    }),
    { seed: 1, numRuns: 1000 },
  );
});
