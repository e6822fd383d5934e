import { readShippedFile } from '../core/shipped-data.js';
import type { Score, VerifiedProfile } from '../gate/verifier.js';
import { hostModel } from './model-host.js';
import { openVerifierModel } from './verifier-model.js';

export interface VerifierSettings {
  threads: number;
}

export interface VerifierJob {
  /** Those of one request, best first. */
  pairs: (readonly [string, string])[];
  profile: VerifiedProfile;
}

hostModel(async ({ threads }: VerifierSettings) => {
  const model = await openVerifierModel((name) => readShippedFile(`verifier/${name}`), threads);

  async function score(a: string, b: string, threshold: number): Promise<Score> {
    const logit = await model.logitOf(a, b, threshold);
    if (logit === undefined) return { passes: false };
    return { passes: logit >= threshold, confidence: 1 / (1 + Math.exp(-logit)) };
  }

  async function scoreUntilPass({ pairs, profile }: VerifierJob): Promise<Score[]> {
    const scores: Score[] = [];
    for (const pair of pairs) if (!scores.at(-1)?.passes) scores.push(await score(...pair, model.calibration[profile]));
    return scores;
  }

  // The first pass is the slowest, and belongs to loading.
  await score('Is it loaded?', 'Is it ready?', model.calibration.strict);
  return async (jobs: VerifierJob[]): Promise<Score[][]> => {
    const results: Score[][] = [];
    for (const job of jobs) results.push(await scoreUntilPass(job));
    return results;
  };
});
