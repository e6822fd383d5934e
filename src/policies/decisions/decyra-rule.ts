import type { Step } from '../../core/request.js';
import { wordTable } from '../../text/word-lists.js';
import { jaccard, type Ruling, tokensOf, type VotingRules, vote } from '../voting.js';
import { repeatsStep, toolsKey } from './action.js';
import { type Neighbour, resultType } from './record.js';

const LEAST_OVERLAP = 0.6;
/** The type of the previous result is a soft signal: where it differs, the score falls by this much. */
const OTHER_RESULT_PENALTY = 0.05;
const OPPOSED_VERBS = wordTable('opposed verbs of decyra');

function opposed(a: ReadonlySet<string>, b: ReadonlySet<string>): boolean {
  return OPPOSED_VERBS.some(
    ([[x = ''], [y = '']]) => (a.has(x) && b.has(y) && !a.has(y)) || (a.has(y) && b.has(x) && !a.has(x)),
  );
}

/** A conclusion drawn from results does not open a run, nor the reverse, and no call is made twice. */
function fitsSequence({ record: { calls, position } }: Neighbour, steps: readonly Step[]): boolean {
  return calls.length === 0 ? position > 0 === steps.length > 0 : !repeatsStep(calls, steps);
}

/** Decyra's published rule: five filters, then a vote on the tool's name alone. */
export function decyraRule(
  { question, steps }: { question: string; steps: readonly Step[] },
  neighbours: readonly Neighbour[],
  rules: VotingRules,
): Ruling<Neighbour> {
  const asked = tokensOf(question);
  const previousResult = resultType(steps);
  const voters = neighbours
    .filter((neighbour) => {
      const stored = tokensOf(neighbour.entry.text);
      const near = Math.abs(neighbour.record.position - steps.length) <= 1;
      return (
        near && fitsSequence(neighbour, steps) && !opposed(asked, stored) && jaccard(asked, stored) >= LEAST_OVERLAP
      );
    })
    .map((neighbour) => {
      const penalty = neighbour.record.previousResult === previousResult ? 0 : OTHER_RESULT_PENALTY;
      return { ...neighbour, similarity: neighbour.similarity - penalty };
    })
    .sort((a, b) => b.similarity - a.similarity);
  return vote(voters, ({ record }) => toolsKey(record.calls), rules);
}
