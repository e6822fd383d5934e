import { createRequire } from 'node:module';
import { messageOf, VetocacheError } from '../core/errors.js';
import { packagePath } from '../core/package-path.js';
import type { KernelName, Memory, Pass } from './layout.js';

/** What native/binding.c exports. */
export interface Addon {
  /** Those this CPU can run, fastest first. */
  readonly kernels: readonly [KernelName, ...KernelName[]];
  /** Readies new memory for scanning, and returns the offset of its first whole cache line. */
  prepare(bytes: Uint8Array): number;
  /** Fills a block from the rows that its header names. */
  quantise(memory: Memory, block: number): void;
  /** Works on the pass until nothing is left to claim. Any number of threads may do so at once. */
  scan(pass: Pass): void;
}

let loaded: Addon | undefined;

export function loadAddon(): Addon {
  try {
    loaded ??= createRequire(import.meta.url)(packagePath('build', 'Release', 'vetocache.node')) as Addon;
    return loaded;
  } catch (cause) {
    const [reason] = messageOf(cause).split('\n');
    const fix = 'install a C compiler, then run `npm rebuild vetocache` (in a clone, `npm run build`)';
    throw new VetocacheError('ADDON_UNAVAILABLE', `the search addon did not load (${reason}); ${fix}`, { cause });
  }
}
