import type { Profile } from '../core/gate-options.js';
import type { Reason } from '../core/reasons.js';

interface Findings {
  serve: boolean;
  reason: Reason;
  profile: Profile;
  /** The gate's words. */
  why: string;
  sameScope: boolean;
  /** Whether the similarity reaches the floor. */
  near: boolean;
  /** The principals that have blocked the pair. */
  blockedFor: readonly string[];
}

function causeOf({ reason, profile, why, sameScope, near, blockedFor }: Findings): string {
  if (reason === 'exact') return 'the texts are the same, byte for byte';
  if (reason === 'volatile') return 'one of the questions has an answer that goes out of date';
  if (reason === 'variety') return 'one of the prompts wants a new answer each time';
  if (reason === 'reported_wrong')
    return `this pair is blocked for ${blockedFor.join(', ')}, though other tenants would get it`;
  if (reason === 'semantic' && profile === 'threshold')
    return 'the questions are similar, and this profile checks no more';
  if (/^(?:semantic|veto:|verifier_)/.test(reason)) return why;
  if (profile === 'exact') return 'this profile serves exact repeats only';
  if (!sameScope) return 'the texts around the two questions differ, and they must match exactly';
  return near ? 'such a text is served on exact repeats only' : 'the questions are not similar enough';
}

export const verdictSentence = (findings: Findings): string =>
  `The cached answer would ${findings.serve ? '' : 'not '}be served, because ${causeOf(findings)}.`;

/** To follow the verdict. `places` are those of the policies that decide the other way. */
export function policySentence(places: readonly number[], serve: boolean): string {
  if (places.length === 0) return '';
  const names = places.map((at) => `policies[${at}]`).join(' or ');
  return ` For a request that matches ${names}, it would ${serve ? '' : 'not '}be served.`;
}
