import { readShippedFile } from '../core/shipped-data.js';
import type { Score } from '../gate/verifier.js';
import { hostModel } from './model-host.js';
import { openVerifierModel } from './verifier-model.js';

export interface VerifierSettings {
  profile: 'strict' | 'balanced';
  threads: number;
}

/** The pairs of one request, best first. */
export type VerifierJob = (readonly [string, string])[];

hostModel(async ({ profile, threads }: VerifierSettings) => {
  const model = await openVerifierModel((name) => readShippedFile(`verifier/${name}`), threads);
  const threshold = model.calibration[profile];

  async function score(a: string, b: string): Promise<Score> {
    const logit = await model.logitOf(a, b, threshold);
    if (logit === undefined) return { passes: false };
    return { passes: logit >= threshold, confidence: 1 / (1 + Math.exp(-logit)) };
  }

  async function scoreUntilPass(pairs: VerifierJob): Promise<Score[]> {
    const scores: Score[] = [];
    for (const pair of pairs) if (!scores.at(-1)?.passes) scores.push(await score(...pair));
    return scores;
  }

  // The first pass is the slowest, and belongs to loading.
  await score('Is it loaded?', 'Is it ready?');
  return async (jobs: VerifierJob[]): Promise<Score[][]> => {
    const results: Score[][] = [];
    for (const job of jobs) results.push(await scoreUntilPass(job));
    return results;
  };
});
