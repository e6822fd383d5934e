import type { Embedder } from '../core/options.js';
import type { ThreadBudget } from '../core/thread-budget.js';

/** What the cache knows about an embedder, whether it is built in or the user's. */
export interface EmbeddingModel {
  readonly id: string;
  /** Unknown for a remote model until it answers. */
  readonly dimensions: number | undefined;
  /** How many batches may be under way at once. */
  readonly concurrency: number;
  /** It reads no more of a text than this. */
  readonly windowCharacters?: number;
  /** Where a model that runs on this host takes its threads from. Search should take its own from there too. */
  readonly budget?: ThreadBudget;
  readonly embed: Embedder['embed'];
  /** Slow set-up, such as a download. It runs before the first batch and before each recovery probe. */
  prepare?(): Promise<void>;
  close?(): Promise<void>;
}
