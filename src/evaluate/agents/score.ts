import type { Reason } from '../../core/reasons.js';
import { actionKey } from '../../policies/decisions/action.js';
import { count, type Rate, rate, sum } from '../statistics.js';
import type { Turn } from './conversation.js';

/** What became of one turn under one rule. */
export interface Trial {
  prompt: string;
  category: string;
  round: number;
  /** The very same request came earlier. */
  exact: boolean;
  /** The model had made this decision earlier, at this point of a conversation, and it may be replayed. */
  available: boolean;
  served: 'calls' | 'answer' | 'nothing';
  right: boolean;
  /** The action that the agent was given. */
  replayed: string;
  reason: Reason;
  /** The cache handed out a call to an `external_write` tool. */
  wrote: boolean;
  /** Without a cache. */
  baselineTokens: number;
  /** With it: misses, guided calls, and the turn that it takes to recover from a wrong replay. */
  spentTokens: number;
}

export interface Score {
  truePositives: number;
  falsePositives: number;
  falseNegatives: number;
  trueNegatives: number;
  /** Wrong replays, of those and the true negatives. */
  falsePositiveRate: Rate;
  precision: Rate;
  recall: Rate;
  f1: number | null;
  /** Net, as a share of the tokens spent without a cache. */
  tokensSaved: number | null;
}

/** A replay is right only if this is the same: tools and arguments, or the meaning of an answer. */
export function actionOf({ calls, answer }: Pick<Turn, 'calls' | 'answer'>): string {
  if (calls.length === 0) return `answer ${answer}`;
  return actionKey(calls.map(({ tool, args }) => ({ name: tool, arguments: JSON.stringify(args) })));
}

/** A right answer in prose is no replay of a decision, so it counts as a true negative; a wrong one counts in full. */
export function score(trials: readonly Trial[]): Score {
  const truePositives = count(trials, ({ served, right }) => served === 'calls' && right);
  const falsePositives = count(trials, ({ served, right }) => served !== 'nothing' && !right);
  const falseNegatives = count(trials, ({ served, available }) => served === 'nothing' && available);
  const trueNegatives = trials.length - truePositives - falsePositives - falseNegatives;
  const baseline = sum(trials.map(({ baselineTokens }) => baselineTokens));
  const errors = falsePositives + falseNegatives;
  return {
    truePositives,
    falsePositives,
    falseNegatives,
    trueNegatives,
    falsePositiveRate: rate(falsePositives, falsePositives + trueNegatives),
    precision: rate(truePositives, truePositives + falsePositives),
    recall: rate(
      truePositives,
      count(trials, ({ served, right, available }) => available || (served === 'calls' && right)),
    ),
    f1: truePositives + errors > 0 ? truePositives / (truePositives + errors / 2) : null,
    tokensSaved: baseline > 0 ? 1 - sum(trials.map(({ spentTokens }) => spentTokens)) / baseline : null,
  };
}
