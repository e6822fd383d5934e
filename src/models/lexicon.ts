import { readFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import { packagePath } from '../core/package-path.js';
import type { Weights } from '../gate/verifier/verifier.js';
import { WordVectors } from '../gate/verifier/word-vectors.js';
import { Lexicon } from '../text/lexicon.js';

const shipped = (...path: string[]): Buffer => readFileSync(packagePath('data', ...path));

/** Each file is read when first needed, and then shared by every cache in the process. */
function once<Value>(load: () => Value): () => Value {
  let value: Value | undefined;
  return () => {
    value ??= load();
    return value;
  };
}

export const loadLexicon = once(() => ({
  lexicon: new Lexicon(gunzipSync(shipped('lexicon', 'english.tsv.gz')).toString('latin1')),
  thesaurus: shipped('lexicon', 'thesaurus.txt').toString(),
}));

export const loadWordVectors = once(() => {
  const { buffer, byteOffset, length } = shipped('verifier', 'vectors.bin');
  return new WordVectors(new Int8Array(buffer, byteOffset, length));
});

export const loadWeights = once((): Weights => JSON.parse(shipped('verifier', 'weights.json').toString()));
