import { count, type Rate, rate, rateOf, sum } from '../statistics.js';
import type { Replayed } from './replay.js';
import type { Sent } from './traffic.js';

/** `stale` is the right question's answer from before it changed. */
export type Grade = 'right' | 'wrong' | 'stale' | 'unjudged';

function grade({ label: asked }: Sent, { label: stored }: Sent): Grade {
  if (!asked || !stored) return 'unjudged';
  if (asked.key !== stored.key) return 'wrong';
  if (asked.revision !== stored.revision) return 'stale';
  return asked.partial ? 'unjudged' : 'right';
}

export const gradeOf = ({ sent, hit }: Replayed): Grade | undefined => hit && grade(sent, hit.source);

export interface Score {
  hitRate: Rate;
  semanticHits: number;
  trueHits: number;
  wrongHits: number;
  staleHits: number;
  unjudgedHits: number;
  /** Of the gate: the distinct candidates that it served, of those that it was shown. */
  falsePositivesPerDistinctPair: Rate;
  /** Of the product: wrong and stale hits, of the hits that can be judged. */
  falseHitsPerServedHit: Rate;
  falseHitsPerRequest: Rate;
}

/** Candidates that rank under the one served were never a risk, so they are no credit to the gate. */
function distinctPairsTried({ sent, nominated, hit }: Replayed): number {
  const tried = hit ? nominated.slice(0, nominated.indexOf(hit.source) + 1) : nominated;
  return count(tried, (candidate) => grade(sent, candidate) === 'wrong');
}

export function score(outcomes: readonly Replayed[]): Score {
  const graded = (wanted: Grade): Replayed[] => outcomes.filter((outcome) => gradeOf(outcome) === wanted);
  const isSemantic = ({ reason }: Replayed): boolean => reason === 'semantic';
  const wrong = graded('wrong');
  const [trueHits, staleHits] = [graded('right').length, graded('stale').length];
  const falseHits = wrong.length + staleHits;
  const judgeable = count(outcomes, (outcome) => outcome.sent.label && gradeOf(outcome) !== 'unjudged');
  return {
    hitRate: rateOf(outcomes, ({ hit }) => hit),
    semanticHits: count(outcomes, isSemantic),
    trueHits,
    wrongHits: wrong.length,
    staleHits,
    unjudgedHits: graded('unjudged').length,
    falsePositivesPerDistinctPair: rate(count(wrong, isSemantic), sum(outcomes.map(distinctPairsTried))),
    falseHitsPerServedHit: rate(falseHits, falseHits + trueHits),
    falseHitsPerRequest: rate(falseHits, judgeable),
  };
}

export interface ListedHit {
  grade: Grade;
  exact: boolean;
  asked: string;
  served: string;
  similarity: number;
  askedKey: string | null;
  servedKey: string | null;
}

export function listHits(outcomes: readonly Replayed[]): ListedHit[] {
  return outcomes.flatMap(({ sent, hit, reason }) => {
    if (!hit) return [];
    const { source, similarity } = hit;
    const texts = { asked: sent.request.prompt, served: source.request.prompt };
    const keys = { askedKey: sent.label?.key ?? null, servedKey: source.label?.key ?? null };
    return [{ grade: grade(sent, source), exact: reason === 'exact', ...texts, similarity, ...keys }];
  });
}
