import type { ReplayOptions } from '../core/agent-options.js';
import type { Candidate } from '../core/entry.js';
import type { Reason } from '../core/reasons.js';
import { splitWords } from '../text/words.js';

/** `winners` all took one action, and come best first. */
export type Ruling<Voter> = { winners: [Voter, ...Voter[]] } | { reason: Reason };

export type VotingRules = ReplayOptions & { topK: number; minScore: number; requiredAgreement: number };

export function votingRules(options: ReplayOptions): VotingRules {
  const { topK = 3, minScore = 0.8, requiredAgreement = 1 } = options;
  return { ...options, topK, minScore, requiredAgreement };
}

export const tokensOf = (text: string): Set<string> => new Set(splitWords(text.toLowerCase()));

export function jaccard(a: ReadonlySet<string>, b: ReadonlySet<string>): number {
  const shared = [...a].filter((token) => b.has(token)).length;
  return shared === 0 ? 0 : shared / (a.size + b.size - shared);
}

function overlapPairwise(voters: readonly Candidate[], least: number): boolean {
  const texts = voters.map(({ entry }) => tokensOf(entry.text));
  return texts.every((a, at) => texts.slice(at + 1).every((b) => jaccard(a, b) >= least));
}

/** Takes neighbours best first. Two of them agree when `actionOf` gives the same for both. */
export function vote<Voter extends Candidate>(
  neighbours: readonly Voter[],
  actionOf: (neighbour: Voter) => string,
  rules: VotingRules,
): Ruling<Voter> {
  const { topK, minScore, requiredAgreement, confidentScore, maxScoreGap, minVoterOverlap } = rules;
  const eligible = neighbours.filter(({ similarity }) => similarity >= minScore);
  const [first, second] = eligible;
  const confident = first && confidentScore !== undefined && first.similarity > confidentScore;
  const needed = confident ? Math.min(topK, 2) : topK;
  if (!first || eligible.length < needed) return { reason: 'consensus:not_enough_candidates' };
  if (second && maxScoreGap !== undefined && first.similarity - second.similarity > maxScoreGap) {
    return { reason: 'consensus:score_gap' };
  }

  const voters = eligible.slice(0, needed);
  const camps = voters.map((voter) => voters.filter((other) => actionOf(other) === actionOf(voter)));
  const [best, ...others] = camps.find((camp) => camp.length / needed >= requiredAgreement) ?? [];
  if (!best) return { reason: 'consensus:action_disagreement' };
  if (minVoterOverlap !== undefined && !overlapPairwise(voters, minVoterOverlap)) {
    return { reason: 'consensus:low_overlap' };
  }
  return { winners: [best, ...others] };
}
