import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { packagePath } from '../../src/core/package-path.js';
import { loadPairs, type Pair } from '../../src/evaluate/pairs.js';
import { replay } from '../traffic/replay.js';
import type { Call } from '../traffic/workloads.js';

export const ENGLISH_SETS = ['traffic', 'close', 'free', 'subtle', 'order', 'forum', 'long'];

export const heldOut = (name: string): string => packagePath('bench', 'held-out', `${name}.jsonl`);

const textsOf = ({ a, b }: Pair): string => [a.toLowerCase(), b.toLowerCase()].sort().join('\n');
const trainingFolder = packagePath('training', 'verifier', 'pairs');
const training = await loadPairs(readdirSync(trainingFolder).map((name) => join(trainingFolder, name)));
const trainedOn = new Set(training.pairs.map(textsOf));

/** Two writers can hit on the same short pair, so those that are also in the training data are left out. */
export const pairsOf = async (name: string): Promise<Pair[]> =>
  (await loadPairs([heldOut(name)])).pairs.filter((pair) => !trainedOn.has(textsOf(pair)));

export interface Sequel {
  a: string;
  b: string;
  system?: string | undefined;
}

/** Whether each `b` is a hit once its `a` has been answered. Each pair is an end user, and so has a cache of its own. */
export async function areServed(pairs: readonly Sequel[], settings: object): Promise<boolean[]> {
  const callsFor = (side: 'a' | 'b'): Call[] =>
    pairs.map(({ system, [side]: content }, at) => {
      const opening = system ? [{ role: 'system', content: system } as const] : [];
      const body = { messages: [...opening, { role: 'user', content } as const], user: String(at) };
      return { body, key: String(at), answer: `Reply ${at}.` };
    });
  const outcomes = await replay({ calls: [...callsFor('a'), ...callsFor('b')] }, settings);
  return outcomes.slice(pairs.length).map(({ hit }) => hit);
}
