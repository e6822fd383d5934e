import type { Observer, Stage } from '../../cache/observer.js';
import type { Query } from '../../cache/query.js';
import { messageOf, VetocacheError } from '../../core/errors.js';
import type { Service } from '../../service.js';
import { closedLoop, type LoadResult, type Operation, warmedLoop } from '../load.js';
import { loadPairs } from '../pairs.js';
import { Random } from '../random.js';
import { type Rate, rate } from '../statistics.js';
import type { Pace } from './pace.js';
import { SATURATING_CLIENTS } from './search-trial.js';
import { measureSteady } from './steady.js';
import { type Supply, sampleSupply } from './supply.js';
import type { Target } from './target.js';

const STAGES: readonly Stage[] = ['embed', 'search', 'gate'];
const EMBED_STEP = 32;
const FILL_STEP = 1000;
const MOST_SPACES = 50;
const TIME = { filling: 1 / 6, warming: 1 / 20, stage: 1 / 50, loaded: 1 / 15 };

/** Questions to store and questions to ask, with the embedder's vectors for both. */
export interface Questions {
  stored: string[];
  asked: string[];
  supply: Supply;
}

export interface LookupTrial {
  entries: number;
  single: LoadResult;
  loaded: LoadResult;
  saturated: LoadResult;
  steady: LoadResult | null;
  hits: Rate;
  /** `perSecond` is what a stage does with the host to itself, and `meanMs` its part of a loaded lookup. */
  stages: { stage: Stage; perSecond: number; meanMs: number }[];
  bottleneck: Stage;
}

/** The bundled pairs: rewordings, which the gate should serve, and near misses, which it should refuse. */
export async function embedQuestions({ embeddings }: Service, name: string, pace: Pace): Promise<Questions> {
  // The files are sorted by kind, and a short run should meet every kind.
  const pairs = new Random(1).shuffled((await loadPairs()).pairs);
  const vectors = new Map<string, Float32Array | undefined>();
  const texts = [...new Set(pairs.flatMap(({ a, b }) => [a, b]))];
  try {
    await embeddings.model.prepare?.();
    for (let start = 0; start < texts.length; start += EMBED_STEP) {
      pace.announce('Embedding sample questions');
      const batch = texts.slice(start, start + EMBED_STEP);
      for (const [at, vector] of (await embeddings.embedBatch(batch)).entries())
        vectors.set(batch[at] as string, vector);
    }
  } catch (cause) {
    throw new VetocacheError('MODEL_UNAVAILABLE', `the embedder ${name} failed: ${messageOf(cause)}`, { cause });
  }
  const firsts = new Set(pairs.map(({ a }) => a));
  const placed = texts.filter((text) => vectors.get(text));
  const [stored, asked] = [placed.filter((text) => firsts.has(text)), placed.filter((text) => !firsts.has(text))];
  if (stored.length === 0 || asked.length === 0) {
    throw new VetocacheError('MODEL_UNAVAILABLE', `the embedder ${name} gives only zeros`);
  }
  const vectorsOf = (some: string[]): Float32Array[] => some.map((text) => vectors.get(text) as Float32Array);
  return { stored, asked, supply: sampleSupply({ kind: 'embedder', name }, vectorsOf(stored), vectorsOf(asked)) };
}

function queryOf(service: Service, prompt: string): Query {
  return service.query({ principal: 'bench', model: '', context: null, prompt });
}

async function fill(service: Service, { stored, supply }: Questions, entries: number, pace: Pace): Promise<number> {
  const nextRow = supply.rows();
  const admit = (serial: number): Promise<unknown> => {
    const text = stored[serial % stored.length] as string;
    const query = queryOf(service, serial < stored.length ? text : `${text} #${serial}`);
    query.kind = 'stable';
    query.vector = nextRow();
    const ticket = service.entries.beginWriteAtOnce();
    return service.cache.admit(query, service.answers, { payload: '"An answer."', storable: true }, ticket);
  };
  const timeIsUp = pace.allow(TIME.filling);
  let count = 0;
  do {
    pace.announce('Filling the cache');
    await Promise.all(Array.from({ length: Math.min(FILL_STEP, entries - count) }, () => admit(count++)));
  } while (count < entries && !timeIsUp());
  return service.entries.size;
}

