// What one scope's trials have shown of each rule. Pure, and stored as JSON.
import { OTHER } from './answer-key.js';
import { isProvenUnder } from './bound.js';
import { RULES } from './rules.js';

/** The chance that any rule is ever proven wrongly in a scope. */
const RISK = 0.05;
const FIRST_PERIOD_SHARE = 0.8;
/** A rule is suspended while it takes more than this share of one answer's requests, in two trials or more. */
const MOST_LOST = 0.03;
const DOMINANT_SHARE = 0.9;
const MOST_ANSWERS = 1000;
/** Drift is a run of trials that is e^5 times likelier at four times the budget than at the budget (a CUSUM test). */
const DRIFT = { factor: 4, alarm: 5 };

interface Loss {
  trials: number;
  requests: number;
}

interface RuleRecord {
  trials: number;
  wrong: number;
  /** By the real answer. */
  lost: Record<string, Loss>;
}

export interface Evidence {
  /** A drift begins a new period, in which neither earlier trials nor earlier answers count. */
  period: number;
  since: number;
  /** How many requests got each answer. */
  requests: Record<string, number>;
  rules: RuleRecord[];
  /** The rule that last served, whose trials are watched for drift. */
  watched: number;
  /** Above 0 for a while after an error. */
  suspicion: number;
}

/** A request whose real answer was seen. */
export interface Trial {
  time: number;
  answer: string;
  /** How many requests it stands for: more than one, if it was drawn from those that are served. */
  weight: number;
  proposed?: { answer: string; rule: number } | undefined;
  /** The rule in force at the time. */
  serving?: number | undefined;
}

export const noEvidence = (period = 1, since = 0): Evidence => ({
  period,
  since,
  requests: {},
  rules: RULES.map(() => ({ trials: 0, wrong: 0, lost: {} })),
  watched: 0,
  suspicion: 0,
});

/** Each rule's share of the risk. The shares of all periods add up to 1. */
export const riskOf = ({ period }: Evidence): number =>
  (RISK / RULES.length) * (period === 1 ? FIRST_PERIOD_SHARE : (1 - FIRST_PERIOD_SHARE) / (period * (period - 1)));

function forgetRarest({ requests, rules }: Evidence): void {
  const rarest = Object.keys(requests).sort((a, b) => (requests[a] as number) - (requests[b] as number));
  for (const answer of rarest.slice(0, MOST_ANSWERS / 4)) {
    delete requests[answer];
    for (const { lost } of rules) delete lost[answer];
  }
}

export function addTrial(evidence: Evidence, trial: Trial, budget: number): void {
  const { time, answer, weight, proposed, serving } = trial;
  if (time < evidence.since) return;
  if (Object.keys(evidence.requests).length >= MOST_ANSWERS) forgetRarest(evidence);
  evidence.requests[answer] = (evidence.requests[answer] ?? 0) + weight;
  if (!proposed) return;

  const wrong = proposed.answer !== answer;
  for (const record of evidence.rules.slice(proposed.rule)) {
    record.trials++;
    if (!wrong) continue;
    const { trials = 0, requests = 0 } = record.lost[answer] ?? {};
    record.lost[answer] = { trials: trials + 1, requests: requests + weight };
    record.wrong++;
  }

  evidence.watched = serving ?? evidence.watched;
  if (proposed.rule > evidence.watched) return;
  const drifted = Math.min(DRIFT.factor * budget, (1 + budget) / 2);
  const step = Math.log(wrong ? drifted / budget : (1 - drifted) / (1 - budget));
  evidence.suspicion = Math.max(0, evidence.suspicion + step);
  if (evidence.suspicion >= DRIFT.alarm) Object.assign(evidence, noEvidence(evidence.period + 1, time));
}

export const isProven = (evidence: Evidence, { wrong, trials }: RuleRecord, budget: number): boolean =>
  isProvenUnder(budget, wrong, trials, riskOf(evidence));

const harmsAnAnswer = ({ requests }: Evidence, { lost }: RuleRecord): boolean =>
  Object.entries(lost).some(([answer, loss]) => loss.trials > 1 && loss.requests > MOST_LOST * (requests[answer] ?? 0));

/** The loosest rule that may serve. */
export function ruleInForce(evidence: Evidence, budget: number): number | undefined {
  const rule = evidence.rules.findLastIndex(
    (each) => isProven(evidence, each, budget) && !harmsAnAnswer(evidence, each),
  );
  return rule < 0 ? undefined : rule;
}

export const requestsIn = ({ requests }: Evidence): number => Object.values(requests).reduce((sum, n) => sum + n, 0);

/** Always giving such an answer would meet any budget, and lose every case that matters. */
export const hasDominantAnswer = (evidence: Evidence): boolean =>
  Math.max(...Object.values({ ...evidence.requests, [OTHER]: 0 })) > DOMINANT_SHARE * requestsIn(evidence);
