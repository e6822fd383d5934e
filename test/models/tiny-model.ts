import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { temporaryFolder } from '../support/proxy.js';

export const VOCABULARY = ['[PAD]', '[UNK]', '[CLS]', '[SEP]', 'red', 'green', 'blue', 'cat'];

const varint = (value) => (value < 128 ? [value] : [(value & 127) | 128, ...varint(value >>> 7)]);

/** A protocol buffer, from pairs of field number and value. */
function message(...fields) {
  const encoded = fields.map(([field, value]) => {
    if (typeof value === 'number') return Buffer.from([...varint(field << 3), ...varint(value)]);
    const bytes = Buffer.from(value);
    return Buffer.concat([Buffer.from([...varint((field << 3) | 2), ...varint(bytes.length)]), bytes]);
  });
  return Buffer.concat(encoded);
}

const [FLOAT, INT64] = [1, 7];
const port = (name, type) => message([1, name], [2, message([1, message([1, type])])]);

/** An ONNX model that gives each token its own axis, so that a text's vector is each token's share of it. */
function weights(scale) {
  const size = VOCABULARY.length;
  const identity = Float32Array.from({ length: size * size }, (_, at) => (at % (size + 1) === 0 ? scale : 0));
  const graph = message(
    [1, message([1, 'table'], [1, 'input_ids'], [2, 'tokens'], [4, 'Gather'])],
    [2, 'tiny'],
    [5, message([1, size], [1, size], [2, FLOAT], [8, 'table'], [9, identity.buffer])],
    [11, port('input_ids', INT64)],
    [11, port('attention_mask', INT64)],
    [12, port('tokens', FLOAT)],
  );
  return message([1, 8], [7, graph], [8, message([2, 13])]);
}

const tokenizer = {
  added_tokens: [],
  normalizer: { type: 'BertNormalizer', lowercase: true },
  pre_tokenizer: { type: 'BertPreTokenizer' },
  post_processor: { type: 'BertProcessing', cls: ['[CLS]', 2], sep: ['[SEP]', 3] },
  decoder: { type: 'WordPiece', prefix: '##' },
  model: {
    type: 'WordPiece',
    unk_token: '[UNK]',
    continuing_subword_prefix: '##',
    vocab: Object.fromEntries(VOCABULARY.map((token, id) => [token, id])),
  },
};

/** The files of a model, by their names on Hugging Face. */
export function modelFiles(scale = 1) {
  return {
    'tokenizer.json': JSON.stringify(tokenizer),
    'tokenizer_config.json': '{}',
    'onnx/model_quantized.onnx': weights(scale),
  };
}

export function modelFolder(files = modelFiles()) {
  const folder = temporaryFolder();
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
  return folder;
}

/** What the model makes of these words. */
export function vectorOf(words) {
  const tokens = ['[CLS]', ...words, '[SEP]'];
  return Float32Array.from(VOCABULARY, (token) => tokens.filter((each) => each === token).length / tokens.length);
}
