import { createRequire } from 'node:module';
import { messageOf, VetocacheError } from '../core/errors.js';
import { packagePath } from '../core/package-path.js';
import type { KernelName, Memory, Pass } from './layout.js';

/** native/binding.c holds the same number. */
const INTERFACE_VERSION = 2;

interface Job {
  readonly memory: Memory;
  /** Their slots. The caller keeps them from being reused until the job is done. */
  readonly rows: Int32Array;
  readonly basis: Float32Array;
}

/** What native/binding.c exports. */
export interface Addon {
  readonly version: number;
  /** Those this CPU can run, fastest first. */
  readonly kernels: readonly KernelName[];
  /** Readies new memory for scanning, and returns the offset of its first whole cache line. */
  prepare(bytes: Uint8Array): number;
  /** Fills a block from the rows that its header names. */
  quantise(memory: Memory, block: number): void;
  /** Gives the memory's pages back to the system. It may be written again. */
  discard(bytes: Uint8Array): void;
  /** Fits the basis to the rows, on another thread. */
  fit(job: Job): Promise<void>;
  /** Puts 16 rows for each block in order of likeness, and writes them to the blocks, rotated, on another thread. */
  arrange(job: Job & { readonly blocks: Int32Array }): Promise<void>;
  scan(pass: Pass, budgetMs?: number): boolean;
}

// Both of Linux's are tried: npm installs only the one for this C library, and the other would not load.
const ABI_SUFFIXES: Partial<Record<NodeJS.Platform, string[]>> = { linux: ['-gnu', '-musl'], win32: ['-msvc'] };

let outcome: { addon?: Addon; failures: string[] } | undefined;

/** The local build, or else the prebuilt package for this platform, or else nothing. */
export function loadAddon(): Addon | undefined {
  outcome ??= tryCandidates();
  return outcome.addon;
}

export function requireAddon(): Addon {
  const addon = loadAddon();
  if (!addon) throw new VetocacheError('ADDON_UNAVAILABLE', addonAdvice());
  return addon;
}

/** Why there is no addon, and how to get one. */
export function addonAdvice(): string {
  const causes = outcome?.failures.join('; ');
  const fix = 'install a C compiler, then run `npm rebuild vetocache` (in a clone, `npm run build`)';
  return `the SIMD addon did not load (${causes}). To get it, reinstall with optional dependencies, or ${fix}`;
}

function tryCandidates(): NonNullable<typeof outcome> {
  const { platform, arch } = process;
  const prebuilt = (ABI_SUFFIXES[platform] ?? ['']).map((abi) => `vetocache-${platform}-${arch}${abi}`);
  const failures: string[] = [];
  for (const candidate of [packagePath('build', 'Release', 'vetocache.node'), ...prebuilt]) {
    try {
      const addon = createRequire(import.meta.url)(candidate) as Addon;
      if (addon.version === INTERFACE_VERSION) return { addon, failures };
      failures.push(`${candidate} was built for another version of vetocache`);
    } catch (error) {
      failures.push(messageOf(error).split('\n')[0] as string);
    }
  }
  return { failures };
}
