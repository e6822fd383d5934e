import { createHash } from 'node:crypto';
import { describe, expect, it } from 'vitest';
import { hashedEmbedder, hashText } from '../../src/models/hashed-embedder.js';

function cosine(a, b) {
  const [x, y] = [hashText(a), hashText(b)];
  return x.reduce((sum, component, at) => sum + component * y[at], 0) / Math.hypot(...x) / Math.hypot(...y);
}

describe('the hashed embedder', () => {
  it('is blind to case, punctuation and order', () => {
    expect(hashText('Convert 100 USD to EUR!')).toEqual(hashText('convert 100 eur to usd'));
  });

  it('puts a typo near its word, and another subject far away', () => {
    expect(cosine('reset my password', 'reset my pasword')).toBeGreaterThan(0.7);
    expect(cosine('reset my password', 'weather in Lisbon')).toBeLessThan(0.4);
  });

  it.each(['?!', '😀', '東京の天気', 'Привет'])('places %s', (text) => {
    expect(Math.hypot(...hashText(text))).toBeGreaterThan(0);
  });

  it('keeps the vectors that stores hold under its id', () => {
    const digest = createHash('sha256').update(hashText('How do I reset my password?').join()).digest('hex');
    expect([hashedEmbedder.id, digest.slice(0, 16)]).toEqual(['hashed:1', '15dbad4d27fb28d9']);
  });
});
