import type { Settings } from '../core/options.js';
import type { EmbeddingModel } from './embedder.js';
import { hashedEmbedder } from './hashed-embedder.js';
import { httpEmbedder } from './http-embedder.js';
import { DEFAULT_MODEL_ID, defaultEmbedder, folderEmbedder } from './local-embedder.js';

const OPENAI_URL = 'https://api.openai.com/v1';

type EmbedderSettings = Pick<Settings, 'embedder' | 'embedderUrl' | 'embedderKey' | 'modelDirectory'>;

export async function openEmbedder(settings: EmbedderSettings, threads: number): Promise<EmbeddingModel> {
  const { embedder, embedderUrl, embedderKey } = settings;
  if (typeof embedder !== 'string') {
    return { id: embedder.id, dimensions: embedder.dimensions, concurrency: 8, embed: embedder.embed?.bind(embedder) };
  }
  if (embedder === 'hashed') return hashedEmbedder;
  if (embedder === 'local') return defaultEmbedder(threads, settings.modelDirectory);
  const argument = embedder.slice(embedder.indexOf(':') + 1);
  if (embedder.startsWith('local:')) return folderEmbedder(argument, threads);
  const url = embedderUrl ?? OPENAI_URL;
  // OpenAI's key from the environment is sent to OpenAI and nowhere else.
  return httpEmbedder(argument, url, embedderKey ?? (url === OPENAI_URL ? process.env.OPENAI_API_KEY : undefined));
}

/**
 * Under a gate the floor only saves work, so it is set to keep nearly all that the gate would serve.
 * Under `threshold` it is the whole decision, and no value is safe.
 */
const FLOORS = new Map([
  [DEFAULT_MODEL_ID, { gated: 0.6, threshold: 0.9 }],
  [hashedEmbedder.id, { gated: 0.3, threshold: 0.85 }],
]);
const UNMEASURED_FLOOR = { gated: 0.5, threshold: 0.9 };

export function similarityFloor(embedderId: string, settings: Pick<Settings, 'minSimilarity' | 'profile'>): number {
  const floors = FLOORS.get(embedderId) ?? UNMEASURED_FLOOR;
  return settings.minSimilarity ?? (settings.profile === 'threshold' ? floors.threshold : floors.gated);
}
