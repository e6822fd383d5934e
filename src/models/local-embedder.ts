import { createHash } from 'node:crypto';
import { createReadStream, existsSync } from 'node:fs';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { VetocacheError } from '../core/errors.js';
import { packagePath } from '../core/package-path.js';
import { fetchModel, type HubModel, TOKENIZER_FILES } from './download.js';
import type { EmbeddingModel } from './embedder.js';
import { ModelProcess } from './model-process.js';
import type { TransformerSettings } from './transformer.js';

const QUANTISED_WEIGHTS = 'onnx/model_quantized.onnx';
const WEIGHT_FILES = [QUANTISED_WEIGHTS, 'onnx/model.onnx', 'model.onnx'];

export const DEFAULT_MODEL: HubModel = {
  repository: 'Xenova/all-MiniLM-L6-v2',
  revision: '751bff37182d3f1213fa05d7196b954e230abad9',
  files: [...TOKENIZER_FILES, QUANTISED_WEIGHTS],
};

// A model is named by its weights, so the same one in another folder keeps its entries, and a changed one does not.
const idOf = (sha256: string): string => `local:${sha256.slice(0, 16)}`;
export const DEFAULT_MODEL_ID = idOf('afdb6f1a0e45b715d0bb9b11772f032c399babd23bfc31fed1c170afc848bdb1');

function runLocally(
  identity: Pick<EmbeddingModel, 'id' | 'dimensions'>,
  locate: () => Promise<TransformerSettings>,
): EmbeddingModel {
  let model: ModelProcess<TransformerSettings, string[], Float32Array[]> | undefined;
  let closed = false;
  const started = async (): Promise<NonNullable<typeof model>> => {
    if (!model) {
      const settings = await locate();
      if (closed) throw new VetocacheError('CLOSED', 'the embedder is closed');
      model ??= new ModelProcess(packagePath('dist', 'models', 'embedder-process.js'), settings);
    }
    await model.start();
    return model;
  };
  return {
    ...identity,
    // The second batch waits in the child, so that the model never idles while the event loop is busy.
    concurrency: 2,
    prepare: async () => void (await started()),
    embed: async (texts) => (await started()).run(texts),
    async close() {
      closed = true;
      await model?.close();
    },
  };
}

export function defaultEmbedder(threads: number, modelDirectory: string | undefined): EmbeddingModel {
  return runLocally({ id: DEFAULT_MODEL_ID, dimensions: 384 }, async () => ({
    folder: await fetchModel(DEFAULT_MODEL, modelDirectory),
    file: QUANTISED_WEIGHTS,
    threads,
  }));
}

/** A mean-pooled sentence model, in a folder laid out as on Hugging Face. */
export async function folderEmbedder(folder: string, threads: number): Promise<EmbeddingModel> {
  const has = (name: string): boolean => existsSync(join(folder, name));
  const file = WEIGHT_FILES.find(has);
  if (!file || !TOKENIZER_FILES.every(has)) {
    const needed = `${TOKENIZER_FILES.join(', ')} and one of ${WEIGHT_FILES.join(', ')}`;
    throw new VetocacheError('INVALID_OPTIONS', `no embedding model in "${folder}": the folder must hold ${needed}`);
  }
  const hash = createHash('sha256');
  await pipeline(createReadStream(join(folder, file)), hash);
  return runLocally({ id: idOf(hash.digest('hex')), dimensions: undefined }, async () => ({ folder, file, threads }));
}
