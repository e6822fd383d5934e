import { createRequire } from 'node:module';
import { messageOf } from '../core/errors.js';
import { packagePath } from '../core/package-path.js';
import type { KernelName, Memory, Pass } from './layout.js';

/** What native/binding.c exports. */
export interface Addon {
  /** Those this CPU can run, fastest first. */
  readonly kernels: readonly KernelName[];
  /** Readies new memory for scanning, and returns the offset of its first whole cache line. */
  prepare(bytes: Uint8Array): number;
  /** Fills a block from the rows that its header names. */
  quantise(memory: Memory, block: number): void;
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
      return { addon: createRequire(import.meta.url)(candidate) as Addon, failures };
    } catch (error) {
      failures.push(messageOf(error).split('\n')[0] as string);
    }
  }
  return { failures };
}
