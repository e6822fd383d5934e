export { type ErrorCode, VetocacheError } from '../core/errors.js';
export type { KernelName } from './layout.js';
export type { SearchHit } from './top-k.js';
export type { Vector } from './vector.js';
export {
  type AddOptions,
  type LoadOptions,
  type SearchOptions,
  VectorIndex,
  type VectorIndexOptions,
} from './vector-index.js';
