import type { ConsensusScope } from '../../core/consensus.js';
import { trialsToProve, upperBound } from './bound.js';
import { type Evidence, hasDominantAnswer, isProven, requestsIn, riskOf, ruleInForce } from './evidence.js';
import type { Subject } from './ledger.js';
import { RULES } from './rules.js';

/** Describes the rule in force, or else the one that is nearest to its proof. */
export function progressOf(
  { scope, namespace, model }: Subject,
  evidence: Evidence,
  errorBudget: number,
  consented: boolean,
): ConsensusScope {
  const [risk, requests] = [riskOf(evidence), requestsIn(evidence)];
  const rules = evidence.rules.map((record, at) => {
    const { wrong: k, trials: n } = record;
    const more = n > 0 ? trialsToProve(errorBudget, k, n, risk) : undefined;
    const moreRequests = more === undefined ? null : Math.ceil((more * requests) / n);
    return { rule: RULES[at]?.name as string, k, n, bound: upperBound(k, n, risk), moreRequests };
  });
  const inForce = ruleInForce(evidence, errorBudget);
  const [nearest] = rules.toSorted(
    (a, b) => (a.moreRequests ?? Number.MAX_VALUE) - (b.moreRequests ?? Number.MAX_VALUE) || a.bound - b.bound,
  );
  const suspended = evidence.rules.some((record) => isProven(evidence, record, errorBudget));
  let state: ConsensusScope['state'] = suspended ? 'suspended' : 'measuring';
  if (inForce !== undefined) state = consented || !hasDominantAnswer(evidence) ? 'serving' : 'needs_consent';
  const shown = (inForce === undefined ? nearest : rules[inForce]) as (typeof rules)[number];
  const [answers, drifts] = [Object.keys(evidence.requests).length, evidence.period - 1];
  return { scope, namespace, model, state, ...shown, errorBudget, requests: Math.round(requests), answers, drifts };
}
