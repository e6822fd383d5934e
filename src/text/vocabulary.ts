import type { Vocabulary } from '../core/gate-options.js';
import { Phrases } from './phrases.js';
import type { Tag } from './term.js';
import { QUOTED } from './tokens.js';
import { patternOf } from './word-lists.js';

/** A character that continues a word or an identifier. */
const INSIDE = String.raw`(?:[\p{sc=Latin}\p{sc=Cyrillic}\p{sc=Greek}\p{N}_])`;

/** The terms that the user has declared. Each has a key: its first synonym, in lower case. */
export class UserTerms {
  readonly phrases: Phrases<Tag>;
  readonly entities: ReadonlySet<string>;
  readonly opposites: readonly (readonly [string, string])[];
  /** By its lower case, what each synonym and entity is written as. */
  readonly #spellings = new Map<string, string>();
  readonly #pattern: RegExp | undefined;

  constructor({ synonyms, entities, opposites }: Vocabulary) {
    const spellingOf = (term: string): string => this.#spellings.get(term.toLowerCase()) ?? term;
    const keyOf = (term: string): string => spellingOf(term).toLowerCase();
    for (const group of [...synonyms, ...entities.map((entity) => [entity])]) {
      // Groups that share a term are one group.
      const [spelling, joined] = [spellingOf(group[0] as string), group.map(keyOf)];
      const members = [...this.#spellings.keys()].filter((term) => joined.includes(keyOf(term)));
      for (const term of [...members, ...group]) this.#spellings.set(term.toLowerCase(), spelling);
    }
    this.entities = new Set(entities.map(keyOf));
    this.opposites = opposites.map(([a, b]) => [keyOf(a), keyOf(b)]);
    const tagOf = (term: string): Tag => ({ key: keyOf(term), role: this.entities.has(keyOf(term)) ? 'name' : 'word' });
    const terms = [...this.#spellings.keys()];
    this.phrases = new Phrases(() => [...terms, ...opposites.flat()].map((term) => [term, tagOf(term)]));
    const term = `(?<!${INSIDE}[-./]?)(?<term>${patternOf(terms)})(?=s?(?![-./]?${INSIDE}))`;
    this.#pattern = terms.length > 0 ? new RegExp(`${QUOTED.source}|${term}`, 'giu') : undefined;
  }

  /** The text with one spelling for each group of synonyms and each entity. Quotations are left as they are. */
  unify(text: string): string {
    if (!this.#pattern) return text;
    return text.replace(
      this.#pattern,
      (whole, ...rest) => this.#spellings.get(rest.at(-1).term?.toLowerCase()) ?? whole,
    );
  }
}
