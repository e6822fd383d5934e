import { warn } from '../core/breaker.js';
import { messageOf, VetocacheError } from '../core/errors.js';
import type { Embedder, Settings } from '../core/options.js';
import { Embeddings } from '../models/embeddings.js';
import { openEmbedder } from '../models/open-embedder.js';
import { availableThreads } from '../search/threads.js';
import type { Progress } from './progress.js';

const BATCH = 64;
/** Nobody waits for a lookup here, so a slow batch is better than a failed run. */
const LEAST_TIMEOUT_MS = 120_000;

/** An embedder that answers from memory, and only for the texts that it was made with. */
export interface HeldEmbedder extends Embedder {
  embed(texts: string[]): Float32Array[];
}

async function embedAll(
  embeddings: Embeddings,
  texts: string[],
  progress: Progress,
): Promise<Map<string, Float32Array>> {
  const vectors = new Map<string, Float32Array>();
  await embeddings.model.prepare?.();
  for (let start = 0; start < texts.length; start += BATCH) {
    progress('Embedding', start, texts.length);
    const batch = texts.slice(start, start + BATCH);
    for (const [at, vector] of (await embeddings.embedEach(batch)).entries()) {
      if (typeof vector === 'object') vectors.set(batch[at] as string, vector);
    }
  }
  if (embeddings.degraded) throw new Error('it stopped answering');
  progress('Embedding', texts.length, texts.length);
  return vectors;
}

/** Embeds each text once. The result keeps the embedder's id, and so its similarity floors. */
export async function embedOnce(
  settings: Settings,
  texts: Iterable<string>,
  progress: Progress,
): Promise<HeldEmbedder> {
  const model = await openEmbedder(settings, settings.threads ?? availableThreads());
  const embeddings = new Embeddings(model, Math.max(settings.embedderTimeoutMs, LEAST_TIMEOUT_MS), warn);
  const known = new Set(texts);
  // A batch of like lengths needs the least padding.
  const byLength = [...known].filter((text) => text.trim()).sort((a, b) => a.length - b.length);
  const vectors = await embedAll(embeddings, byLength, progress)
    .catch((cause) => {
      throw new VetocacheError('MODEL_UNAVAILABLE', `the embedder ${model.id} failed: ${messageOf(cause)}`, { cause });
    })
    .finally(() => embeddings.close());

  const dimensions = vectors.values().next().value?.length ?? model.dimensions ?? 1;
  const vectorOf = (text: string): Float32Array => {
    if (!known.has(text)) throw new VetocacheError('INVALID_REQUEST', `"${text}" was not among the texts to embed`);
    return vectors.get(text) ?? new Float32Array(dimensions);
  };
  return { id: model.id, dimensions, embed: (batch) => batch.map(vectorOf) };
}
