import { LRUCache } from 'lru-cache';
import { textsIn } from '../cache/kind-models.js';
import type { Query } from '../cache/query.js';
import { canonicalJson, isObject } from '../core/json.js';
import { digest } from '../core/keys.js';
import type { Settings } from '../core/options.js';
import { RateLimit } from '../core/rate-limit.js';
import { maskVariables } from '../text/variables/variables.js';
import { CAUSE_ADVICE, causeOf, type Shape, type SplitCause, shapeOf } from './split-causes.js';
import { type Variation, variationOf } from './variable-hint.js';

const EXAMINED_PER_SECOND = 100;
const REMEMBERED_BYTES = 8 * 2 ** 20;
const REMEMBERED_SCOPES = 10_000;
const LONGEST_SYSTEM_KEPT = 32_000;
const MOST_FIELDS = 64;

const ADVICE: [RegExp, string][] = [
  [
    /^system$/,
    'If the part that changes is a time or a nonce, declare it under `variables`. If it can change the right answer, as a plan, role or country can, leave it: users would get answers meant for others.',
  ],
  [/^endUser\b/, 'Each end user has a cache of their own. If their answers may be shared, set `endUser.shared`.'],
  [/^principal$/, 'Nothing is shared between principals (API keys). Callers that may share answers need the same one.'],
  [/^namespace$/, 'Nothing is shared between namespaces. Use one for requests that may share answers.'],
  [/^model$/, 'Each model has its own answers. Use one name for one model.'],
  [
    /^document$/,
    'The text around the question must match exactly. Keep templates stable. With `passages`, the same passages match in any order.',
  ],
  [
    /^(?:messages|input|chain)$/,
    'Earlier turns must match exactly, so mostly first turns hit. No setting changes this.',
  ],
  [
    /^headers\./,
    'This header must match. If it changes no answer, add it to `ignoreHeaders`, or take it out of `scopeHeaders`.',
  ],
  [/^/, 'This field must match exactly. Send the same value each time, or leave it out.'],
];

/** A request field that keeps requests in separate scopes. */
export interface ScopeSplit {
  field: string;
  /** Present where the field differs only by the shape of the request, or a shape is a likely cause. */
  cause?: SplitCause | undefined;
  /** The misses that it was found behind, and how many of those asked a question that had been asked before. */
  misses: number;
  repeats: number;
  advice: string;
  /** For a system prompt: two values of the part that changes, and the options that would take it out of scope. */
  examples?: [string, string] | undefined;
  setting?: { variables: Record<string, string> } | undefined;
}

type Count = Pick<ScopeSplit, 'field' | 'cause' | 'misses' | 'repeats'> & { variation?: Variation };

interface Sighting {
  scope: string;
  /** A digest of each field that must match. */
  fields: Map<string, string>;
  system: string;
  shape: Shape;
  /** Where an opener has been left out, the scope with it. */
  opened: string | undefined;
}

/** The members of a context under the names that its sender knows, without the wrapping that the cache adds. */
function membersOf(context: unknown): [string, unknown][] {
  const own = Array.isArray(context) ? context.at(-1) : context;
  if (!isObject(own)) return [['context', own]];
  return Object.entries(own).flatMap(([name, value]): [string, unknown][] => {
    if (!isObject(value) || !['body', 'endUser', 'headers'].includes(name)) return [[name, value]];
    return Object.entries(value).map(([inner, member]) => [name === 'body' ? inner : `${name}.${inner}`, member]);
  });
}

function differingFields({ fields: a }: Sighting, { fields: b }: Sighting): string[] {
  return [...new Set([...a.keys(), ...b.keys()])].filter((name) => a.get(name) !== b.get(name));
}

