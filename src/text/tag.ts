import type { Language, Tag } from './language.js';
import type { Entry } from './lexicon.js';
import { numeralAt } from './numbers.js';
import { type Role, startsSentence, type Term } from './term.js';
import { MONTHS, WEEKDAYS } from './time.js';
import type { Token } from './tokens.js';
import { unitNamed } from './units.js';
import { wordList, wordSet } from './word-lists.js';

type Found = Tag & { length: number; fixed?: boolean; entry?: Entry | undefined };

const QUESTION_WORDS = wordSet('indirect question words');
const PARTICLES = new Set('on off up down in out back'.split(' '));
const MINOR = wordSet('minor words');
const TITLE_WORDS = wordSet('title words');
const SALUTING = new Set(
  [...wordList('greetings'), 'thank', 'thanks', 'ok', 'okay'].map((phrase) => phrase.split(' ')[0]),
);
const MOST_WORDS_BEFORE_PARTICLE = 5;

/** Groups tokens into terms, and gives each its key and a first role. In another language, words stay as they are. */
export function tag(text: string, tokens: Token[], english: boolean, language: Language): Term[] {
  const tagger = new Tagger(tokens, english, language);
  const terms: Term[] = [];
  for (let at = 0; at < tokens.length; ) {
    const { key, role, length, fixed = false, entry } = tagger.termAt(at, terms.at(-1));
    const { start, word, pause } = tokens[at] as Token;
    const last = tokens[at + length - 1] as Token;
    const end = Math.max(last.end, start + 1);
    terms.push({
      start,
      end,
      text: text.slice(start, end),
      role,
      key,
      word,
      entry,
      pause,
      filler: '',
      fixed,
      verb: false,
      index: -1,
    });
    at += length;
  }
  return terms;
}

class Tagger {
  readonly #tokens: Token[];
  readonly #english: boolean;
  readonly #language: Language;
  readonly #shouting: boolean;
  /** Written With A Capital On Every Word. */
  readonly #headline: boolean;
  /** The place of a particle that its verb has already taken up. */
  #spentParticle = -1;

  constructor(tokens: Token[], english: boolean, language: Language) {
    this.#tokens = tokens;
    this.#english = english;
    this.#language = language;
    const words = tokens.filter(({ kind }) => kind === 'word');
    this.#shouting = words.length > 3 && words.every(({ text }) => !/\p{Ll}/u.test(text));
    this.#headline = words.length > 4 && words.every(({ text, word }) => /^\p{Lu}/u.test(text) || MINOR.has(word));
  }

