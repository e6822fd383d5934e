import { cpus } from 'node:os';
import { VetocacheError } from '../../core/errors.js';
import type { Settings } from '../../core/options.js';
import { similarityFloor } from '../../models/open-embedder.js';
import { availableThreads } from '../../search/threads.js';
import { openService, type Service } from '../../service.js';
import { forMeasuring } from '../lab.js';
import type { Progress } from '../progress.js';
import type { Distribution } from '../synthetic-vectors.js';
import { judgeLookup, judgeSearch, type Largest, largestStore, type Verdict } from './estimates.js';
import { type HnswTrial, tryHnsw } from './hnsw-trial.js';
import { type Host, otherLoadOver } from './host.js';
import { embedQuestions, type LookupTrial, type Questions, StageTimes, tryLookup } from './lookup-trial.js';
import { planMemory } from './memory.js';
import { Pace } from './pace.js';
import { type SearchTrial, trySearch } from './search-trial.js';
import { fileSupply, generatedSupply, type Origin, type Supply } from './supply.js';
import type { Target } from './target.js';
import { Testbed } from './testbed.js';

const DEFAULT_DIMENSIONS = 1536;
const WORK_WITH_LOOKUPS = 1.4;
const LISTENING_TIME = 1 / 120;
/** A slow lookup is to be measured, not given up on. */
const EMBEDDER_TIMEOUT_MS = 60_000;

export interface SizingRequest {
  entries: number;
  dimensions?: number | undefined;
  concurrency: number;
  p99Ms: number;
  qps?: number | undefined;
  /** A file of the user's own vectors. */
  vectors?: string | undefined;
  distribution: Distribution;
  seconds: number;
  /** Whether to measure whole lookups, with the embedder of the settings. */
  wholeLookup: boolean;
}

export interface Sizing {
  host: Host;
  target: Target;
  vectors: Origin;
  search: SearchTrial & { verdict: Verdict; largest: Largest };
  /** Null where USearch is not installed. */
  hnsw: HnswTrial | null;
  lookup: (LookupTrial & { verdict: Verdict }) | null;
}

function checkDimensions(name: string, dimensions: number, supply: Supply | undefined): void {
  if (!supply || supply.dimensions === dimensions) return;
  const found = `${supply.origin.name} has ${supply.dimensions}`;
  throw new VetocacheError('INVALID_OPTIONS', `${name} means ${dimensions} dimensions, but ${found}`);
}

/** The user's file, or else the embedder's vectors, or nothing. */
async function realSupply(
  request: SizingRequest,
  questions: Questions | undefined,
  pace: Pace,
): Promise<Supply | undefined> {
  const { vectors, entries, dimensions = questions?.supply.dimensions } = request;
  const supply = vectors === undefined ? questions?.supply : await fileSupply(vectors, entries, dimensions, pace);
  if (questions) checkDimensions('--embedder', questions.supply.dimensions, supply);
  if (dimensions) checkDimensions('--dimensions', dimensions, supply);
  return supply;
}

async function measure(
  request: SizingRequest,
  settings: Settings,
  service: Service | undefined,
  stageTimes: StageTimes,
  pace: Pace,
): Promise<Sizing> {
  const { entries, concurrency, p99Ms, qps = null, wholeLookup } = request;
  const questions = service && (await embedQuestions(service, String(settings.embedder), pace));
  const real = await realSupply(request, questions, pace);
  const dimensions = real?.dimensions ?? request.dimensions ?? DEFAULT_DIMENSIONS;
  const threads = settings.threads ?? availableThreads();
  const minSimilarity = similarityFloor(service?.embeddings.model.id ?? '', settings);
  const target = { entries, dimensions, concurrency, p99Ms, qps, threads, minSimilarity };
  const freeBytes = process.availableMemory();
  const room = planMemory({ entries, dimensions, threads, wholeLookup }, freeBytes);

  const loadBefore = await otherLoadOver(pace.ms(LISTENING_TIME));
  const supply = real ?? generatedSupply(dimensions, request.distribution);
  const bed = new Testbed(supply);
  // Going beyond the target leaves half of the spare memory to the comparison with HNSW, which holds two copies.
  const spare = Math.floor((room.testable - entries) / 2);
  const trial = await trySearch(bed, target, entries + spare, pace).finally(() => bed.rest());
  const hnsw = await tryHnsw(supply, target, Math.min(entries, Math.ceil((spare + 1) / 2)), pace);
  const lookup = service && questions && (await tryLookup(service, questions, target, pace, stageTimes));
  const otherLoad = Math.max(loadBefore, await otherLoadOver(pace.ms(LISTENING_TIME)));
  const cpu = cpus()[0]?.model.trim() || process.arch;
  return {
    host: { cpu, cores: availableThreads(), freeBytes, node: process.version, kernel: bed.kernel, otherLoad },
    target,
    vectors: supply.origin,
    search: {
      ...trial,
      verdict: judgeSearch(trial.closeup, target),
      largest: largestStore(trial.steps, p99Ms, room.fits),
    },
    hnsw,
    lookup: lookup ? { ...lookup, verdict: judgeLookup(lookup, target) } : null,
  };
}

/** Measures this host. It never opens the store of `settings`. */
export async function size(request: SizingRequest, settings: Settings, progress: Progress): Promise<Sizing> {
  if (request.wholeLookup && settings.profile === 'exact') {
    throw new VetocacheError('INVALID_OPTIONS', 'the exact profile neither embeds nor searches, so it needs no sizing');
  }
  const stageTimes = new StageTimes();
  const own = { volatility: 'allow', maxEntries: request.entries, ttl: 86_400 } as const;
  const service = request.wholeLookup
    ? await openService(forMeasuring({ ...settings, ...own, embedderTimeoutMs: EMBEDDER_TIMEOUT_MS }), {
        remembers: false,
        observer: stageTimes,
      })
    : undefined;
  try {
    return await measure(
      request,
      settings,
      service,
      stageTimes,
      new Pace(request.seconds, service ? WORK_WITH_LOOKUPS : 1, progress),
    );
  } finally {
    await service?.close();
  }
}
