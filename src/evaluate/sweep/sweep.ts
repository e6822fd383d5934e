import type { Profile } from '../../core/gate-options.js';
import type { Settings } from '../../core/options.js';
import { Lab } from '../lab.js';
import type { Progress } from '../progress.js';
import { type ReplayOptions, replay } from '../traffic/replay.js';
import { type Score, score } from '../traffic/score.js';
import type { Traffic } from '../traffic/traffic.js';

const THRESHOLDS = [0.6, 0.7, 0.8, 0.85, 0.9, 0.95, 0.99];
const SHARDS = [1, 4, 8];
/** Cache sizes, as shares of the number of requests. */
const SIZE_SHARES = [0.01, 0.03, 0.1, 0.3, 1];

export interface SweepPoint extends Score {
  profile: Profile;
  /** The threshold, the number of entries or the number of shards. */
  value: number;
}

export interface Sweep {
  source: string;
  requests: number;
  embedder: string;
  volatility: Settings['volatility'];
  /** The threshold of each profile while size and shards vary. */
  floors: { profile: Profile; minSimilarity: number }[];
  threshold: SweepPoint[];
  size: SweepPoint[];
  shards: SweepPoint[];
}

function sizesFor(requests: number): number[] {
  return [...new Set(SIZE_SHARES.map((share) => Number(Math.ceil(share * requests).toPrecision(2))))];
}

/** Varies one setting at a time, with the gate and without. */
export async function sweep(settings: Settings, { source, requests }: Traffic, progress: Progress): Promise<Sweep> {
  const lab = await Lab.open(
    settings,
    requests.map(({ request }) => request),
    progress,
  );
  const profiles = [lab.gatedProfile, 'threshold'] as const;
  const over = async (option: 'minSimilarity' | 'maxEntries' | 'shards', values: number[]): Promise<SweepPoint[]> => {
    const points: SweepPoint[] = [];
    for (const profile of profiles) {
      for (const value of values) {
        const options: ReplayOptions = { profile, [option]: value };
        const outcomes = await replay(lab, requests, `Replaying ${profile}, ${option} ${value}`, options);
        points.push({ profile, value, ...score(outcomes) });
      }
    }
    return points;
  };
  return {
    source,
    requests: requests.length,
    embedder: lab.embedderName,
    volatility: settings.volatility,
    floors: profiles.map((profile) => ({ profile, minSimilarity: lab.floorOf(profile) })),
    threshold: await over('minSimilarity', THRESHOLDS),
    size: await over('maxEntries', sizesFor(requests.length)),
    shards: await over('shards', SHARDS),
  };
}
