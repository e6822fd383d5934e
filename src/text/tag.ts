import { courtesyAt } from './courtesy.js';
import { type LexiconEntry, lemmaOf, lookUp } from './lexicon.js';
import { numeralAt } from './numbers.js';
import { Phrases } from './phrases.js';
import { type Role, startsSentence, type Tag, type Term } from './term.js';
import { MONTHS, WEEKDAYS } from './time.js';
import type { Token } from './tokens.js';
import { unitNamed } from './units.js';
import { keysByWord, wordSet } from './word-lists.js';

type Found = Tag & { length: number; entry?: LexiconEntry | undefined };

const TABLES: [Role, string][] = [
  ['ask', 'question words'],
  ['negation', 'negations'],
  ['modal', 'modals'],
  ['scope', 'quantifiers'],
  ['link', 'prepositions'],
  ['join', 'conjunctions'],
  ['person', 'pronouns'],
  ['time', 'time words'],
  ['filler', 'articles and auxiliaries'],
];
const FUNCTION_WORDS = new Phrases<Tag>(() =>
  TABLES.flatMap(([role, table]) => [...keysByWord(table)].map(([phrase, key]) => [phrase, { key, role }] as const)),
);
const MINOR = wordSet('minor words');
const TITLE_WORDS = wordSet('title words');

/** Groups tokens into terms, and gives each its key and a first role. In another language, words stay as they are. */
export function tag(text: string, tokens: Token[], english: boolean, userTerms: Phrases<Tag> | undefined): Term[] {
  const tagger = new Tagger(tokens, english);
  const terms: Term[] = [];
  for (let at = 0; at < tokens.length; ) {
    const own = userTerms?.at(tokens, at, lemmaOf);
    const { key, role, length, entry }: Found = own
      ? { ...own.value, length: own.length }
      : tagger.termAt(at, terms.at(-1));
    const { start, word, pause } = tokens[at] as Token;
    const end = Math.max((tokens[at + length - 1] as Token).end, start + 1);
    const unsettled = { filler: '', fixed: false, verb: false, index: -1 };
    terms.push({ start, end, text: text.slice(start, end), role, key, word, entry, pause, ...unsettled });
    at += length;
  }
  return terms;
}

class Tagger {
  readonly #tokens: Token[];
  readonly #english: boolean;
  readonly #shouting: boolean;
  /** Written With A Capital On Every Word. */
  readonly #headline: boolean;

  constructor(tokens: Token[], english: boolean) {
    this.#tokens = tokens;
    this.#english = english;
    const words = tokens.filter(({ kind }) => kind === 'word');
    this.#shouting = words.length > 3 && words.every(({ text }) => !/\p{Ll}/u.test(text));
    this.#headline = words.length > 4 && words.every(({ text, word }) => /^\p{Lu}/u.test(text) || MINOR.has(word));
  }

  termAt(at: number, previous: Term | undefined): Found {
    const token = this.#tokens[at] as Token;
    if (this.#isInTitle(token, previous)) return this.#single(at, previous);
    const courtesy = courtesyAt(this.#tokens, at, previous);
    if (courtesy > 0) return { key: 'courtesy', role: 'courtesy', length: courtesy };
    if (!this.#english) return { key: token.word, role: token.kind, length: 1 };
    if (token.word === "'s") return { key: token.word, role: 'filler', length: 1 };
    if (/^ok(?:ay)?$/.test(token.word) && !token.pause) return { key: 'okay', role: 'word', length: 1 };
    return this.#quantity(at, previous) ?? this.#functionWord(at, previous) ?? this.#single(at, previous);
  }

  /** A function word with a capital in mid-sentence is part of a name, as in "The Who" or "Please Please Me". */
  #isInTitle(token: Token, previous: Term | undefined): boolean {
    if (!this.#english || this.#headline || !previous || previous.role === 'courtesy' || token.pause) return false;
    return /^[A-Z][a-z]+$/.test(token.text) && TITLE_WORDS.has(token.word);
  }

  #quantity(at: number, previous: Term | undefined): Found | undefined {
    const phrase = this.#tokens.slice(at, at + 3).map((token) => token.word);
    if (/^half (?:an )?hour(?: |$)/.test(phrase.join(' ')))
      return { key: '30', role: 'number', length: phrase.indexOf('hour') };
    if (phrase[0] === 'hour' && previous?.word === 'half') return { key: 'minute', role: 'unit', length: 1 };
    const numeral = numeralAt(this.#tokens, at);
    if (numeral) return { ...numeral, role: 'number' };
    const { text, word, pause, kind } = this.#tokens[at] as Token;
    if (word === 'per' && this.#tokens[at + 1]?.word === 'cent') return { key: 'percent', role: 'unit', length: 2 };
    const dated = this.#tokens[at + 1]?.kind === 'number' || previous?.role === 'number';
    const month = dated && word.length === 3 ? [...MONTHS].find((name) => name.startsWith(word)) : undefined;
    if (month && month !== word) return { key: month, role: 'time', length: 1 };
    const lemma = kind === 'word' ? lemmaOf(word) : '';
    const unit = unitNamed(text, previous?.role === 'number' && !pause, lemma);
    if (unit !== 'degree') return unit ? { key: unit, role: 'unit', length: 1 } : undefined;
    const scale = unitNamed(this.#tokens[at + 1]?.text ?? '', true, this.#tokens[at + 1]?.word);
    const temperature = scale === 'celsius' || scale === 'fahrenheit';
    return temperature ? { key: scale, role: 'unit', length: 2 } : { key: unit, role: 'unit', length: 1 };
  }

  #functionWord(at: number, previous: Term | undefined): Found | undefined {
    const token = this.#tokens[at] as Token;
    // "US", "IT" and SQL's "OR" are not the words that they spell.
    if (!this.#shouting && /^[A-Z][A-Z.]+$/.test(token.text)) return undefined;
    let found = FUNCTION_WORDS.at(this.#tokens, at);
    if (found?.value.key === 'give' && !this.#opensRequest(at, found.length, previous)) {
      found = token.word === 'give' ? undefined : FUNCTION_WORDS.at([token], 0);
    }
    if (!found || (token.joined && /^(?:filler|person)$/.test(found.value.role))) return undefined;
    return { ...found.value, length: found.length };
  }

  /** "I need" and "give" make a request only where a clause opens: not in "do I need", nor in "can I get paid". */
  #opensRequest(at: number, length: number, previous: Term | undefined): boolean {
    const [last, next] = [this.#tokens[at + length - 1], this.#tokens[at + length]];
    if (last?.word === 'get' && lookUp(next?.word ?? '')?.form === 'past') return false;
    return !previous || this.#tokens[at]?.pause !== '' || previous.role === 'courtesy' || previous.role === 'join';
  }

  #single(at: number, previous: Term | undefined): Found {
    const token = this.#tokens[at] as Token;
    if (token.kind === 'literal') return { key: token.word, role: 'literal', length: 1 };
    const entry = lookUp(token.word);
    const opens = this.#headline || !previous || previous.role === 'courtesy' || startsSentence(token);
    const capital = !this.#shouting && /\p{Lu}/u.test(opens ? token.text.slice(1) : token.text);
    let role: Role = capital || !entry?.common || token.word.length === 1 ? 'name' : 'word';
    const degree = entry?.form === 'comparative' || entry?.form === 'superlative' ? ` ${entry.form}` : '';
    const key = entry ? entry.lemma + degree : token.word;
    if (MONTHS.has(token.word) || WEEKDAYS.has(token.word.replace(/s$/, ''))) role = 'time';
    return { key, role, length: 1, entry };
  }
}
