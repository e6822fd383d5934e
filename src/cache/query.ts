import { clock } from '../core/clock.js';
import type { RequestKind } from '../core/entry.js';
import { canonicalJson } from '../core/json.js';
import { digest, KEY_VERSION } from '../core/keys.js';
import type { Settings } from '../core/options.js';
import type { Reason } from '../core/reasons.js';
import type { PlainForm, Request } from '../core/request.js';
import { userHash } from '../core/users.js';
import { standsAlone } from '../text/opener.js';
import { sortPassages, splitBesidePassages } from '../text/passages.js';
import type { SplitPrompt } from '../text/question.js';
import { dependsOnVariables, maskVariables, type Variable } from '../text/variables/variables.js';
import { splitAsMaterial } from './material.js';
import { type RuleSettings, type Rules, rulesFor } from './rules.js';

const DEFAULT_NAMESPACE = 'default';
/** The gate reads a question whole, on the event loop. Beyond this length it must match exactly. */
const LONGEST_GATED_QUESTION = 128 * 1024;

type KeySettings = RuleSettings & Pick<Settings, 'questionExtraction' | 'variables' | 'passages'>;

/** The scopes of a request, from the narrowest. In most requests they are one. */
interface Scopes {
  own: string;
  plain: string;
  variables: Variable[];
  unordered: { scope: string; passages: string[] } | undefined;
}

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
  #scoped: Scopes | undefined;
  #form: PlainForm | Request | undefined;

  /** Throws `INVALID_REQUEST` if the request's context or system prompt is not JSON. */
  constructor(request: Request, settings: KeySettings) {
    this.request = request;
    this.namespace = request.namespace ?? DEFAULT_NAMESPACE;
    this.#settings = settings;
    this.#fixedPart = this.#fixedPartOf(request);
    this.exactKey = this.#exactKeyOf(request);
  }

  /** The time, on the request's own clock if it has one. */
  get now(): number {
    return this.request.time ?? clock.now();
  }

  /** They follow a reload, since the proxy keeps the queries of repeated requests. */
  get rules(): Rules {
    const { policies } = this.#settings;
    if (this.#ruled?.by !== policies) {
      const { model, deployment, profile } = this.request;
      this.#ruled = { by: policies, rules: rulesFor(this.#settings, deployment ?? model, this.namespace, profile) };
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
    this.#split ??= splitAsMaterial(this.request, this.#settings.questionExtraction);
    this.#split ??= splitBesidePassages(this.request.prompt, this.#settings);
    return this.#split;
  }

  get question(): string {
    return this.split.question;
  }

  /** The plainest form that this question allows. "What did I just say?" keeps its opener. */
  get form(): PlainForm | Request {
    const { plainForms, adjacentText = '' } = this.request;
    this.#form ??= plainForms?.findLast(
      ({ withoutOpener }) => !withoutOpener || standsAlone(this.question, [...this.split.surroundings, adjacentText]),
    );
    this.#form ??= this.request;
    return this.#form;
  }

  get dropsOpener(): boolean {
    return 'withoutOpener' in this.form && this.form.withoutOpener;
  }

  /** The exact key of the plain form. */
  get plainKey(): string {
    return this.form === this.request ? this.exactKey : this.#exactKeyOf(this.form);
  }

  /** The scope of the plain form, where most answers are stored. */
  get scope(): string {
    return this.#scope().plain;
  }

  /** The scope of the request as it came. Release 0.1.0 stored every answer there. */
  get ownScope(): string {
    return this.#scope().own;
  }

  /** The scope that every order of the request's passages shares, and those passages. */
  get unordered(): Scopes['unordered'] {
    return this.#scope().unordered;
  }

  /** Every scope whose entries may serve the request. */
  get scopes(): string[] {
    const { own, plain, unordered } = this.#scope();
    return [...new Set([own, plain, unordered?.scope ?? plain])];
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

  #fixedPartOf({ context }: PlainForm | Request): string {
    return canonicalJson([KEY_VERSION, this.request.principal, this.namespace, this.request.model, context]);
  }

  #keyOf(form: PlainForm | Request, rest: unknown[]): string {
    return digest((form === this.request ? this.#fixedPart : this.#fixedPartOf(form)) + canonicalJson(rest));
  }

  #exactKeyOf(form: PlainForm | Request): string {
    return this.#keyOf(form, ['exact', form.system, this.request.prompt, form.chain]);
  }

  #scope(): Scopes {
    if (this.#scoped) return this.#scoped;
    const { request, form, question } = this;
    const { surroundings } = this.split;
    const { variables, passages } = this.#settings;
    const { masked, found } = maskVariables(request.system, variables);
    const system = form === request ? masked : maskVariables(form.system, variables).masked;
    const own = this.#keyOf(request, ['scope', masked, surroundings, request.chain]);
    const plain = form === request ? own : this.#keyOf(form, ['scope', system, surroundings, form.chain]);
    // An earlier turn may have cited the system prompt's passages by position.
    const fixed = form.previousPrompt !== undefined && system;
    const sorted = passages && sortPassages([surroundings, system], passages.pattern, question);
    const unordered = sorted && {
      scope: this.#keyOf(form, ['any order', sorted.value, fixed, form.chain]),
      passages: sorted.passages,
    };
    this.#scoped = { own, plain, variables: found, unordered };
    return this.#scoped;
  }
}