/** Finds out which field keeps requests apart, by setting each miss in a new scope beside an earlier request. */
export class ScopeSplits {
  readonly #settings: Settings;
  readonly #examined = new RateLimit(EXAMINED_PER_SECOND, 1000);
  readonly #scopes = new LRUCache<string, true>({ maxSize: REMEMBERED_SCOPES, sizeCalculation: () => 1 });
  /** The latest request with each question, and of each principal. */
  readonly #latest = new LRUCache<string, Sighting>({
    maxSize: REMEMBERED_BYTES,
    sizeCalculation: ({ fields, system }) => 200 * (1 + fields.size) + 2 * system.length,
  });
  readonly #splits = new LRUCache<string, Count>({ max: MOST_FIELDS });

  constructor(settings: Settings) {
    this.#settings = settings;
  }

  examine(query: Query): void {
    if (!this.#examined.take()) return;
    const sighting = this.#sightingOf(query);
    const keys = [`question ${digest(query.question)}`, `principal ${query.request.principal}`];
    const [sameQuestion, samePrincipal] = keys.map((key) => this.#latest.get(key));
    for (const key of keys) this.#latest.set(key, sighting);
    const known = this.#scopes.get(sighting.scope);
    this.#scopes.set(sighting.scope, true);

    const { form, request } = query;
    if (
      known &&
      request.exactOnly &&
      membersOf(form.context).some(([name, value]) => name === 'store' && value === true)
    )
      this.#count('store', 'stored_response', false);
    // The two share a scope, so the first answer was kept for its own opener.
    if (sameQuestion?.scope === sighting.scope && sameQuestion.opened && sameQuestion.opened !== sighting.opened)
      this.#count([...sighting.shape.prints.keys()][0] as string, 'opener', true);

    const repeat = sameQuestion !== undefined && sameQuestion.scope !== sighting.scope;
    const earlier = repeat ? sameQuestion : known ? undefined : samePrincipal;
    const fields = earlier ? differingFields(earlier, sighting) : [];
    // Two requests with other questions and several other fields are simply unrelated.
    if (!earlier || (!repeat && fields.length > 1)) return;
    for (const field of fields) {
      const split = this.#count(field, causeOf(field, earlier.shape, sighting.shape), repeat);
      const variation = field === 'system' && earlier.system ? variationOf(earlier.system, sighting.system) : undefined;
      if (variation) split.variation = variation;
    }
  }

  /** Notes a request that went past the cache because it refers to an unknown item. */
  unknownReference(): void {
    this.#count('input', 'item_reference', false);
  }

  /** The costliest first. */
  list(): ScopeSplit[] {
    const splits = [...this.#splits.values()].map(({ field, cause, misses, repeats, variation }): ScopeSplit => {
      const [, usual] = ADVICE.find(([fields]) => fields.test(field)) as [RegExp, string];
      const advice = cause ? CAUSE_ADVICE[cause] : usual;
      const setting = variation?.pattern ? { variables: { changing: variation.pattern } } : undefined;
      return { field, cause, misses, repeats, advice, examples: variation?.examples, setting };
    });
    return splits.sort(byCost);
  }

  /** Forgets every text, since it is not known whose they were. */
  erase(): void {
    this.#latest.clear();
    for (const split of this.#splits.values()) delete split.variation;
  }

  #count(field: string, cause: SplitCause | undefined, repeat: boolean): Count {
    const count = this.#splits.get(nameOf({ field, cause })) ?? { field, cause, misses: 0, repeats: 0 };
    this.#splits.set(nameOf(count), count);
    count.misses++;
    if (repeat) count.repeats++;
    return count;
  }

  #sightingOf(query: Query): Sighting {
    const { request, form, namespace, scope, split } = query;
    const { principal, model } = request;
    const { context, chain } = form;
    const { masked } = maskVariables(form.system, this.#settings.variables);
    const own = { principal, namespace, model, system: masked, chain, document: split.surroundings };
    const members = [...membersOf(context).slice(0, MOST_FIELDS), ...Object.entries(own)];
    const fields = new Map(members.map(([name, value]) => [name.slice(0, 100), digest(canonicalJson(value))]));
    const system = this.#settings.decisionLog.text && !request.noStore ? textsIn(masked).join('\n') : '';
    const shape = shapeOf(query, members, this.#settings.passages?.pattern);
    const opened = query.dropsOpener ? query.ownScope : undefined;
    return { scope, fields, system: system.length <= LONGEST_SYSTEM_KEPT ? system : '', shape, opened };
  }
}

export const nameOf = ({ field, cause }: Pick<ScopeSplit, 'field' | 'cause'>): string => `${cause ?? ''} ${field}`;

export const byCost = (a: ScopeSplit, b: ScopeSplit): number => b.repeats - a.repeats || b.misses - a.misses;
