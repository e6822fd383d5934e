import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { VetocacheError } from '../core/errors.js';
import { packagePath } from '../core/package-path.js';
import { ThreadBudget } from '../core/thread-budget.js';
import { type HubModel, modelFetcher, sha256Of, TOKENIZER_FILES } from './download.js';
import type { EmbeddingModel } from './embedder.js';
import type { EmbedderSettings } from './embedder-process.js';
import { ModelPool, shareOut } from './model-pool.js';
import { readPooling } from './pooling-config.js';

/** More than the model's window of tokens holds. */
const WINDOW_CHARACTERS = 2048;
const QUANTISED_WEIGHTS = 'onnx/model_quantized.onnx';
const WEIGHT_FILES = [QUANTISED_WEIGHTS, 'onnx/model.onnx', 'model.onnx'];

const DEFAULT_WEIGHTS_SHA256 = 'afdb6f1a0e45b715d0bb9b11772f032c399babd23bfc31fed1c170afc848bdb1';

export const DEFAULT_MODEL: HubModel = {
  repository: 'Xenova/all-MiniLM-L6-v2',
  revision: '751bff37182d3f1213fa05d7196b954e230abad9',
  files: {
    'tokenizer.json': 'da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0',
    'tokenizer_config.json': '9261e7d79b44c8195c1cada2b453e55b00aeb81e907a6664974b4d7776172ab3',
    [QUANTISED_WEIGHTS]: DEFAULT_WEIGHTS_SHA256,
  },
};

// A model is named by its weights, so the same one in another folder keeps its entries, and a changed one does not.
const idOf = (sha256: string): string => `local:${sha256.slice(0, 16)}`;
export const DEFAULT_MODEL_ID = idOf(DEFAULT_WEIGHTS_SHA256);

/** Under this many texts, a pass costs noticeably more for each of them. */
const SHORTEST_PIECE = 8;

type EmbedderPool = ModelPool<EmbedderSettings, string[], Float32Array[]>;

/** Spreads a batch over the processes, with texts of like length together, since they need less padding. */
async function embedInPieces(pool: EmbedderPool, texts: string[], mostPieces: number): Promise<Float32Array[]> {
  const byLength = texts.map((text, position) => ({ text: text.slice(0, WINDOW_CHARACTERS), position }));
  byLength.sort((a, b) => b.text.length - a.text.length);
  const count = Math.max(1, Math.min(mostPieces, Math.floor(texts.length / SHORTEST_PIECE)));
  const size = Math.ceil(texts.length / count);
  const vectors = new Array<Float32Array>(texts.length);
  const embedPiece = async (_: unknown, at: number): Promise<void> => {
    const piece = byLength.slice(at * size, (at + 1) * size);
    const embedded = await pool.run(piece.map(({ text }) => text));
    for (const [line, { position }] of piece.entries()) vectors[position] = embedded[line] as Float32Array;
  };
  await Promise.all(Array.from({ length: count }, embedPiece));
  return vectors;
}

function runLocally(
  identity: Pick<EmbeddingModel, 'id' | 'dimensions'>,
  threads: number,
  locate: () => Promise<Omit<EmbedderSettings, 'threads'>>,
): EmbeddingModel {
  const budget = new ThreadBudget(threads);
  const { processes } = shareOut(threads);
  let pool: EmbedderPool | undefined;
  let closed = false;
  const opened = async (): Promise<EmbedderPool> => {
    if (pool) return pool;
    const files = await locate();
    if (closed) throw new VetocacheError('CLOSED', 'the embedder is closed');
    pool ??= new ModelPool(packagePath('dist', 'models', 'embedder-process.js'), { ...files, threads }, budget);
    return pool;
  };
  return {
    ...identity,
    budget,
    concurrency: processes,
    windowCharacters: WINDOW_CHARACTERS,
    prepare: async () => (await opened()).start(),
    embed: async (texts) => embedInPieces(await opened(), texts, processes),
    async close() {
      closed = true;
      await pool?.close();
    },
  };
}

export function defaultEmbedder(threads: number, modelDirectory: string | undefined): EmbeddingModel {
  const fetchFiles = modelFetcher(DEFAULT_MODEL, modelDirectory);
  return runLocally({ id: DEFAULT_MODEL_ID, dimensions: 384 }, threads, async () => ({
    folder: await fetchFiles(),
    file: QUANTISED_WEIGHTS,
    pooling: ['mean'],
  }));
}

/** A sentence model, in a folder laid out as on Hugging Face. */
export async function folderEmbedder(folder: string, threads: number): Promise<EmbeddingModel> {
  const has = (name: string): boolean => existsSync(join(folder, name));
  const file = WEIGHT_FILES.find(has);
  if (!file || !TOKENIZER_FILES.every(has)) {
    const needed = `${TOKENIZER_FILES.join(', ')} and one of ${WEIGHT_FILES.join(', ')}`;
    throw new VetocacheError('INVALID_OPTIONS', `no embedding model in "${folder}": the folder must hold ${needed}`);
  }
  const pooling = await readPooling(folder);
  // Vectors that were pooled in two ways must never be compared. An id that names no pooling means the mean.
  const suffix = pooling.join() === 'mean' ? '' : `:${pooling.join('+')}`;
  const id = idOf(await sha256Of(join(folder, file))) + suffix;
  return runLocally({ id, dimensions: undefined }, threads, async () => ({ folder, file, pooling }));
}
