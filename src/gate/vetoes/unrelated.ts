import { isContent } from '../../text/term.js';
import type { Side, Veto } from './veto.js';

/** Words with this many first letters in common may be one word, inflected or misspelt. */
const STEM = 3;

const stemsOf = ({ terms }: Side): string[] =>
  (terms.some(isContent) ? terms.filter(isContent) : terms).map(
    ({ key }) => /^\d+(?=[-+*/^])/.exec(key)?.[0].slice(0, STEM) ?? key.slice(0, STEM).toLowerCase(),
  );

/** Spares the verifier a hopeless candidate. Some embedders put any two texts above the floor. */
export const unrelated: Veto = {
  reason: 'veto:unexplained',
  why: 'they have no word in common',
  find(own, other) {
    const theirs = new Set(stemsOf(other));
    return stemsOf(own).some((stem) => theirs.has(stem)) ? undefined : { start: 0, end: 0, text: '' };
  },
};
