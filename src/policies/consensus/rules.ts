import type { Candidate } from '../../core/entry.js';
import { type KeyedAnswer, OTHER } from './answer-key.js';
import { termsOf, type WordCounts, wordsOf } from './word-counts.js';

export const VOTERS = 24;
const QUORUM = 3;
/** Where no voter dissents, the nearest dissenter is taken to be this much further than the last of them. */
const UNSEEN_DISSENT = 1.25;
const LEAST_DISTANCE = 0.01;
/** Weights that make the score about the log of the odds that the answer is right, and limits to each part. */
const BY_DISTANCE = { weight: 3.8, most: 1.5 };
const BY_WORDS = { weight: 0.2, most: 15 };

/** Strictest first; each serves all that the one before it does. Changing one voids the stored evidence: see `ledger.ts`. */
export const RULES = [
  { name: 'certain', score: 4.6, newWords: false },
  { name: 'sure', score: 3.8, newWords: false },
  { name: 'sure, with new words', score: 3.6, newWords: true },
  { name: 'likely', score: 2.2, newWords: true },
] as const;

export interface Voter extends Candidate {
  answer: KeyedAnswer;
}

export interface Proposal {
  voter: Voter;
  /** The first of `RULES` that would serve it. */
  rule: number;
}

/** Whether the nearest voters all got one answer, without which no rule serves. */
export function hasQuorum(voters: readonly Voter[]): boolean {
  const key = voters[0]?.answer.key;
  return key !== OTHER && voters.length >= QUORUM && voters.slice(0, QUORUM).every(({ answer }) => answer.key === key);
}

/** Whether the answer holds a value, such as an id or a city, that came from its questions and is not in this one. */
function carriesTheirValue(question: string, agreeing: readonly Voter[], { text }: KeyedAnswer): boolean {
  const asked = new Set(wordsOf(question));
  const theirs = agreeing.map(({ entry }) => new Set(wordsOf(entry.text)));
  const cameFromThem = (word: string): boolean =>
    /\d\d/.test(word) ? theirs.some((words) => words.has(word)) : theirs.every((words) => words.has(word));
  return wordsOf(text).some((word) => !asked.has(word) && cameFromThem(word));
}

/** Takes voters that have a quorum, best first, and the similarity that nobody else reaches. */
export function propose(
  question: string,
  voters: readonly Voter[],
  horizon: number,
  counts: WordCounts,
): Proposal | undefined {
  const voter = voters[0] as Voter;
  const { answer } = voter;
  const agreeing = voters.filter((other) => other.answer.key === answer.key);
  if (carriesTheirValue(question, agreeing, answer)) return undefined;

  const words = termsOf(question);
  const shared = new Set(agreeing.flatMap(({ entry }) => [...termsOf(entry.text)]));
  const own = [...words].filter((word) => !shared.has(word));
  const said = termsOf(answer.text);
  if (own.some((word) => counts.pointsAway(word, answer.key, said))) return undefined;

  const dissenter = voters.find((other) => other.answer.key !== answer.key);
  const toDissent = dissenter ? 1 - dissenter.similarity : UNSEEN_DISSENT * (1 - horizon);
  const toQuorum = voters.slice(0, QUORUM).reduce((sum, { similarity }) => sum + 1 - similarity, 0) / QUORUM;
  const score =
    BY_DISTANCE.weight * Math.min(Math.log(toDissent / Math.max(toQuorum, LEAST_DISTANCE)), BY_DISTANCE.most) +
    BY_WORDS.weight * Math.min(counts.lead(words, answer.key), BY_WORDS.most);
  const newWords = own.some((word) => !counts.knows(word));
  const rule = RULES.findIndex((each) => score >= each.score && (each.newWords || !newWords));
  return rule < 0 ? undefined : { voter, rule };
}
