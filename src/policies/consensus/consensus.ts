import { LRUCache } from 'lru-cache';
import type { Selection } from '../../cache/policy.js';
import type { Query } from '../../cache/query.js';
import { type ConsensusScope, DEFAULT_CONSENSUS_BUDGET } from '../../core/consensus.js';
import type { Candidate } from '../../core/entry.js';
import type { Answer } from '../../core/request.js';
import type { Entries } from '../../entries/entries.js';
import { keyAnswer, keyStoredAnswer, OTHER } from './answer-key.js';
import { hasDominantAnswer, ruleInForce, type Trial } from './evidence.js';
import type { Ledger } from './ledger.js';
import { Ledgers } from './ledgers.js';
import { progressOf } from './progress.js';
import { hasQuorum, propose, type Voter } from './rules.js';
import { knowsEnough, ScopeWords } from './scope-words.js';

/** The share of would-be hits that goes to the model all the same. For a while after an error, all do. */
const CHECKED_SHARE = 0.05;
const MOST_OPEN_TRIALS = 10_000;
const LONGEST_WAIT_MS = 600_000;
const REPORTED_SCOPES = 100;

const votersOf = ({ request }: Query, neighbours: readonly Candidate[]): Voter[] =>
  neighbours.map((each) => ({ ...each, answer: keyStoredAnswer(each.entry, request) }));

/**
 * Serves a request with the answer that its neighbours all got, in a scope that has proved this right often enough.
 * Every miss is a trial: what each rule would have served is noted, and compared with the model's answer.
 */
export class Consensus {
  readonly #budget: number;
  /** Whether the operator asked for consensus, rather than leaving it on. */
  readonly #consented: boolean;
  readonly #ledgers: Ledgers;
  readonly #words: ScopeWords;
  /** By exact key, the trials that wait for the model's answer. */
  readonly #open = new LRUCache<string, Omit<Trial, 'answer'>>({ max: MOST_OPEN_TRIALS, ttl: LONGEST_WAIT_MS });

  constructor(entries: Entries, embedderId: string, options: { errorBudget: number } | undefined) {
    this.#budget = options?.errorBudget ?? DEFAULT_CONSENSUS_BUDGET;
    this.#consented = options !== undefined;
    this.#ledgers = new Ledgers(entries, embedderId, this.#budget);
    this.#words = new ScopeWords(entries);
  }

  /** A request that offers tools may call for a write, so it is left to the agents' own rules. */
  covers({ request, rules }: Query): boolean {
    return rules.cache && rules.profile !== 'exact' && !request.tools?.length && !request.followsToolResult;
  }

  /** Whether the answer is of a sort that other requests could get too. */
  mayVote(query: Query, answer: Answer): boolean {
    return this.covers(query) && keyAnswer(answer).key !== OTHER;
  }

  looksAgreed(query: Query, neighbours: readonly Candidate[]): boolean {
    return hasQuorum(votersOf(query, neighbours));
  }

  /** Takes the neighbours, best first, and the similarity that no other entry reaches. Throws `STORE_UNAVAILABLE`. */
  async select(query: Query, neighbours: readonly Candidate[], horizon: number): Promise<Selection | undefined> {
    const all = votersOf(query, neighbours);
    if (!hasQuorum(all) && !this.#ledgers.has(query.scope)) return undefined;
    const evidence = await this.#ledgerOf(query).read();
    const voters = all.filter(({ entry }) => entry.createdAt >= evidence.since);
    if (!hasQuorum(voters)) return undefined;

    const counts = await this.#words.of(query, evidence.since);
    // This is how the entries of other processes are counted.
    for (const { entry, answer } of voters) counts.learn(entry.exactKey, entry.text, answer);
    const proposal = propose(query.question, voters, horizon, counts);
    if (!proposal) return undefined;

    const { voter, rule } = proposal;
    const allowed = (this.#consented || !hasDominantAnswer(evidence)) && knowsEnough(counts, this.#budget);
    const serving = allowed ? ruleInForce(evidence, this.#budget) : undefined;
    const servable = serving !== undefined && rule <= serving;
    const share = servable && evidence.suspicion === 0 ? CHECKED_SHARE : 1;
    const candidate = { entry: voter.entry, similarity: voter.similarity };
    if (Math.random() >= share) return { serve: true, reason: 'consensus', candidate };
    const proposed = { answer: voter.answer.key, rule };
    this.#open.set(query.exactKey, { time: query.now, weight: 1 / share, proposed, serving });
    return servable ? { serve: false, reason: 'spot_check' } : undefined;
  }

  /** Hears the model's own answer to a request. */
  answered(query: Query, answer: Answer): void {
    const trial = this.#open.get(query.exactKey) ?? { time: query.now, weight: 1 };
    this.#open.delete(query.exactKey);
    // A refusal, or an answer that the caller will not have stored, can prove a rule wrong like any other.
    if (answer.payload === undefined || query.request.noStore) return;
    if (!this.covers(query) || !this.#ledgers.has(query.scope)) return;
    const keyed = keyAnswer(answer);
    this.#ledgers.add(this.#ledgerOf(query), { ...trial, answer: keyed.key });
    this.#words.peek(query.scope)?.learn(query.exactKey, query.question, keyed);
  }

  /** The busiest scopes first. Throws `STORE_UNAVAILABLE`. */
  async report(): Promise<ConsensusScope[]> {
    const ledgers = await this.#ledgers.all();
    const read = await Promise.all(ledgers.map(async (ledger) => ({ ...ledger, evidence: await ledger.read() })));
    const trials = ({ evidence }: (typeof read)[number]): number => evidence.rules.at(-1)?.trials ?? 0;
    return read
      .filter((each) => trials(each) > 0 || each.evidence.period > 1)
      .sort((a, b) => trials(b) - trials(a))
      .slice(0, REPORTED_SCOPES)
      .map(({ subject, evidence }) => progressOf(subject, evidence, this.#budget, this.#consented));
  }

  close(): Promise<void> {
    return this.#ledgers.close();
  }

  #ledgerOf({ scope, namespace, request: { principal, model } }: Query): Ledger {
    return this.#ledgers.open({ scope, principal, namespace, model });
  }
}