/** The work of each stage alone, and of the whole. */
async function operationsOf(
  service: Service,
  { asked, supply }: Questions,
): Promise<Record<Stage | 'whole', Operation> & { hits(): Rate }> {
  const { answers, embeddings, entries, cache } = service;
  const blank = queryOf(service, '');
  const [scope, floor] = [blank.scope, answers.minSimilarity(blank)];
  const search = (turn: number): ReturnType<typeof entries.nearest> =>
    entries.nearest({
      scope,
      vector: supply.queries[turn % asked.length] as Float32Array,
      k: answers.candidates,
      minSimilarity: floor,
    });
  const candidates = await Promise.all(asked.map((_, turn) => search(turn)));
  // The gate remembers the texts that it has read. Spaces make a question new to it, and change no verdict.
  const textOf = (turn: number): string =>
    asked[turn % asked.length] + ' '.repeat(Math.floor(turn / asked.length) % MOST_SPACES);
  const failed = (reason: string): never => {
    throw new VetocacheError('MODEL_UNAVAILABLE', `a lookup failed under load (${reason}), so its time would mislead`);
  };
  let [served, started] = [0, 0];
  return {
    async embed(turn) {
      const embedded = await embeddings.embed(textOf(turn), 'bench');
      if (typeof embedded === 'string') failed(embedded);
    },
    search,
    gate: (turn) => answers.select(queryOf(service, textOf(turn)), candidates[turn % asked.length]?.candidates ?? []),
    whole: async function whole(): Promise<void> {
      const { status, reason } = await cache.find(queryOf(service, textOf(started++)), answers);
      // A few of the questions ask for something new each time, and so never reach the search.
      if (reason === 'variety') return whole();
      if (status === 'BYPASS' || reason.endsWith('_unavailable') || reason === 'overloaded') failed(reason);
      if (status === 'HIT') served++;
    },
    hits: () => rate(served, started),
  };
}

/** Adds up the time that the cache spends in each stage. */
export class StageTimes implements Observer {
  #spentMs = { embed: 0, search: 0, gate: 0 };

  timed(stage: Stage, milliseconds: number): void {
    this.#spentMs[stage] += milliseconds;
  }

  /** The totals since the last call. */
  take(): Record<Stage, number> {
    const spentMs = this.#spentMs;
    this.#spentMs = { embed: 0, search: 0, gate: 0 };
    return spentMs;
  }
}

/** Runs the cache's own lookup, from a question's text to the gate's verdict. */
export async function tryLookup(
  service: Service,
  questions: Questions,
  target: Target,
  pace: Pace,
  stageTimes: StageTimes,
): Promise<LookupTrial> {
  const entries = await fill(service, questions, target.entries, pace);
  const operations = await operationsOf(service, questions);
  const saturating = { clients: Math.max(SATURATING_CLIENTS, target.concurrency), durationMs: pace.ms(TIME.stage) };
  pace.announce('Measuring whole lookups');
  const { whole } = operations;
  // The gate takes some thousand lookups to reach its speed, and the embedder starts its other processes.
  await closedLoop({ ...saturating, durationMs: pace.ms(TIME.warming) }, whole);
  stageTimes.take();
  const before = operations.hits().n;
  const loaded = await closedLoop({ clients: target.concurrency, durationMs: pace.ms(TIME.loaded) }, whole);
  const timed = operations.hits().n - before;
  const spentMs = stageTimes.take();

  const stages = [];
  for (const stage of STAGES) {
    pace.announce(`Measuring the ${stage} stage`);
    const { perSecond } = await warmedLoop(saturating, operations[stage]);
    stages.push({ stage, perSecond, meanMs: spentMs[stage] / timed });
  }
  pace.announce('Measuring whole lookups');
  const single = await warmedLoop({ ...saturating, clients: 1 }, whole);
  const saturated = saturating.clients === target.concurrency ? loaded : await warmedLoop(saturating, whole);
  const steady = await measureSteady(target, saturated, pace, whole);
  const slowest = stages.reduce((a, b) => (b.perSecond < a.perSecond ? b : a));
  return { entries, single, loaded, saturated, steady, hits: operations.hits(), stages, bottleneck: slowest.stage };
}
