import { readFileSync } from 'node:fs';
import { z } from 'zod';
import { gateOptions } from '../../src/core/gate-options.js';
import { packagePath } from '../../src/core/package-path.js';
import { Gate } from '../../src/gate/gate.js';

/** Passes the candidates that `passes` says, and lists in `asked` those that it was given. */
export function fakeVerifier(passes) {
  const asked = [];
  async function verify(_question, candidates) {
    asked.push(...candidates);
    return candidates.map((text) => ({ passes: passes(text), confidence: passes(text) ? 0.99 : 0.01 }));
  }
  return { asked, verify };
}

export const gateWith = (verifier, options = {}, ablation = {}) =>
  new Gate(z.object(gateOptions).parse(options), verifier, ablation);

/** Only the rules refuse. */
export const trusting = (...rest) =>
  gateWith(
    fakeVerifier(() => true),
    ...rest,
  );
/** Only the normal form serves. */
export const doubting = (...rest) =>
  gateWith(
    fakeVerifier(() => false),
    ...rest,
  );

/** `served`, or the reason for refusing. */
export async function outcome(gate, a, b) {
  const choice = await gate.choose(a, [b], 'tester');
  return 'index' in choice ? 'served' : choice.reason;
}

export const bothWays = async (gate, a, b) => [await outcome(gate, a, b), await outcome(gate, b, a)];

/** A row a line, and " | " between its cells. */
export const table = (text) =>
  text
    .trim()
    .split('\n')
    .map((line) => line.trim().replaceAll('\\n', '\n').replaceAll('\\t', '\t').split(' | '));

export const rowsOf = (...path) =>
  readFileSync(packagePath(...path), 'utf8')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
