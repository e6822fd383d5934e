import type { Policy, Selection, Terms, Voters } from '../cache/policy.js';
import type { Query } from '../cache/query.js';
import type { RequestKinds } from '../cache/request-kinds.js';
import type { Candidate, Entry } from '../core/entry.js';
import type { Profile } from '../core/gate-options.js';
import type { Settings } from '../core/options.js';
import type { Reason } from '../core/reasons.js';
import type { Answer } from '../core/request.js';
import { type Gate, usesVerifier } from '../gate/gate.js';
import type { Consensus } from './consensus/consensus.js';
import { VOTERS } from './consensus/rules.js';

type AnswerSettings = Pick<Settings, 'volatileTtl'>;
type FloorOf = (profile: Profile) => number;

/** How many of the nearest questions the gate may consider. */
export const GATED = 10;

export function fitsTokenLimit(entry: Entry, limit: number | undefined): boolean {
  // Where nobody counted, an answer cannot have more tokens than bytes.
  return limit === undefined || (entry.tokensNeeded ?? Buffer.byteLength(entry.payload)) <= limit;
}

/** A text to be classified, translated or counted has no harmless rewording. Structured output is mostly such a task. */
const needsSameWords = ({ kind, request }: Query): boolean => kind === 'verbatim' || request.format !== undefined;

/** The same words under other values of the variables are found by the search. */
const needsSameRequest = (query: Query): boolean => needsSameWords(query) && query.variables.length === 0;

/** Prose and data: served on an exact repeat, through the gate or by consensus. Tool calls are neither stored nor shared. */
export class AnswerPolicy implements Policy {
  readonly readsQuestion = true;
  readonly candidates: number;
  readonly #consensus: Consensus | undefined;
  readonly #gate: Gate;
  readonly #floorOf: FloorOf;
  readonly #kinds: RequestKinds;
  readonly #settings: AnswerSettings;

  constructor(gate: Gate, kinds: RequestKinds, settings: AnswerSettings, floorOf: FloorOf, consensus?: Consensus) {
    this.#consensus = consensus;
    this.candidates = consensus ? VOTERS : GATED;
    this.#gate = gate;
    this.#kinds = kinds;
    this.#settings = settings;
    this.#floorOf = floorOf;
  }

  /** A caller who chooses a gate over `threshold` keeps its high floor too. */
  minSimilarity({ rules }: Query): number {
    return this.#floorOf(rules.operatorProfile);
  }

  bypass({ kind, rules }: Query): Reason | undefined {
    return kind === 'variety' || (kind === 'volatile' && rules.volatility === 'deny') ? kind : undefined;
  }

  mayShare({ request }: Query): boolean {
    // Two callers must not both execute one refund.
    return !request.tools?.length;
  }

  exactOnly(query: Query): Reason | undefined {
    return this.#consensus?.covers(query) ? undefined : this.noRewording(query);
  }

  /** Why the gate may not serve the request. */
  noRewording(query: Query): Reason | undefined {
    const closed = needsSameRequest(query);
    return closed || query.rules.profile === 'exact' || query.request.followsToolResult ? 'cold' : undefined;
  }

  normalForm(query: Query, text: string): string | undefined {
    const open = usesVerifier(query.rules.profile) && !needsSameWords(query) && !this.noRewording(query);
    return open ? this.#gate.normalForm(text) : undefined;
  }

  objection(query: Query, entry: Entry): Reason | undefined {
    const reworded = entry.exactKey !== query.exactKey && entry.text !== query.question;
    if (reworded && (needsSameWords(query) || entry.requestKind === 'verbatim')) return 'cold';
    return this.#unfit(query, entry, reworded);
  }

  async select(query: Query, candidates: readonly Candidate[], findVoters?: Voters): Promise<Selection> {
    const gated = await this.#throughGate(query, candidates.slice(0, GATED));
    if (gated.serve || !this.#consensus?.covers(query)) return gated;
    // A complete search is slow, so it is made only where the neighbours at hand agree.
    const voters = findVoters ? this.#consensus.looksAgreed(query, candidates) && (await findVoters()) : candidates;
    if (!voters) return gated;
    const horizon = voters[VOTERS - 1]?.similarity ?? this.minSimilarity(query);
    const agreed = await this.#consensus.select(query, voters, horizon);
    return !agreed || (agreed.serve && this.#unfit(query, agreed.candidate.entry, true)) ? gated : agreed;
  }

  answered(query: Query, answer: Answer): void {
    if (!this.bypass(query)) this.#consensus?.answered(query, answer);
  }

  terms(query: Query, answer: Answer): Terms | undefined {
    if (answer.toolCalls?.length || this.bypass(query)) return undefined;
    const { volatility } = query.rules;
    const { volatileTtl } = this.#settings;
    const { ttl } = query;
    const { followsToolResult = false } = query.request;
    return {
      kind: 'answer',
      ttl: query.kind === 'volatile' && volatility === 'ttl' ? Math.min(ttl, volatileTtl) : ttl,
      exactOnly: followsToolResult || (needsSameRequest(query) && !this.#consensus?.mayVote(query, answer)),
    };
  }

  /** Why the entry's answer cannot be served, on any evidence. */
  #unfit(query: Query, entry: Entry, reworded: boolean): Reason | undefined {
    if (entry.kind !== 'answer') return 'cold';
    if (!fitsTokenLimit(entry, query.request.tokenLimit)) return 'token_limit';
    const { volatility } = query.rules;
    const { volatileTtl } = this.#settings;
    if (volatility === 'allow') return undefined;
    if (volatility === 'ttl' && query.now - entry.createdAt < volatileTtl * 1000) return undefined;
    // The entry may date from a laxer policy, and its wording may be volatile where the request's is not.
    const volatile = [query.kind, entry.requestKind].includes('volatile');
    return volatile || (reworded && this.#kinds.matchesPattern(entry.text)) ? 'volatile' : undefined;
  }

  async #throughGate(query: Query, candidates: readonly Candidate[]): Promise<Selection> {
    const objections = candidates.map(({ entry }) => this.objection(query, entry));
    const eligible = candidates.filter((_, position) => !objections[position]);
    const [best] = eligible;
    if (!best) return { serve: false, reason: objections[0] ?? 'cold' };
    const texts = eligible.map(({ entry }) => entry.text);
    const choice = await this.#gate.choose(query.question, texts, query.request.principal, query.rules.profile);
    if ('reason' in choice) return { serve: false, reason: choice.reason, candidate: best };
    return { serve: true, candidate: eligible[choice.index] as Candidate };
  }
}
