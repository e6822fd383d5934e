import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Random } from '../../src/evaluate/random.js';
import { DEFAULT_MODEL_ID, defaultEmbedder } from '../../src/models/local-embedder.js';
import { similarityFloor } from '../../src/models/open-embedder.js';
import { availableThreads } from '../../src/search/threads.js';
import { checkVector, writeUnit } from '../../src/search/vector.js';
import { Dataset, QUERY_COUNT, rowsIn, writeVectors } from './dataset.js';
import { caseAt, compare, MAIN_PEERS } from './exact.js';
import { printRaces, raceGraphs } from './hnsw.js';
import { type SuiteOptions, withPeers } from './measure.js';

const DIMENSIONS = 384;
const FLOOR = similarityFloor(DEFAULT_MODEL_ID, { profile: 'strict' });
const EMBEDDED_TOGETHER = 32;

/** The default model's embeddings of real requests, some of which are held out as the queries. */
export async function real(requests: string, options: SuiteOptions): Promise<void> {
  const folder = join(options.work, 'requests');
  if (rowsIn(folder, DIMENSIONS) === 0) await embedInto(folder, readTexts(requests));
  const data = new Dataset(folder, DIMENSIONS, rowsIn(folder, DIMENSIONS));
  const cases = [0.85, FLOOR, undefined].map(caseAt);
  await withPeers(options, async (peers) => {
    await compare({ data, cases, peerNames: MAIN_PEERS }, peers, options);
    printRaces([await raceGraphs(data, FLOOR, ['USearch', 'hnswlib'], peers, options)]);
  });
}

function readTexts(folder: string): string[] {
  const files = readdirSync(folder).filter((name) => name.endsWith('.jsonl'));
  const lines = files.flatMap((name) => readFileSync(join(folder, name), 'utf8').trim().split('\n'));
  const texts = [...new Set(lines.map((line) => JSON.parse(line).text as string))];
  if (texts.length < 2 * QUERY_COUNT) {
    throw new Error(`the .jsonl files in ${folder} hold ${texts.length} distinct texts; ${2 * QUERY_COUNT} are needed`);
  }
  return texts;
}

async function embedInto(folder: string, texts: string[]): Promise<void> {
  const model = defaultEmbedder(availableThreads(), undefined);
  const vectors: Float32Array[] = [];
  // Texts of like length waste the least padding.
  texts.sort((a, b) => a.length - b.length);
  for (let from = 0; from < texts.length; from += EMBEDDED_TOGETHER) {
    const batch = await model.embed?.(texts.slice(from, from + EMBEDDED_TOGETHER), new AbortController().signal);
    for (const vector of batch ?? []) vectors.push(unit(Float32Array.from(vector)));
  }
  await model.close?.();
  // Mixed, so that neighbours in meaning are not neighbours in memory.
  const mixed = new Random(1).shuffled(vectors);
  writeVectors(folder, mixed.length - QUERY_COUNT, () => mixed.pop() as Float32Array);
}

/** The peers rank by inner product, which is the cosine only at length 1. */
function unit(vector: Float32Array): Float32Array {
  writeUnit(checkVector(vector, DIMENSIONS), vector);
  return vector;
}
