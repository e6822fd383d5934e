import { clock } from '../core/clock.js';
import type { RequestKind } from '../core/entry.js';
import { canonicalJson } from '../core/json.js';
import { digest, KEY_VERSION } from '../core/keys.js';
import type { Settings } from '../core/options.js';
import type { Reason } from '../core/reasons.js';
import type { Request } from '../core/request.js';
import { userHash } from '../core/users.js';
import { type SplitPrompt, splitPrompt } from '../text/question.js';
import { dependsOnVariables, maskVariables, type Variable } from '../text/variables/variables.js';
import { type RuleSettings, type Rules, rulesFor } from './rules.js';

export const DEFAULT_NAMESPACE = 'default';
/** The gate reads a question whole, on the event loop. Beyond this length it must match exactly. */
const LONGEST_GATED_QUESTION = 128 * 1024;

type KeySettings = RuleSettings & Pick<Settings, 'questionExtraction' | 'variables'>;

/** A question's vector, or why it has none. */
export type QuestionVector = Float32Array | 'overloaded' | 'embedder_unavailable' | 'cold';

/** A request with its keys. Only the exact key is computed up front, since most hits need no more. */
export class Query {
  readonly request: Request;
  readonly namespace: string;
  readonly exactKey: string;
  /** Both are worked out when first needed, and kept. */
  kind: RequestKind | undefined;
  vector: QuestionVector | undefined;
  readonly #settings: KeySettings;
  readonly #fixedPart: string;
  #ruled: { by: RuleSettings['policies']; rules: Rules } | undefined;
  #users: string[] | undefined;
  #split: SplitPrompt | undefined;
  #scoped: { scope: string; variables: Variable[] } | undefined;

  /** Throws `INVALID_REQUEST` if the request's context or system prompt is not JSON. */
  constructor(request: Request, settings: KeySettings) {
    const { principal, model, context, system, prompt, chain } = request;
    this.request = request;
    this.namespace = request.namespace ?? DEFAULT_NAMESPACE;
    this.#settings = settings;
    this.#fixedPart = canonicalJson([KEY_VERSION, principal, this.namespace, model, context]);
    this.exactKey = digest(this.#fixedPart + canonicalJson(['exact', system, prompt, chain]));
  }

  /** The time, on the request's own clock if it has one. */
  get now(): number {
    return this.request.time ?? clock.now();
  }

  /** They follow a reload, since the proxy keeps the queries of repeated requests. */
  get rules(): Rules {
    const { policies } = this.#settings;
    if (this.#ruled?.by !== policies) {
      const { model, profile } = this.request;
      this.#ruled = { by: policies, rules: rulesFor(this.#settings, model, this.namespace, profile) };
    }
    return this.#ruled.rules;
  }

  /** Why the request is neither looked up, shared nor stored, whatever it asks. */
  get bypass(): Reason | undefined {
    return this.rules.cache ? this.request.bypass : 'policy';
  }

  /** For how many seconds its answer may be kept. */
  get ttl(): number {
    const { ttl: limit } = this.rules;
    const { ttl = limit ?? this.#settings.ttl, longestTtl = ttl } = this.request;
    return Math.min(ttl, longestTtl, limit ?? ttl);
  }

  /** The hashes of the end user's names. */
  get users(): string[] {
    this.#users ??= (this.request.endUsers ?? []).map(userHash);
    return this.#users;
  }

  get split(): SplitPrompt {
    this.#split ??= splitPrompt(this.request.prompt, this.#settings.questionExtraction);
    return this.#split;
  }

  get question(): string {
    return this.split.question;
  }

  get scope(): string {
    return this.#scope().scope;
  }

  /** One scope for every step of an agent's run. */
  get scopeWithoutChain(): string {
    return digest(this.#fixedPart + canonicalJson(['any step', this.request.system, this.split.surroundings]));
  }

  get variables(): readonly Variable[] {
    return this.#scope().variables;
  }

  get exactOnly(): boolean {
    const { question } = this;
    // A store would alter ill-formed text, and the gate would then compare something that nobody asked.
    const storable = question.isWellFormed() && !question.includes('\0');
    if (this.request.exactOnly || !storable || !question.trim() || question.length > LONGEST_GATED_QUESTION)
      return true;
    // A question about a variable has no shared answer.
    return dependsOnVariables(this.variables, question, '');
  }

  /** The same request with another question in its place. */
  withQuestion(question: string): Query {
    return new Query(
      { ...this.request, prompt: this.split.surroundings.join(question), vector: undefined },
      this.#settings,
    );
  }

  #scope(): { scope: string; variables: Variable[] } {
    if (!this.#scoped) {
      const { masked, found } = maskVariables(this.request.system, this.#settings.variables);
      const scope = digest(
        this.#fixedPart + canonicalJson(['scope', masked, this.split.surroundings, this.request.chain]),
      );
      this.#scoped = { scope, variables: found };
    }
    return this.#scoped;
  }
}
