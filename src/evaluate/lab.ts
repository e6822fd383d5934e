import { systemExcerpt } from '../cache/kind-models.js';
import type { Observer } from '../cache/observer.js';
import { Query } from '../cache/query.js';
import { VetocacheError } from '../core/errors.js';
import type { Profile } from '../core/gate-options.js';
import type { Settings } from '../core/options.js';
import type { Request } from '../core/request.js';
import type { Ablation } from '../gate/verdict.js';
import { similarityFloor } from '../models/open-embedder.js';
import { openService, type Service } from '../service.js';
import type { Progress } from './progress.js';
import { embedOnce, type HeldEmbedder } from './vectors.js';

/** How one run's cache differs from the user's. */
export interface Setup
  extends Partial<Pick<Settings, 'profile' | 'embedder' | 'volatility' | 'maxEntries' | 'consensus'>> {
  minSimilarity?: number;
  ablation?: Ablation;
  observer?: Observer;
}

/** Measuring never touches the user's store, and serves without audits whatever their mode. */
export const forMeasuring = (settings: Settings): Settings => ({
  ...settings,
  store: 'memory',
  index: 'memory',
  mode: 'serve',
  // They would override the profile that is being measured.
  policies: [],
  audit: { share: 0, exactShare: 0, maxPerHour: 1 },
});

/** The user's settings with the embedder held fixed, so that runs differ only by their setup. */
export class Lab {
  readonly settings: Settings;
  readonly embedder: HeldEmbedder;
  readonly progress: Progress;

  private constructor(settings: Settings, embedder: HeldEmbedder, progress: Progress) {
    this.settings = settings;
    this.embedder = embedder;
    this.progress = progress;
  }

  /** `requests` are all that the runs will send. */
  static async open(settings: Settings, requests: readonly Request[], progress: Progress): Promise<Lab> {
    const questions = requests.map((request) => new Query(request, settings).question);
    return new Lab(
      settings,
      await embedOnce(settings, [...questions, ...requests.map(systemExcerpt)], progress),
      progress,
    );
  }

  get embedderName(): string {
    const { embedder } = this.settings;
    return typeof embedder === 'string' ? embedder : embedder.id;
  }

  /** The profile whose gate is examined: the user's, unless theirs has none. */
  get gatedProfile(): Profile {
    return this.settings.profile === 'balanced' ? 'balanced' : 'strict';
  }

  /** A floor that the user chose for a gate would ruin `threshold`, and the other way round. */
  floorOf(profile: Profile): number {
    const applies = (profile === 'threshold') === (this.settings.profile === 'threshold');
    const minSimilarity = applies ? this.settings.minSimilarity : undefined;
    return similarityFloor(this.embedder.id, { profile, minSimilarity });
  }

  /** Hands `work` an empty cache in memory, never the user's store. Consensus is off unless the setup names it. */
  async run<Result>(
    { ablation, observer, ...setup }: Setup,
    work: (service: Service) => Promise<Result>,
  ): Promise<Result> {
    const minSimilarity = this.floorOf(setup.profile ?? this.settings.profile);
    const settings = { ...this.settings, consensus: false as const, embedder: this.embedder, minSimilarity, ...setup };
    const service = await openService(forMeasuring(settings), { ablation, observer });
    try {
      const result = await work(service);
      // A cache fails open, which here would pass for a gate that refuses everything.
      const [failing] = service.health().failing;
      if (failing)
        throw new VetocacheError('MODEL_UNAVAILABLE', `the ${failing} failed, so the figures would be wrong`);
      return result;
    } finally {
      await service.close();
    }
  }
}
