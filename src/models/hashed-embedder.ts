import type { EmbeddingModel } from './embedder.js';

const DIMENSIONS = 384;
const WORDS = /[\p{L}\p{N}\p{M}]+/gu;
// Enough for any question, and it bounds the time spent on the event loop.
const WINDOW_CHARACTERS = 8192;

function fnv1a(text: string): number {
  let hash = 0x811c9dc5;
  for (let at = 0; at < text.length; at++) hash = Math.imul(hash ^ text.charCodeAt(at), 0x01000193);
  return hash >>> 0;
}

/** A bag of words and their letter trigrams: no model and no network, but blind to order and to synonyms. */
export function hashText(text: string): Float32Array {
  const vector = new Float32Array(DIMENSIONS);
  const add = (feature: string, weight: number): void => {
    const hash = fnv1a(feature);
    const slot = (hash >>> 1) % DIMENSIONS;
    vector[slot] = (vector[slot] ?? 0) + (hash & 1 ? weight : -weight);
  };
  const window = text.slice(0, WINDOW_CHARACTERS);
  for (const word of window.toLowerCase().match(WORDS) ?? [window]) {
    add(word, 1);
    const padded = `<${word}>`;
    for (let at = 0; at + 3 <= padded.length; at++) add(padded.slice(at, at + 3), 0.5);
  }
  return vector;
}

export const hashedEmbedder: EmbeddingModel = {
  id: 'hashed:1',
  dimensions: DIMENSIONS,
  concurrency: 1,
  windowCharacters: WINDOW_CHARACTERS,
  embed: (texts) => texts.map(hashText),
};
