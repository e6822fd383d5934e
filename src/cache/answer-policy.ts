import type { Entry } from '../core/entry.js';
import type { Settings } from '../core/options.js';
import type { Reason } from '../core/reasons.js';
import type { Answer } from '../core/request.js';
import type { Candidate } from './entries.js';
import type { Judge } from './judge.js';
import type { Policy, Selection, Terms } from './policy.js';
import type { Query } from './query.js';
import { asksWithin } from './question.js';

/** A question this short leans on the one before it. */
const LONGEST_FOLLOW_UP = 40;
/** Bounds the time spent on a huge prompt, whose question stands at one end or the other. */
const VOLATILITY_REACH = 64 * 1024;

type AnswerSettings = Pick<Settings, 'profile' | 'ttl' | 'volatility' | 'volatileTtl'>;

export function fitsTokenLimit(entry: Entry, limit: number | undefined): boolean {
  // Where nobody counted, an answer cannot have more tokens than bytes.
  return limit === undefined || (entry.tokensNeeded ?? Buffer.byteLength(entry.payload)) <= limit;
}

/** Prose and data: served on an exact repeat or through the gate. Tool calls are neither stored nor shared. */
export class AnswerPolicy implements Policy {
  readonly minSimilarity: number;
  readonly #judge: Judge;
  readonly #settings: AnswerSettings;
  readonly #volatile = new WeakMap<Query, boolean>();

  constructor(judge: Judge, settings: AnswerSettings, minSimilarity: number) {
    this.#judge = judge;
    this.#settings = settings;
    this.minSimilarity = minSimilarity;
  }

  bypass(query: Query): Reason | undefined {
    return this.#settings.volatility === 'deny' && this.#asksForSomethingVolatile(query) ? 'volatile' : undefined;
  }

  mayShare({ request }: Query): boolean {
    // Two callers must not both execute one refund.
    return !request.tools?.length;
  }

  exactOnly({ request }: Query): Reason | undefined {
    return this.#settings.profile === 'exact' || request.followsToolResult ? 'cold' : undefined;
  }

  objection(query: Query, entry: Entry): Reason | undefined {
    if (entry.kind !== 'answer') return 'cold';
    if (!fitsTokenLimit(entry, query.request.tokenLimit)) return 'token_limit';
    const { volatility, volatileTtl } = this.#settings;
    if (volatility === 'allow') return undefined;
    if (volatility === 'ttl' && (query.request.time ?? Date.now()) - entry.createdAt < volatileTtl * 1000)
      return undefined;
    // The entry may date from a laxer policy, and its wording may be volatile where the request's is not.
    const storedVolatile = entry.text !== query.question && this.#isVolatile(entry.text);
    return storedVolatile || (volatility === 'ttl' && this.#asksForSomethingVolatile(query)) ? 'volatile' : undefined;
  }

  async select(query: Query, candidates: readonly Candidate[]): Promise<Selection> {
    const objections = candidates.map(({ entry }) => this.objection(query, entry));
    const eligible = candidates.filter((_, position) => !objections[position]);
    const [best] = eligible;
    if (!best) return { serve: false, reason: objections[0] ?? 'cold' };
    const texts = eligible.map(({ entry, similarity }) => ({ text: entry.text, similarity }));
    const choice = await this.#judge.choose(query.question, texts);
    if ('reason' in choice) return { serve: false, reason: choice.reason, candidate: best };
    return { serve: true, candidate: eligible[choice.index] as Candidate };
  }

  terms(query: Query, answer: Answer): Terms | undefined {
    if (answer.toolCalls?.length) return undefined;
    const { volatility, volatileTtl } = this.#settings;
    const { ttl = this.#settings.ttl, followsToolResult = false } = query.request;
    const terms: Terms = { kind: 'answer', ttl, exactOnly: followsToolResult };
    if (volatility === 'allow' || !this.#asksForSomethingVolatile(query)) return terms;
    return volatility === 'ttl' ? { ...terms, ttl: Math.min(ttl, volatileTtl) } : undefined;
  }

  #asksForSomethingVolatile(query: Query): boolean {
    let volatile = this.#volatile.get(query);
    if (volatile === undefined) {
      volatile = this.#readsAsVolatile(query);
      this.#volatile.set(query, volatile);
    }
    return volatile;
  }

  #readsAsVolatile({ question, split, request }: Query): boolean {
    if (this.#isVolatile(question)) return true;
    const { previousPrompt, adjacentText = '' } = request;
    const beside = [...split.surroundings, adjacentText].filter(Boolean);
    if (beside.length > 0) return beside.flatMap(asksWithin).some((text) => this.#isVolatile(text));
    return previousPrompt !== undefined && question.length <= LONGEST_FOLLOW_UP && this.#isVolatile(previousPrompt);
  }

  #isVolatile(text: string): boolean {
    if (text.length <= 2 * VOLATILITY_REACH) return this.#judge.isVolatile(text);
    return this.#judge.isVolatile(`${text.slice(0, VOLATILITY_REACH)}\n${text.slice(-VOLATILITY_REACH)}`);
  }
}
