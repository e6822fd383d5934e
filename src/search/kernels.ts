import { VetocacheError } from '../core/errors.js';
import { addonAdvice, loadAddon, requireAddon } from './addon.js';
import type { KernelName, Pass } from './layout.js';
import { scanInJavaScript } from './plain-scan.js';

let warned = false;

/** Those that can run here, fastest first. */
export function availableKernels(): KernelName[] {
  return [...(loadAddon()?.kernels ?? []), 'javascript'];
}

export function chooseKernel(wanted: KernelName | undefined): KernelName {
  const kernels = availableKernels();
  if (wanted === undefined) {
    if (!loadAddon()) warnOnce();
    return kernels[0] as KernelName;
  }
  if (kernels.includes(wanted)) return wanted;
  if (!loadAddon()) throw new VetocacheError('ADDON_UNAVAILABLE', `the ${wanted} kernel cannot run: ${addonAdvice()}`);
  const message = `the ${wanted} kernel cannot run on this CPU or in this build; choose from ${kernels.join(', ')}`;
  throw new VetocacheError('KERNEL_UNSUPPORTED', message);
}

/**
 * Works on the pass, as any number of threads may at once, until nothing is left to claim or the time is up. Returns
 * whether every row has been claimed. Only a worker gives no budget; it yields its core, and may move to another.
 */
export function scan(pass: Pass, budgetMs?: number): boolean {
  if (pass.memory.kernel === 'javascript') return scanInJavaScript(pass, budgetMs);
  // A worker loads its own copy, and the file may have gone since the index was made.
  return requireAddon().scan(pass, budgetMs);
}

function warnOnce(): void {
  if (warned) return;
  warned = true;
  const message = `vetocache is searching in plain JavaScript, many times slower, because ${addonAdvice()}`;
  process.emitWarning(message, { code: 'VETOCACHE_NO_ADDON' });
}
