import type { JsonObject } from '../../core/json.js';
import { cacheOptions } from '../../core/options.js';
import { shellWord } from '../report/format.js';
import type { Sizing } from './size.js';

/** The embedder's key is left out, since reports get passed around. */
const REPEATED = ['config', 'embedder', 'embedderUrl', 'modelDirectory', 'profile', 'minSimilarity'];
const THREADS_PER_WORKER = 2;

const flagOf = (name: string): string => `--${name.replace(/[A-Z]/g, '-$&').toLowerCase()}`;

/** The most entries for which this run found nothing against the target. */
export function entriesToKeep({ target, search, lookup }: Sizing): number {
  const searchIsTheLimit =
    !search.verdict.meets && target.qps === null && (lookup?.bottleneck ?? 'search') === 'search';
  return searchIsTheLimit && search.largest.entries > 0
    ? Math.min(target.entries, search.largest.entries)
    : target.entries;
}

/** The command line, for a POSIX shell, that serves what was measured. `given` holds the flags of `bench`. */
export function serveCommandLine(sizing: Sizing, given: JsonObject): string {
  const { threads } = sizing.target;
  const workers = sizing.lookup?.bottleneck === 'gate' ? Math.floor(threads / THREADS_PER_WORKER) : 1;
  const kept = entriesToKeep(sizing);
  // The cap is for all scopes together and the target for one, so a target that is met never lowers it.
  const capped = kept < sizing.target.entries || kept > cacheOptions.parse({}).maxEntries;
  const flags = {
    ...Object.fromEntries(REPEATED.map((name) => [name, given[name]])),
    threads,
    workers: workers > 1 ? workers : undefined,
    maxEntries: capped ? kept : undefined,
  };
  const words = Object.entries(flags).flatMap(([name, value]) =>
    value === undefined ? [] : [flagOf(name), `${value}`],
  );
  return ['vetocache', 'serve', ...words.map(shellWord)].join(' ');
}
