import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { Tokenizer } from '@huggingface/tokenizers';
import { TOKENIZER_FILES } from './download.js';
import { hostModel } from './model-host.js';
import { type PoolingMode, pool } from './pooling.js';
import { openTransformer, type TokenRow } from './transformer.js';

const WINDOW_TOKENS = 256;
// Padding costs as much as text, so rows share a pass only with rows of about their length.
const MOST_PADDING = 1.25;

export interface EmbedderSettings {
  folder: string;
  /** The ONNX file, relative to `folder`. */
  file: string;
  threads: number;
  pooling: readonly PoolingMode[];
}

interface Row extends TokenRow {
  position: number;
}

function tokenise(tokenizer: Tokenizer, text: string, position: number): Row {
  const { ids } = tokenizer.encode(text);
  // The last token is the model's end marker, which must survive the cut.
  return { position, ids: ids.length > WINDOW_TOKENS ? [...ids.slice(0, WINDOW_TOKENS - 1), ...ids.slice(-1)] : ids };
}

function groupByLength(rows: Row[]): Row[][] {
  const groups: Row[][] = [];
  let longestAllowed = 0;
  for (const row of rows.sort((a, b) => a.ids.length - b.ids.length)) {
    if (row.ids.length > longestAllowed) {
      groups.push([]);
      longestAllowed = row.ids.length * MOST_PADDING;
    }
    groups.at(-1)?.push(row);
  }
  return groups;
}

hostModel(async (settings: EmbedderSettings) => {
  const load = (name: string): Promise<Buffer> => readFile(join(settings.folder, name));
  const [definition, configuration] = await Promise.all(
    TOKENIZER_FILES.map(async (name) => JSON.parse(new TextDecoder().decode(await load(name)))),
  );
  const model = await openTransformer(await load(settings.file), settings.threads);
  const tokenizer = new Tokenizer(definition, configuration);
  return async (texts: string[]): Promise<Float32Array[]> => {
    const vectors = new Array<Float32Array>(texts.length);
    for (const rows of groupByLength(texts.map((text, position) => tokenise(tokenizer, text, position)))) {
      const { data, dims } = await model.run(rows);
      const [, width, dimensions] = dims;
      if (!width || !dimensions) throw new Error(`${settings.file} does not give one vector for each token`);
      rows.forEach(({ ids, position }, line) => {
        const start = line * width * dimensions;
        vectors[position] = pool(settings.pooling, data.subarray(start, start + ids.length * dimensions), dimensions);
      });
    }
    return vectors;
  };
});