  termAt(at: number, previous: Term | undefined): Found {
    const token = this.#tokens[at] as Token;
    const own = this.#language.vocabulary.at(this.#tokens, at, this.#language.lemmaOf);
    if (own) return { ...own.value, length: own.length, fixed: true };
    if (at === this.#spentParticle) return { key: token.word, role: 'filler', length: 1 };
    if (this.#isInTitle(token, previous)) return this.#single(at, previous);
    const courtesy = this.#courtesy(at, previous);
    if (courtesy > 0) return { key: 'courtesy', role: 'courtesy', length: courtesy };
    // Russian is written with and without the dots.
    if (!this.#english) return { key: token.word.replaceAll('ё', 'е'), role: token.kind, length: 1, fixed: true };
    if (token.word === "'s") return { key: token.word, role: 'filler', length: 1 };
    if (/^ok(?:ay)?$/.test(token.word) && !token.pause) return { key: 'okay', role: 'word', length: 1 };
    return this.#quantity(at, previous) ?? this.#phrase(at, previous) ?? this.#single(at, previous);
  }

  /** A function word with a capital in mid-sentence is part of a name, as in "The Who" or "Please Please Me". */
  #isInTitle(token: Token, previous: Term | undefined): boolean {
    if (!this.#english || this.#headline || !previous || previous.role === 'courtesy' || token.pause) return false;
    return /^[A-Z][a-z]+$/.test(token.text) && TITLE_WORDS.has(token.word);
  }

  #courtesy(at: number, previous: Term | undefined): number {
    const tokens = this.#tokens;
    const { opening, beforeQuestion, closing } = this.#language.courtesies;
    const token = tokens[at] as Token;
    // What follows a colon or a quotation mark is being shown, not said.
    if (token.joined || /[:："'“‘]/.test(token.pause)) return 0;
    const opens = !previous || previous.role === 'courtesy' || /[.?!,]/.test(token.pause);
    const lead = opens ? (beforeQuestion.at(tokens, at)?.length ?? 0) : 0;
    const question = tokens[at + lead]?.word ?? '';
    // "Let me know when it ships" asks to be told later.
    const defers = /^(?:let|remind)$/.test(token.word) && /^(?:when|if)$/.test(question);
    if (lead > 0 && QUESTION_WORDS.has(question) && !defers) return lead;
    const greeting = opens ? (opening.at(tokens, at)?.length ?? 0) : 0;
    const farewell = previous ? (closing.at(tokens, at)?.length ?? 0) : 0;
    const next = tokens[at + farewell];
    const closes = next?.pause !== '' || closing.at(tokens, at + farewell) !== undefined;
    const setOff = token.pause !== '' || previous?.role === 'courtesy' || /^pl/.test(token.word);
    if (farewell >= greeting && closes && setOff) return farewell;
    // "hello world" and "thank you note" are no greetings.
    const after = tokens[at + greeting];
    const salutes = SALUTING.has(token.word);
    return after && (!salutes || after.pause || this.#opensRequest(at + greeting)) ? greeting : 0;
  }

  #opensRequest(at: number): boolean {
    const role = this.#language.grammar.at(this.#tokens, at)?.value.role;
    return role === 'ask' || role === 'modal' || this.#tokens[at]?.word === 'please';
  }

  #quantity(at: number, previous: Term | undefined): Found | undefined {
    const numeral = numeralAt(this.#tokens, at);
    if (numeral) return { ...numeral, role: 'number' };
    const { text, word, pause, kind } = this.#tokens[at] as Token;
    if (word === 'per' && this.#tokens[at + 1]?.word === 'cent') return { key: 'percent', role: 'unit', length: 2 };
    const dated = this.#tokens[at + 1]?.kind === 'number' || previous?.role === 'number';
    const month = dated && word.length === 3 ? [...MONTHS].find((name) => name.startsWith(word)) : undefined;
    if (month && month !== word) return { key: month, role: 'time', length: 1 };
    const lemma = kind === 'word' ? this.#language.lemmaOf(word) : '';
    const unit = unitNamed(text, previous?.role === 'number' && !pause, lemma);
    if (unit !== 'degree') return unit ? { key: unit, role: 'unit', length: 1 } : undefined;
    const scale = unitNamed(this.#tokens[at + 1]?.text ?? '', true, this.#tokens[at + 1]?.word);
    const temperature = scale === 'celsius' || scale === 'fahrenheit';
    return temperature ? { key: scale, role: 'unit', length: 2 } : { key: unit, role: 'unit', length: 1 };
  }

  #phrase(at: number, previous: Term | undefined): Found | undefined {
    const { idioms, lemmaOf, lexicon } = this.#language;
    const token = this.#tokens[at] as Token;
    // "US", "IT" and SQL's "OR" are not the words that they spell.
    if (!this.#shouting && /^[A-Z][A-Z.]+$/.test(token.text)) return undefined;
    const idiom = idioms.at(this.#tokens, at, lemmaOf);
    const closed = this.#closed(at, previous);
    if (closed && closed.length >= (idiom?.length ?? 0)) {
      const droppable = token.joined && (closed.value.role === 'filler' || closed.value.role === 'person');
      return droppable ? undefined : { ...closed.value, length: closed.length };
    }
    const found = idiom ?? this.#splitIdiom(at);
    if (!found) return undefined;
    const entry = lexicon.entry(found.value.key);
    const form = lexicon.entry(token.word)?.form ?? 'base';
    return { ...found.value, length: found.length, entry: entry && { ...entry, form } };
  }

  /** "I need" and "give" make a request only where a clause opens: not in "do I need", nor in "can I get paid". */
  #closed(at: number, previous: Term | undefined): { value: Tag; length: number } | undefined {
    const { grammar, lexicon } = this.#language;
    const token = this.#tokens[at] as Token;
    const found = grammar.at(this.#tokens, at);
    if (found?.value.key !== 'give') return found;
    const opens = !previous || token.pause !== '' || previous.role === 'courtesy' || previous.role === 'join';
    const next = this.#tokens[at + found.length]?.word ?? '';
    const passive = this.#tokens[at + found.length - 1]?.word === 'get' && lexicon.entry(next)?.form === 'past';
    if (opens && !passive) return found;
    return token.word === 'give' ? undefined : grammar.at([token], 0);
  }

  /** "turn dark mode off" reads as "turn off dark mode". */
  #splitIdiom(at: number): { value: Tag; length: number } | undefined {
    const tokens = this.#tokens;
    for (let far = at + 2; far <= at + 1 + MOST_WORDS_BEFORE_PARTICLE; far++) {
      const particle = tokens[far];
      if (!particle || particle.pause) return undefined;
      if (!PARTICLES.has(particle.word) || tokens[far + 1]?.pause === '') continue;
      const idiom = this.#language.idioms.at([tokens[at] as Token, particle], 0, this.#language.lemmaOf);
      if (idiom) this.#spentParticle = far;
      return idiom && { value: idiom.value, length: 1 };
    }
    return undefined;
  }

  #single(at: number, previous: Term | undefined): Found {
    const token = this.#tokens[at] as Token;
    if (token.kind === 'literal') return { key: token.word, role: 'literal', length: 1, fixed: true };
    const entry = this.#language.lexicon.entry(token.word);
    const opens = this.#headline || !previous || previous.role === 'courtesy' || startsSentence(token);
    const capital = !this.#shouting && /\p{Lu}/u.test(opens ? token.text.slice(1) : token.text);
    let role: Role = capital || !entry?.common || token.word.length === 1 ? 'name' : 'word';
    const degree = entry?.form === 'comparative' || entry?.form === 'superlative' ? ` ${entry.form}` : '';
    const key = entry ? entry.lemma + degree : token.word;
    if (MONTHS.has(token.word) || WEEKDAYS.has(token.word.replace(/s$/, ''))) role = 'time';
    return {
      key,
      role,
      length: 1,
      entry,
      fixed: token.joined || (entry?.parts[0] === 'a' && this.#opensSetPhrase(at)),
    };
  }

  /** A "hard drive" is no "difficult drive". */
  #opensSetPhrase(at: number): boolean {
    const { lexicon, lemmaOf } = this.#language;
    const next = this.#tokens[at + 1];
    return next?.pause === '' && lexicon.entry(`${this.#tokens[at]?.word}_${lemmaOf(next.word)}`)?.parts === 'n';
  }
}
