import { readFileSync } from 'node:fs';
import { z } from 'zod';
import { createJudge } from '../../src/cache/judge.js';
import { gateOptions } from '../../src/core/gate-options.js';
import { packagePath } from '../../src/core/package-path.js';

export const judgeWith = (options = {}, ablation = {}) => createJudge(z.object(gateOptions).parse(options), ablation);

/** `served`, or the reason for refusing. The similarity is always perfect, as under the worst embedder. */
export async function outcome(judge, a, b) {
  const choice = await judge.choose(a, [{ text: b, similarity: 1 }]);
  return 'index' in choice ? 'served' : choice.reason;
}

export const rowsOf = (file) =>
  readFileSync(packagePath('data', 'pairs', file), 'utf8')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
